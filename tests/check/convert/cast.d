// Explicit casts.
struct Pair { short a, b; }
struct Meters { int n; T opCast(T : double)() const { return n; } }

static assert(cast(ubyte) 257 == 1 && cast(int) 2.9 == 2 && cast(ubyte[]) [257, 2] == [1, 2]);
static assert(cast(double) Meters(3) == 3);
static assert((cast(wstring) "é").length == 1);

void reinterpret(Pair pair, int[] numbers, int* pointer) @safe
{
    auto halves = cast(short[2]) pair;
    auto bytes = cast(const(ubyte)[]) numbers;
    auto number = cast(int) pair; // error: cannot-cast
    auto fixed = cast(int[2]) numbers; // error: cannot-cast
    static assert(!__traits(compiles, cast(long*) pointer));
}
