// Rules that real libraries rely on.
interface Plugin { void use(); }
mixin template Usable() { void use() {} }
class Module : Plugin { mixin Usable; bool use() { return true; } }

union Single { int* pointer; }
int* read(Single single) @safe { return single.pointer; }

class Timed { protected import core.time : minutes; }
class Retrying : Timed { auto delay() { return 10.minutes; } }

size_t length(size_t dimension, T)(T[] array) { return array.length; }
static assert([1, 2].length!0 == 2);

struct Handlers(Types...) { void add(R)(R delegate(Types)) {} }
void register(int delegate(int, long) handler) { Handlers!(int, long)().add(handler); }

ubyte narrow(ubyte bits, int wide) { return bits ? (bits | 0x1000) & ~0x1000 : 0; }

mixin template Numbered() { void method() {} }
struct Tested { mixin Numbered; unittest {} }
static assert(Tested.method.mangleof == "_D9libraries6Tested8__mixin26methodMFZv");
