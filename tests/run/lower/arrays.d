// Slices and static arrays, at compile time and at run time.

struct Point { int x = 1, y = 2; }

bool growing()
{
    int[] a;
    foreach (i; 0 .. 100) a ~= i;
    int[] front = a[0 .. 2];
    front ~= -1;
    assert(a[2] == 2 && front == [0, 1, -1]);
    a ~= a;
    assert(a.length == 200 && a[$ - 1] == 99 && (7 ~ front ~ 8) == [7, 0, 1, -1, 8]);
    Point[] points;
    points.length = 3;
    points ~= Point(5, 6);
    points.length -= 1;
    points.length += 1;
    return points[3] == Point(1, 2);
}

bool copying()
{
    int[4] a = 3;
    int[4] b = a;
    b[1 .. 3] = 9;
    a[0 .. 2] = b[2 .. 4];
    assert(a == [9, 3, 3, 3] && b == [3, 9, 9, 3]);
    int[2][3] grid;
    grid[1][] = 4;
    grid[2] = grid[1];
    int[2] pair = b[1 .. 3];
    auto rows = new float[][](2, 3);
    rows[1][2] = 1;
    return grid == [[0, 0], [4, 4], [4, 4]] && pair == [9, 9] && rows[0][2] != rows[0][2] && rows[1][2] == 1;
}

bool text()
{
    string s = "a";
    s ~= cast(dchar) 'é';
    s ~= "b" ~ 'c';
    wstring w;
    w ~= cast(dchar) '😀';
    char[4] padded = "ab";
    assert(s == "aébc" && s.length == 5 && w.length == 2 && padded == "ab\0\0" && s < "b");
    dstring forwards, backwards;
    foreach (dchar c; s) forwards ~= c;
    foreach_reverse (i, dchar c; s) if (i > 0) backwards ~= c;
    return forwards == "aébc"d && backwards == "cbé"d && s[1 .. 1] !is null && s.dup == s;
}

static assert(growing() && copying() && text());

void main()
{
    assert(growing() && copying() && text());
    uint[] words = [0x0403_0201];
    assert(cast(ubyte[]) words == [1, 2, 3, 4] && cast(uint[]) cast(void[]) words is words);
}
