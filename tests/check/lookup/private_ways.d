static import imports.secretive;

void uses(imports.secretive.Wrapper wrapper)
{
    import imports.secretive;
    static assert(floor() == "ground");
    auto rounded = floor(1.5); // error: no-matching-function
    int value = wrapper; // error: cannot-convert
}

mixin template Imports() { import imports.secretive; enum inside = answer; }
struct Host
{
    mixin Imports;
    static assert(inside == 42);
    enum outside = answer; // error: undefined-name
}

struct Holder(alias A) {}
import imports.secretive : Holder; // error: duplicate-declaration
