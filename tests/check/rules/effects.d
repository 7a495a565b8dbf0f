// Statements that do nothing.
int sum(int a, int b)
{
    a + b; // error: no-effect
    cast(void) (a + b);
    for (a = 0, b = 0; a < 3; a++, b++) {}
    return a;
}
