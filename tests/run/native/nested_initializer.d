// Each element of a nested initialiser is converted on its own, and not by way of the first row's type.
real same(real value) => value;

real[2][] rows = [[0.0, 1.0], [same(real.max), real.max]];

void main()
{
    assert(rows[1][0] == real.max);
}
