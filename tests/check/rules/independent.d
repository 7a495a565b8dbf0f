void broken(T)()
{
    T.missing(); // error: no-such-member
}

void manyMistakes(bool which)
{
    broken!int();
    auto chosen = which
        ? first // error: undefined-name
        : second; // error: undefined-name
    if (ref bound = 1) {} // error: not-an-lvalue
}

struct Endless // error: circular-reference
{
    Endless inner;
}

void assigns(ref Endless target, ref Endless source)
{
    target = source;
}
