struct First { int a int b; }; // error: c-syntax
long short mixed; // error: c-syntax
static extern int both; // error: bad-storage-class
#pragma pack(3) // error: bad-directive

void recovers(void)
{
    int x = (1 + ; // error: c-syntax
    x = 09; // error: c-syntax
}
