struct Padded { byte a; long b; short c; }
static assert(Padded.sizeof == 24 && Padded.b.offsetof == 8 && Padded.alignof == 8);

align(1) struct Packed { align(1): byte a; long b; }
static assert(Packed.sizeof == 9 && Packed.b.offsetof == 1);

struct Tagged { byte tag; union { int whole; struct { short low, high; } } }
static assert(Tagged.sizeof == 8 && Tagged.high.offsetof == 6);

struct Empty {}
static assert(Empty.sizeof == 1);

interface I {}
interface J {}
class Both : I, J { byte field; }
static assert(Both.field.offsetof == 32 && __traits(classInstanceSize, Both) == 33);

struct Node { Node* next; Node[] children; }
static assert(Node.sizeof == 24);

enum Colour : ubyte { red, green = 5, blue }
static assert(Colour.blue == 6 && Colour.max == Colour.blue && Colour.sizeof == 1);

struct Itself { Itself inner; } // error: circular-reference
