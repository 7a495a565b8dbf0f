module imports.sizes;

int describe(int) => 2;
enum unit = 10;
enum clash = 2;
