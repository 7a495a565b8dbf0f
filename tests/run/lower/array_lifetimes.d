// The elements of arrays are copied, moved and destroyed one by one.

__gshared string log;

struct Item
{
    char name = 'x';
    this(this) { log ~= "=" ~ name; }
    ~this() { if (name) log ~= "-" ~ name; }
}

Item[2] made() { return [Item('m'), Item('n')]; }

string taken()
{
    scope (exit) log = null;
    return log;
}

class Root { int value; this() { value = 1; } }
class Middle : Root {}
class Leaf : Middle { this(int) {} }

void main()
{
    Item[2] source = [Item('a'), Item('b')], target;
    target = source;
    assert(taken == "=a-x=b-x");
    target = made();
    assert(taken == "-a-b");
    auto joined = [source[0]] ~ source[1];
    assert(taken == "=a=b");
    // The collector's finaliser must not allocate.
    joined[0].name = joined[1].name = 0;

    int destroyed;
    struct Nested { ~this() { ++destroyed; } }
    {
        Nested[3] array;
    }
    assert(destroyed == 3 && new Leaf(0).value == 1);
}
