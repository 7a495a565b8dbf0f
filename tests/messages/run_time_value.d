void fill(int count)
{
    int[count] cells;
}
