// c++: imports/classes.cpp
import core.attribute : gnuAbiTag;
import core.stdc.stdio, core.stdcpp.exception;

extern (C++, "shop")
{
    interface Priced { int price(); }
    interface Named { const(char)* name(); }
    class Item { int id; this(int id); ~this(); int weight(); }
    class Ware : Item, Priced, Named { this(int id); int price(); const(char)* name(); }
    void describe(Ware ware);
    void finish(Item item);

    @gnuAbiTag("v2") struct Token
    {
        int generation;
        this(int generation);
        this(ref const Token other);
        ~this();
    }

    Token renew(Token token);
    struct Row(T, int n) { T[n] cells; T total() const; }
    T larger(T)(ref const T a, ref const T b);
    void fail(const(char)* why);
}

extern (C++) class Gift : Ware
{
    // The constructor of `Ware` installs its own tables, for the interfaces too.
    this() { super(7); }
    ~this() { puts("gift ends"); }
    override int price() => 0;
    override const(char)* name() => "gift";
    override int weight() => 2;
}

void main()
{
    auto gift = new Gift;
    describe(gift);
    finish(gift);
    {
        auto token = Token(1);
        assert(renew(token).generation == 20);
    }
    double low = 1, high = 2;
    assert(Row!(short, 3)([1, 2, 3]).total == 6 && larger!double(low, high) == 2);
    try
    {
        scope (exit) puts("unwound");
        fail("from C++");
    }
    catch (exception caught)
        puts(caught.what);
}

// output: gift 0 2
// output: gift ends
// output: item 7 ends
// output: token 20 ends
// output: token 2 ends
// output: token 1 ends
// output: unwound
// output: from C++
