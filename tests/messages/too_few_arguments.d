void greet(string name, int times);

void main() { greet("Ada"); }
