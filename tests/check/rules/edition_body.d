module edition_body 2024;

void checked() in {} body {} // error: removed-in-edition
