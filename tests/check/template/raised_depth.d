// flags: -template-depth=9000

template count(int n)
{
    static if (n == 0) enum count = 0;
    else enum count = 1 + count!(n - 1);
}

static assert(count!2500 == 2500);
