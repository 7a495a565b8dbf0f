// Compile-time evaluation of the library's own code: a regular expression, sorting, formatting and an associative array.
import std.algorithm : map, sort;
import std.array : array, join;
import std.format : format;
import std.range : iota;
import std.regex : ctRegex, matchFirst;

string accessors()
{
    int[string] numbers;
    foreach (i; 0 .. 1_500)
        numbers[format("item%05d", i * 7919 % 10_007)] = i;
    return numbers.keys.sort.map!(name => format("enum %s = %d;", name, numbers[name])).join("\n");
}

mixin(accessors());

int main()
{
    return "2.112.1-beta".matchFirst(ctRegex!`^(\d+)\.(\d+)\.(\d+)(?:-([\w.]+))?$`).empty + item00000;
}
