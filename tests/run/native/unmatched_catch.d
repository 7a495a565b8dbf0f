// An exception passes a `catch` for another class, even where nothing else needs cleaning up.
class Minor : Exception { this() { super("minor"); } }
class Major : Exception { this() { super("major"); } }

pragma(inline, false) void fail(bool badly) { throw badly ? new Major : new Minor; }

void tolerate(bool badly)
{
    try fail(badly);
    catch (Minor) {}
}

void main(string[] arguments)
{
    tolerate(arguments.length == 0);
    try tolerate(arguments.length != 0);
    catch (Major) return;
    assert(false);
}
