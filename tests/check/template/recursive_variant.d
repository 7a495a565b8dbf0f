// A question inside a union's members names an instance that holds the union. Its size must not be fixed then.
struct Map(T)
{
    static struct Entry { T value; }
    Entry* entries;
}

struct Variant()
{
    union Storage
    {
        int number;
        static if (is(typeof(Map!Variant.init)))
            ubyte[16] bytes;
    }

    Storage storage;
    static if (Storage.alignof > 1)
        int tag;
}

static assert(Variant!().sizeof == 20);
