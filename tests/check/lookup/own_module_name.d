// A call written as a member never means the module that it stands in.
module reverse;

import std.algorithm;

static assert([1, 2].reverse == [2, 1]);
