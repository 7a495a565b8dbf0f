// flags: -betterC -mtriple=x86_64-unknown-none-elf
int probe();

struct Resource { int handle; ~this() {} }

pragma(Martite_dynamic_init) __gshared int needsNothing = probe();
pragma(Martite_dynamic_init) __gshared Resource registered = Resource(probe()); // error: unsupported-on-target

int guarded()
{
    pragma(Martite_dynamic_init) __gshared int value = probe(); // error: unsupported-on-target
    return value;
}
