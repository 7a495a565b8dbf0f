// flags: -preview=dip1000

alias Sealed = int* delegate() scope @safe;
alias Open = int* delegate() return scope @safe;

@safe void converts()
{
    int local;
    scope Sealed leaks = () => &local; // error: cannot-convert
    scope Sealed harmless = () => new int(local);
    scope Open honest = () => &local;
}
