import core.stdc.stdio;

pragma(printf) void foreign(const(char)*, ...); // error: bad-pragma
pragma(scanf) extern (C) int formatless(int, ...); // error: bad-pragma

void calls(string text, long wide, int narrow)
{
    printf("%.*s %lld %5.2f %%\n", narrow, text.ptr, wide, 1.5f);
    scanf("%d %*s %[a-z]", &narrow, cast(char*) null);
    printf("%d", wide); // deprecation: bad-format
    printf("%d %d", narrow); // deprecation: bad-format
    printf("%k", narrow); // deprecation: bad-format
    scanf("%d", &wide); // deprecation: bad-format
}
