// Comparisons, operators and assignments whose rules are easy to get wrong.
alias Seq(T...) = T;

struct Counted
{
    static int copies;
    this(this) { ++copies; }
}

struct Summing { int opBinary(string op)(int a, int b) { return a + b; } }

struct Chosen
{
    int by;
    int opApply(int delegate(int) @system) { return (by = 1) * 0; }
    int opApply(int delegate(int) @safe) { return (by = 2) * 0; }
}

void main() @system
{
    Counted[3] row;
    Counted[3][2] rows;
    rows = row;
    assert(Counted.copies == 6);

    Seq!(int, int) pair = 4;
    assert(Summing() + pair == 8);

    int[1] a = 2, b = 3, product = (a[] * b[])[];
    assert(product == [6]);

    Chosen chosen;
    foreach (_; chosen) {}
    assert(chosen.by == 1);
}
