// A trait may depend on a body that asks for the same trait.
enum isSource(T) = is(typeof((T source) => source.next));

int next(T)(T[] source) => decode(source);
int decode(T)(T source) if (isSource!T) => source[0];

static assert(isSource!(int[]));
static assert(next([4]) == 4);

// Inside an instance, the template's name means the template.
template sum(values...)
{
    static if (values.length) enum sum = values[0] + sum!(values[1 .. $]);
    else enum sum = 0;
}
static assert(sum!(1, 2, 3) == 6);

// A speculation that fails gives the same answer again.
void broken(T)() { static assert(false); }
void caller(T)() { broken!T(); }
static assert(!__traits(compiles, caller!int()));
static assert(!__traits(compiles, caller!int()));

enum endless(int n) = endless!(n + 1); // error: nested-too-deeply
enum never = endless!0;
