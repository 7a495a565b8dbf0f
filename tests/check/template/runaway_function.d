// Each instance names two more, so checking must stop at the first that is too deep.
void grows(T)(T value) { grows([value]); grows(&value); } // error: nested-too-deeply
void main() { grows(1); }
