// Answers that steer libraries' introspection.

import imports.private_user;

struct Plain { int value; }
struct Built { int value; this(int) {} }
static assert(!is(typeof(Plain(Plain.init))) && !is(typeof(Built(Built.init))));

// Only what is written like a type sees through a module's private imports.
static assert(is(imports.private_user.FILE));
static assert(!is(typeof(imports.private_user.EOF + 1)));

enum twice(int value) { return 2 * value; } // deprecation: misplaced-attribute
