// flags: -preview=dip1021
int* allocate();
void release(int*);
void look(scope const int*);

@live:

void balanced(bool early)
{
    auto p = allocate();
    scope(exit) release(p);
    look(p);
    if (early)
        return;
    scope borrowed = p;
    *borrowed = 1;
}

void leaks()
{
    auto p = allocate(); // error: ownership
}

void releasesTwice(int* p)
{
    release(p);
    release(p); // error: ownership
}

void releasesSometimes(int* p, bool now)
{
    if (now) // error: ownership
        release(p);
}

void outlivesLoan(int* p)
{
    scope borrowed = p;
    *p = 1;
    *borrowed = 2; // error: ownership
    release(p);
}

void givesAwayLoan(scope int* p)
{
    release(p); // error: ownership
}

void both(ref int, ref const int);

void aliases(int x, int y)
{
    both(x, y);
    both(x, x); // error: ownership
}
