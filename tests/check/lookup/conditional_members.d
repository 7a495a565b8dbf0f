// Conditional declarations are found from anywhere, and a condition sees only what comes before it.
static assert(late == 2);
static if (true) enum late = early + 1;
mixin("enum early = 1;");

static if (!is(typeof(once))) int once;
static if (!is(typeof(once))) static assert(false);

struct Sized
{
    int a;
    static if (Sized.tupleof.length == 1) enum hasOneField = true;
    static foreach (name; ["x", "y"]) mixin("enum " ~ name ~ " = name;");
}
static assert(Sized.hasOneField && Sized.y == "y");

mixin template Counter() { int count() => base + 1; }
struct Counted { enum base = 4; mixin Counter; }
static assert(Counted().count == 5);
