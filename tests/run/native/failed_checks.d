// Each failed check throws the error that druntime has for it, with its line.
import core.exception;

E thrown(E)(scope void delegate() action)
{
    try
        action();
    catch (E error)
        return error;
    assert(0);
}

enum Kind { only }

void main()
{
    auto cells = [1, 2, 3];
    size_t index = 5;
    const outside = thrown!ArrayIndexError({ cells[index]++; });
    assert(outside.index == 5 && outside.length == 3 && outside.line == __LINE__ - 1);
    assert(thrown!ArraySliceError({ cells = cells[1 .. index]; }).upper == 5);
    assert(thrown!AssertError({ assert(index == 0, "why"); }).msg == "why");
    assert(thrown!SwitchError({ final switch (cast(Kind) index) { case Kind.only: } }).line == __LINE__);
    int[int] empty;
    assert(thrown!RangeError({ index = empty[1]; }).file == __FILE__);
}
