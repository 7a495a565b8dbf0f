struct Account { int balance; static int total() => balance; }
