import ldc.attributes : section;
import std.traits : ParameterDefaults;

class Base
{
    __gshared int checks;
    invariant { checks++; }
}

class Derived : Base
{
    void close() {}
}

template prints(T)
{
    static if (is(typeof((T value) { value.print(0); })))
        enum prints = true;
    else
        enum prints = false;
}

int show(Sink, T)(Sink sink, T value)
{
    static if (prints!T)
        return value.print(sink);
    else
        return 7;
}

struct ShowsItself
{
    int print(Sink)(Sink sink) { return show(sink, this); }
}

int lastDefault(F)(F callback, bool = true) { return ParameterDefaults!callback[$ - 1]; }

struct Row(Cells...) {}
static assert(is(Row!(int, char) == Row!First, First) && is(First == int));

enum placed(string name) = section(name);
@placed!"habits" __gshared int marker = 3;
extern (C) extern __gshared int __start_habits;

struct Boxed(T)
{
    static if (__traits(hasMember, T, "isRecursive"))
        enum isIndirect = true;
    else
        enum isIndirect = false;
    static if (isIndirect)
        T* value;
}

struct Tree()
{
    enum isRecursive = true;
    static if (Boxed!Tree.sizeof > 1)
        Boxed!Tree child;
}

void main()
{
    new Derived().close();
    assert(Base.checks == 1);
    assert(show("", ShowsItself()) == 7);
    assert(lastDefault((int a, int b = 4) => a) == 4);
    assert(marker == 3 && __start_habits == 3);
    static assert(Boxed!(Tree!()).isIndirect);
}
