// DMD's style of assembly: variables, fields, labels, calls, results left in registers, and naked functions.
struct Point
{
    int x, y;
    int second() { asm { mov RCX, this; mov EAX, y[RCX]; } }
}

__gshared long total = 5;
int perThread = 7;
enum step = 3;

extern (C) int twice(int value) => 2 * value;

int sum(int[4] cells, ref int extra)
{
    int result = 0;
    asm
    {
        xor ECX, ECX;
    again:
        mov EAX, cells[RCX * int.sizeof];
        add result[RBP], EAX;
        inc ECX;
        cmp ECX, 1 << 2;
        jl short again;
        mov RAX, extra;
        add dword ptr [RAX], step * 2 - 1;
        mov EAX, cells + 4;
        add result, EAX;
        inc result;
    }
    return result;
}

bool isZero(long value)
{
    asm { cmp value, 0; je zero; }
    return false;
zero:
    return true;
}

real halve(real value, int divisor) { asm { fld value; fidiv divisor; } }

long naked(long value)
{
    asm { naked; mov RAX, RDI; jmp add_total; }
    asm { db 0x0F, 0x0B; add_total: add RAX, total; ret; }
}

int calls(Point point)
{
    asm
    {
        push RAX;
        push RAX;
        mov EDI, point.y;
        add EDI, perThread;
        call twice;
        add RSP, 16;
        add total, 1;
        jmp $ + 2;
        dw 0xC0FF;
    }
}

void main()
{
    int extra = 1;
    assert(sum([1, 2, 3, 4], extra) == 13 && extra == 6);
    assert(Point(1, 9).second == 9 && isZero(0) && !isZero(1L << 40));
    assert(halve(5, 2) == 2.5 && naked(10) == 15);
    assert(calls(Point(1, 2)) == 18 && total == 6);
}
