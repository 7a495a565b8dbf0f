#include <cstdio>
#include <stdexcept>

namespace shop {
struct Priced { virtual int price() = 0; };
struct Named { virtual const char* name() = 0; };

class Item { public: int id; Item(int id); virtual ~Item(); virtual int weight(); };
class Ware : public Item, public Priced, public Named {
public:
    Ware(int id);
    int price() override;
    const char* name() override;
};

Item::Item(int id) : id(id) {}
Item::~Item() { printf("item %d ends\n", id); }
int Item::weight() { return 1; }
Ware::Ware(int id) : Item(id) {}
int Ware::price() { return 10; }
const char* Ware::name() { return "ware"; }

void describe(Ware* ware)
{
    Priced* priced = ware;
    Named* named = ware;
    printf("%s %d %d\n", named->name(), priced->price(), ware->weight());
}

void finish(Item* item) { item->~Item(); }

struct __attribute__((abi_tag("v2"))) Token {
    int generation;
    Token(int generation);
    Token(const Token& other);
    ~Token();
};

Token::Token(int generation) : generation(generation) {}
Token::Token(const Token& other) : generation(other.generation + 1) {}
Token::~Token() { printf("token %d ends\n", generation); }
Token renew(Token token) { return Token(token.generation * 10); }

template <class T, int n> struct Row { T cells[n]; T total() const; };
template <class T, int n> T Row<T, n>::total() const { T sum = 0; for (T cell : cells) sum += cell; return sum; }
template struct Row<short, 3>;
template <class T> T larger(const T& a, const T& b) { return a < b ? b : a; }
template double larger(const double&, const double&);

void fail(const char* why) { throw std::runtime_error(why); }
}
