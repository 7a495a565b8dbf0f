// The library's text handling: formatting, parsing and JSON.
import std.array : appender;
import std.conv : to;
import std.format : formattedWrite;
import std.json : parseJSON;
import std.stdio : writeln;
import std.string : indexOf, strip, toUpper;

void main()
{
    auto text = appender!string;
    text ~= "[";
    foreach (i; 0 .. 20_000)
        text.formattedWrite(`{"name": " item %d ", "price": %.2f, "count": "%d"},`, i, i * 0.25, i % 97);
    text ~= "{}]";
    long total;
    foreach (_; 0 .. 8)
        foreach (record; parseJSON(text[]).array[0 .. $ - 1])
            total += record["count"].str.to!int + record["name"].str.strip.toUpper.indexOf('7');
    writeln(total);
}
