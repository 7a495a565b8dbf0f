int destroyed;

struct Counted
{
    ~this() nothrow { destroyed++; }
}

void fail() nothrow { throw new Error("failed"); }
void mayThrow() {}

void main()
{
    // A variable whose scope is all `nothrow` is not destroyed by an `Error`.
    try
    {
        Counted counted;
        fail();
    }
    catch (Error) {}
    assert(destroyed == 0);

    try
    {
        Counted counted;
        fail();
        mayThrow();
    }
    catch (Error) {}
    assert(destroyed == 1);

    string message;
    auto bytes = new ubyte[5];
    try
        auto words = cast(int[]) bytes;
    catch (Error error)
        message = error.msg;
    assert(message[0 .. 21] == "`ubyte[]` of length 5");
}
