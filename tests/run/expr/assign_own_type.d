// A struct is assigned from its own type without `alias this`, and without its copy constructor.
struct Gauge
{
    int level, sets;
    int read() const => level;
    alias read this;
    void opAssign(int value) { level = value; ++sets; }
}

struct Counted
{
    int copies;
    this(ref Counted other) { copies = other.copies + 1; }
}

struct Holder { Counted inner; }

void main()
{
    Gauge source = Gauge(7, 3), target;
    target = source;
    assert(target.level == 7 && target.sets == 3);
    target = 9;
    assert(target.level == 9 && target.sets == 4);

    Counted[2] from, to;
    from[1].copies = 5;
    to = from;
    assert(to[0].copies == 0 && to[1].copies == 5);

    // The field cannot be copied under `inout`, so the generated copy constructor is unusable.
    Holder one, other;
    static assert(!__traits(compiles, one.__ctor(other)));
}

// The first assignment to a field constructs it, so `opAssign` is of no use there.
struct Panel
{
    Gauge gauge;
    this(int) { static assert(!__traits(compiles, gauge = 1)); }
}
