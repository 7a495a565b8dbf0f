// Every shape of argument and result survives a call, also once the registers have run out.
struct Bytes { char[3] c; }
struct Mixed { long a; double b; }
struct Floats { float x, y, z; }
struct Extended { real r; }
struct Empty {}
struct Packed { align(1): byte a; long b; }
struct Large { long[5] cells; }
struct Tracked { Tracked* self; this(int) { self = &this; } ~this() {} }
union Either { float f; int i; }

T echo(T)(T value) { pragma(inline, false); return value; }
T late(T)(long, long, long, long, long, double, double, double, double, double, double, double, T value, int last)
{
    pragma(inline, false);
    assert(last == 9);
    return value;
}

void check(T)(T value)
{
    T function(T) pointer = &echo!T;
    assert(pointer(value) == value);
    assert(late(1, 2, 3, 4, 5, 1, 2, 3, 4, 5, 6, 7, value, 9) == value);
}

Tracked track() { return Tracked(1); }

// The C library is the other side of these.
struct Quotient { int quot, rem; }
struct LongQuotient { long quot, rem; }
extern (C) Quotient div(int, int);
extern (C) LongQuotient ldiv(long, long);
extern (C) real fabsl(real);

void main()
{
    check(true);
    check(cast(byte) -3);
    check("text");
    check(Bytes("abc"));
    check(Mixed(1, 2.5));
    check(Floats(1, 2, 3));
    check(Packed(1, 2));
    check(Large([1, 2, 3, 4, 5]));
    check(Either(1.5));
    check(Empty());
    check!(short[3])([1, 2, 3]);
    assert(echo(Extended(1.5L)).r == 1.5L);
    assert(late(1, 2, 3, 4, 5, 1, 2, 3, 4, 5, 6, 7, Extended(2.5L), 9).r == 2.5L);
    assert(echo!(int[0])([]).length == 0);

    auto tracked = track();
    assert(tracked.self is &tracked);
    assert(div(7, 2) == Quotient(3, 1) && ldiv(-7, 2) == LongQuotient(-3, -1) && fabsl(-2) == 2);
}
