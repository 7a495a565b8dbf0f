struct Account { int balance; }

int total(Account account) => account.balanse;
