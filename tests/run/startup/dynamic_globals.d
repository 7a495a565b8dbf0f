// By priority, then imports first, then in lexical order; destroyed last built first, while the collector lives.
import core.stdc.stdio, imports.noisy;

version (Martite) {} else static assert(false);

pragma(Martite_dynamic_init) __gshared Noisy second = Noisy("second");
pragma(Martite_dynamic_init) __gshared Noisy[2] pair = [Noisy("left"), Noisy("right")];
pragma(Martite_dynamic_init, 300) __gshared Noisy late = Noisy("300");
pragma(Martite_dynamic_init, 100) __gshared Noisy early = Noisy("100");
pragma(Martite_dynamic_init) __gshared constant = Counted(7);
pragma(Martite_dynamic_init) immutable int[] table = new int[fromImport];
pragma(Martite_dynamic_init) __gshared auto closure = ((int captured) => () => captured)(fromImport);

struct Counted
{
    int number;
    pragma(Martite_dynamic_init) static immutable int member = fromImport + 1;
    ~this() { printf("down %d\n", *new int(number)); }
}

pragma(Martite_dynamic_init) __gshared Noisy instance(string name) = Noisy(name.ptr);

shared static this() { puts("constructor"); }
shared static ~this() { printf("destructor sees %s\n", second.name); }

static assert(!__traits(compiles, { enum known = Counted.member; }));

void main()
{
    printf("main %zu %d %d %s\n", table.length, closure(), Counted.member, instance!"instance".name);
}

// output: up 100
// output: up 200
// output: up 300
// output: up imported
// output: import's constructor
// output: up second
// output: up left
// output: up right
// output: up instance
// output: constructor
// output: main 3 3 4 instance
// output: destructor sees second
// output: down instance
// output: down 7
// output: down right
// output: down left
// output: down second
// output: import's destructor
// output: down imported
// output: down 300
// output: down 200
// output: down 100
// flags: -i
