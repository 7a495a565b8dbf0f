// Classes: a tree of expressions, evaluated through virtual calls and simplified through casts.
import std.stdio : writeln;

abstract class Node { abstract long value(const long[] variables) const; }

class Constant : Node
{
    long number;
    this(long number) { this.number = number; }
    override long value(const long[]) const => number;
}

class Variable : Node
{
    size_t index;
    this(size_t index) { this.index = index; }
    override long value(const long[] variables) const => variables[index];
}

class Operation : Node
{
    Node left, right;
    bool adds;
    this(Node left, Node right, bool adds) { this.tupleof = __traits(parameters); }
    override long value(const long[] variables) const =>
        adds ? left.value(variables) + right.value(variables) : left.value(variables) ^ right.value(variables);
}

Node grow(int depth, ref uint seed)
{
    seed = seed * 1_664_525 + 1_013_904_223;
    if (depth == 0)
        return seed >> 30 ? new Constant(seed >> 20) : new Variable(seed >> 8 & 3);
    auto left = grow(depth - 1, seed);
    return new Operation(left, grow(depth - 1, seed), (seed >> 12 & 1) == 0);
}

Node simplified(Node node)
{
    auto operation = cast(Operation) node;
    if (!operation)
        return node;
    auto rebuilt = new Operation(operation.left.simplified, operation.right.simplified, operation.adds);
    return cast(Constant) rebuilt.left && cast(Constant) rebuilt.right ? new Constant(rebuilt.value(null)) : rebuilt;
}

void main()
{
    uint seed = 1;
    auto tree = grow(12, seed);
    long total;
    foreach (long round; 0 .. 1_000)
        total += tree.simplified.value([round, 1, 2, 3]) + tree.value([round, 3, 2, 1]);
    writeln(total);
}
