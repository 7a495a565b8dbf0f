//! Typed expressions, and the constants among them.
//!
//! Operands are evaluated left to right, and have the types that the node needs, up to qualifiers and enums.
//!
//! **Values.** An lvalue that is used as a value is copied bit by bit; where D wants a postblit or a copy constructor,
//! the checker has wrapped it in [`ExprKind::Copy`]. An rvalue is built in the place that takes it (a variable, a
//! by-value argument, a field, an element, a result), which then owns it. An rvalue that is discarded, or that stands
//! where a place is needed (`this`, a `ref` argument, the base of a field, index or slice), becomes a temporary, and is
//! destroyed at the end of the full expression, or of the right operand of `&&` or `||`.
//!
//! **Constants** are trees of `Int`, `Float`, `Complex`, `Null`, `String`, `ArrayLiteral`, `ArrayFill`, `AssocLiteral`,
//! `StructLiteral`, `Init`, `Object`, `TypeInfo`, `FunctionAddress`, `Delegate`, `Cast` between pointers, and `AddressOf`
//! or `Slice` of a global or of an `Object`'s pointee, through `Field` and `Index`.

use std::cell::Cell;
use std::ops::Deref;

use crate::{Aggregate, Func, Model, Real, Span, Symbol, Type, TypeKind, Var};

#[derive(Clone, Copy)]
pub struct Expr(pub &'static ExprData);

pub struct ExprData {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

const _: () = assert!(size_of::<ExprData>() == 40);

#[derive(Clone, Copy)]
pub enum ExprKind {
    /// Integral or a pointer; extended to 64 bits as the type's sign says.
    Int(u64),
    /// Real or imaginary.
    Float(&'static Real),
    Complex(&'static [Real; 2]),
    /// A pointer, class, slice, delegate or associative array.
    Null,
    /// A slice of, or a pointer to, zero-terminated static data; or a static array, padded with zeros.
    String(&'static Text),
    /// A new slice on the heap, a static array or a vector.
    ArrayLiteral(&'static [Expr]),
    /// A static array or vector with one value, evaluated once, in every element. If the element has a copier, each
    /// gets its own copy of the operand, which is then a place. A `Move` of an rvalue only has its bits repeated.
    ArrayFill(Expr),
    AssocLiteral(&'static [(Expr, Expr)]),
    /// One value for each of [`Layout::fields`](crate::Layout::fields). Bytes that no value covers are zero.
    StructLiteral(&'static [Option<Expr>]),
    /// `T.init` of a struct or a static array: see `Checker::default_value`.
    Init,
    /// A class reference or a pointer to something that compile-time evaluation allocated.
    Object(&'static Object),
    /// `typeid(T)`.
    TypeInfo(Type),
    /// `__traits(initSymbol)`: a `const(void)[]` over the aggregate's initialiser, with a null pointer if a struct's is zero.
    InitSymbol(Aggregate),
    /// Takes no context into account.
    FunctionAddress(Func),
    /// With no `this`, the context is the frame that `func` is nested in, or null if it needs none.
    Delegate {
        func: Func,
        this: Option<Expr>,
        is_virtual: bool,
    },
    /// The `void*` that a function nested directly in this one would get as its context.
    FramePointer(Func),
    /// `__ctfe`.
    IsCompileTime,

    /// An lvalue; of a `ref` variable, what it refers to. A `lazy` parameter gives its delegate. A variable of an outer
    /// function is reached through the chain of [`Context`](crate::Context)s, from the current function outwards.
    Var(Var),
    /// Of a struct, or through a class reference; the field may be a base class's.
    Field(Expr, Var),
    Deref(Expr),
    /// Of a pointer, a slice, a static array or a vector, by a `size_t`.
    Index(Expr, Expr),
    /// Of a pointer, a slice or a static array, by `size_t`s. The result is a slice.
    Slice(Expr, Option<&'static [Expr; 2]>),
    /// Of a slice or an associative array.
    Length(Expr),
    /// `.ptr` and `.funcptr` of a delegate; lvalues if the operand is.
    DelegateContext(Expr),
    DelegateFunction(Expr),
    AddressOf(Expr),
    /// The `TypeInfo_Class` of an object's dynamic type.
    ClassInfoOf(Expr),

    /// Any conversion that runs no user code: between arithmetic types, pointers, classes and interfaces (checked when
    /// it goes down or across); anything to `bool` or `void`; `null` and `noreturn` to anything; slice or static array to
    /// pointer; static array to slice; slice to slice (adjusting the length); slice to static array (checking it); scalar
    /// to vector. Between other types of one size it keeps the bits, and the operand's place if it has one.
    Cast(Expr),
    /// The same place or value under another type of the same representation: other qualifiers, an enum and its base.
    Paint(Expr),
    /// An rvalue made from an lvalue by `Checker::copier`; of a static array, element by element.
    Copy(Expr),
    /// `__rvalue(e)`: the operand's place is passed on as if it were an rvalue.
    Move(Expr),
    /// Runs the destructor of a struct in its place; of a static array, each element's, last first. It is `void`.
    Destroy(Expr),
    /// Runs the postblit of a struct in its place; of a static array, each element's. It is `void`.
    Postblit(Expr),
    Unary(UnaryOp, Expr),
    /// Both operands have the result's type, but for a shift's count, pointer arithmetic (the pointer is on the left,
    /// the `ptrdiff_t` counts elements; pointer minus pointer gives elements), and real, imaginary and complex mixes.
    Binary(BinaryOp, Expr, Expr),
    /// Both operands have one type. `Equal` also takes slices of bit-comparable elements, delegates, and associative
    /// arrays. `Identical` compares the bits of anything. Vectors give a mask.
    Compare(Comparison, Expr, Expr),
    /// The right operand is `bool`, `void` or `noreturn`.
    And(Expr, Expr),
    Or(Expr, Expr),
    /// An lvalue if both branches are.
    Conditional(&'static [Expr; 3]),
    Comma(Expr, Expr),
    /// Initialises a local (binds it, if it is `ref`), which lives to the end of the full expression. It is `void`.
    Declare(Var, Expr),
    /// The block of C's `({ … })`, which may be left by a jump. It is `void`.
    Statements(crate::Stmt),

    /// Stores the bits, and gives the target. The old value is not destroyed, so this constructs too. The target is
    /// evaluated first, unless it holds an `AssocSlot`.
    Assign(Expr, Expr),
    /// Builds the value directly in the target, which holds nothing yet, and gives the target.
    Construct(Expr, Expr),
    Modify(&'static Modify),
    /// `target[] = source[]`, both slices; gives the target. Elements are copied by their copier; those of a
    /// whole static array that is an rvalue are moved.
    SliceCopy(Expr, Expr, Store),
    /// `target[] = value`; gives the target. Elements are copied by their copier.
    SliceFill(Expr, Expr, Store),
    /// `slice.length = n`; gives `n`.
    SetLength(Expr, Expr),
    /// `slice ~= operand`; gives the target.
    Append(Expr, Expr, Piece),
    /// `a ~ b ~ c`, flattened. Pieces are copied by their copier, elements too: the checker adds no `Copy`.
    Concat(&'static [(Expr, Piece)]),

    /// The value of a key that must be there, as an lvalue.
    AssocIndex(Expr, Expr),
    /// The value of a key, as an lvalue, inserted with its default value if it is missing. The array is an lvalue. The
    /// variable, if any, is a `bool` that is set to whether the key was there.
    AssocSlot(&'static (Expr, Expr, Option<Var>)),
    /// Array, then key. It gives a pointer to the value, or null.
    AssocFind(Expr, Expr),
    /// Array, then key. It gives whether the key was there.
    AssocRemove(Expr, Expr),
    /// Array, then an `int delegate(ref V)` or `int delegate(ref K, ref V)`, which is called until it gives non-zero.
    AssocApply(Expr, Expr),

    /// An lvalue if the signature returns `ref`.
    Call(&'static Call),
    /// A struct rvalue: the first operand is built in the destination, then the constructor runs on it. The call has no
    /// `this`. If the constructor throws, the value is not destroyed.
    Constructed(Expr, &'static Call),
    NewClass(&'static NewClass),
    /// Builds the value on the heap, or at the given address, and gives a pointer to it.
    NewValue(Expr, Option<Expr>),
    /// `new T[][](a, b)`: one `size_t` for each level of slices that is allocated.
    NewArray(&'static [Expr]),
    NewAssoc,

    /// A `bool` and maybe a message. With a constant false condition it is `noreturn`, and halts when asserts are off.
    Assert(Expr, Option<Expr>),
    /// Gives its operand, a class reference or a pointer to a struct, as a `bool`, and runs its invariant if it is not null.
    CheckInvariant(Expr),
    Throw(Expr),

    /// Only inside the checker: a function literal that waits for its parameters' types, or `&f` of an overloaded `f`
    /// with its receiver.
    Unresolved(&'static (Symbol, Option<Expr>)),
    /// Only inside the checker: a sequence of values.
    Tuple(&'static [Expr]),
}

/// The code units of a string, in the machine's byte order, without a terminator.
pub struct Text {
    pub bytes: &'static [u8],
    /// Whether its character type is settled, by a postfix or a cast.
    pub is_committed: bool,
    pub is_hex: bool,
}

/// It is identified by its address, so constants keep sharing and cycles.
pub struct Object {
    /// The dynamic class, or the pointee.
    pub ty: Type,
    /// Of a class, the fields of every class in its lineage, root first; otherwise the one pointee.
    pub values: Cell<&'static [Option<Expr>]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Complement,
    /// Of a `bool`.
    Not,
    RealPart,
    ImaginaryPart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    /// Arithmetic for a signed type.
    ShiftRight,
    UnsignedShiftRight,
    /// Only within an array operation, which the checker turns into a call.
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Identical,
    NotIdentical,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// `target op= value`, `++target` and `target++`. The target is evaluated once, and read after the value is evaluated.
pub struct Modify {
    pub op: BinaryOp,
    pub target: Expr,
    pub value: Expr,
    /// The target is converted to this for the operation, and the result back.
    pub operand_type: Type,
    /// Whether it gives the old value, rather than the target.
    pub is_postfix: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    /// The old elements are destroyed.
    Assign,
    Construct,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// A slice, whose elements are copied by their copier.
    Slice,
    /// One element. `Append` takes it as a value.
    Element,
    /// A `dchar` to encode into a `char[]` or `wchar[]`.
    CodePoint,
}

pub struct Call {
    pub callee: Callee,
    /// In the parameters' order, with defaults filled in and typesafe variadics packed. A `ref` or `out` argument is a
    /// place, and a `lazy` one a delegate. A D-style variadic call has its `TypeInfo[]` first.
    pub arguments: &'static [Expr],
}

#[derive(Clone, Copy)]
pub enum Callee {
    /// `this` is a struct's place or a reference to the method's own class. A nested function gets its context unasked.
    Direct(Func, Option<Expr>),
    Virtual(Func, Expr),
    /// A function pointer or a delegate.
    Indirect(Expr),
}

pub struct NewClass {
    pub class: Aggregate,
    pub place: Allocation,
    /// For each class in the lineage that has a context field, that field and its value.
    pub contexts: &'static [(Var, Expr)],
    /// A direct call with no `this`.
    pub constructor: Option<&'static Call>,
}

#[derive(Clone, Copy)]
pub enum Allocation {
    Heap,
    /// In the current function's frame.
    Stack,
    /// At this address.
    At(Expr),
}

impl Deref for Expr {
    type Target = ExprData;

    fn deref(&self) -> &ExprData {
        self.0
    }
}

impl Model {
    pub fn expr(&self, span: Span, ty: Type, kind: ExprKind) -> Expr {
        Expr(self.alloc(ExprData { kind, ty, span }))
    }
}

impl Call {
    pub fn signature(&self) -> &'static crate::Signature {
        match self.callee {
            Callee::Direct(func, _) | Callee::Virtual(func, _) => func.signature(),
            Callee::Indirect(target) => target.ty.signature().expect("only functions are called"),
        }
    }
}

impl Expr {
    /// Whether it names storage that outlives it.
    pub fn is_lvalue(self) -> bool {
        use ExprKind::*;
        match self.kind {
            Var(var) => !var.has(crate::Storage::LAZY),
            Deref(_) | Assign(..) | Construct(..) | Append(..) | AssocIndex(..) | AssocSlot(_) => true,
            Field(base, _) => base.ty.as_class().is_some() || base.is_lvalue(),
            Index(base, _) => {
                !matches!(base.ty.base_kind(), TypeKind::Array(..) | TypeKind::Vector(_)) || base.is_lvalue()
            }
            Paint(operand) | DelegateContext(operand) | DelegateFunction(operand) | Comma(_, operand) => {
                operand.is_lvalue()
            }
            Cast(operand) => {
                self.ty.array_length().is_some()
                    && (operand.ty.is_slice() || !operand.ty.is_arithmetic() && operand.is_lvalue())
            }
            Conditional([_, then, otherwise]) => then.is_lvalue() && otherwise.is_lvalue(),
            Modify(modify) => !modify.is_postfix,
            Call(call) => call.signature().returns_ref(),
            _ => false,
        }
    }

    /// Whether a `ref` parameter can refer to it: an lvalue, or a field of what a call has returned.
    pub fn is_referable(self) -> bool {
        use ExprKind::*;
        match self.kind {
            Field(base, _) => matches!(base.kind, Call(_) | Constructed(..)) || self.is_lvalue() || base.is_referable(),
            Index(base, _) | Paint(base) => self.is_lvalue() || base.is_referable(),
            _ => self.is_lvalue(),
        }
    }

    /// The static array that this slices in full, if nothing else owns its elements.
    pub fn movable_array(self) -> Option<Expr> {
        use ExprKind::*;
        let is_fresh = |array: Expr| {
            matches!(array.kind, ArrayLiteral(_) | ArrayFill(_) | Init | Call(_) | Copy(_)) && !array.is_lvalue()
        };
        match self.kind {
            Paint(slice) => slice.movable_array(),
            Slice(array, None) if array.ty.array_length().is_some() && is_fresh(array) => Some(array),
            _ => None,
        }
    }

    pub fn as_int(self) -> Option<u64> {
        if let ExprKind::Int(value) = self.kind { Some(value) } else { None }
    }
}

/// The most elements of an array that is made at compile time, and the most bytes of such a string.
pub const LONGEST_LITERAL: u64 = 1 << 26;
pub const LONGEST_TEXT: u64 = 1 << 28;
