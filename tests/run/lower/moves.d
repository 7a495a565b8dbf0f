// A move constructor runs wherever an lvalue is given up with `__rvalue`, and nowhere else.

__gshared string log;

struct Moved
{
    int id;
    this(int id) { this.id = id; }
    this(ref return scope const Moved other) { id = other.id + 10; log ~= "c"; }
    this(Moved other) { id = other.id + 100; other.id = 0; log ~= "m"; }
}

struct Holder { Moved inner; int other; }

Moved made() { return Moved(1); }
Moved givenUp(ref Moved value) { return __rvalue(value); }
ref Moved asRvalue(return ref Moved value) __rvalue { return value; }

void expect(int id, int wanted, string calls, size_t line = __LINE__)
{
    if (id != wanted || log != calls)
        throw new Error(log, __FILE__, line);
    log = null;
}

void main()
{
    auto source = Moved(1);
    Moved copy = source;
    expect(copy.id, 11, "c");
    Moved direct = made();
    expect(direct.id, 1, "");
    Moved moved = __rvalue(source);
    expect(moved.id, 101, "m");
    expect(source.id, 0, "");
    source.id = 2;
    Moved returned = givenUp(source);
    expect(returned.id, 102, "m");
    source.id = 3;
    Moved marked = asRvalue(source);
    expect(marked.id, 103, "m");
    auto holder = Holder(Moved(4), 5);
    log = null;
    const before = holder.inner.id;
    Holder next = __rvalue(holder);
    expect(next.inner.id, before + 100, "m");
    assert(next.other == 5);
}
