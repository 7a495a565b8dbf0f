// Frames that skip a level, over-aligned closures, and a result that is captured while it is built in place.
int delegate() skipping(int a)
{
    int delegate() noFrame()
    {
        int delegate() inner(int b)
        {
            int delegate() innermost(int c) => () => ++a * 100 + b * 10 + c;
            return innermost(3);
        }
        return inner(2);
    }
    return noFrame();
}

size_t delegate() aligned()
{
    byte first;
    align(64) int wide;
    return () => cast(size_t) &wide % 64 + first;
}

struct Large { long[4] cells; }
Large built()
{
    Large result;
    void set(size_t index) { result.cells[index] = index + 1; }
    set(0);
    set(3);
    return result;
}

int lazily(lazy int value, ref int count) { int both() => value + value + count; return both(); }

void main()
{
    auto next = skipping(0);
    assert(next() == 123 && next() == 223);
    foreach (attempt; 0 .. 8)
        assert(aligned()() == 0);
    assert(built().cells == [1, 0, 0, 4]);
    int count;
    assert(lazily(++count, count) == 5);
}
