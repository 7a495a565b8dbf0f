// `scope` and `return` are in a name only where ldc2 keeps them.
module s;

class C { C a() return; int e() return; }
struct S { int* p; int a() return; int f() scope; }
struct T { int p; int* a() return; int* b() return scope; int f() scope; }
int* p1(return int* p);
int p2(return int* p);
int p3(scope int p);

static assert(C.a.mangleof == "_D1s1C1aMFNlNjZCQoQo" && C.e.mangleof == "_D1s1C1eMFNlZi");
static assert(S.a.mangleof == "_D1s1S1aMFZi" && S.f.mangleof == "_D1s1S1fMFNlZi");
static assert(T.a.mangleof == "_D1s1T1aMFNjZPi" && T.b.mangleof == "_D1s1T1bMFZPi" && T.f.mangleof == "_D1s1T1fMFZi");
static assert(p1.mangleof == "_D1s2p1FNkPiZQd" && p2.mangleof == "_D1s2p2FPiZi" && p3.mangleof == "_D1s2p3FMiZi");
