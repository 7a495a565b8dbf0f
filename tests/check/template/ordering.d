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
