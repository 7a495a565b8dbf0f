struct Grid
{
    int opDollar(size_t dimension : 0)() const => 3;
    int opDollar(size_t dimension : 1)() const => 4;
    int opIndex(int row, int column) const => 10 * row + column;
}

static assert(Grid()[$ - 1, $] == 24);
