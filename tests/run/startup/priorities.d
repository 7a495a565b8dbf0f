// c++: imports/priorities.cpp
import core.stdc.stdio, core.thread;

pragma(crt_constructor) extern (C) void last() { puts("d unnumbered"); }
pragma(crt_constructor, 400) extern (C) void late() { puts("d 400"); }
pragma(crt_constructor, 0) extern (C) void first() { puts("d 0"); }
pragma(crt_destructor, 200) extern (C) void endEarly() { puts("end 200"); }
pragma(crt_destructor, 400) extern (C) void endLate() { puts("end 400"); }

extern (C++) extern int ticket, plain;
extern (C++, "office") extern int queue;

void show() { printf("%d %d %d %d\n", ticket, ticket, queue, plain); }

void main()
{
    show();
    new Thread(&show).start.join;
}

// output: d 0
// output: c++ 300
// output: d 400
// output: d unnumbered
// output: 1 1 2 7
// output: 3 3 4 7
// output: end 400
// output: end 200
