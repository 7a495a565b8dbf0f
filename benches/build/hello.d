// The fixed cost of a build: the runtime's imports, one format call and the link.
import std.stdio : writefln;

void main()
{
    writefln("%s, %d", "hello", 2);
}
