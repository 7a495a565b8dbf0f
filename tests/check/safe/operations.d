// What `@safe` code may not do to unions, misaligned pointers and uninitialised values.
union Mixed { immutable int fixed; int loose; }
union Flag { bool truth; ubyte bits; }
struct Packed { align(1): byte tag; int* pointer; }
struct Guarded { int length; invariant (length >= 0); }
struct Blank { int* pointer = void; }
struct Host { void method() @safe; }
@system int raw;

@safe:
void overlap(Mixed mixed) { mixed.loose = 1; } // error: not-safe
bool truth(Flag flag) => flag.truth; // deprecation: will-be-unsafe
void misaligned(Packed packed) { packed.pointer = null; } // error: not-safe
void guarded() { Guarded value = void; } // error: not-safe
void blank() { Blank value; } // error: not-safe
void context(void delegate() action) { action.ptr = null; } // error: not-safe
void method() { auto pointer = &Host.method; } // error: not-safe
void system() { raw = 1; } // deprecation: will-be-unsafe
void unconst(const int value) { cast() value = 1; } // deprecation: will-be-unsafe
int* forged = cast(int*) 8; // error: not-safe
int reads(Mixed mixed, Packed packed) => mixed.loose + *packed.pointer;
