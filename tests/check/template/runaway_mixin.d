mixin template Twice() { mixin Twice; mixin Twice; } // error: nested-too-deeply
void main() { mixin Twice; }
