// Bit fields, vectors and complex numbers.
// flags: -d

struct Packed
{
    uint low : 3;
    int signed : 5;
    ulong wide : 40;
}

bool bitFields()
{
    auto packed = Packed(7, -3, 1);
    packed.low += 2;
    packed.signed *= 2;
    packed.wide <<= 39;
    return packed.low == 1 && packed.signed == -6 && packed.wide == 1UL << 39;
}

bool complex()
{
    cdouble z = 3 + 4i;
    z *= 1i;
    const quotient = z / (0 + 1i);
    return z.re == -4 && z.im == 3 && quotient == 3 + 4i && -z != z;
}

static assert(bitFields() && complex());

void main()
{
    assert(bitFields() && complex());
    __vector(int[4]) a = [1, 2, 3, 4], b = 10;
    a = a * b - a;
    a[0] = 0;
    assert(a.array == [0, 18, 27, 36]);
}
