// Strings: appending, concatenation, comparison, a string switch and a regular expression.
import std.algorithm : count, sort, splitter;
import std.array : array;
import std.regex : matchAll, regex;
import std.stdio : writeln;

int kindOf(string word)
{
    switch (word)
    {
    case "ka", "lo", "mi": return 1;
    case "kalo", "lomi", "mika": return 2;
    default: return 0;
    }
}

void main()
{
    immutable syllables = ["ka", "lo", "mi", "ré", "su"];
    string text;
    uint seed = 1;
    foreach (_; 0 .. 1_000_000)
    {
        string word;
        do
            word = word ~ syllables[(seed = seed * 1_664_525 + 1_013_904_223) / 7 % $];
        while (seed >> 31);
        text ~= word;
        text ~= ' ';
    }
    auto words = text.splitter(' ').array.sort;
    writeln(words.count!(word => kindOf(word) == 2), " ", text[0 .. $ / 4].matchAll(regex(`(ka|lo)+mi`)).count);
}
