// What a function returns may not lead into its own frame, whatever the flags.
struct Pair { int first; int[2] rest; ref int head() return => first; }
ref int same(return ref int value) @safe => value;
ref inferred()(ref int value) => value;
Pair make();

int* local() { int value; return &value; } // error: escaping-reference
int[] part(Pair pair) => pair.rest[]; // error: escaping-reference
ref int through() { int value; return same(value); } // error: escaping-reference
ref int throughTemplate() { int value; return inferred(value); } // error: escaping-reference
ref int temporary() => make().head; // error: escaping-reference
int[] packed(int[] values...) => values; // error: escaping-reference
ref int looped() { int[2] values; foreach (ref value; values) return value; assert(0); } // error: escaping-reference
ref int unmarked(ref int value) @safe => value; // error: escaping-reference

ref int marked(return ref int value) @safe => same(value);
ref int element(int[] values) @safe => values[0];
auto ref copied() { int value; return inferred(value); }
static assert(!__traits(compiles, &copied()));
