// The type of `?:`.
T make(T)();
alias Common(A, B) = typeof(true ? make!A : make!B);

class Base {}
class Left : Base {}
class Right : Base {}
enum Small : byte { a }

static assert(is(Common!(const byte, byte) == int));
static assert(is(Common!(const char, char) == const char));
static assert(is(Common!(char, wchar) == dchar));
static assert(is(Common!(const Small, Small) == const Small));
static assert(is(Common!(immutable Left, Right) == const Base));
static assert(is(Common!(string, char[]) == const(char)[]));
static assert(is(Common!(int[2], int[3]) == int[]));
static assert(is(Common!(int*, void*) == void*));
static assert(is(Common!(void function() pure, void function() @safe) == void function()));
static assert(!is(Common!(int[], long[])));
