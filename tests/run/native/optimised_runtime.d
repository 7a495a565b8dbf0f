// The optimiser leaves alone what only the runtime can observe.
// flags: -O3
import core.memory : GC;

__gshared int finalised;

class Counted
{
    int weight = 1;
    ~this() { finalised += weight; }
}

void catchOwn()
{
    try
        throw new Exception("inner");
    catch (Exception caught)
        assert(caught.msg == "inner");
}

void main()
{
    foreach (_; 0 .. 100)
        new Counted;
    GC.collect();
    assert(0 < finalised && finalised <= 100);

    try
    {
        try
            throw new Exception("outer");
        finally
            catchOwn();
    }
    catch (Exception caught)
        assert(caught.msg == "outer" && caught.next is null);
}
