struct Account { int balance() => 0; }

int total(const Account account) => account.balance;
