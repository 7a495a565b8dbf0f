// `__traits` and `is`.
module queries;

alias Seq(T...) = T;
struct Record { @("tag", 1) int id; ~this() {} void get() const {} void get(int) {} alias id this; }
class Shape { abstract int area(); final void name() {} }
void takes(ref int a, lazy string b = "") pure @safe {}

static assert([__traits(allMembers, Record)] == ["id", "__dtor", "get", "__xdtor", "opAssign"]);
static assert(__traits(getOverloads, Record, "get").length == 2);
static assert(__traits(getAttributes, Record.id) == Seq!("tag", 1));
static assert(__traits(hasMember, Record, "get") && __traits(hasMember, Record, "sizeof") && !__traits(hasMember, Record, "x"));
static assert(__traits(getAliasThis, Record)[0] == "id" && !__traits(isPOD, Record));
static assert(__traits(isAbstractClass, Shape) && __traits(isFinalFunction, Shape.name));
static assert(__traits(isSame, __traits(parent, Shape.area), Shape));
static assert([__traits(getFunctionAttributes, takes)] == ["pure", "@safe"]);
static assert(__traits(getParameterStorageClasses, takes, 1)[0] == "lazy");
static assert(__traits(fullyQualifiedName, const(Record)[]) == "const(queries.Record)[]");
static assert(__traits(getPointerBitmap, string) == [16, 2]);
static assert(__traits(compiles, takes(Record.init.id)) == false && __traits(compiles, Shape.name));

static if (is(typeof(takes) Parameters == __parameters))
    static assert(__traits(identifier, Parameters[1 .. 2]) == "b");
static assert(is(int[3] Element : Element[n], size_t n) && is(Element == int) && n == 3);
static assert(is(Shape Bases == super) && is(Bases[0] == Object));
struct Mixed { int a; float b; double c; }
static assert(is(Mixed Registers == __argTypes) && is(Registers == Seq!(long, double)));
