int[] made(T)(T value) => [value];
int[] wrapped(T)(T value) => made(value);

int[] numbers() @nogc => wrapped(1);
