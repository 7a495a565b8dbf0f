// Template instantiation: range pipelines and conversions over many element types.
import std.algorithm, std.array, std.conv, std.meta, std.range, std.stdio, std.typecons;

string summary(T)()
{
    auto rows = iota(1, 40).map!(n => tuple!("key", "value")(n % 5, (n * 3).to!T)).array;
    rows.sort!((a, b) => a.key < b.key, SwapStrategy.stable);
    return rows.chunkBy!((a, b) => a.key == b.key)
        .map!(group => group.map!(row => row.value).filter!(value => value > 10).fold!max)
        .enumerate
        .map!(best => text(best.index, "=", best.value))
        .join(" ");
}

void main()
{
    static foreach (T; AliasSeq!(byte, ushort, int, ulong, float, double))
        writeln(T.stringof, ": ", summary!T);
}
