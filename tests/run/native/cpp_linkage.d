import core.stdc.stdarg;

int[] order;

extern (C++) class Base
{
    ~this() { order ~= 1; }
}

extern (C++) class Derived : Base
{
    ~this() { order ~= 2; }
}

void main()
{
    Base base = new Derived;
    destroy!false(base);
    assert(order == [2, 1]);

    int total;
    extern (C++) void delegate(int, ...) add = (int first, ...) {
        va_list rest;
        va_start(rest, first);
        total = first + va_arg!int(rest);
        va_end(rest);
    };
    add(1, 2);
    assert(total == 3);
}
