void main()
{
    string name = "ada";
    name[0] = 'A';
}
