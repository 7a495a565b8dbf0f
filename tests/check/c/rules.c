struct Record { int *pointer; int bits : 2; };
struct Oversized { char c : 9; }; // error: bad-bit-field
enum Tight : unsigned char { FULL = 255, OVER }; // error: enum-overflow
int few[1] = { 1, 2 }; // error: too-many-initializers
int changed(int);
int changed(long); // error: duplicate-declaration
static int half(double);
_Static_assert(sizeof(int) == 2, "wide"); // error: static-assert
int aliased(void) __attribute__((alias("changed"))); // error: unsupported

void statements(const struct Record *record, int count)
{
    record->pointer = 0; // error: not-modifiable
    (int) count = 1; // error: not-an-lvalue
    (void) &record->bits; // error: no-address
    record.bits; // error: no-member
    half(record); // error: type-mismatch
    changed(1, 2); // error: argument-count
    undeclared(); // error: undefined-name
    int lengths[count]; // error: unsupported
    __int128 huge; // error: unsupported
    switch (count) { case 1 ... 3: case 2:; } // error: duplicate-case
    break; // error: misplaced-jump
}

void jumps(void) { goto nowhere; } // error: undefined-label
