// Mangled names and `.stringof`.
module names;

struct Box(T, alias value) { void put(ref return scope T item, in T[] all) const {} }
int outer(string a, string b) { static int counter; static assert(counter.mangleof == "_D5names5outerFAyaQdZ7counteri"); return 0; }
enum Colour { red }
extern (C) void plain();
extern (C++, "space") { struct Point { void move(const Point*, ref Point) const; } void draw(T)(T*, T*); }

static assert(outer.mangleof == "_D5names5outerFAyaQdZi");
static assert(Box!(int*, -1).put.mangleof == "_D5names__T3BoxTPiViN1ZQm3putMxFNaNbNiNfNkMKQBcIAPiZv");
static assert((const(Object)[string]).mangleof == "HAyaxC6Object");
static assert(plain.mangleof == "plain");
static assert(Point.move.mangleof == "_ZNK5space5Point4moveEPKS0_RS0_");
static assert(draw!int.mangleof == "_ZN5space4drawIiEEvPT_S2_");

static assert(Box!(const string, Colour.red).stringof == "Box!(const(string), Colour.red)");
static assert((shared(int*)[2]).stringof == "shared(int*[2])");
static assert((int delegate(ref char, ...) const nothrow).stringof == "int delegate(ref char, ...) const nothrow");
