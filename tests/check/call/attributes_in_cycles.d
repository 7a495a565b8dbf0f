// What counts against a function's attributes, when code calls back into it, loops over `opApply` or returns a copy.

bool both(alias test, T)(T[] items) => items.length == 0 || test(items[0]);

struct Tree
{
    Tree[] children;
    bool same()(ref const Tree other) const pure @safe
    {
        bool all(T)(const(T)[] items) => both!((ref item) => item.same(other))(items);
        return all(children);
    }
}

bool compare(Tree a, Tree b) pure @safe => a.same(b);

void unsafe();
struct Numbers { int opApply(scope int delegate(int) @safe visit) @safe; }
void trusts(Numbers numbers) @trusted { foreach (number; numbers) unsafe(); }

struct Counted { this(this) {} }
Counted first(Counted[] all) nothrow => all[0];

class Outer { class Inner {} }
static assert(!is(typeof(new Outer.Inner)));
