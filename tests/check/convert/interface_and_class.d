// An interface is the common type of itself and a class that implements it, in either order.
interface Shape {}
class Circle : Shape {}

static assert(is(typeof(true ? Shape.init : Circle.init) == Shape));
static assert(is(typeof(true ? Circle.init : Shape.init) == Shape));
