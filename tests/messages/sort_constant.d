import std.algorithm : sort;

void order(const int[] numbers) { numbers.sort; }
