// What `inout` becomes in a result, and the purity of nested functions.

inout(int)[] same(inout(int)[] a, inout(int)[] b);

int[] mutable;
const(int)[] constant;
immutable(int)[] frozen;
static assert(is(typeof(same(mutable, mutable)) == int[]));
static assert(is(typeof(same(frozen, frozen)) == immutable(int)[]));
static assert(is(typeof(same(mutable, frozen)) == const(int)[]));

struct View
{
    int* target;
    this(inout(int)* target) inout { this.target = target; }
}

static assert(__traits(compiles, immutable View(new immutable int)));
static assert(!__traits(compiles, View(&frozen[0]).target = &mutable[0]));

int global;

void outer() pure
{
    static assert(!__traits(compiles, { void inner() { global = 1; } inner(); }()));
}

class Plain { int* pointer; this() pure { pointer = new int; } }
static assert(__traits(compiles, new immutable Plain));

enum Handle : void* { none = null }
static assert(__traits(compiles, cast(Handle) null));

int readsVoid() { int x = void; return x; }
static assert(!__traits(compiles, { enum value = readsVoid(); }));
