// Each fault is reported where it happens.

int global = 1;
extern (C) int external();

int divide(int n) { return 1 / n; } // error: ctfe-division
int shift(int n) { return 1 << n; } // error: ctfe-shift
int index(int n) { return [1, 2][n]; } // error: ctfe-bounds
int key(int n) { return [1: 2][n]; } // error: ctfe-bounds
int follow(int* p) { return *p; } // error: ctfe-null
int overrun() { return [1, 2].ptr[global.sizeof]; } // error: ctfe-bad-access
int read() { return global; } // error: ctfe-global
int call() { return external(); } // error: ctfe-no-body
int check(int n) { assert(n > 0); return n; } // error: ctfe-assert
int raise() { throw new Exception("no"); } // error: ctfe-uncaught
int recurse(int n) { return recurse(n + 1); } // error: ctfe-limit
int overwrite(string s) { return (cast(char[]) s)[0] = 'x'; } // error: ctfe-read-only
size_t address() { return cast(size_t) new int; } // error: ctfe-pointer-cast

enum a = divide(0);
enum b = shift(32);
enum c = index(2);
enum d = key(0);
enum e = follow(null);
enum f = overrun();
enum g = read();
enum h = call();
enum i = check(0);
enum j = raise();
enum k = recurse(0);
enum l = overwrite("abc");
enum m = address();
