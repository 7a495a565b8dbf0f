// Deduction through nested types, associative arrays, `null` and qualifiers.

import std.traits : ParameterIdentifierTuple;

struct Path(Format) { struct Segment {} }
Format formatOf(T : Path!Format.Segment, Format)();
static assert(is(typeof(formatOf!(Path!long.Segment)()) == long));

Value valueOf(Value, Key)(inout Value[Key] table);
static assert(is(typeof(valueOf(const(int[int]).init)) == const int));

int place(T)(T* chunk) => 1;
int place(T)(void[] chunk) => 2;
static assert(place!Object(null) == 2);

struct Handle { int* target; }
int view(T)(auto ref const T value) => 1;
int view(T)(auto ref immutable T value) => 2;
static assert(view(Handle()) == 1 && view(immutable Handle()) == 2);

void named(string first, int second);
static assert([ParameterIdentifierTuple!named] == ["first", "second"]);

int withOne(alias callee)() => callee(1);
int describe(T : int)(T value) => 1;
int describe(T : string)(T value) => withOne!describe() + 1;
static assert(describe("text") == 2);
