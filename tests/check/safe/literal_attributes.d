// Outside functions, the attributes of a declaration reach the function literals in its value.

@trusted alias vouched = () => *cast(int*) 8;
@safe int calls() => vouched();

@nogc enum allocates = () => [1, 2]; // error: not-nogc
@safe:
alias forges = () => *cast(int*) 8; // error: not-safe
