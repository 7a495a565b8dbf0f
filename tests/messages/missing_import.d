void main()
{
    writeln("hello");
}
