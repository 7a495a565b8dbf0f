import std.meta : AliasSeq;

struct Map(Key, alias less = (a, b) => a < b, alias equal = (a, b) => a == b)
{
    alias Same = Map!(Key, less);
}
static assert(is(Map!int == Map!int.Same));

int narrow(string) { return 1; }
int spell(wstring text)() { return narrow(text); }
static assert(spell!"é" == 1);

enum squared(int value) = value * value;
static assert(AliasSeq!(squared!2, squared!3).stringof == "AliasSeq!(4, 9)");

static immutable string[3] names = ["a", "b", "c"];
static foreach (index, name; names[1 .. $])
    mixin("enum ", name, " = index;");
static assert(b == 0 && c == 1);

struct Letters { public import std.ascii; }
static assert(Letters.isDigit('1'));

enum dstring wide = "é";
static assert(wide == "é" && "é" == "é"w);

class Task {}
Task next(Task Task, Task other);

bool canMake(T)() { return is(typeof(T(1))); }
void local()
{
    struct Nested { this(int) {} }
    static assert(is(typeof(Nested(1))) && !canMake!Nested);
}
