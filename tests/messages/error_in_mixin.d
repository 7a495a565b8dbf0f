string getter(string name) => "int " ~ name ~ "() { return _" ~ name ~ "; }";

struct Account { mixin(getter("balance")); }
