int impure();

int plain = impure(); // error: ctfe-no-body

pragma(crt_constructor, 65536) extern (C) void late() {} // error: bad-pragma
pragma(Martite_dynamic_init, -1) __gshared int early = impure(); // error: bad-pragma
pragma(Martite_dynamic_init) enum constant = 1; // error: bad-pragma
pragma(Martite_dynamic_init) extern int elsewhere; // error: bad-pragma
pragma(Martite_dynamic_init) void notAVariable() {} // error: bad-pragma
pragma(Martite_dynamic_init) @safe int checked = impure(); // error: not-safe

struct Fields
{
    pragma(Martite_dynamic_init) int field = 1; // error: bad-pragma
}

void locals()
{
    pragma(Martite_dynamic_init) int automatic = 1; // error: bad-pragma
    pragma(Martite_dynamic_init, 5) static int ordered = impure(); // error: bad-pragma
}
