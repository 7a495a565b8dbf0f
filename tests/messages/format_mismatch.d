import std.format : format;

string describe() => format!"%d apples"("three");
