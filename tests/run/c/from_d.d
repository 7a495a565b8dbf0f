// flags: -i=imports.drawing -i=imports.pen
import imports.drawing, imports.shapes;

static assert(VERSION == "1.2" && LIMIT == 1UL << 40 && is(typeof(INITIAL) == char) && is(Coordinate == long));
static assert(Color.max == GREEN && is(typeof(LOOSE) == int) && Point.init.weight == 0);
static assert(twice(4) == 8 && double_it(1) == 2 && LARGER(1, 2.5) == 2.5);
static assert(!is(typeof(STATEMENT)) && !is(typeof(UNKNOWN)) && !is(typeof(GONE)) && !is(typeof(hidden)));

void take(Point) {}
static assert(take.mangleof == "_D6from_d4takeFS3__C5PointZv");

static assert(() {
    foreach (name; [__traits(allMembers, imports.drawing)])
        if (name == "LIMIT")
            return true;
    return false;
}());

int promised() nothrow @nogc => area(Point(2, 3)) + scaled(2);

void main()
{
    // Each file declares its own `Point` and `FILE`, and they pass for one another.
    imports.shapes.Point point = { x: 5 };
    errno();
    assert(width(&point, imports.shapes.stdout) == 15 && promised() == 30 && cast(size_t) NOWHERE == size_t.max);
}
