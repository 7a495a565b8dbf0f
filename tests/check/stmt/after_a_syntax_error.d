// A syntax error in one body leaves the rest of the module to be checked.

auto damaged()
{
    int count = 1 // error: unexpected-token
    count = (2; // error: unexpected-token
    return count;
}

int usesIt() => damaged();
int independent() => "text"; // error: cannot-convert
