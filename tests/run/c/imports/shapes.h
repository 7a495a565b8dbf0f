#include <errno.h>
#include <stdint.h>
#include <stdio.h>

#pragma attribute(push, nothrow, nogc)
typedef struct Point { int x, y; float weight; } Point;
typedef enum { RED, GREEN = 5 } Color;
enum { LOOSE = 2 };
static inline int area(Point corner) { static int calls; return corner.x * corner.y + calls++ * 0; }
static inline int twice(int value) { return 2 * value; }
int scaled_(int value, const char *version, int size);
#pragma attribute(pop)

#pragma function_decl(ignore, hidden)
int hidden(void);

#define VERSION "1." "2"
#define LIMIT (UINT64_C(1) << 40)
#define INITIAL 'x'
#define NOWHERE ((void *) -1)
#define Coordinate long
#define double_it twice
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define scaled(value) scaled_((value), VERSION, (int) sizeof(Point))
#define STATEMENT do { } while (0)
#define UNKNOWN nothing_declares_this
#define GONE 1
#undef GONE
