// flags: -betterC -i
import core.stdc.stdio, core.sys.posix.pthread, imports.noisy;

pragma(Martite_dynamic_init) __gshared Noisy global = Noisy("global");
pragma(Martite_dynamic_init) Noisy perThread = Noisy("thread");
pragma(crt_constructor, 250) extern (C) void between() { puts("loader 250"); }
pragma(Martite_dynamic_init, 300) __gshared Noisy late = Noisy("300");

struct Registry(T)
{
    static int uses;
    static this() { uses = 10; }
    static ~this() { printf("instance used %d\n", uses); }
}

void once(const(char)* name)
{
    pragma(Martite_dynamic_init) __gshared Noisy local = Noisy(name);
}

extern (C) void* idle(void*) => null;

extern (C) void* busy(void*)
{
    puts("busy");
    ++Registry!int.uses;
    return cast(void*) perThread.name;
}

extern (C) int main()
{
    pthread_t thread;
    static foreach (work; ["idle", "busy"])
    {
        pthread_create(&thread, null, &mixin(work), null);
        pthread_join(thread, null);
    }
    once("first");
    once("second");
    return 0;
}

// output: up 200
// output: loader 250
// output: up 300
// output: up imported
// output: import's constructor
// output: up global
// output: busy
// output: up thread
// output: down thread
// output: instance used 11
// output: up first
// output: down first
// output: down global
// output: import's destructor
// output: down imported
// output: down 300
// output: down 200
