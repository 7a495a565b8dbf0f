// Classes, interfaces and contracts, at compile time and at run time.

interface Named { string name(); }
interface Sized { int size(); }
interface Both : Named, Sized {}

class Base : Named
{
    int weight = 3;
    int[] parts = [1, 2];
    invariant (weight > 0);
    string name() { return "base"; }
    int doubled(int by) in (by > 0) out (result; result > by) { return weight * by; }
}

class Derived : Base, Both
{
    this(int weight) { this.weight = weight; }
    override string name() { return "derived " ~ super.name(); }
    int size() { return weight; }
    class Part { int size() { return weight + 1; } }
}

class Counted
{
    int* count;
    this(int* count) { this.count = count; }
    ~this() { ++*count; }
}

bool all()
{
    auto derived = new Derived(5);
    Base base = derived;
    Sized sized = derived;
    assert(base.name == "derived base" && sized.size == 5 && base.doubled(2) == 10 && base.parts == [1, 2]);
    assert(cast(Derived) sized is derived && (cast(Named) sized).name == base.name && cast(Sized) new Base is null);
    auto size = &sized.size;
    assert(base && size() == 5 && (derived.new Part).size == 6 && typeid(base) is typeid(Derived));
    int finalized;
    {
        scope counted = new Counted(&finalized);
    }
    return finalized == 1;
}

static assert(all());

void main()
{
    assert(all());
}
