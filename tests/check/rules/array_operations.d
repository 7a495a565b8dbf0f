int[] stray(int[] a, int[] b)
{
    a[] = -b[] + 1;
    a = -b[]; // error: bad-array-operation
    a ~= a[] * b[]; // error: bad-array-operation
    auto first = (a[] + b[])[0]; // error: bad-array-operation
    return a[] + 1; // error: bad-array-operation
}
