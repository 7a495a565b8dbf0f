// What a switch must cover, and may not repeat.
enum Colour { red, green }

void switches(int n, Colour colour)
{
    switch (n) { case 1: break; } // error: missing-default
    final switch (colour) { case Colour.red: break; } // error: missing-case
    switch (n) { case 1: .. case 5: break; case 3: break; default: } // error: duplicate-case
    switch (n) { case 1: n++; case 2: break; default: } // error: implicit-fallthrough
    switch (n) { case 1: goto case 2; default: } // error: no-such-case
    switch (1.5) { default: } // error: bad-switch-value
}
