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
