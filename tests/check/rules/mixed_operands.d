alias Sequence(T...) = T;

void operands(uint[] unsigned, ubyte[] narrow, int[] wide, const(int*)[] fixed, int*[] free, bool choice)
{
    bool ordered = unsigned < [0]; // error: incompatible-types
    wide[] = narrow[] + wide[]; // error: incompatible-types
    (choice ? fixed : free) = fixed; // error: not-an-lvalue
    (choice ? fixed : fixed) = free;
    wide[Sequence!()] = 0; // error: bad-index
    auto literals = [() => 1.0, () => 1]; // error: no-common-type
    bool same = choice == int; // error: not-a-value
    if (auto int typed = 1) {} // error: misplaced-attribute
}

void defaulted(Sequence!int values = Sequence!void) {} // error: not-a-value

struct Counted { this(ref inout Counted) inout {} }
union Either { Counted counted; int plain; }
void copies(Either source) { Either copy = source; } // error: not-copyable

interface First { First clone(); }
interface Second { Second clone(); }
class Both : First, Second { Both clone() => this; } // error: ambiguous-override

struct Twofold
{
    int opApply(int delegate(int) body_) => 0;
    int opApply(int delegate(ref int) body_) => 0;
}
void loops(Twofold twofold) { foreach (each; twofold) {} } // error: ambiguous-call

void cases(int value)
{
    switch (value)
    {
    case 0:
        int own;
        break;
        version (all) { case 1: own = 1; break; } // error: undefined-name
    default:
    }
}

extern (C++, "not a name") {} // error: bad-namespace
