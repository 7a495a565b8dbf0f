import std.meta : AliasSeq;
static import std.ascii;

static assert(!is(typeof(std.ascii)) && !is(typeof(std)));
static assert(__traits(isSame, __traits(getMember, std.ascii, "object"), object));

struct Step { string name; int[] costs; }
immutable Step[] shipped = [Step("lex", [1])];
Step[] editable = shipped;

struct Settings
{
    enum width = 2;
    enum doubled = { return this.width * 2; }();
}
static assert(Settings.doubled == 4);

struct Header
{
align(1):
    const(char)[] name;
    int size;
}
void rename(ref Header header) @safe { header.name = "new"; }

struct Point { int x; int[2] more; }
Point origin();
int take(ref int);
long take(int);
bool isReference()(auto ref int value) { return __traits(isRef, value); }
Point zero() { return Point(); }
static assert(is(typeof(take(origin().x)) == int) && is(typeof(take(origin().more[1])) == int));
static assert(is(typeof(take(Point().x)) == long));
static assert(isReference(zero().x));

alias Fields = AliasSeq!(int, long);
ref inout(Fields[index]) field(size_t index)(inout void* data) { return *cast(const(Fields[index])*) data; }
static assert(is(typeof(field!1(null)) == long));

static assert(__traits(getOverloads, std.ascii, "object").length == 0);

@disable void retired();
static assert(is(typeof(&retired) == void function()));
enum hasAddress(alias symbol) = is(typeof(&symbol));
static assert(hasAddress!origin && !hasAddress!(() {}));

union Bytes { int number; void[8] raw; alias raw this; }
void fill(void[] target) @trusted;
void clear()(ref Bytes bytes) { fill(bytes); }
static assert(is(typeof(&clear!()) : void function(ref Bytes) @safe));

class Widget
{
    @property bool hovered();
    @property void hovered(bool);
}
alias Accessors = typeof(__traits(getVirtualMethods, Widget, "hovered"));
static assert(is(Accessors[0] == function) && is(Accessors[1] == function));

struct Counted { int copies; this(ref inout Counted other) inout { copies = other.copies + 1; } }
struct Holder { Counted counted; this(int) {} }
static assert({ Holder first; return Holder(first).counted.copies; }() == 1);
