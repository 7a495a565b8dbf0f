// A function that is marked `@naked` has no frame, but its `return` still returns.

import ldc.attributes : naked;
import ldc.llvmasm : __asm;

int seven() @naked { return __asm!int("movl $$7, $0", "=r"); }

void main() { assert(seven() == 7); }
