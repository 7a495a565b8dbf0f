// A mixin's alias hides nothing from the declarations before it, and listing a union needs no field's members.

mixin template View() { alias Storage = typeof(row()[0]); }

struct Image(Storage)
{
    Storage[] row();
    mixin View;
}

static assert(is(Image!int.Storage == int));

struct Tagged(Union) { enum names = [__traits(allMembers, Union)]; }
union Choice { int number; Table table; }
alias Value = Tagged!Choice;
struct Table { static foreach (name; Value.names) mixin("bool has_" ~ name ~ ";"); }
static assert(Table.sizeof == 2);
