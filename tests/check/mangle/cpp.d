// The names of C++ templates hold their parameters as they are written.
import core.attribute : gnuAbiTag;

extern (C++):

struct Pair(T, int size) {}
int fixed(T)(T, int);
Pair!(T, size)* dependent(T, int size)(Pair!(int, 1));
static assert(fixed!int.mangleof == "_Z5fixedIiEiT_i");
static assert(dependent!(int, 1).mangleof == "_Z9dependentIiLi1EEP4PairIT_XT0_EES0_IiLi1EE");

extern (C++, "outer" ~ "most") struct Opaque;
void takes(Opaque*);
static assert(takes.mangleof == "_Z5takesPN9outermost6OpaqueE");

@gnuAbiTag("v2") struct Tagged {}
Tagged makes();
static assert(makes.mangleof == "_Z5makesB2v2v");

pragma(mangle, "function") struct Function { int opCast(T)(); }
static assert(Function.opCast!int.mangleof == "_ZN8functioncviEv");

void packs(T, Rest...)(T first, ref Rest rest);
static assert(packs!(int, char, float).mangleof == "_Z5packsIiJcfEEvT_DpRT0_");

template Holder(T) { int held(T); }
static assert(Holder!int.held.mangleof == "_ZN6HolderIiE4heldEi");

// A name takes on the tags of its result that it does not hold already, wherever they stand in that type.
@gnuAbiTag("v3") struct Factory { static Factory make(); }
Pair!(Tagged, 1) wraps();
Tagged function() returnsMaker();
static assert(Factory.make.mangleof == "_ZN7FactoryB2v34makeEv");
static assert(wraps.mangleof == "_Z5wrapsB2v2v" && returnsMaker.mangleof == "_Z12returnsMakerB2v2v");

struct Tuple(Types...) {}
void inPack(T)(Tuple!(T, int));
static assert(inPack!int.mangleof == "_Z6inPackIiEv5TupleIJT_iEE");
