import core.attribute : gnuAbiTag;

extern (C++, "two words") void spaced(); // error: bad-namespace
@gnuAbiTag("v1") extern (C++) struct Tagged {}
@gnuAbiTag("v1") struct Native {} // error: bad-abi-tag
@gnuAbiTag("v 1") extern (C++) struct Spaced {} // error: bad-abi-tag

struct Point { int x; }

void hides(Point point)
{
    int x;
    with (point)
        x = 1; // error: shadowed-variable
}
