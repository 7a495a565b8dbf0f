#define _GLIBCXX_USE_CXX11_ABI 0
#include <array>
#include <string>

std::string greet(const std::string& name) { return "hello, " + name; }
std::array<int, 3> counted() { return {1, 2, 3}; }
