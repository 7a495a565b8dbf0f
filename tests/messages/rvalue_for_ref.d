void increment(ref int value);

void main() { increment(1); }
