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

enum OpaqueTag;
static assert(is(OpaqueTag TagBase == enum) && is(TagBase == int));

// Only pointers and delegates convert to less strict attributes; function types do not.
void strictFunction() pure;
void laxFunction();
static assert(!is(typeof(strictFunction) : typeof(laxFunction)) && is(typeof(&strictFunction) : typeof(&laxFunction)));

// A written `@system` is printed, and makes no new type.
alias Unchecked = void delegate() @system;
static assert(Unchecked.stringof == "void delegate() @system" && is(Unchecked == void delegate()));
static assert([__traits(getFunctionAttributes, Unchecked)] == ["@system"]);

struct Blitted { this(this) {} }
static assert(!__traits(compiles, { shared Blitted one; one.__xpostblit(); }));
static assert(__traits(compiles, { shared Blitted one; shared Blitted copy = one; const Blitted a; const b = a; }));

inout(T)[] viewOf(T)(inout(T)[] items);
static assert(is(typeof(viewOf((const(noreturn)[]).init)) == const(noreturn)[]));
static assert(((int a) => a).mangleof == "PFNaNbNiNfiZi");

interface Reads { void get() const; }
static assert(is(typeof(Reads.get) Plain == const Plain) && !is(typeof(Reads.get) Plain2 == immutable Plain2));

// A constructor's first assignment to a field needs a copy constructor that fits.
struct MutableCopy { int* shares; this(ref MutableCopy) {} }
static assert(!__traits(compiles, { static struct Holder { MutableCopy one; this(ref inout Holder other) inout { one = other.one; } } }));
