module imports.shapes;

public import imports.sizes;

int describe(string) => 1;
private int hidden;
enum clash = 1;
