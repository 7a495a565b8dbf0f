// Integer, floating-point and pointer arithmetic, at compile time and at run time.

bool integers()
{
    int a = int.max, b = -7;
    assert(a + 1 == int.min && b / 2 == -3 && b % 2 == -1 && b >> 1 == -4 && b >>> 28 == 15);
    uint u = 3;
    assert(u - 4 == uint.max && -u == uint.max - 2 && ~u == 0xFFFF_FFFC && cast(long)(u - 4) > 0);
    byte small = 127;
    assert(small++ == 127 && small == -128 && (small -= 1) == 127);
    ushort word = 0xFFFF;
    word *= 2;
    assert(word == 0xFFFE && cast(byte) word == -2 && cast(ulong) b == ulong.max - 6);
    bool flag = true;
    flag ^= true;
    flag |= b < 0;
    return flag;
}

bool floats()
{
    float f = 1.5;
    double d = f * 3;
    real r = d / 2;
    assert(r == 2.25 && cast(int) -r == -2 && d % 2 == 0.5);
    double nan;
    assert(nan != nan && !(nan < 1) && !(nan >= 1) && nan is double.init);
    double zero = 0;
    assert(zero == -zero && zero !is -zero);
    int n = 7;
    n *= 1.5;
    ulong large = ulong.max;
    return n == 10 && cast(real) large == 18_446_744_073_709_551_615.0L && f++ == 1.5 && f == 2.5;
}

bool pointers()
{
    long[4] values = [1, 2, 3, 4];
    long* p = values.ptr + 3;
    assert(p - values.ptr == 3 && p[-1] == 3 && *--p == 3 && p > values.ptr);
    p -= 2;
    *p++ += 10;
    return values[0] == 11 && p[0 .. 2] == [2, 3];
}

bool order()
{
    int n = 1;
    int next() { return n *= 2; }
    int[3] made = [next(), next(), next()];
    assert(made == [2, 4, 8] && n - next() == -8);
    int x, y;
    (n > 0 ? x : y) = 5;
    return x == 5 && y == 0;
}

static assert(integers() && floats() && pointers() && order());

void main()
{
    assert(integers() && floats() && pointers() && order());
}
