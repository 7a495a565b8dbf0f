// The constructor of an instance belongs to the template's module. In this one, it would close a cycle.
// flags: -i
import imports.registry;

Registered!int first;

void main()
{
    assert(registered == 1);
}
