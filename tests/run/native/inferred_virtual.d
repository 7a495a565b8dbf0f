// A virtual method whose result is inferred may create its own class.
class Cursor(T)
{
    T position;
    this(T position) { this.position = position; }
    auto save() { return new Cursor(position); }
    auto unused() { return position; }
}

class Skipping : Cursor!int
{
    this() { super(1); }
    override Cursor!int save() { return new Cursor!int(position + 1); }
}

static assert(is(typeof((Cursor!char cursor) => cursor.save)));

void main()
{
    Cursor!int cursor = new Skipping;
    assert(cursor.save.save.position == 2);
    assert(new Cursor!long(3).save.position == 3);
}
