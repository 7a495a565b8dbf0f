// What C means where D would mean something else.
#include <assert.h>
#include <complex.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

static void conversions(void)
{
    char c = -1;
    unsigned char u = 200;
    assert(c < 0 && c == '\xff' && (CHAR_MIN < 0) && u + u == 400 && -1 < 0u == 0 && -1L < 0u);
    c /= 2;
    assert(c == 0 && sizeof('a') == sizeof(int) && sizeof(1 < 2) == sizeof(int));
    _Bool flag = 0.5;
    flag += 2;
    assert(flag == 1 && 0.1f != 0.1 && (float) 0.1 == 0.1f && 0.1 + 0.2 == 0.30000000000000004);
    struct { unsigned small : 3; enum { OFF, ON, BOTH = 3 } mode : 2; char sign : 2; } bits = { 1, BOTH, -1 };
    assert(bits.small - 2 < 0 && bits.mode == BOTH && bits.sign == -1 && (bits.small = 9) == 1);
    double complex z = 1 + 2 * I;
    __imag__ z += 1;
    assert(z * z == -8 + 6 * I && __real__ z == 1 && isnan(NAN) && isinf(-HUGE_VAL) == -1 && signbit(-0.0));
}

struct Point { int x, y; };
struct Shape { const char *name; struct Point corners[2]; union { int radius; float ratio; }; char tag[4]; };
static struct Shape shapes[] = {
    "flat", 1, 2, 3, 4, 5, "abcd",
    [2].corners[1].y = 7, 8, [3 ... 4] = { .ratio = 0.5f, .name = "half" + 1 },
};
static void *self[] = { &self[1], shapes + 2, &(struct Point){ .y = 9 } };

static void initializers(void)
{
    assert(sizeof shapes / sizeof *shapes == 5 && shapes[0].corners[1].x == 3 && !memcmp(shapes[0].tag, "abcd", 4));
    assert(!shapes[1].name && shapes[2].corners[1].y == 7 && shapes[2].radius == 8 && !strcmp(shapes[4].name, "alf"));
    assert(self[0] == self + 1 && self[1] == &shapes[2] && ((struct Point *) self[2])->y == 9);
    struct Point p = { 1, 2 };
    p = (struct Point){ p.y, p.x };
    wchar_t wide[] = L"é" "\U0001F600";
    assert(p.x == 2 && p.y == 1 && wide[1] == 0x1F600 && sizeof wide == 12 && sizeof u"\U0001F600" == 6);
}

static int duff(int count)
{
    int sum = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { ++sum;
    case 2:      ++sum;
    case 1:      ++sum;
            } while (--rounds);
    }
    return sum;
}

static double halve(x, n) float x; char n; { return n ? x / 2 : x; }

struct Holder { int *pointer; };
static void through_const(const struct Holder *holder, int *const direct) { *holder->pointer += ++*direct; }

int tentative;
int tentative = 2;

int main()
{
    conversions();
    initializers();
    int one = 1, two = 2;
    through_const(&(struct Holder){ &one }, &two);
    assert(duff(7) == 7 && halve(3.0f, 1) == 1.5 && one == 4 && 1["ab"] == 'b' && tentative == 2);
    assert(_Generic(one + 1L, int: 0, long: 1) && _Generic("", char *: 1, default: 0) && !strcmp(__func__, "main"));
}
