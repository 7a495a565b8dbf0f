import std.algorithm : map;

struct Counter { int front; bool empty; }

auto doubled = Counter().map!(n => n * 2);
