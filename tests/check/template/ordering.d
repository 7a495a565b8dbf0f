// The most specialised template wins.
enum kind(T) = "any";
enum kind(T : E[], E) = "slice";
enum kind(T : char[]) = "text";
static assert(kind!int == "any" && kind!(int[]) == "slice" && kind!(char[]) == "text");

enum isZero(int n) = false;
enum isZero(int n : 0) = true;
static assert(isZero!0 && !isZero!1);

struct Pair(A, B) {}
enum arity(alias T : Base!Args, alias Base, Args...) = Args.length;
enum arity(alias T) = 0;
static assert(arity!(Pair!(int, char)) == 2 && arity!arity == 0);

string passed(T)(T value) => "value";
string passed(T)(ref T value) => "ref";
static assert({ int x; return passed(x) ~ passed(1); }() == "refvalue");

enum twice(T) = 1;
enum twice(U) = 2;
enum ambiguous = twice!int; // error: ambiguous-template

// A sequence matches its arguments exactly, so it beats a parameter that adds `const`.
int takes(A...)(A all) => 1;
int takes(T)(const(T)[] view) => 2;
int leads(A...)(A all) => 1;
int leads(A...)(const int first, A rest) => 2;
static assert({ int x; char[] text; return [takes(text), leads(x), leads(x, x)]; }() == [1, 1, 1]);

// `const` on a copied parameter of a fixed type counts for less than a default argument does.
int logs(T)(T value, int count, int line = 1) => 1;
int logs(T)(T value, const int count) => 2;
static assert({ int x; return logs(x, x); }() == 2);

// So do the outer qualifiers of a type that is deduced only in part.
struct Box(T) { T content; }
int opens(A...)(A all) => 1;
int opens(T)(Box!T box) => 2;
static assert({ const Box!int box; return opens(box); }() == 2);

int views(K, V)(V[K] table) => 1;
int views(K, V)(const V[K] table) => 2;
static assert({ const(int[])[int] table; return views!(int, const(int[]))(table); }() == 1);
