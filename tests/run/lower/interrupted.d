// Whichever constructor or copy throws, every value that was built is destroyed exactly once.

__gshared int built, fuse;
__gshared bool[100] alive;

void tick()
{
    if (fuse && --fuse == 0)
        throw new Exception("");
}

int born()
{
    tick();
    alive[++built] = true;
    return built;
}

struct Value
{
    int id;
    this(int) { id = born(); }
    this(ref return scope const Value other) { id = other.id ? born() : 0; }
    ~this()
    {
        assert(!id || alive[id]);
        alive[id] = false;
    }
    Value opUnary(string op)() { return this; }
}

struct Pair { Value first, second; }

void takeTwo(Value, Value) { tick(); }
void takeMany(Value[]...) { tick(); }
Value throwsOnExit() { scope (exit) tick(); return Value(1); }
Value either(bool first) { auto a = Value(1), b = Value(1); if (first) return a; return b; }

immutable string[] statements = [
    "takeTwo(Value(1), Value(1));",
    "auto a = Value(1); takeTwo(a, either(true));",
    "takeMany(Value(1), Value(1));",
    "auto a = Value(1); auto pair = Pair(a, Value(1));",
    "auto a = Value(1); Value[2] array = [a, Value(1)];",
    "auto a = Value(1); a++;",
    "auto a = throwsOnExit();",
    "auto a = Value(1); a = either(false);",
];

void main()
{
    static foreach (statement; statements)
        foreach (throwsAt; 0 .. 6)
        {
            built = 0;
            fuse = throwsAt;
            try { mixin(statement); } catch (Exception) {}
            foreach (value; alive)
                assert(!value, statement);
        }
}
