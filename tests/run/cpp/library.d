// c++: imports/library.cpp
// flags: -extern-std=c++17 -d-version=_GLIBCXX_USE_CXX98_ABI
import core.stdcpp.array, core.stdcpp.string;

static assert(__traits(getTargetInfo, "cppStd") == 201703);

extern (C++) basic_string!char greet(ref const basic_string!char name);
extern (C++) array!(int, 3) counted();

void main()
{
    const name = basic_string!char("D");
    assert(greet(name)[] == "hello, D");
    int sum;
    // It has a `front`, but is iterated as the array that its `alias this` gives.
    foreach (number; counted())
        sum += number;
    assert(sum == 6);
}
