import std.algorithm : map;

void main()
{
    int[] doubled = [1, 2].map!(n => n * 2);
}
