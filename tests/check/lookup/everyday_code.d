// flags: -de
import imports.kit, imports.kit.part;
import std.traits : moduleName, packageName;

static assert(moduleName!Part == "imports.kit.part" && packageName!Part == "imports.kit");
static assert(moduleName!Whole == "imports.kit");
static assert(__traits(parent, Whole).stringof == "module kit");
static assert(__traits(parent, __traits(parent, Part)).stringof == "package kit");
static assert(is(__traits(getMember, __traits(parent, Whole), "Whole") == Whole));

struct Guard { Counter counter; alias counter this; }
class Counter
{
    int count;
    void add() shared { with (Guard(cast() this)) count += 1; }
}

synchronized class Registry
{
    this() { clear(); }
    ~this() { clear(); }
    void clear() {}
}
static assert(is(typeof(new shared Registry) == shared Registry));

struct Pool
{
static:
    int open;
    ~this() { open--; }
}

enum nameOf(alias value) = __traits(identifier, value);
static assert(nameOf!1 == "value");

enum compares(Pair...) = is(typeof(Pair[0] == Pair[1]));
static assert(!compares!(int, int) && compares!(1, 2));

struct Path { struct Segment {} }
Owner ownerOf(Owner)(Owner.Segment);
static assert(is(typeof(ownerOf(Path.Segment())) == Path));

struct Forwarder
{
    auto opIndex(Indices...)(Indices indices) { return indices[0]; }
    int[] opSlice();
}
static assert(is(typeof(Forwarder()[]) == int[]));

struct Row(Cells...) { Cells cells; alias cells this; }
struct Rows { bool empty; ref const(Row!(int, int[])) front(); void popFront(); }
struct Each { int opApply(int delegate(int)); }
string describe();
char[] render(void* context) pure;

void statements(void* context, int item)
{
    foreach (key, ref value; Rows())
        static assert(is(typeof(value) == int[]));
    foreach (item; Each()) {}
    string text = render(context);
    bool delegate() never = () { throw new Exception("never"); };
    bool delegate() falls = () {}; // error: cannot-convert
}

void halt() nothrow { assert(0, describe()); }
