// Which implicit conversions exist.
class Base {}
class Derived : Base {}
struct Plain { int n; }
struct Linked { int* p; }
struct Wrapper { int n; alias n this; }
enum Small : byte { a }

static assert(is(Derived : const Base) && !is(const Derived : Base));
static assert(is(Derived[] : const(Base)[]) && !is(Derived[] : Base[]));
static assert(is(const Plain : Plain) && !is(const Linked : Linked));
static assert(is(int** : const(int*)*) && !is(int** : const(int)**));
static assert(is(int[2] : const(void)[]) && is(Wrapper : long) && is(Small : int) && !is(int : Small));
static assert(is(void function() pure @safe : void function() @trusted) && !is(void function() : void function() pure));

int[] fresh(const(char)[] text) pure { return new int[text.length]; }
int[] same(int[] given) pure { return given; }

void convert(int n, uint u, int[] numbers, char[] buffer)
{
    ubyte masked = n & 0xFF;
    byte remainder = n % 10;
    ubyte shifted = u >> 24;
    ubyte negative = n % 10; // error: cannot-convert
    float inexact = 16_777_217; // error: cannot-convert
    char split = 'é'; // error: cannot-convert

    wstring wide = "text";
    const(char)* terminated = "text";
    char[6] padded = "text";
    wstring settled = "text"c; // error: cannot-convert

    ubyte[] bytes = [1, 2];
    int[2] pair = numbers[n .. n + 2];
    immutable(int)[] unique = fresh(buffer);
    immutable(int)[] aliased = same(numbers); // error: cannot-convert
}
