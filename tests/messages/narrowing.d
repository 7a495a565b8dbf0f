int sizeOf(int[] numbers)
{
    return numbers.length;
}
