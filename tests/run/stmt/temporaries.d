// A `foreach` keeps alive what it reaches its elements through, and C++ destructors are virtual and chained.
__gshared string log;

struct Owner
{
    int[] items;
    alias items this;
    ~this() { log ~= 'd'; }
}

extern (C++) class Base { ~this() { log ~= 'B'; } }
extern (C++) class Derived : Base { ~this() { log ~= 'D'; } }

void main()
{
    foreach (item; Owner([1, 2]))
        log ~= 'i';
    assert(log == "iid");

    log = null;
    { scope Base object = new Derived; }
    assert(log == "DB");
}
