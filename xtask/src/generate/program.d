// What every generated program starts with.
import core.atomic, core.bitop, core.checkedint, core.stdc.stdio : printf;

struct Log
{
    ulong everywhere = 1;
    /// Of what compile-time evaluation cannot do.
    ulong native = 1;

    void add(T)(T value)
    {
        static if (is(T == struct))
            foreach (field; value.tupleof) add(field);
        else static if (__traits(isStaticArray, T))
            foreach (element; value) add(element);
        else
            everywhere = (everywhere ^ bits(value)) * 0x100_0000_01B3 + 1;
    }

    void addNative(T)(T value) { native = (native ^ bits(value)) * 0x100_0000_01B3 + 1; }
}

ulong bits(T)(T value)
{
    static if (__traits(isFloating, T))
    {
        if (value != value) return 7;
        double high = value;
        double low = high - high == 0 ? value - high : 0;
        return *cast(ulong*) &high + 3 * *cast(ulong*) &low;
    }
    else
        return cast(ulong) value;
}

// These keep an operation within what D defines.
T divisor(T)(T value) => value == 0 || value == cast(T) -1 ? 3 : value;
T integer(T, F)(F value) => value > T.min && value < T.max ? cast(T) value : 1;

T opaque(T)(T value) => value;
T after(U, T)(U, T value) => value;

struct Guard
{
    Log* log;
    int id;
    this(this) { log.add(id += 1000); }
    ~this() { if (log) log.add(-id); }
}

Guard relay(Guard guard, long value) { guard.log.add(value); return guard; }

class Fault : Exception { long code; this(long code) { super("fault"); this.code = code; } }
class Minor : Fault { this(long code) { super(code); } }
class Major : Fault { this(long code) { super(code); } }

void vectors(T, string op)(ref Log log, T a, T b, T c)
{
    alias V = __vector(T[16 / T.sizeof]);
    V left = a, right = b;
    left[1] = c;
    right[0] = c;
    V result = mixin("left " ~ op ~ " right");
    foreach (lane; opaque(-result).array) log.addNative(lane);
}

void atomics(T, string op)(ref Log log, T a, T b)
{
    shared T cell = a;
    log.addNative(atomicOp!(op ~ "=")(cell, b));
    log.addNative(cas(&cell, cast(T) (a + b), a));
    log.addNative(atomicExchange(&cell, b));
    log.addNative(atomicLoad(cell));
}

void intrinsics(T)(ref Log log, T a, T b)
{
    log.addNative(popcnt(a) + 100 * bsf(a | T(1) << 31) + 10_000 * bsr(a | 1));
    log.addNative(bswap(b));
    bool[4] overflow;
    log.addNative(addu(a, b, overflow[0]) ^ subu(a, b, overflow[1]) ^ mulu(a, b, overflow[2]));
    log.addNative(muls(cast(long) a, cast(long) b, overflow[3]));
    foreach (flag; overflow) log.addNative(flag);
}

Log logOf(alias program)()
{
    Log log;
    try program(log);
    catch (Fault fault) log.add(fault.code);
    return log;
}

void report(alias program)(ulong seed)
{
    enum evaluated = logOf!program().everywhere;
    const log = logOf!program();
    printf("%lu %s %lx %lx\n", seed, log.everywhere == evaluated ? "agrees".ptr : "differs".ptr, log.everywhere, log.native);
}
