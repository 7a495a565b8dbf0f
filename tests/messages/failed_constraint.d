import std.traits : isIntegral;

T half(T)(T value) if (isIntegral!T && T.sizeof > 1) => value / 2;

auto result = half(2.5);
