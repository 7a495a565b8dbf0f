interface Shape { double area(); }
class Square : Shape {}
