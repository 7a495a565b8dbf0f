// flags: -checkaction=context
string messageOf(lazy void check)
{
    try
        check;
    catch (Error error)
        return error.msg;
    return null;
}

struct Point { int x, y; }

void main()
{
    int calls;
    Point next() => Point(++calls, 0);
    assert(messageOf(assert(next.tupleof == Point(5, 6).tupleof)) == "(1, 0) != (5, 6)" && calls == 1);
    assert(messageOf(assert(mixin("calls > 2"))) == "1 <= 2");
}
