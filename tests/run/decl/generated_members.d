import core.stdc.stdio : printf;

struct Counted
{
    int id;
    this(this) { printf("copy %d\n", id); }
    ~this() { printf("end %d\n", id); }
}

struct Holder { Counted first, second; }
struct Loose { double weight; string name; }

void main()
{
    {
        auto a = Holder(Counted(1), Counted(2));
        auto b = Holder(Counted(3), Counted(4));
        b = a;
        // output: copy 1
        // output: copy 2
        // output: end 4
        // output: end 3
        printf("assigned\n"); // output: assigned
    }
    // output: end 2
    // output: end 1
    // output: end 2
    // output: end 1

    // Fields are compared and hashed by value, not by their bits.
    int[Loose] seen = [Loose(0.0, "a".idup): 7];
    printf("%d %d\n", Loose(0.0, "a".idup) == Loose(-0.0, "a"), seen[Loose(0.0, "a")]); // output: 1 7
}
