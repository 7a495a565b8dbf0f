class Shape { double area() => 0; }
class Square : Shape { double area() => 1; }
