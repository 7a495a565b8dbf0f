module imports.new_way;

struct Moved {}
