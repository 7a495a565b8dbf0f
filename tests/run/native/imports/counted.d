module imports.counted;
import core.stdc.stdio;

struct Once(int n)
{
    __gshared int starts;
    shared static this() { starts++; }
    shared static ~this() { printf("down %d, after %d start\n", n, starts); }
}

Once!1 first;
shared static this() { puts("import"); }
