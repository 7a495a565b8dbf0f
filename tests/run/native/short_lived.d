// Allocations that the optimiser may move to the stack, beside some that only look as if it could.

import core.exception : OutOfMemoryError;
import core.memory : GC;

pragma(inline, false) int opaque(int value) { static int last; return last = value; }

int scratch(int count)
{
    auto cells = new int[16];
    foreach (i; 0 .. count)
        cells[i * 7 & 15] += i;
    return cells[7];
}

// Its size is not known, though that of the allocation before it is.
int large(int count)
{
    auto cells = new int[count];
    foreach (i; 0 .. count)
        cells[opaque(i)] = i;
    return cells[opaque(count - 1)];
}

int previousRound(int rounds)
{
    int[] previous;
    int total;
    foreach (round; 0 .. rounds)
    {
        auto current = [round, round];
        if (previous.length)
            total += previous[opaque(1)];
        previous = current;
    }
    return total;
}

int[] grown(int first)
{
    auto numbers = [first, 2];
    assert(numbers.capacity >= 2);
    return numbers ~= 3;
}

__gshared int* kept;

pragma(inline, false) void keep(int* pointer) { kept = pointer; }
pragma(inline, false) void leave(int value) { keep(&[value, value][1]); }

void main()
{
    const before = GC.allocatedInCurrentThread;
    foreach (_; 0 .. 3)
        assert(scratch(opaque(18)) == 1 + 17);
    version (D_Optimized)
        assert(GC.allocatedInCurrentThread == before);
    assert(large(opaque(100_000)) == 99_999);
    try
        assert(0, (kept = new int[size_t.max / opaque(2)].ptr) !is null ? "allocated" : "null");
    catch (OutOfMemoryError) {}
    assert(previousRound(opaque(5)) == 0 + 1 + 2 + 3);
    assert(grown(opaque(1)) == [1, 2, 3]);
    leave(opaque(6));
    scratch(opaque(16));
    assert(*kept == 6 && GC.addrOf(kept));
}
