module imports.kit;

struct Whole {}
