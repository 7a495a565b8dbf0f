// Constants that hold addresses, cycles and bit fields become data.
class Node { Node next; int value; this(int value) { this.value = value; } }
Node ring()
{
    auto first = new Node(1);
    first.next = new Node(2);
    first.next.next = first;
    return first;
}

struct Flags { int low : 3; uint high : 7; }
struct Shared { int[] cells = [1, 2]; }
int seven() => 7;

__gshared Node nodes = ring();
__gshared int[4] table = 5;
__gshared int* third = &table[2];
__gshared int function() pointer = &seven;
immutable Flags flags = Flags(-2, 100);
immutable wstring[] words = ["a", "größe"];
immutable real[2] reals = [1.5, -real.infinity];
immutable int late;
int perThread = 3;
__gshared int[string] ages = ["one": 1, "two": 2];

shared static this() { late = seven(); }

void main()
{
    assert(nodes.next.value == 2 && nodes.next.next is nodes);
    synchronized (nodes) nodes.value++;
    assert(third - table.ptr == 2 && *third == 5 && pointer() == 7);
    assert(flags.low == -2 && flags.high == 100);
    assert(words[1].length == 5 && words[1].ptr[5] == 0 && reals[0] == 1.5 && reals[1] < -real.max);
    assert(late == 7 && ++perThread == 4);

    Shared a, b;
    a.cells[0] = 9;
    assert(b.cells[0] == 9);

    ages["three"] = 3;
    assert(ages["two"] == 2 && ages.length == 3);
}
