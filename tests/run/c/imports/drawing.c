#if __IMPORTC__
__module imports.drawing;
#endif
#include <string.h>
#include "shapes.h"
__import imports.pen : thickness;

static int calls;
int scaled_(int value, const char *version, int size) { return strcmp(version, "1.2") ? -1 : value * size + calls++; }
int width(const Point *point, FILE *unused) { return point->x * thickness(); }
