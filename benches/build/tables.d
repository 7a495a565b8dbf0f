// Compile-time evaluation: a checksum table, an edit distance, a histogram and generated source text.
import std.algorithm : min;
import std.array : appender, replicate;
import std.format : formattedWrite;

uint checksum(string text)
{
    uint[256] table;
    foreach (i, ref entry; table)
    {
        entry = cast(uint) i;
        foreach (_; 0 .. 8) entry = entry & 1 ? 0xEDB8_8320 ^ entry >> 1 : entry >> 1;
    }
    uint sum = uint.max;
    foreach (c; text) sum = table[(sum ^ c) & 0xFF] ^ sum >> 8;
    return ~sum;
}

size_t editDistance(string a, string b)
{
    auto row = new size_t[b.length + 1];
    foreach (j, ref cost; row) cost = j;
    foreach (i, x; a)
    {
        size_t diagonal = row[0]++;
        foreach (j, y; b)
        {
            const cost = min(row[j] + 1, row[j + 1] + 1, diagonal + (x != y));
            diagonal = row[j + 1];
            row[j + 1] = cost;
        }
    }
    return row[$ - 1];
}

size_t distinctChainLengths(uint limit)
{
    uint[uint] histogram;
    foreach (ulong n; 1 .. limit)
    {
        uint steps;
        for (; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
        ++histogram[steps];
    }
    return histogram.length;
}

string constants(int count)
{
    auto code = appender!string;
    foreach (i; 0 .. count) code.formattedWrite("enum square%d = 0x%X;\n", i, i * i);
    return code[];
}

mixin(constants(300));

enum total = checksum("martite".replicate(5000)) + editDistance("kitten".replicate(30), "sitting".replicate(30))
    + distinctChainLengths(1500) + square299;

int main()
{
    return total == 0;
}
