T larger(T)(T first, T second) => first > second ? first : second;

auto result = larger(1, "two");
