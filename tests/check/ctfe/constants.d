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
