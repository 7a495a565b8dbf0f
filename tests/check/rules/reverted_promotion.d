// flags: -revert=intpromote

byte negated(byte value) => -value; // deprecation: deprecated
static assert(negated(-128) == -128);
static assert(is(typeof(-1L) == long));
