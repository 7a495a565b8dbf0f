// flags: -P-D_GNU_SOURCE -P=-DGREETING="hello"
#include <assert.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

static int find(int wanted)
{
    for (int i = 0;; ++i)
        (void) (1 + ({ if (i == wanted) return i; if (i < 2) continue; __auto_type j = i; j ?: 1; }));
}

static int interpret(const unsigned char *code)
{
    static void *const operations[] = { &&stop, &&increment, &&twice };
    int value = 0;
    goto *operations[*code++];
increment:
    ++value;
    goto *operations[*code++];
twice:
    value *= 2;
    goto *operations[*code++];
stop:
    return value;
}

struct Pair { long whole; double fraction; };

static double sum(va_list *list) { return va_arg(*list, int) + va_arg(*list, struct Pair).fraction; }

static void report(const char *format, ...)
{
    va_list list, copy;
    va_start(list, format);
    assert(sum(&list) == 1.5 && sizeof list == 24);
    va_copy(copy, list);
    vprintf(format, copy);
    assert(va_arg(list, char *)[0] == 'h');
    va_end(copy);
    va_end(list);
}

static jmp_buf back;
static void leave(void) { longjmp(back, 1); }

static int survives_longjmp(void)
{
    volatile int steps = 0;
    if (!setjmp(back)) {
        steps = 5;
        leave();
    }
    return steps;
}

static void builtins(void)
{
    unsigned char small;
    long product;
    assert(__builtin_clzll(1) == 63 && __builtin_ctz(8) == 3 && __builtin_popcountl(-1) == 64 && __builtin_ffs(0) == 0);
    assert(__builtin_add_overflow(200, 56, &small) && small == 0 && !__builtin_sub_overflow(-1, -256, &small));
    assert(__builtin_mul_overflow(LONG_MIN, -1, &product) && !__builtin_smull_overflow(1L << 62, -2, &product));
    assert(__builtin_types_compatible_p(int, const int) && __builtin_strlen("abc") == 3 && __builtin_expect(2, 0) == 2);
    atomic_int counter = 1;
    int expected = 3;
    atomic_fetch_add(&counter, 2);
    assert(atomic_compare_exchange_strong(&counter, &expected, 4) && __sync_sub_and_fetch(&counter, 1) == 3);
    assert(atomic_load(&counter) == 3);
    typedef int Lanes __attribute__((vector_size(16)));
    Lanes lanes = { 1, 2, 3, 4 };
    lanes += lanes * lanes;
    int copied;
    __asm__ volatile("movl %1, %0" : "=r"(copied) : "r"(lanes[3]));
    assert(copied == 20);
}

extern int missing(void) __attribute__((weak));
static void release(int *handle) { printf("released %d\n", *handle); }
__attribute__((constructor(200))) static void before(void) { puts("before"); }

int main(void)
{
    int handle __attribute__((cleanup(release))) = 3;
    assert(find(4) == 4 && interpret((unsigned char[]){ 1, 2, 1, 2, 0 }) == 6 && survives_longjmp() == 5 && !missing);
    report("%s %.1f\n", 1, (struct Pair){ 0, 0.5 }, GREETING, 2.5f);
    builtins();
}

// output: before
// output: hello 2.5
// output: released 3
