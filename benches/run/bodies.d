// Floating point: a gravitational simulation over small structs with operators.
import std.math : sqrt;
import std.stdio : writefln;

struct Vector
{
    double x = 0, y = 0, z = 0;
    Vector opBinary(string op)(Vector other) const => mixin("Vector(x", op, "other.x, y", op, "other.y, z", op, "other.z)");
    Vector opBinary(string op : "*")(double scale) const => Vector(x * scale, y * scale, z * scale);
    double squared() const => x * x + y * y + z * z;
}

struct Body { Vector place, speed; double mass; }

void advance(Body[] bodies, double step)
{
    foreach (index, ref one; bodies)
        foreach (ref other; bodies[index + 1 .. $])
        {
            const apart = one.place - other.place;
            const distance = apart.squared + 0.01;
            const pull = step / (distance * sqrt(distance));
            one.speed = one.speed - apart * (other.mass * pull);
            other.speed = other.speed + apart * (one.mass * pull);
        }
    foreach (ref each; bodies)
        each.place = each.place + each.speed * step;
}

void main()
{
    Body[] bodies;
    foreach (i; 0 .. 100)
        bodies ~= Body(Vector(i % 7, i % 11, i % 13), Vector(), 1 + i % 3);
    foreach (_; 0 .. 10_000)
        advance(bodies, 0.001);
    writefln("%.3f", bodies[0].place.squared);
}
