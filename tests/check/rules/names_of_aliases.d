struct Box(T) {}
alias Boxed = Box!int;
Boxed!long rebuilt; // error: not-a-template
struct ByType(T) { T!long inner; } // error: not-a-template
ByType!Boxed byType;
struct ByAlias(alias T) { T!long inner; }
static assert(is(typeof(ByAlias!Boxed.inner) == Box!long));

void locals()
{
    alias Box = Box!int; // error: circular-reference
    static if (is(int First)) {}
    static if (is(long First)) {} // error: duplicate-declaration
    static if (is(int* Target : Target*)) static assert(is(Target == int));
}

@disable void withdrawn();
alias revived = withdrawn; // error: disabled

typeof(value) identity(int value); // error: undefined-name

void forwards(T)(auto ref T value) {}
alias settled = forwards!int; // error: cannot-infer
auto address = &forwards!long; // error: cannot-infer
void calls() { forwards!int(1); }

void idle()(auto int value) {} // error: bad-parameter
void unchecked()() in {} // error: contract-without-body
void instantiates() { idle(1); unchecked(); }

int mangles()() { return mangles.mangleof.length; } // error: circular-reference
enum length = mangles();

enum Wrong : this { a } // error: undefined-name
