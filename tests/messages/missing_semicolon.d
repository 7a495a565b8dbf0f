void main()
{
    int count = 1
    count++;
}
