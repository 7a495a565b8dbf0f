module imports.counted;
import core.stdc.stdio;

struct Once(int n)
{
    shared static this() { printf("up %d\n", n); }
    shared static ~this() { printf("down %d\n", n); }
}

Once!1 first;
shared static this() { puts("import"); }
