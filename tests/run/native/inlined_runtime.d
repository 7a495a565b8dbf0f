// A release build inlines the runtime's short functions, and they give what the library's copies give.
// flags: -release

import std.ascii : isAlpha, isDigit, isWhite;

class Base {}
class Middle : Base {}
class Leaf : Middle {}

int main(string[] arguments)
{
    int total;
    foreach (character; "a1 B\t9"[arguments.length - 1 .. $])
        total += isAlpha(character) + 10 * isDigit(character) + 100 * isWhite(character);
    Base[] objects = [new Base, new Middle, new Leaf, null];
    foreach (object; objects[arguments.length - 1 .. $])
        total += cast(Middle) object ? 1000 : 0;
    return total != 2222;
}
