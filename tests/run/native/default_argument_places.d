// In a default argument, `__LINE__` is the caller's, except inside a template argument or a mixin's text.
enum same(int value) = value;
int[3] lines(int direct = __LINE__, int argument = same!__LINE__, int mixed = mixin(__LINE__)) => [direct, argument, mixed];

void main()
{
    assert(lines() == [__LINE__, 3, 3]);
}
