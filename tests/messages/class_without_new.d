class Account {}

void main() { auto account = Account(); }
