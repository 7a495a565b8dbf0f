// What each kind of TypeInfo says.
struct Zero { int a; }
struct Custom
{
    int* p;
    float f = 2;
    size_t toHash() const nothrow @safe => 7;
    bool opEquals(ref const Custom other) const => f == other.f;
    string toString() => "custom";
}
enum Colour : short { red = 3 }
interface Face {}

void main()
{
    assert(typeid(Zero).initializer.ptr is null && typeid(Zero).tsize == 4 && typeid(Zero).flags == 0);
    Custom a, b;
    b.p = new int;
    assert(typeid(Custom).flags == 1 && typeid(Custom).talign == 8);
    assert(typeid(Custom).getHash(&a) == 7 && typeid(Custom).equals(&a, &b));
    assert(typeid(Custom).m_arg1 is typeid(long) && typeid(Custom).name == "type_info.Custom");

    assert(typeid(Colour).name == "type_info.Colour" && *cast(short*) typeid(Colour).initializer.ptr == 3);
    assert(typeid(shared const int*).toString == "shared(const(shared(const(int))*))");
    assert(typeid(immutable(Zero[2])[]).toString == "immutable(type_info.Zero[2])[]");
    assert(typeid(int[string]).key is typeid(string) && typeid(int[string]).value is typeid(int));
    assert(typeid(int delegate()).next is typeid(int) && typeid(Face).info is Face.classinfo);
    assert(typeid(Zero*).next is typeid(Zero));
}
