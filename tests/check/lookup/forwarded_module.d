// `alias this` may name a module, and a deprecated way to a name does not count beside another.
// flags: -de

import imports.old_way, imports.new_way;

Moved moved;

struct Strings
{
    import text = core.stdc.string;
    alias text this;
}

static assert(is(typeof(Strings.strlen("")) == size_t));
