// Interface tables, thunks, and casts in every direction.
interface J { int j(); }
interface K { int k(); }
interface JK : J, K { long[3] jk(string text); }
interface M { int m(); }

class C : JK
{
    int field = 1;
    int j() => field;
    int k() => field + 1;
    long[3] jk(string text) => [field, text.length, 0];
}
class D : C, M
{
    override int k() => field + 10;
    int m() => field + 20;
}

__gshared K staticObject = new D;

void main()
{
    auto d = new D;
    JK jk = d;
    K k = jk;
    assert(jk.j == 1 && jk.k == 11 && k.k == 11 && jk.jk("ab") == [1, 2, 0]);
    assert(cast(Object) k is d && cast(C) k is d && (cast(M) k).m == 21 && (cast(J) cast(M) d).j == 1);
    assert(cast(M) new C is null && cast(D) new C is null && cast(K) cast(D) null is null);
    assert(staticObject.k == 11 && cast(D) staticObject !is null);

    assert(typeid(C).interfaces.length == 2 && typeid(D).interfaces.length == 1);
    assert(typeid(D).interfaces[0].classinfo is M.classinfo && typeid(D).interfaces[0].offset == 40);
    assert(typeid(D).depth == 3 && typeid(D).name == "interfaces.D");
}
