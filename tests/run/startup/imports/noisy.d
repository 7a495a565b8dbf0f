module imports.noisy;

import core.stdc.stdio;

struct Noisy
{
    const(char)* name;
    this(const(char)* name) { printf("up %s\n", this.name = name); }
    ~this() { printf("down %s\n", name); }
}

pragma(Martite_dynamic_init) __gshared Noisy imported = Noisy("imported");
pragma(Martite_dynamic_init, 200) __gshared Noisy urgent = Noisy("200");
__gshared int fromImport;

shared static this() { fromImport = 3; puts("import's constructor"); }
shared static ~this() { puts("import's destructor"); }
