// Without `-preview=dip1000` too, the body of a `foreach` cannot keep what `opApply` lends it.

struct Lender { int opApply(scope int delegate(scope int*) @safe body_) @safe => 0; }
int* kept;
void show(T)(T pointer) {}

@safe void borrows(Lender lender)
{
    foreach (pointer; lender) { auto copy = pointer; show(copy); }
}

@safe void keeps(Lender lender)
{
    foreach (pointer; lender) // error: escaping-reference
        kept = pointer;
}
