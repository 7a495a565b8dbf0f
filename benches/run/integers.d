// Integer loops over arrays: a sieve, an edit distance and a checksum.
import std.algorithm : min, swap;
import std.stdio : writeln;

size_t countPrimes(size_t limit)
{
    auto composite = new bool[limit];
    size_t count;
    foreach (n; 2 .. limit)
        if (!composite[n])
        {
            count++;
            for (auto multiple = n * n; multiple < limit; multiple += n)
                composite[multiple] = true;
        }
    return count;
}

uint distance(const ubyte[] one, const ubyte[] other) @safe
{
    auto above = new uint[other.length + 1], row = above.dup;
    foreach (column, ref cost; above)
        cost = cast(uint) column;
    foreach (index, a; one)
    {
        row[0] = cast(uint) index + 1;
        foreach (column, b; other)
            row[column + 1] = min(above[column] + (a != b), above[column + 1] + 1, row[column] + 1);
        swap(above, row);
    }
    return above[$ - 1];
}

void main()
{
    auto bytes = new ubyte[20_000];
    uint hash = 2_166_136_261;
    foreach (index, ref each; bytes)
        each = (hash = (hash ^ cast(uint) index) * 16_777_619) >> 28;
    writeln(countPrimes(30_000_000), " ", distance(bytes[0 .. $ / 2], bytes[$ / 2 .. $]));
}
