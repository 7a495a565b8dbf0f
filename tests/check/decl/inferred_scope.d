// flags: -preview=dip1000
// A delegate that a template only calls needs no closure.
int twice(F)(F action) => action() + action();
int forwards(F)(F action) => twice(action);

int delegate() @nogc kept;
void keep(F)(F action) { kept = action; }
F handBack(F)(F action) => action;

int calls(int base) @nogc => forwards(() => base);
void stores(int base) @nogc { keep(() => base); } // error: not-nogc
auto returns(int base) @nogc => handBack(() => base); // error: not-nogc
