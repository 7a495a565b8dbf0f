int copies;
struct Noted { int value; this(this) { ++copies; } }
struct Pair { Noted[2] both; }
struct Hashed { int ignored; size_t toHash() const nothrow @safe { return 1; } }
struct Holder { Hashed hashed; }

int route(int outer, int inner)
{
    switch (outer)
    {
    case 1: return 10;
    case 2:
        switch (inner)
        {
        case 7: goto case 1;
        default: return 20;
        }
    default: return 0;
    }
}

ref returnsNothing() { copies = 0; }

void main()
{
    returnsNothing();
    Noted[3] three;
    auto pair = Pair(three[1 .. 3]);
    assert(copies == 2);

    double[3] bases = [1, 2, 3], squares;
    squares[] = bases[] ^^ 2;
    assert(squares == [1, 4, 9]);

    auto one = Holder(Hashed(1)), other = Holder(Hashed(2));
    assert(typeid(Holder).getHash(&one) == typeid(Holder).getHash(&other));

    assert([route(2, 7), route(2, 9)] == [10, 20]);
}
