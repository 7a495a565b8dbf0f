enum twice { first };
enum twice { second }; // error: duplicate-declaration
