mixin template Wide()
{
    int pick(long) => 1;
    void onlyWide(string) {}
    enum Size(long n) = 1;
}

mixin template Narrow()
{
    int pick(int) => 2;
    void onlyWide(int*) {}
    enum Size(int n) = 2;
}

mixin Wide wide;
mixin Narrow narrow;

alias merged = wide.pick;
alias merged = narrow.pick;
static assert(merged(0) == 2);

void calls()
{
    onlyWide("text");
    pick(long.max);
    pick(0); // error: ambiguous-call
    auto size = Size!1; // error: ambiguous-call
}
