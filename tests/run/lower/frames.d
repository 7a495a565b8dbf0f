// Nested functions, closures and nested aggregates, at compile time and at run time.

int delegate() counter(int step)
{
    int total;
    return () => total += step;
}

int deep(int a, ref int b, lazy int c)
{
    int middle(int d)
    {
        struct Inner
        {
            int e;
            int sum() { return (() => a + b++ + c + d + e)(); }
        }
        return Inner(10_000).sum();
    }
    int passesThrough() { return middle(1000); }
    return passesThrough();
}

int twice(alias f)(int x) { return f(f(x)); }

struct Range
{
    int end;
    int opApply(scope int delegate(int) visit)
    {
        foreach (i; 0 .. end)
            if (auto stop = visit(i)) return stop;
        return 0;
    }
    int scaled(int by) { return twice!(x => x * by + end)(1); }
}

int firstSquareAbove(int limit)
{
    foreach (i; Range(100))
        if (i * i > limit) return i;
    return -1;
}

int sum(int[] values...) { int total; foreach (value; values) total += value; return total; }
void reset(out Range range, out float f) {}

bool all()
{
    auto first = counter(1), second = counter(10);
    assert(first() + first() + second() == 13);
    int b = 10;
    assert(deep(1, b, b * 10 - 10) == 11_111 && b == 11);
    auto range = Range(3);
    float f = 1;
    auto method = &range.scaled;
    assert(method(2) == 13 && firstSquareAbove(50) == 8);
    reset(range, f);
    return range.end == 0 && f != f && sum() + sum(1, 2, 3) == 6;
}

static assert(all());

void main()
{
    assert(all());
}
