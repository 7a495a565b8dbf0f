// Reading from a constant literal allocates nothing, and writing to one still gets an array of its own.

import core.memory : GC;

struct Entry { string name; short[2] range; }

enum squares = [0, 1, 4, 9];
enum entries = [Entry("low", [0, 9]), Entry("high", [10, 99])];

bool reads(size_t one)
{
    assert(squares[one + 2] == 9 && squares[squares[one] + 1] == 4);
    assert(entries[one].range[one] == 99 && entries[one - 1].name == "low");
    return true;
}

bool writes(size_t one)
{
    auto place = &squares[one];
    *place = 7;
    return squares[one] == 1 && *place == 7;
}

static assert(reads(1) && reads(1) && writes(1));

void main()
{
    const before = GC.allocatedInCurrentThread;
    assert(reads(1) && GC.allocatedInCurrentThread == before);
    assert(writes(1));
}
