struct Needy { @disable this(); this(int) {} }

struct Paths
{
    Needy needy;
    this(bool both) { if (both) needy = Needy(1); else needy = Needy(2); }
    this(int one) { if (one) needy = Needy(1); } // error: uninitialized-field
}

class Fixed
{
    const int value;
    this() {} // error: uninitialized-field
    this(int count) { foreach (index; 0 .. count) value = index; } // error: not-mutable
    this(long count) { while (count--) this(1); } // error: misplaced-constructor-call
}

immutable int global;
static this() { global = 1; } // error: not-mutable

struct Loose { int value; bool opEquals(const Loose) const; }
int[Loose] table; // error: bad-key

struct Copied { this(ref return scope inout Copied) inout {} }
struct Holder { Copied copied; this(int) {} }
static assert(__traits(compiles, (ref Holder holder) => Holder(holder)));
