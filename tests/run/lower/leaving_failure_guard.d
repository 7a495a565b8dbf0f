// A jump out of a `scope(failure)` ends the exception, and runs the cleanups that it passes.

string attempts()
{
    string log;
    foreach (round; "abc")
    {
        scope (exit) log ~= '.';
        scope (failure) { log ~= '!'; if (round == 'a') continue; else break; }
        log ~= round;
        throw new Exception("failed");
    }
    {
        scope (failure) goto recovered;
        throw new Exception("failed");
    }
recovered:
    return log ~ "end";
}

static assert(attempts() == "a!.b!.end");
void main() { assert(attempts() == "a!.b!.end"); }
