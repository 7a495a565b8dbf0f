pragma(Other_vendor, unknown) int ignored;
static assert(is(typeof(ignored) == int));
pragma(LDC_unknown); // error: unknown-pragma

extern int elsewhere = 1; // error: bad-initializer
return int global; // error: misplaced-attribute
align(65536) int spaced; // error: bad-alignment
template Twice(A, A) {} // error: duplicate-declaration
void deferred(lazy in int value) {} // error: bad-parameter
extern (C) string main() => ""; // error: bad-main

struct Sized { int sizeof; } // error: reserved-name
struct Aliased { int value; alias value this; alias value this; } // error: duplicate-alias-this
struct Copied { this(this) {} this(this) {} } // error: duplicate-declaration
interface Closing { ~this(); } // error: misplaced-declaration

struct Checked
{
    invariant { hidden(); }
    invariant { shown(); } // error: call-in-invariant
    private void hidden() const {}
    void shown() const {}
}

mixin template Method() { void method() {} } // error: missing-override
class Base { void method() {} }
class Derived : Base { mixin Method; }

void overloads() { void nested() {} void nested(int) {} } // error: duplicate-declaration
void unused(Sizeless* pointer) { *pointer; } // error: no-effect
struct Sizeless {}

bool negated(int left, int right) => !(left = right); // error: assignment-as-condition
struct Assigned { bool opAssign(int) => true; }
void overloaded(Assigned target) { assert(target = 1); }

@__ctfe int marked()() => 1;
static assert(marked() == 1);

class Lending { int value; ref int get() return scope => value; }
class Lent : Lending { override ref int get() => value; }
