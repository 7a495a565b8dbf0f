// The loader's constructors come first, then imports, and an instance's constructor runs once.
// flags: -i
// output: early
// output: loader
// output: standalone
// output: import
// output: module
// output: thread
// output: main
// output: down 1, after 1 start
// output: unloaded
import core.attribute : standalone;
import core.stdc.stdio;
import imports.counted;

Once!1 again;

pragma(crt_constructor) extern (C) void loader() { puts("loader"); }
pragma(crt_constructor, 200) extern (C) void early() { puts("early"); }
pragma(crt_destructor) extern (C) void unloaded() { puts("unloaded"); }
static this() { puts("thread"); }
shared static this() { puts("module"); }
@standalone @system shared static this() { puts("standalone"); }

void main() { puts("main"); }
