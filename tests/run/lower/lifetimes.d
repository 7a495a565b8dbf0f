// The order of constructors, copies and destructors, at compile time and at run time.

struct Traced
{
    string* log;
    char name = '?';
    this(string* log, char name) { this.log = log; this.name = name; *log ~= "+" ~ name; }
    this(this) { if (log) *log ~= "=" ~ name; }
    ~this() { if (log) *log ~= "-" ~ name; }
    bool yes() { return true; }
}

struct Copied
{
    int generation;
    this(ref return scope const Copied other) { generation = other.generation + 1; }
}

struct Pair { Traced left, right; }

string trace(alias run)()
{
    string log;
    try run(&log);
    catch (Exception) log ~= "!";
    return log;
}

void locals(string* log)
{
    auto a = Traced(log, 'a');
    foreach (i; 0 .. 3)
    {
        auto b = Traced(log, 'b');
        if (i == 0) continue;
        auto c = a;
        break;
    }
}

void temporaries(string* log)
{
    const chosen = Traced(log, 'a').yes ? Traced(log, 'b').yes : Traced(log, 'c').yes;
    if (Traced(log, 'd').yes && Traced(log, 'e').yes) *log ~= ".";
}

Traced named(string* log)
{
    auto result = Traced(log, 'r');
    auto other = Traced(log, 'o');
    return result;
}

void results(string* log)
{
    auto a = named(log);
    a = Traced(log, 'n');
}

void consume(Traced, Traced, int) {}
int fail() { throw new Exception("failed"); }
Traced failTraced() { throw new Exception("failed"); }

void arguments(string* log)
{
    consume(Traced(log, 'a'), Traced(log, 'b'), 0);
    consume(Traced(log, 'c'), Traced(log, 'd'), fail());
}

void aggregates(string* log)
{
    auto pair = Pair(Traced(log, 'a'), Traced(log, 'b'));
    Traced[2] array = [Traced(log, 'c'), pair.left];
    auto copy = array;
}

bool all()
{
    assert(trace!locals == "+a+b-b+b=a-a-b-a");
    assert(trace!temporaries == "+a+b-b-a+d+e-e-d.");
    assert(trace!results == "+r+o-o+n-r-n");
    assert(trace!arguments == "+a+b-a-b+c+d-d-c!");
    assert(trace!aggregates == "+a+b+c=a=c=a-a-c-a-c-b-a");
    Copied first;
    Copied second = first, third = second;
    return third.generation == 2;
}

static assert(all());

void main()
{
    assert(all());
}
