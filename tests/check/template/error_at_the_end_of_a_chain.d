void step(int index)()
{
    static if (index < 200)
        step!(index + 1);
    else
        missing(); // error: undefined-name
}
alias first = step!0;

int again(int value = again()); // error: circular-reference
struct Itself(int value = Itself) {}
Itself!() itself; // error: no-matching-template
