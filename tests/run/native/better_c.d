// Without druntime, `main` is C's, and destructors and C++ classes still work.
// flags: -betterC
// output: 7
// output: closed
import core.stdc.stdio;

struct Guard { ~this() { puts("closed"); } }
extern (C++) class Base { int value() => 1; }
extern (C++) class Derived : Base { override int value() => 7; }

extern (C) void main()
{
    Guard guard;
    __gshared Base object = new Derived;
    printf("%d\n", object.value);
}
