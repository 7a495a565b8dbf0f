module edition 2024;

struct Pair { int first, second; static int count; alias first this; }
Pair pair;
alias forgetful = pair.second; // error: removed-in-edition
alias counted = pair.count;
alias field = Pair.second;

void assigns(Pair target, int* narrow, long* wide)
{
    target = 1; // error: removed-in-edition
    target.first = 1;
    auto distance = narrow - wide; // error: removed-in-edition
}

@safe int* returns(scope int* lent) => lent; // error: escaping-reference

T first(T)(T* pointer) => *pointer;
@safe int takesAddress() { int local; return first(&local); }
