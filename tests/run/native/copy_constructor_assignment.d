// A copy constructor alone does not take part in assignment.
int copies;

struct Counted
{
    int value;
    this(ref Counted other) { copies++; }
}

struct Holder { Counted counted; }

// A field's first assignment in a constructor is a copy, and needs a constructor that fits.
static assert(!__traits(compiles, {
    static struct Outer { Counted field; this(ref inout Outer other) inout { field = other.field; } }
}));

void main()
{
    static assert(!__traits(hasMember, Counted, "opAssign"));
    Holder first, second;
    second.counted.value = 4;
    first = second;
    first.counted = second.counted;
    assert(first.counted.value == 4 && copies == 0);
}
