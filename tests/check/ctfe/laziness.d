// What cannot be evaluated is a fault only if it is reached, and evaluations nest.

int global;
extern (C) int external();

int choose(bool reach) { return reach ? global + external() : 7; }

static assert(choose(false) == 7);
static assert(!__traits(compiles, { enum value = choose(true); }));

int outer() { return inner!3(); }
int inner(int n)() { enum squared = square(n); return squared + table[n]; }
int square(int n) { return n * n; }
immutable int[] table = [square(0), square(1), square(2), square(3)];

static assert(outer() == 18);

void local()
{
    immutable limit = 4;
    enum total = () { int sum; foreach (i; 0 .. limit) sum += i; return sum; }();
    static assert(total == 6);
}
