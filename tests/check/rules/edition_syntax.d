module edition_syntax 2030; // error: unknown-edition

debug (1) // error: unexpected-token
version (alias) // error: unexpected-token
int covered;
enum directive = q{ #if 1 }; // error: stray-character
int x🍺; // error: stray-character
