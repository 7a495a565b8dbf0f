import core.atomic, core.exception, core.stdc.stdio, core.sync.barrier, core.thread;

shared int attempts;

int slow()
{
    if (attempts.atomicOp!"+="(1) == 1)
        throw new Exception("not yet");
    Thread.sleep(20.msecs);
    return 42;
}

int answer()
{
    pragma(Martite_dynamic_init) static immutable value = slow();
    return value;
}

void onceAcrossThreadsAndAgainAfterAThrow()
{
    try
        answer();
    catch (Exception)
        puts("threw");
    auto group = new ThreadGroup;
    foreach (_; 0 .. 8)
        group.create({ assert(answer() == 42); });
    group.joinAll();
    assert(attempts.atomicLoad == 2);
}

int firstArgument(T)(int argument) @safe nothrow @nogc
{
    pragma(Martite_dynamic_init) static int first = argument;
    return first;
}

void oncePerThreadAndInstance()
{
    assert(firstArgument!int(1) == 1 && firstArgument!int(2) == 1 && firstArgument!long(3) == 3);
    new Thread({ assert(firstArgument!int(4) == 4); }).start.join;
}

int recursive(bool recurses) nothrow
{
    pragma(Martite_dynamic_init) __gshared int value = recurses ? recursive(true) : 5;
    return value;
}

void reentryIsReported()
{
    try
        recursive(true);
    catch (AssertError error)
        printf("%.*s\n", cast(int) error.msg.length, error.msg.ptr);
    assert(recursive(false) == 5);
}

__gshared Barrier bothInside;

int crossed(bool side)(bool waits)
{
    pragma(Martite_dynamic_init) __gshared int value = waits ? meet!(!side) : 0;
    return value;
}

int meet(bool other)()
{
    bothInside.wait();
    return crossed!other(false);
}

void cycleAcrossThreadsIsReported()
{
    bothInside = new Barrier(2);
    auto one = new Thread({ crossed!true(true); }).start, other = new Thread({ crossed!false(true); }).start;
    assert((one.join(false) is null) != (other.join(false) is null));
}

struct Part
{
    int number;
    this(int number, bool fails)
    {
        if (fails)
            throw new Exception("half");
        this.number = number;
    }
    ~this() { printf("down %d\n", number); }
}

void parts(int base, bool fails)
{
    pragma(Martite_dynamic_init) __gshared Part[3] all = [Part(base, false), Part(base + 1, false), Part(base + 2, fails)];
}

void main()
{
    onceAcrossThreadsAndAgainAfterAThrow();
    oncePerThreadAndInstance();
    reentryIsReported();
    cycleAcrossThreadsIsReported();
    try
        parts(10, true);
    catch (Exception)
        parts(20, false);
}

// output: threw
// output: the initialiser of `value` needs that very variable
// output: down 11
// output: down 10
// output: down 22
// output: down 21
// output: down 20
