// Sizes and offsets are GCC's.
#include <assert.h>
#include <stddef.h>
#include <string.h>

struct __attribute__((packed)) Packed { char first; unsigned wide : 20, narrow : 4; long last; };
struct __attribute__((packed)) Tiny { int bits : 3; };
#pragma pack(push, 2)
struct Capped { char c; double d; };
#pragma pack(push, 16)
struct Uncapped { char a, b; };
#pragma pack(pop)
#pragma pack(pop)
typedef int Roomy __attribute__((aligned(16)));
struct Aligned { char c; Roomy r; _Alignas(32) char last; };
struct Gap { char a; long : 0; char b; int rest[]; };
typedef unsigned Half __attribute__((mode(HI)));
enum __attribute__((packed)) Small { SMALL = 200 };
enum Wide { WIDE = 1L << 40, NEXT };

_Static_assert(sizeof(struct Packed) == 12 && offsetof(struct Packed, last) == 4 && sizeof(struct Tiny) == 1, "packed");
_Static_assert(sizeof(struct Capped) == 10 && sizeof(struct Uncapped) == 2, "pack is a ceiling");
_Static_assert(offsetof(struct Aligned, r) == 16 && sizeof(struct Aligned) == 64, "aligned");
_Static_assert(offsetof(struct Gap, b) == 8 && sizeof(struct Gap) == 12 && offsetof(struct Gap, rest[2]) == 20, "gap");
_Static_assert(sizeof(Half) == 2 && sizeof(enum Small) == 1 && sizeof(enum Wide) == 8 && NEXT - WIDE == 1, "integers");

int main(void)
{
    struct Packed packed = { 1, 0xABCDE, 7, -1 };
    assert(!memcmp(&packed, "\x01\xDE\xBC\x7A\xFF", 5));
    struct Tiny tiny[2] = { { -2 }, { 1 } };
    tiny[0].bits--;
    assert(tiny[0].bits == -3 && tiny[1].bits == 1);
}

// No integer of the fields' types lies inside these.
struct __attribute__((packed)) Triple { int value : 24; };
struct __attribute__((packed)) Straddling { unsigned flag : 3; unsigned long whole : 64; };

static struct Straddling raised(struct Straddling given) { ++given.whole; return given; }
static const struct Straddling start = { 5, 0xFEDCBA9876543210 };
static struct Straddling evaluated = raised(start);

__attribute__((constructor)) static void bytewise(void)
{
    struct Triple triples[2] = { { -70000 }, { 1 } };
    triples[0].value *= 2;
    assert(sizeof triples == 6 && triples[0].value == -140000 && triples[1].value == 1);
    assert(sizeof start == 9 && evaluated.flag == 5 && raised(evaluated).whole == 0xFEDCBA9876543212);
}
