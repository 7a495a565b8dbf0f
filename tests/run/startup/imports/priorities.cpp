#include <cstdio>

struct Say { Say() { puts("c++ 300"); } };
Say say __attribute__((init_priority(300)));

static int next() { static int count; return ++count; }
thread_local int ticket = next();
thread_local int plain = 7;
namespace office { thread_local int queue = next(); }
