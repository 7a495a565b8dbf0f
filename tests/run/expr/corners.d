// Rare forms of construction, appending, iteration and jumping.
// flags: -d

import core.simd : int4;

class Point
{
    int x, y;
    this(int x, int y) { this.x = x; this.y = y; }
}

int sum(Point point...) { return point.x + point.y; }

class OnStack
{
    int value = 3;
    @disable new();
}

struct Defaults { int[] numbers = [1, 2]; }

struct Counter
{
    int step = 4;
    int twice() { return step * 2; }
}

size_t sizeOf(T : T*)(T value) { return T.sizeof; }

int jumps(bool early)
{
    if (early)
        goto inElse;
    if (!early)
        return 1;
    else
    {
    inElse:
        return 2;
    }
}

void empties(ref int[] array) @nogc { array.length = 0; }

void main()
{
    assert(sum(1, 2) == 3);
    scope OnStack onStack = new OnStack;
    assert(onStack.value == 3);

    Defaults().numbers[0] = 9;
    assert(Defaults.init.numbers == [1, 2]);

    ubyte[] bytes = [1];
    bytes ~= "ab".dup;
    assert(bytes == [1, 'a', 'b']);

    int4 lanes = [1, 2, 3, 4];
    int total;
    foreach (lane; lanes)
        total += lane;
    assert(total == 10);

    assert(jumps(false) == 1 && jumps(true) == 2);
    auto array = [1];
    empties(array);
    assert(array.length == 0);
    assert(typeid(Point).name == "corners.Point");
}
