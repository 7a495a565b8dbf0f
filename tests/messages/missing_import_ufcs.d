auto doubled(int[] numbers) => numbers.map!(n => n * 2);
