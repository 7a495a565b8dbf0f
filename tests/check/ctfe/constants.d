// What counts as a constant, and what constants can be asked.
struct Pair { int a, b; }
Pair pair(int a) { return Pair(a, a + 1); }
enum parts = pair(3).tupleof;
static assert(parts[0] == 3 && parts[1] == 4);

void defaults()
{
    immutable Pair blank;
    static assert(blank.b == 0);
    Pair changing;
    static assert(changing.b == 0); // error: ctfe-local
}

class Shape {}
class Circle : Shape {}
static assert({ Shape shape = new Circle; return typeid(shape).name; }() == "Circle");

enum int[0] none = [];
static assert((none.length ? none[$ - 1] : 7) == 7);
static assert(!__traits(compiles, { import no.such.thing; }));

// Variadic arguments outlive their call at compile time.
int[] keep(int[] values...) { int[] kept = values; return kept; }
int[] kept() { return keep(1, 2, 3); }
static assert(kept() == [1, 2, 3]);

// A union's active member is told by what its pointer leads to.
union Choice { void function() action; bool[int] table; }
enum choice = { Choice choice; choice.table = [1: true]; return choice; }();
static assert(choice.table[1]);
