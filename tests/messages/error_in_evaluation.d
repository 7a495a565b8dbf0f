int at(int[] numbers, size_t index) => numbers[index];
int last(int[] numbers) => at(numbers, numbers.length);

enum value = last([1, 2]);
