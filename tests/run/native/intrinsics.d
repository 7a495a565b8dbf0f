// LLVM's intrinsics, atomics, and inline assembly and IR.
import core.atomic, core.bitop, core.volatile;
import core.stdc.stdlib : alloca;
import ldc.intrinsics, ldc.llvmasm;

shared int counter;
struct Two { long a, b; }

void main()
{
    assert(llvm_ctpop(0xF0FL) == 8 && llvm_sqrt(16.0L) == 4 && llvm_bswap!ushort(0x0102) == 0x0201);
    const sum = llvm_sadd_with_overflow(int.max, 1);
    assert(sum.overflow && sum.result == int.min);

    size_t[2] bits;
    assert(!bts(bits.ptr, 65) && bt(bits.ptr, 65) && bits[1] == 2 && btr(bits.ptr, 65) && bits[1] == 0);
    uint cell;
    volatileStore(&cell, 5);
    assert(volatileLoad(&cell) == 5);

    atomicStore(counter, 1);
    assert(atomicOp!"+="(counter, 2) == 3 && cas(&counter, 3, 4) && !cas(&counter, 3, 5) && atomicLoad(counter) == 4);
    align(16) shared Two two;
    assert(cas(&two, Two(0, 0), Two(1, 2)) && two.b == 2);
    atomicFence();

    auto room = cast(int*) alloca(cell * int.sizeof);
    room[4] = 6;
    assert(room[4] == 6);

    ulong low, high;
    asm { "mulq %3" : "=a" (low), "=d" (high) : "a" (ulong.max), "r" (4UL) : "cc"; }
    assert(high == 3 && low == ulong.max - 3);
    assert(__asm!int("leal 1($1), $0", "=r,r", 4L) == 5);
    assert(__ir!("%r = mul i32 %0, %1\nret i32 %r", int)(6, 7) == 42);
    enum pair = "%n = extractvalue {i64, ptr} %0, 0\n%r = insertvalue [2 x i64] %1, i64 %n, 1\nret [2 x i64] %r";
    assert(__ir!(pair, long[2], string, long[2])("four", [1, 2]) == [1, 4]);
}
