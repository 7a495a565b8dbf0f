// Associative arrays, at compile time and at run time.

struct Name { string first; int number; }

bool basics()
{
    int[string] counts;
    foreach (word; ["a", "b", "a", "c" ~ "d"]) ++counts[word];
    assert(counts.length == 3 && counts["a"] == 2 && "cd" in counts && "c" !in counts);
    assert(counts.remove("b") && !counts.remove("b") && counts == ["cd": 1, "a": 2]);
    foreach (key, ref value; counts) value += key.length;
    auto copy = counts.dup;
    counts.clear();
    assert(copy.get("z", 7) == 7 && copy.require("e", 9) == 9 && copy["cd"] == 3 && counts.length == 0);
    int total;
    foreach (value; copy.values) total += value;
    foreach (key; copy.byKey) total += key.length;
    return total == 19 && copy.keys.length == 3;
}

bool nested()
{
    int[][Name][int] deep;
    deep[1][Name("a", 2)] ~= 3;
    deep[1][Name("a".idup, 2)] ~= 4;
    size_t[int] sizes;
    sizes[5] = sizes.length;
    foreach (i; 0 .. 1000)
    {
        sizes[i + 10] = i;
        sizes.remove(i + 9);
    }
    return deep[1][Name("a", 2)] == [3, 4] && sizes == [5: size_t(0), 1009: 999];
}

static assert(basics() && nested());

immutable int[string] table = ["one": 1, "two": 2];

void main()
{
    assert(basics() && nested() && table["two"] == 2 && "three" !in table);
}
