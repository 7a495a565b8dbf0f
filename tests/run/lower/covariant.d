// An override may return a class where the method that it overrides returns an interface.

interface First { int first(); }
interface Second { int second(); }
class Both : First, Second
{
    int first() { return 1; }
    int second() { return 2; }
}

interface MakesFirst { First make(bool wanted); }
interface MakesSecond { Second make(bool wanted); }
class Base { Second other() { return null; } }
class FirstMaker : MakesFirst { Both make(bool wanted) { return wanted ? new Both : null; } }
class Maker : Base, MakesSecond
{
    Both make(bool wanted) out (made; !made || cast(const Second) made) { return wanted ? new Both : null; }
    override Both other() { return new Both; }
}

bool all()
{
    auto maker = new Maker;
    MakesFirst first = new FirstMaker;
    MakesSecond second = maker;
    Base base = maker;
    assert(first.make(true).first == 1 && second.make(true).second == 2 && second.make(false) is null);
    return maker.make(true).second == 2 && maker.other.first == 1 && base.other.second == 2;
}

static assert(all());

void main()
{
    assert(all());
}
