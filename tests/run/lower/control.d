// Loops, jumps and switches, at compile time and at run time.

bool loops()
{
    int total;
    outer: for (int i = 0; ; ++i)
    {
        int j;
        do
        {
            if (j == i) continue outer;
            if (i == 5) break outer;
            total += j;
        } while (++j < 10);
    }
    int count;
again:
    if (++count < 3) goto again;
    foreach_reverse (i; 0 .. 3) count = count * 10 + i;
    return total == 10 && count == 3210;
}

int classify(long n)
{
    switch (n)
    {
        case -3: .. case 3: return 0;
        case 10, 20: goto case 30;
        case 30: n += 1; goto default;
        case long.max: break;
        default: return cast(int) n;
    }
    return -1;
}

int keyword(Char)(const(Char)[] word)
{
    switch (word)
    {
        case "": return 0;
        case "if": return 1;
        case "in": return 2;
        case "is": return 3;
        case "as": return 4;
        case "while": return 5;
        default: return -1;
    }
}

bool switches()
{
    assert(classify(-2) == 0 && classify(20) == 21 && classify(7) == 7 && classify(long.max) == -1);
    assert(keyword("") == 0 && keyword("is") == 3 && keyword("as") == 4 && keyword("an") == -1 && keyword("whale") == -1);
    return keyword("in"w) == 2 && keyword("while"d) == 5 && keyword("it"d) == -1;
}

int phase() { return __ctfe ? 1 : 2; }

static assert(loops() && switches() && phase() == 1);

void main()
{
    assert(loops() && switches() && phase() == 2);
}
