// Inferred results, named results, and contracts that are inherited.
auto widest(int n) { if (n) return 1; return 2.5; }
auto ref first(T)(auto ref T value) { return value; }
auto never() { assert(0); }
static assert(is(typeof(widest(0)) == double) && is(typeof(never()) == void));

struct Pinned { Pinned* self; @disable this(this); }
Pinned pin() { Pinned result; result.self = &result; return result; }

class Base { int half(int n) in (n % 2 == 0) out (r; r >= 0) { return n / 2; } }
class Lenient : Base { override int half(int m) in (m == 1) { return m - 2; } }

string classify(string word)
{
    switch (word)
    {
        static foreach (known; ["a", "b"]) { case known: goto case "letter"; }
        case "letter": return "letter";
        case "": goto default;
        default: return "other";
    }
}

void main()
{
    int n;
    first(n) = 3;
    assert(n == 3 && first(4) == 4 && widest(1) == 1.0);
    auto pinned = pin();
    assert(pinned.self is &pinned);
    assert(classify("b") == "letter" && classify("") == "other");

    Base lenient = new Lenient;
    assert(lenient.half(4) == 2);
    foreach (refused; [1, 3])
    {
        bool failed;
        try lenient.half(refused);
        catch (Error) failed = true;
        assert(failed);
    }
}
