// Integers that cover both halves of a `real` take it out of the x87's class. Anything less puts it in memory.
union Covered { real value; long[2] words; }
union Half { real value; int word; }
union Mixed { real value; double[2] halves; }

static assert(is(Covered Parts == __argTypes) && Parts.length == 2);
static assert(is(Half None == __argTypes) && None.length == 0);
static assert(is(Mixed Nothing == __argTypes) && Nothing.length == 0);
