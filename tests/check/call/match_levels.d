// How exactly an argument matches decides among overloads.
struct Wrapper { int value; alias value this; }

// The elements of a typesafe variadic match as they would alone, and it loses only a tie.
int packs(long one) => 1;
int packs(int[] many...) => 2;
static assert(packs(1) == 2 && packs(byte(1)) == 1);

// What `alias this` names is an lvalue like any other.
int binds(int copy) => 1;
int binds(ref int place) => 2;
static assert({ Wrapper wrapper; return binds(wrapper); }() == 2);

// A template without parameters competes as a function does.
int narrows(long wide) => 1;
int narrows()(int narrow) => 2;
static assert(narrows(byte(1)) == 2);

// `const(string)` is not the type of a literal.
int adds(T)(T plain) => 1;
int adds(T)(const T constant) => 2;
static assert(adds("text") == 1);

int views(T)(inout(T)[] items) => 1;
int views(A...)(A all) => 2;
static assert(views([1, 2]) == 2);

string element(T)(const(T)[] items) => T.stringof;
static assert(element(null) == "void");
string defaulted(T = dchar)(T[] items) => T.stringof;
static assert(defaulted(null) == "dchar" && defaulted([]) == "dchar");
