void greet(string name, int times);

void main() { greet(3, "Ada"); }
