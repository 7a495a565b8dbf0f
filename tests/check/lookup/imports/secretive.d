module imports.secretive;

import core.stdc.math : floor;
string floor() => "ground";

struct Wrapper { private int value; alias value this; }
struct Holder(T) {}
enum answer = 42;
