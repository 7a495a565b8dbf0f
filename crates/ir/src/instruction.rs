//! Instructions and terminators, each with its contract.

use martite_model::{Aggregate, Asm, BinaryOp, Comparison, Expr, Func, Signature, Span, Type, UnaryOp, Var};
use smallvec::SmallVec;

use crate::{BlockId, Value};

/// A pointer and a constant number of bytes, within one allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Value,
    pub offset: u64,
}

impl Address {
    pub fn plus(self, bytes: u64) -> Address {
        Address { base: self.base, offset: self.offset.wrapping_add(bytes) }
    }
}

impl From<Value> for Address {
    fn from(base: Value) -> Self {
        Address { base, offset: 0 }
    }
}

#[derive(Clone)]
pub struct Instruction {
    pub op: Op,
    pub result: Option<Value>,
    /// The block, opened by [`Op::Landing`], to which an exception goes. Without one, it leaves the function.
    pub unwind: Option<BlockId>,
    pub span: Span,
}

/// Lengths, counts and sizes are `size_t`s. Only those marked "throws" can have an unwind edge.
#[derive(Clone)]
pub enum Op {
    /// Gives the value of the result's form that is there.
    Load(Address),
    Store(Address, Value),
    /// Copies bytes between ranges that are the same or do not overlap.
    Copy {
        to: Address,
        from: Address,
        size: Value,
    },
    /// Sets each byte to a `ubyte`.
    Fill {
        to: Address,
        byte: Value,
        size: Value,
    },
    /// Gives whether two ranges hold the same bytes. The pointers may be null if the size is zero.
    EqualBytes {
        left: Value,
        right: Value,
        size: Value,
    },
    /// Stores `T.init` of a struct that is not all zero.
    Initialize(Address, Type),
    /// Stores a struct or static array for which [`is_static_data`](crate::is_static_data) holds.
    StoreConstant(Address, Expr),

    /// Gives the address as one value.
    Offset(Address),
    /// Gives `base + index * scale`. The index is as wide as a pointer, and wraps.
    Index {
        base: Value,
        index: Value,
        scale: u64,
    },
    /// Gives `(left - right) / scale` for two pointers, as a `ptrdiff_t`.
    Distance {
        left: Value,
        right: Value,
        scale: u64,
    },
    /// Gives the address of a global; of a thread-local one, the running thread's.
    Global(Var),
    /// Gives a `String`, `Object`, `TypeInfo` or `InitSymbol` constant, or an `ArrayLiteral` that is only read and leads
    /// to nothing that can change: a pointer to static data, or a slice of it.
    Constant(Expr),

    /// `Negate`, `Complement` or `Not`, of a number or a vector.
    Unary(UnaryOp, Value),
    /// The operands and the result have one form, a number or a vector, whose sign picks the operation. Integers wrap.
    /// Dividing by zero, and shifting by the width or more, are undefined. `bool`s take `And`, `Or` and `Xor`.
    Binary(BinaryOp, Value, Value),
    /// Of two numbers, pointers or vectors of one form; never `Identical` or `NotIdentical`. With a NaN only `NotEqual`
    /// holds. It gives a `bool`; for vectors, a vector with all of a lane's bits set or clear.
    Compare(Comparison, Value, Value),
    /// To the result's form: between numbers (never to `bool`), between a pointer and an integer of any width, or from a
    /// number to a vector with it in every lane.
    Convert(Value),
    /// Gives a slice or a delegate from its two words, in their order in memory.
    Pair(Value, Value),
    /// Gives a slice's length, or a delegate's context.
    First(Value),
    /// Gives a slice's pointer, or a delegate's function.
    Second(Value),

    /// Throws. It gives the result, if that is handled directly.
    Call(Box<Call>),
    /// Gives the function that overrides a virtual method in an object, which is a reference to the method's own class or
    /// interface, and is the context to call the function with.
    Virtual(Func, Value),
    /// In a variadic function, gives a `va_list` at its first variadic argument.
    StartVariadic,
    /// The operands are the outputs' addresses, then the inputs. An input with an `m` constraint that is an lvalue is given
    /// by address, and its type is a pointer to its own.
    Asm(&'static Asm, Box<[Argument]>),

    /// Gives the context for functions nested directly in this one, and makes room for [`Function::captured`]. It runs at
    /// most once, on entry. `outer` is the like context of the [`enclosing_function`], or null if there is none. `result` is
    /// the address of the [`captured_result`].
    ///
    /// [`Function::captured`]: crate::Function::captured
    /// [`enclosing_function`]: crate::enclosing_function
    /// [`captured_result`]: crate::captured_result
    OpenFrame {
        outer: Value,
        result: Option<(Var, Value)>,
    },
    /// From what `OpenFrame` gave in `inner`, gives what it gave in `outer`, which encloses `inner` at any depth.
    OuterFrame {
        frame: Value,
        inner: Func,
        outer: Func,
    },
    /// From what `OpenFrame` gave in `owner`, gives the address of a variable's storage, whose layout is that of
    /// [`storage_type`](crate::storage_type). For the captured result it gives the address that the frame holds.
    Captured {
        frame: Value,
        owner: Func,
        var: Var,
    },
    /// Stands for the address of a local's storage that nothing here leads to. Running it is an error.
    Unavailable(Var),

    /// Throws.
    Heap(Box<Heap>),
    /// Gives a reference of one class or interface as one of another, or null if the object is not of that type. It is not
    /// used between a class and its base classes.
    CastObject {
        object: Value,
        from: Aggregate,
        to: Aggregate,
    },
    /// Gives the `TypeInfo_Class` of the object to which a reference of this class or interface refers.
    ClassInfo(Value, Aggregate),
    /// Throws. Runs the invariants of a D object, which is not null, and those of its base classes.
    ObjectInvariant(Value),
    /// Throws. Runs the destructors of a D object, unless it is null or they have run.
    Finalize(Value),

    /// Throws unless `index < length`. Native code without bounds checks leaves it out, as it does the next two.
    CheckIndex {
        index: Value,
        length: Value,
    },
    /// Throws unless `lower <= upper <= length`. Slicing a pointer has no length.
    CheckSlice {
        lower: Value,
        upper: Value,
        length: Option<Value>,
    },
    /// Throws unless two slices are equally long and do not overlap.
    CheckCopy {
        to: Value,
        from: Value,
        element_size: u64,
    },
    /// Always throws, and is followed only by `Unreachable`.
    Fail(Failure),

    /// Opens each block that instructions unwind to, and no other, and gives the exception. `catches` are the classes that
    /// handlers will test for, innermost first. Unless `cleanup` is set, an exception that matches none may pass it by.
    Landing {
        catches: Box<[Aggregate]>,
        cleanup: bool,
    },
    /// Gives whether the exception is of a class that its landing listed. Classes are tested in the order listed.
    Catches(Value, Aggregate),
    /// Ends the flight of an exception that `Catches` accepted for this class, and gives the object.
    BeginCatch(Value, Aggregate),
    /// Ends a handler for a C++ class.
    EndCatch,
    /// Measures the program, and does not change what it does.
    Probe(Probe),
}

#[derive(Clone, Copy)]
pub enum Probe {
    /// Counts a run of the instruction's line, if that is in this module's file.
    Line(martite_model::Module),
    Entry,
    Exit,
}

#[derive(Clone, Copy)]
pub enum Failure {
    /// Of a class reference.
    Throw(Value),
    /// With its message, a `string`. The expression is the condition, for a C-style message.
    Assert(Option<Value>, Expr),
    /// A `final switch` in which nothing matched.
    Switch,
    /// A key is missing from an associative array.
    MissingKey,
    /// The size of a slice is not a multiple of that of the elements it is cast to.
    SliceCast { slice: Value, from: Type, to: Type },
}

#[derive(Clone, Copy)]
pub struct Argument {
    /// The value, or the address of one that is handled as memory, which the callee may change. `None` for `noreturn`.
    pub value: Option<Value>,
    /// As [`passed_type`](crate::passed_type) gives it.
    pub ty: Type,
}

#[derive(Clone)]
pub struct Call {
    /// A direct call's origin is `Function`.
    pub callee: Value,
    pub signature: &'static Signature,
    /// Where a result that is handled as memory is built.
    pub result_address: Option<Value>,
    /// `this` or a frame, for a delegate and for a function whose context is not `None`.
    pub context: Option<Value>,
    /// A D-style variadic call has its `TypeInfo[]` first. Variadic arguments follow the signature's.
    pub arguments: SmallVec<[Argument; 3]>,
}

/// The operations of the garbage-collected heap. Lowering copies and destroys new elements itself.
#[derive(Clone, Copy)]
pub enum Heap {
    /// Gives a pointer to room for one value, which the collector will finalise.
    NewValue(Type),
    /// Gives a slice of this type; a null one for no elements. They have their default value, or none yet.
    NewArray {
        ty: Type,
        length: Value,
        is_initialized: bool,
    },
    /// Gives a reference to an object that holds its class's initialiser.
    NewObject(Aggregate, Placement),
    /// Lengthens the slice of this type at `target` by elements that have no value yet. It may move.
    Extend {
        ty: Type,
        target: Value,
        count: Value,
    },
    /// Sets the length of the slice of this type at `target`. New elements have their default value.
    SetLength {
        ty: Type,
        target: Value,
        length: Value,
    },
    /// Appends a `dchar`, encoded, to the slice of `char` or `wchar` at `target`.
    AppendCodePoint {
        ty: Type,
        target: Value,
        code_point: Value,
    },

    /// Gives an empty associative array of this type that is not null.
    AssocNew(Type),
    /// Gives an associative array of this type with copies of the elements of two slices.
    AssocLiteral {
        ty: Type,
        keys: Value,
        values: Value,
    },
    AssocLength {
        ty: Type,
        array: Value,
    },
    AssocEqual {
        ty: Type,
        left: Value,
        right: Value,
    },
    /// Gives a pointer to the value, or null.
    AssocFind {
        ty: Type,
        array: Value,
        key: Key,
    },
    /// Gives whether the key was there.
    AssocRemove {
        ty: Type,
        array: Value,
        key: Key,
    },
    /// Gives a pointer to the value in the array at `target`, and sets the `bool` at `found`. If the key is missing, a copy
    /// of it is inserted with a value that is all zero.
    AssocSlot {
        ty: Type,
        target: Value,
        key: Key,
        found: Value,
    },
}

#[derive(Clone, Copy)]
pub struct Key {
    pub address: Value,
    /// The array's key type, but for qualifiers.
    pub ty: Type,
}

#[derive(Clone, Copy)]
pub enum Placement {
    Heap,
    /// In a slot that is large enough.
    Slot(Value),
    /// At an address that the program chose.
    At(Value),
}

/// A question that whoever takes the IR answers once for all. Compile-time evaluation says yes to each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    CompileTime,
    Asserts,
    Preconditions,
    Postconditions,
    Invariants,
    SwitchErrors,
}

#[derive(Clone)]
pub enum Terminator {
    Jump(BlockId),
    Branch {
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
    },
    Gate {
        gate: Gate,
        open: BlockId,
        closed: BlockId,
    },
    /// Of an integer. The cases are distinct, and extended as its sign says.
    Switch {
        value: Value,
        cases: Box<[(u64, BlockId)]>,
        default: BlockId,
    },
    /// With the result, if that is handled directly.
    Return(Option<Value>),
    /// Goes on unwinding, out of the function.
    Resume(Value),
    /// Stops the program.
    Halt,
    Unreachable,
}

impl Op {
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        use Op::*;
        match *self {
            Global(_) | Constant(_) | StartVariadic | Unavailable(_) | Landing { .. } | EndCatch | Probe(_) => {}
            Fail(Failure::Switch | Failure::MissingKey) => {}
            Fail(Failure::SliceCast { slice, .. }) => visit(slice),
            Load(address) | Initialize(address, _) | StoreConstant(address, _) | Offset(address) => visit(address.base),
            Unary(_, value) | Convert(value) | First(value) | Second(value) | Virtual(_, value) => visit(value),
            ClassInfo(value, _) | ObjectInvariant(value) | Finalize(value) | Fail(Failure::Throw(value)) => {
                visit(value)
            }
            Catches(value, _) | BeginCatch(value, _) | CastObject { object: value, .. } => visit(value),
            OuterFrame { frame, .. } | Captured { frame, .. } => visit(frame),
            Fail(Failure::Assert(message, _)) => message.into_iter().for_each(visit),
            Store(Address { base: left, .. }, right)
            | Index { base: left, index: right, .. }
            | Distance { left, right, .. }
            | Binary(_, left, right)
            | Compare(_, left, right)
            | Pair(left, right)
            | CheckIndex { index: left, length: right }
            | CheckCopy { to: left, from: right, .. } => [left, right].into_iter().for_each(visit),
            Copy { to, from, size } => [to.base, from.base, size].into_iter().for_each(visit),
            Fill { to, byte, size } => [to.base, byte, size].into_iter().for_each(visit),
            EqualBytes { left, right, size } => [left, right, size].into_iter().for_each(visit),
            CheckSlice { lower, upper, length } => [lower, upper].into_iter().chain(length).for_each(visit),
            OpenFrame { outer, result } => [outer].into_iter().chain(result.map(|it| it.1)).for_each(visit),
            Asm(_, ref operands) => operands.iter().filter_map(|operand| operand.value).for_each(visit),
            Heap(ref heap) => heap.operands().into_iter().for_each(visit),
            Call(ref call) => {
                [Some(call.callee), call.result_address, call.context].into_iter().flatten().for_each(&mut visit);
                call.arguments.iter().filter_map(|argument| argument.value).for_each(visit);
            }
        }
    }

    pub fn can_throw(&self) -> bool {
        use Op::*;
        matches!(self, Call(_) | Heap(_) | ObjectInvariant(_) | Finalize(_) | Fail(_))
            || matches!(self, CheckIndex { .. } | CheckSlice { .. } | CheckCopy { .. })
    }
}

impl Heap {
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        use Heap::*;
        SmallVec::from_slice(&match *self {
            NewValue(_) | NewObject(_, Placement::Heap) | AssocNew(_) => return SmallVec::new(),
            NewArray { length: value, .. }
            | NewObject(_, Placement::Slot(value) | Placement::At(value))
            | AssocLength { array: value, .. } => return SmallVec::from_slice(&[value]),
            AssocSlot { target, key, found, .. } => return SmallVec::from_slice(&[target, key.address, found]),
            Extend { target, count: value, .. }
            | SetLength { target, length: value, .. }
            | AppendCodePoint { target, code_point: value, .. } => [target, value],
            AssocLiteral { keys: left, values: right, .. } | AssocEqual { left, right, .. } => [left, right],
            AssocFind { array, key, .. } | AssocRemove { array, key, .. } => [array, key.address],
        })
    }
}

impl Terminator {
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Terminator::Branch { condition: value, .. } | Terminator::Switch { value, .. } => Some(value),
            Terminator::Resume(value) => Some(value),
            Terminator::Return(value) => value,
            Terminator::Jump(_) | Terminator::Gate { .. } | Terminator::Halt | Terminator::Unreachable => None,
        }
    }

    pub fn for_each_successor(&self, mut visit: impl FnMut(BlockId)) {
        match *self {
            Terminator::Jump(target) => visit(target),
            Terminator::Branch { if_true: first, if_false: second, .. }
            | Terminator::Gate { open: first, closed: second, .. } => [first, second].into_iter().for_each(visit),
            Terminator::Switch { ref cases, default, .. } => {
                cases.iter().map(|case| case.1).chain([default]).for_each(visit);
            }
            Terminator::Return(_) | Terminator::Resume(_) | Terminator::Halt | Terminator::Unreachable => {}
        }
    }
}
