// Jumps that lead nowhere, or across a boundary.
void jumps(int n)
{
    break; // error: no-jump-target
    while (n) { continue missing; } // error: no-jump-target
    scope (exit) return; // error: jump-out-of-region
    while (n) try {} finally { break; } // error: jump-out-of-region
}

void nowhere() { goto end; } // error: undefined-label
void intoTry() { goto inside; try { inside: } finally {} } // error: jump-into-region
int forgets(int n) { if (n) return 1; } // error: missing-return
int spins(int n) { while (true) if (n) return 1; }
ref int dangles() { int n; return n; } // error: escaping-reference
void skips(int n) { goto end; int late = n; end: } // error: skipped-declaration
