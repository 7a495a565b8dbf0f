import core.stdc.stdio : printf;

struct Grid
{
    int[6] cells;
    int[2] opSlice(size_t dimension)(int from, int to) => [from, to];
    int opDollar(size_t dimension)() => dimension ? 3 : 2;
    int opIndex(int row, int column) => cells[row * 3 + column];
    int opIndex(int row, int[2] columns) => columns[1] - columns[0];
    void opIndexAssign(int value, int row, int column) { cells[row * 3 + column] = value; }
    void opIndexOpAssign(string op)(int value, int row, int column) { mixin("cells[row * 3 + column]", op, "= value;"); }
}

struct Metres
{
    int value;
    alias value this;
    Metres opBinaryRight(string op : "*")(int factor) => Metres(factor * value);
    int opCmp(Metres other) const => value - other.value;
}

struct Named
{
    string opDispatch(string name)() => name;
}

void main()
{
    Grid grid;
    grid[$ - 1, $ - 1] = 4;
    grid[1, 2] *= 3;
    printf("%d %d\n", grid[1, 2], grid[0, 1 .. $]); // output: 12 2

    auto length = 2 * Metres(5);
    printf("%d %d %d\n", length.value, length + 1, length > Metres(9)); // output: 10 11 1
    printf("%s\n", Named().anything.ptr); // output: anything

    int[string][int] table;
    table[1]["a"] += 2;
    table[1]["b"] = 5;
    table[1].remove("b");
    printf("%d %d\n", table[1]["a"], cast(int) table[1].length); // output: 2 1
}
