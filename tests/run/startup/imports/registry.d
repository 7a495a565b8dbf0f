module imports.registry;

import instance_constructor_home;

__gshared int registered;

shared static this() {}

struct Registered(T)
{
    shared static this() { registered++; }
}
