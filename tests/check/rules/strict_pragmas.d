// flags: -ignore=false
pragma(Other_vendor); // error: unknown-pragma
