// The standard library at compile time.
import std.algorithm, std.array, std.ascii, std.bigint, std.bitmanip, std.conv, std.digest.crc, std.format;
import std.json, std.math, std.range, std.string, std.typecons, std.uni, std.utf;

enum Colour { red, green }

static assert(format("%5d|%-4s|%#x|%s", 42, "ab", 255, [1, 2]) == "   42|ab  |0xff|[1, 2]");
static assert(format("%.3f %g %s", 3.14159, 1e10, Colour.green) == "3.142 1e+10 green");
static assert("-123".to!long == -123 && 255.to!string(16) == "FF" && "red".to!Colour == Colour.red);
static assert("2.5".to!double == 2.5 && text(1, 'c', true) == "1ctrue" && "é".to!wstring.length == 1);
static assert([3, 1, 2].sort.array == [1, 2, 3] && iota(10).filter!(n => n % 3 == 0).map!"a * a".sum == 126);
static assert("a,b,,c".split(",").join("-") == "a-b--c" && " pad ".strip == "pad" && "abab".replace("b", "cc") == "accacc");
static assert("Straße".toUpper == "STRASSE" && "héllo".byDchar.walkLength == 5 && "héllo".indexOf('l') == 3);
static assert(zip([1, 2], "ab").array == [tuple(1, dchar('a')), tuple(2, dchar('b'))]);
static assert(sqrt(16.0) == 4 && 2 ^^ 10 == 1024 && isClose(exp(log(5.0)), 5) && floor(-1.5) == -2);
static assert(crc32Of("abc").crcHexString == "352441C2");
static assert((BigInt("123456789012345678901234567890") * 10).toDecimalString == "1234567890123456789012345678900");
static assert(parseJSON(`{"a": [1, 2.5, "x"]}`)["a"][2].str == "x");
static assert(unicode.Cyrillic['я'] && !unicode.Cyrillic['q']);

struct Flags
{
    mixin(bitfields!(uint, "low", 3, bool, "set", 1, uint, "", 4));
}

static assert(() {
    Flags flags;
    flags.low = 5;
    auto sink = appender!(int[]);
    foreach (i; 0 .. 1000) sink ~= i + flags.low;
    Nullable!int last = sink[].back;
    return last.get;
}() == 1004);
