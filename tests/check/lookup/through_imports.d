import imports.shapes;
import imports.sizes;
import renamed = imports.sizes;

static assert(describe("a") == 1 && describe(0) == 2);
static assert(unit == 10 && renamed.unit == 10 && imports.shapes.unit == 10);

int local()
{
    enum unit = 3;
    {
        // A declaration in any enclosing scope comes before an import.
        import imports.sizes;
        return unit;
    }
}
static assert(local() == 3);

enum a = hidden; // error: undefined-name
enum b = clash; // error: ambiguous-name
