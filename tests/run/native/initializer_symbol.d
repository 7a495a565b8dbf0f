// A template reaches a struct's initialiser by its symbol; a bit field with no name takes no value.
struct Box(T) { T value = 123; }
template initializerOf(T)
{
    pragma(mangle, "_D" ~ T.mangleof[1 .. $] ~ "6__initZ") extern immutable T initializerOf;
}

struct Bits { uint low : 2, : 0, high : 5; }
Bits bits = { 3, 8 };

void main()
{
    assert(initializerOf!(Box!int).value == 123);
    assert(bits.low == 3 && bits.high == 8);
}
