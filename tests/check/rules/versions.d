version = Windows; // error: reserved-name
