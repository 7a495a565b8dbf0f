// Declarations that are refused although nothing uses them.
class Base { void open() {} final void closed() {} }
class Silent : Base { void open() {} } // error: missing-override
class Stray : Base { override void other() {} } // error: overrides-nothing
class Same { void opAssign(Same) {} } // error: identity-assignment
class Wider : Base { void opAssign(Base) {} }
struct Plain { this() {} } // error: struct-default-constructor
interface Twice {}
class Repeats : Twice, Twice {} // error: bad-base
