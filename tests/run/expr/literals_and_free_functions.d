// Function literals and free functions, reached in roundabout ways.
alias isSmall = (int number) => number < 10;
int min(int a, int b) { return a < b ? a : b; }
int size(T)(T) { return -1; }

struct Anything
{
    int opDispatch(string name)() { return name.length; }
    void opDispatch(string name)(int) {}
}

class Inner {}
class Outer { Inner inner; alias inner this; }

int delegate()[] readers(ref int source)
{
    int offset = 100;
    enum reader(int scale) = () => source * scale + offset;
    return [reader!1, reader!2];
}

void overwriteStack() { int[64] junk = -1; }

void main()
{
    assert(3.isSmall && !30.isSmall);
    assert(7.min(5) == 5 && 7.min == int.min);
    assert(Anything().size == 4);

    auto outer = new Outer;
    outer.inner = new Inner;
    Inner delegate() forwarded = () => outer;
    assert(forwarded() is outer.inner);

    int source = 4;
    auto both = readers(source);
    overwriteStack();
    assert(both[0]() == 104 && both[1]() == 108);
}
