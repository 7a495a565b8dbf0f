// Shapes that published libraries rely on.
import std.meta : AliasSeq;

// A pattern may leave out defaulted and variadic parameters.
struct Grid(T, size_t rank = 1, Labels...) {}
int flat(T)(Grid!T) { return 1; }
static assert(flat(Grid!int()) == 1);

// A constraint may ask about a type whose members need the constraint's answer.
enum steps(T) = __traits(compiles, (T cursor) { cursor.step(); });
struct View(T) if (steps!T) { T cursor; }
struct Cursor(T) { void step() {} auto view() { return View!Cursor(this); } }
static assert(is(View!(Cursor!int)));

// A mixin template sees the arguments of the instance that it is a member of.
template Family(T) { template member(int value) { T field = value; } }
struct Mixed { mixin Family!long.member!3; }
static assert(is(typeof(Mixed.field) == long));

// A function that a mixin adds does not hide a type from earlier members.
struct Named { enum lengthOf(string text) = text.length; mixin("static int string() { return 0; }"); }
static assert(Named.lengthOf!"four" == 4);

// Static members are reached through a field's name.
struct Token { enum Kind { word, number } alias names = AliasSeq!("a", "b"); }
struct State { Token.Kind kind; Token token; }
void statics() { auto kind = State.kind.number; foreach (name; State.token.names) {} }

// Handing a field to a function counts as initialising it.
struct Required { @disable this(); int value; }
void fill(ref Required) {}
struct Owner { Required required; this(int) { fill(required); } }

struct Node { Node* self; void link() @safe { self = &this; } int value; }
static assert(const(Node).tupleof[1].stringof == "value");

enum hasKey(Table, Key) = is(typeof({ if (Key.init in Table) {} }));
static assert(hasKey!(int[string], string) && !hasKey!(int[string], int));

// The members of an instance can be called as if they were their first argument's.
template doubled(int value) { int twice(int number) { return 2 * number; } enum doubled = value.twice; }
static assert(doubled!4 == 8);

// A sequence of parameters gives way to one that only loses a qualifier.
int pick(T)(Grid!T) { return 1; }
int pick(Rest...)(Rest) { return 2; }
static assert(pick(const(Grid!int)()) == 1);

class Cloned { auto clone() { return new Cloned; } }
static assert(is(typeof(Cloned.init.clone()) == Cloned));

// A method's type loses its qualifier as any other type does.
struct Methods { void plain(); void constant() const; }
static assert(is(typeof(Methods.constant) Bare == const Bare) && is(Bare == typeof(Methods.plain)));

// The parameters of another function bring their names.
void model(int width, string label);
static if (is(typeof(model) Model == __parameters))
    int copy(Model) { return width; }
static assert(copy(3, "") == 3);
