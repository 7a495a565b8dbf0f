// What compile-time evaluation builds is there at run time, with its sharing and cycles.

struct Node { int value; Node* next; }
class Tree { Tree left, right; string label; this(string label) { this.label = label; } }

struct Tagged
{
    bool isText;
    union { long number; string text; }
}

Node* ring()
{
    auto first = new Node(1);
    first.next = new Node(2, first);
    return first;
}

Tree diamond()
{
    auto root = new Tree("root");
    root.left = root.right = new Tree("le" ~ "af");
    return root;
}

Tagged[] mixed() pure
{
    Tagged number, text = { isText: true };
    number.number = 1L << 40;
    text.text = "ab".idup;
    return [number, text];
}

int[100] squares()
{
    int[100] table;
    foreach (i, ref square; table) square = cast(int)(i * i);
    return table;
}

int answer() { return 42; }

__gshared int[3] storage = [1, 2, 3];
__gshared int* middle = &storage[1];
__gshared Node* nodes = ring();
__gshared Tree tree = diamond();
immutable values = mixed();
immutable table = squares();
immutable function_ = (() => &answer)();

static assert(table[9] == 81 && values[1].text == "ab" && function_() == 42);

void main()
{
    assert(middle is &storage[1] && nodes.next.next is nodes && nodes.next.value == 2);
    assert(tree.left is tree.right && tree.left.label == "leaf");
    assert(values[0].number == 1L << 40 && values[1].text == "ab" && table[99] == 9801 && function_() == 42);
}
