import std.algorithm : filter, map, sum;
import std.range : iota;
import std.stdio : writeln;

void main()
{
    writeln("Hello from martite: ", iota(1, 10).filter!(n => n % 2).map!(n => n * n).sum);
}
