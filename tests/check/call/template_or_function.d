// How well a template's own parameters match counts before how well the call's arguments do.
int deduced(T)(T a);
void deduced(long a);
int empty()(int a);
void empty(long a);
int specialized(T : int)(T a);
void specialized(long a);
int rivals(T)(T a, int b);
void rivals(T : int)(T a, long b);

static assert(is(typeof(deduced(1)) == void) && is(typeof(empty(1)) == int));
static assert(is(typeof(specialized(1)) == int) && is(typeof(rivals(1, 1)) == void));

int defaulted(T = int)(int a);
void defaulted(long a);
static assert(is(typeof(defaulted(1)) == int));
