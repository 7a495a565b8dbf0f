// flags: -O3
// A closure that inlining makes needless is not allocated, and one that escapes still is.
import core.memory : GC;

int delegate() adder(int base) => () => ++base;

__gshared int delegate() kept;

void main()
{
    const before = GC.allocatedInCurrentThread;
    int sum;
    foreach (i; 0 .. 100) sum += adder(i)();
    assert(sum == 5050 && GC.allocatedInCurrentThread == before);

    kept = adder(40);
    assert(GC.allocatedInCurrentThread > before && kept() == 41 && kept() == 42);
}
