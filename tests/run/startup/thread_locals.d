import core.stdc.stdio, core.thread;

struct Ticket
{
    int number;
    ~this() { printf("down %d\n", number); }
}

__gshared int issued;
pragma(Martite_dynamic_init) Ticket second = Ticket(++issued);
pragma(Martite_dynamic_init, 1) Ticket first = Ticket(++issued);
pragma(Martite_dynamic_init) int[] own = [1, 2];

static this() { printf("thread %d %d\n", first.number, second.number); }

// Even a shared constructor, which runs before any thread's, finds the variable built.
shared static this() { assert(own.length == 2); }

void main()
{
    own[0] = 9;
    new Thread({ assert(own == [1, 2]); }).start.join;
    puts("joined");
}

// output: thread 1 2
// output: thread 3 4
// output: down 4
// output: down 3
// output: joined
// output: down 2
// output: down 1
