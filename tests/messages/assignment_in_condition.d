void check(int value)
{
    if (value = 1) {}
}
