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

class Delegating
{
    this() {}
    this(bool either) { if (either) this(); else this(1); }
    this(char early) { if (early) { this(); return; } this(1); }
    this(byte halts) { if (halts) this(); else assert(0); }
    this(int twice) { this(); this(); } // error: misplaced-constructor-call
    this(long one) { if (one) this(); } // error: misplaced-constructor-call
    this(short one) { one && this(); } // error: misplaced-constructor-call
    this(float early) { if (early) return; this(); } // error: misplaced-constructor-call
    this(double late) { if (late) { this(); return; } } // error: misplaced-constructor-call
    this(string itself) { this(itself); } // error: misplaced-constructor-call
}

struct Early { Needy needy; this(int early) { if (early) return; needy = Needy(1); } } // error: uninitialized-field
class Unconstructed { Needy needy; } // error: uninitialized-field
struct Pair { int count; Needy needy; }
auto whole() => Pair(1, Needy(1));
auto part() => Pair(1); // error: uninitialized-field
