// Ranges: lazy pipelines whose lambdas capture local variables.
import std.algorithm, std.range, std.stdio;

long weigh(const int[] numbers, int limit)
{
    return numbers.filter!(n => n % limit != 0).map!(n => long(n) * limit).take(limit * 8).sum;
}

void main()
{
    auto numbers = iota(1_000).map!(n => n * 7919 % 1009).array;
    long total;
    foreach (round; 0 .. 1_000_000)
        total += weigh(numbers[round % 900 .. $], round % 5 + 2);
    foreach (round; 0 .. 5_000)
        total += zip(numbers, numbers.retro).count!(pair => pair[0] + round > pair[1]);
    writeln(total);
}
