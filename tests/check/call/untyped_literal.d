// Between a delegate and a function pointer, the overload that comes first takes a literal with untyped parameters.
int listen(void delegate(int));
long listen(void function(int));
long serve(T)(T, int function(int));
int serve(T)(T, int delegate(int));

void calls()
{
    static assert(is(typeof(listen((request) {})) == int));
    static assert(is(typeof(listen((int request) {})) == long));
    static assert(is(typeof(serve("", request => request)) == long));
}
