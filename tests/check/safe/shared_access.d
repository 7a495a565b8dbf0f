// flags: -preview=nosharedaccess
shared int counter;
void take(ref shared int);
int read() => counter; // error: shared-access
long widen() => counter; // error: shared-access
void write() { counter = 1; } // error: shared-access
void refer() { take(counter); auto pointer = &counter; int plain = cast() counter; }
class Account { shared int balance; synchronized void clear() { balance = 0; } }
