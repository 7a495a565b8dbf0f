// How types, expressions and symbols are spelled, and which function literals are the same.

import core.stdc.stdio;

void withDefault(int count = 3);
static assert(typeof(withDefault).stringof == "void(int count = 3)");

int a, b;
static assert((a + b * 2).stringof == "a + b * 2");
static assert(((a + b) * 2).stringof == "(a + b) * 2");

static assert(__traits(isSame, x => x + 1, y => y + 1));
static assert(!__traits(isSame, x => x + 1, y => y + 2));

template Pointee(T : T*) { int value; }
static assert(!__traits(isSame, Pointee!(int*), Pointee!(int**)));
static assert(Pointee!(int*).value.mangleof != Pointee!(int**).value.mangleof);

interface Shape { void resize(int width); }
static if (is(typeof(Shape.resize) Parameters == __parameters))
    static assert(__traits(identifier, Parameters[0 .. 1]) == "width");
else
    static assert(false);
