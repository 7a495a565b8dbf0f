enum deeper(int depth) = deeper!(depth + 1); // error: nested-too-deeply
static assert(is(typeof(deeper!0)));
