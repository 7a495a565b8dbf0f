// Recursion without an end is an error, and not a hang or a crash.
mixin template Deeper(int depth) { mixin Deeper!(depth + 1); } // error: nested-too-deeply
mixin Deeper!0;
