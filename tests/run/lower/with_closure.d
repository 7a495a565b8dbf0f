// A closure that uses a member through `with` keeps the variable that the member is in.

struct Point { int x, y; }
struct Path { Point[2] ends; }

int delegate() sumOf(Path path, size_t end)
{
    with (path)
        with (ends[end])
            return () => x + y;
}

pragma(inline, false) int overwrite(int value)
{
    int[64] cells = value;
    return cells[value];
}

void main()
{
    auto first = sumOf(Path([Point(1, 2), Point(3, 4)]), 1), second = sumOf(Path([Point(5, 6), Point(7, 8)]), 0);
    assert(overwrite(9) == 9);
    assert(first() == 7 && second() == 11);
}
