void main()
{
    int counter;
    countr++;
}
