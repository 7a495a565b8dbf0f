// A static constructor's first assignment builds a global; and rare ways to name and convert a value.

int assignments;

struct Watched
{
    int value;
    void opAssign(Watched other) { value = other.value; assignments++; }
}

struct Unique { int value; @disable this(this); }

Watched built, given = Watched(1);
shared Unique unique;

static this()
{
    built = Watched(2);
    assert(assignments == 0);
    built = Watched(3);
    given = Watched(4);
    assert(assignments == 2);
}

interface Named { string name(); }
class Base { int depth; this() { depth = 1; } }
class Derived : Base, Named
{
    this(int choice) { switch (choice) { case 1: depth++; break; default: } }
    string name() => "derived";
}

void main()
{
    unique = shared Unique(5);
    assert(unique.value == 5 && built.value == 3 && given.value == 4);
    auto derived = new Derived(1);
    auto named = derived.Named;
    assert(named.name == "derived" && derived.depth == 2);
    int[ulong] table;
    ulong key = 7;
    table[cast(void*) key] = 1;
    assert(7 in table);
}

class Greatest { override int opCmp(Object) => 1; }

// The right operand's method fits better, so it is the one that is asked.
static this() { assert(new Object < new Greatest); }
