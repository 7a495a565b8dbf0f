// What a call says about a function template's parameters.
T same(T)(T a, T b) => a;
static assert(is(typeof(same(1, 2L)) == long));

T first(T)(T[] items, T extra) => items[0];
static assert(is(typeof(first((short[]).init, 1)) == short));

T decayed(T)(T value) => value;
static assert(is(typeof(decayed((const(int[])).init)) == const(int)[]));
static assert(is(typeof(decayed((const int).init)) == const int));

T stripped(T)(const(T)[] items) => T.init;
static assert(is(typeof(stripped("text")) == char));

size_t length(T, size_t n)(T[n] items) => n;
static assert(length([1, 2, 3]) == 3);

size_t rank(size_t n)(size_t[n] extents...) => n;
static assert(rank(4, 5) == 2);

size_t count(Args...)(Args args, string file = __FILE__) => args.length;
static assert(count(1, "two", 3.0) == 3);

bool isRef(T)(auto ref T value) => __traits(isRef, value);
static assert({ int x; return isRef(x) && !isRef(1); }());

R apply(T, R)(T value, R delegate(T) action) => action(value);
static assert(apply(2, delegate(int x) => x * 1.5) == 3.0);

struct Box(T, int n) {}
int size(T, int n)(Box!(T, n) box) => n;
static assert(size(Box!(char, 7)()) == 7);

void mismatch()
{
    same(1, "one"); // error: no-matching-function
}
