T twice(T)(T value) => value * 2;
T fourTimes(T)(T value) => twice(twice(value));

auto result = fourTimes("text");
