union Pun { int* pointer; size_t bits; }
struct Closing { int value; ~this() @system {} }

@safe:
size_t plainField(Pun pun) => pun.tupleof[1] + pun.tupleof.length;
int* pointerField(Pun pun) => pun.tupleof[0]; // error: not-safe
void everyField(Pun pun) { foreach (field; pun.tupleof) {} } // error: not-safe
void walk(int* from, int* to) { foreach (pointer; from .. to) {} } // error: not-safe
void* monitor(Object object) => object.__monitor; // error: not-safe
int temporary() => Closing().value; // error: not-safe
struct Holder { Pun pun; this(int* pointer) { pun.tupleof[0] = pointer; } }

interface Visitor { void visit(scope void delegate() @safe callback); }
class Passing : Visitor { void visit(scope void delegate() @safe callback) {} }
class Keeping : Visitor { void visit(void delegate() @safe callback) {} } // error: overrides-nothing
