// A C++ class with no base shares its vtable with its first interface, and `main` may have C++ linkage.
extern (C++):

interface Reads { int read(); }
interface Writes { int write(); }

final class File : Reads, Writes
{
    int position = 3;
    int write() => position + 1;
    int read() => position;
}

void main()
{
    auto file = new File;
    Reads reads = file;
    Writes writes = file;
    assert(cast(void*) reads is cast(void*) file && reads.read == 3 && writes.write == 4);
}
