// flags: -preview=dip1000
module pointers;
@safe:
int* global;
void keep(int*);
void borrow(scope int*);
int* pass(return scope int* pointer) => pointer;
int read(int* pointer) pure nothrow;
void forward()(int* pointer) { global = null; borrow(pointer); }
void leak()(int* pointer) { global = pointer; }
void put(ref scope int* slot, return scope int* pointer) { slot = pointer; }
struct Box { int* pointer; void open(); void peek() scope; }

void stores(scope int* pointer, ref int* outside)
{
    global = pointer; // error: escaping-reference
    global = pass(pointer); // error: escaping-reference
    auto copy = pointer;
    keep(copy); // error: escaping-reference
    leak(pointer); // error: escaping-reference
    auto list = [pointer]; // error: escaping-reference
    auto second = &copy; // error: escaping-reference
    borrow(copy);
    forward(pointer);
    cast(void) read(pointer);
}

void lifetimes()
{
    int* early;
    int value;
    int* late = &value;
    early = &value; // error: escaping-reference
    put(early, &value); // error: escaping-reference
    put(late, &value);
    auto box = Box(&value);
    box.peek();
    box.open(); // error: escaping-reference
    void nested() @safe { keep(late); } // error: escaping-reference
}

int* returns(scope int* pointer) => pointer; // error: escaping-reference
void throws(scope Exception exception) { throw exception; } // error: escaping-reference

auto inferred(scope int* pointer) { keep(pointer); } // error: escaping-reference
void delegate(scope int*) callback = (int* pointer) { global = pointer; }; // error: cannot-convert
