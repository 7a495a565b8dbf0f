// Exceptions, `finally` and scope guards, at compile time and at run time.

class Special : Exception
{
    this() { super("special"); }
}

void raise(int kind)
{
    if (kind == 1) throw new Exception("plain");
    if (kind == 2) throw new Special;
}

string guards(int kind)
{
    string log;
    try
    {
        scope (exit) log ~= "e";
        scope (failure) log ~= "f";
        scope (success) log ~= "s";
        try raise(kind);
        catch (Special) log ~= "S";
        finally log ~= "F";
    }
    catch (Exception e) log ~= e.msg;
    return log;
}

int jumps(ref string log)
{
    foreach (i; 0 .. 4)
    {
        try
        {
            scope (exit) foreach (c; "xy") { if (c == 'y') break; log ~= c; }
            if (i == 0) continue;
            if (i == 1) goto next;
            return i;
        }
        finally log ~= "F";
    next:
        log ~= "n";
    }
    return -1;
}

string handledWhileUnwinding()
{
    try
    {
        try raise(1);
        finally guards(2);
    }
    catch (Exception e) return e.msg;
    return null;
}

string chained()
{
    try
    {
        scope (exit) raise(2);
        raise(1);
    }
    catch (Exception e) return e.msg ~ " " ~ e.next.msg;
    return null;
}

bool all()
{
    assert(chained() == "plain special");
    assert(guards(0) == "Fse" && guards(1) == "Ffeplain" && guards(2) == "SFse");
    string log;
    return jumps(log) == 2 && log == "xFxFnxF";
}

static assert(all() && handledWhileUnwinding() == "plain");

void main()
{
    assert(all());
    int[] empty;
    try empty[0] = 1;
    catch (Error) return;
    assert(0);
}
