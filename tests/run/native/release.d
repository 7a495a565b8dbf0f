// -release drops asserts and contracts, and keeps bounds checks in @safe code alone.
// flags: -release
// output: unchecked 3
// output: checked
import core.exception : RangeError;
import core.stdc.stdio;

int unchecked(int[] cells, size_t index) @system in (index == 0) => cells[index];
int checked(int[] cells, size_t index) @safe => cells[index];

void main()
{
    int[3] cells = [1, 2, 3];
    assert(puts("asserted"));
    printf("unchecked %d\n", unchecked(cells[0 .. 1], 2));
    try
        printf("%d\n", checked(cells[0 .. 1], 2));
    catch (RangeError)
        puts("checked");
}
