void main()
{
    if (true)
    {
        return;
}
