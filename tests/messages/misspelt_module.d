import std.stdoi;
