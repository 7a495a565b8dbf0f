// A library's class converts to its base even if nothing else has looked into it.
import core.stdc.stdio : puts;
import core.sync.mutex : Mutex;

void guarded(Mutex mutex)
{
    synchronized (mutex) puts("locked"); // output: locked
}

Mutex make() => new Mutex;

void main()
{
    import std.concurrency : receiveOnly, send, thisTid;

    guarded(make());
    thisTid.send(7);
    assert(receiveOnly!int == 7);
}
