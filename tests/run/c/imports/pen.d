module imports.pen;

int thickness() => 3;
