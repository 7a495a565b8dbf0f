// C-style and D-style variadic functions, also behind an interface.
// output: 1 2.5 three
// output: 1 2.5 three
import core.stdc.stdarg : va_copy, va_end, va_list, va_start;
import core.stdc.stdio : vprintf;
import core.vararg : va_arg;

extern (C) void twice(const char* format, ...)
{
    va_list first, second;
    va_start(first, format);
    va_copy(second, first);
    vprintf(format, first);
    vprintf(format, second);
    va_end(first);
    va_end(second);
}

struct Pair { int a; float b; }

interface Adds { double add(...); }
class Adder : Adds
{
    double start = 100;
    double add(...)
    {
        double sum = start;
        foreach (type; _arguments)
        {
            if (type == typeid(float))
                sum += va_arg!float(_argptr);
            else if (type == typeid(string))
                sum += va_arg!string(_argptr).length;
            else
            {
                Pair pair;
                va_arg(_argptr, type, &pair);
                sum += pair.a + pair.b;
            }
        }
        return sum;
    }
}

void main()
{
    twice("%d %.1f %s\n", 1, 2.5f, "three".ptr);
    Adds adds = new Adder;
    assert(adds.add(0.5f, "ab", "cde", "f", Pair(10, 0.25)) == 116.75);
}
