// Every kind of `foreach`, at run time and at compile time.
alias Seq(T...) = T;

struct Upto
{
    int end;
    int opApply(scope int delegate(int) step)
    {
        foreach (n; 0 .. end)
            if (auto stop = step(n))
                return stop;
        return 0;
    }
}

struct Pair { Seq!(int, char) parts; alias parts this; }
struct Pairs
{
    int n;
    bool empty() const { return n == 2; }
    Pair front() const { return Pair(n, cast(char)('a' + n)); }
    void popFront() { n++; }
}

auto firstProduct(int wanted)
{
    rows: foreach (a; Upto(9))
        foreach (b; Upto(9))
        {
            if (b > a) continue rows;
            if (a == 8) goto none;
            if (a * b == wanted) return [a, b];
        }
none:
    return null;
}

bool check()
{
    assert(firstProduct(12) == [4, 3] && firstProduct(11) is null);

    int[3] numbers = [1, 2, 3];
    foreach_reverse (index, ref n; numbers) n += index;
    assert(numbers == [1, 3, 5]);

    int sum;
    foreach (ubyte b; 0 .. 256) sum += b;
    foreach (key, value; [1: 10]) sum += key + value;
    assert(sum == 32_651);

    dstring text;
    foreach_reverse (dchar c; "aé") text ~= c;
    foreach (n, c; Pairs()) text ~= c;
    foreach (T; Seq!(byte, int, long)) { if (T.sizeof == 4) continue; text ~= '0' + T.sizeof; }
    static foreach (n, c; Pairs()) text ~= c;
    assert(text == "éaab18ab");
    return true;
}

static assert(check());
void main() { check(); }
