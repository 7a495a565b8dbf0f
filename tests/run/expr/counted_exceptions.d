// flags: -preview=dip1008
int alive;

class Counted : Exception
{
    this() @nogc { super("counted"); ++alive; }
    ~this() @nogc { --alive; }
}

static assert({ try throw new Exception("early"); catch (Exception caught) return caught.msg; }() == "early");

void main() @nogc
{
    try throw new Counted;
    catch (Counted) assert(alive == 1);
    assert(alive == 0);
}
