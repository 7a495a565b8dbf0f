import std.algorithm : filter;

auto longOnes(string[] names) => names.filter!(name => name.lenght > 3);
