//! The syntax tree of C, in which a name points at what it means. It lasts for the whole run.

use std::sync::{Mutex, OnceLock, PoisonError};

use martite_diagnostics::Span;
use martite_syntax::Name;
pub use martite_syntax::ast::{BasicType, BinaryOp, UnaryOp};
use smallvec::SmallVec;

/// What an ordinary identifier stands for, with every declaration of it.
pub struct Entity {
    pub name: Name,
    pub span: Span,
    pub kind: EntityKind,
    /// Whether it belongs to one function or macro.
    pub is_local: bool,
    pub(crate) declarations: Mutex<SmallVec<[&'static Declaration; 1]>>,
}

#[derive(Clone, Copy)]
pub enum EntityKind {
    Typedef {
        is_function: bool,
    },
    Function,
    /// An object that lasts as long as the program, or as its thread.
    Global,
    Automatic,
    Parameter,
    Enumerator(&'static Tag),
}

impl Entity {
    /// In source order. Enumerators and the parameters of macros have none.
    pub fn declarations(&self) -> SmallVec<[&'static Declaration; 1]> {
        self.declarations.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn add(&self, declaration: &'static Declaration) {
        self.declarations.lock().unwrap_or_else(PoisonError::into_inner).push(declaration);
    }
}

#[derive(Clone, Copy)]
pub struct Declaration {
    /// The name.
    pub span: Span,
    pub ty: &'static Type,
    pub attrs: Attributes,
    pub init: Option<Initializer>,
    pub body: Option<&'static Stmt>,
}

bitflags::bitflags! {
    /// Storage classes, function specifiers, and the attributes that take no argument.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const TYPEDEF = 1 << 0;
        const EXTERN = 1 << 1;
        const STATIC = 1 << 2;
        const AUTO = 1 << 3;
        const REGISTER = 1 << 4;
        const THREAD_LOCAL = 1 << 5;
        const INLINE = 1 << 6;
        const NORETURN = 1 << 7;
        const PACKED = 1 << 8;
        const DEPRECATED = 1 << 9;
        const NOTHROW = 1 << 10;
        const PURE = 1 << 11;
        const NOGC = 1 << 12;
        const ALWAYS_INLINE = 1 << 13;
        const NOINLINE = 1 << 14;
        const GNU_INLINE = 1 << 15;
        const WEAK = 1 << 16;
        const USED = 1 << 17;
        const HIDDEN = 1 << 18;
        const EXPORT = 1 << 19;
        const NAKED = 1 << 20;
        const STDCALL = 1 << 21;
        const TRANSPARENT_UNION = 1 << 22;
        /// Declared in a system header.
        const SYSTEM = 1 << 23;
        /// `__declspec(thread)`, which needs no `static`.
        const PER_THREAD_ATTRIBUTE = 1 << 24;

        const STORAGE = Self::TYPEDEF.bits() | Self::EXTERN.bits() | Self::STATIC.bits() | Self::AUTO.bits()
            | Self::REGISTER.bits();
    }
}

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub flags: Flags,
    pub list: &'static [Attribute],
}

impl Attributes {
    /// Whether it has any of `flags`.
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }
}

#[derive(Clone, Copy)]
pub enum Attribute {
    /// `_Alignas`, or with no operand a bare `aligned`.
    Aligned(Option<TypeOrExpr>),
    AssemblerName(&'static str),
    Section(&'static str),
    Deprecation(&'static Expr),
    /// With the priority.
    Constructor(Option<&'static Expr>),
    Destructor(Option<&'static Expr>),
    Cleanup(&'static Expr),
    /// The two that change the declared type. They are already part of it.
    VectorSize(&'static Expr),
    Mode(&'static str),
    /// One that changes what the program does, and that is not implemented.
    Unsupported(&'static str),
}

#[derive(Clone, Copy)]
pub struct Type {
    pub span: Span,
    pub kind: TypeKind,
}

#[derive(Clone, Copy)]
pub enum TypeKind {
    Basic(BasicType),
    Typedef(&'static Entity),
    /// A name that is declared further on, or imported.
    Unbound(Name),
    Tag(&'static Tag),
    Typeof(&'static Expr),
    /// `__auto_type`.
    Inferred,
    Const(&'static Type),
    Pointer(&'static Type),
    Array(&'static Type, Option<&'static Expr>),
    Function(&'static Signature),
    /// With its size in bytes.
    Vector(&'static Type, &'static Expr),
    /// `mode(name)` on an integer type.
    Mode(&'static Type, &'static str),
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub result: &'static Type,
    /// An unnamed one has the empty name.
    pub params: &'static [&'static Entity],
    pub is_variadic: bool,
    /// False for `f()` and `f(a, b)`.
    pub is_prototype: bool,
    pub is_stdcall: bool,
}

#[derive(Clone, Copy)]
pub enum TypeOrExpr {
    Type(&'static Type),
    Expr(&'static Expr),
}

/// A struct, a union or an enum.
pub struct Tag {
    pub kind: TagKind,
    pub span: Span,
    pub name: Option<Name>,
    pub is_local: bool,
    /// Its first typedef, which lends a name to a tag that has none.
    pub typedef: OnceLock<(Name, Flags)>,
    pub definition: OnceLock<TagDefinition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

#[derive(Clone, Copy, Default)]
pub struct TagDefinition {
    pub attrs: Attributes,
    /// The `#pragma pack` in force.
    pub pack: Option<u32>,
    pub fields: &'static [Field],
    pub base: Option<&'static Type>,
    pub enumerators: &'static [Enumerator],
}

/// With neither a name nor a width, an anonymous struct or union.
#[derive(Clone, Copy)]
pub struct Field {
    pub span: Span,
    pub name: Option<Name>,
    pub ty: &'static Type,
    pub width: Option<&'static Expr>,
    pub attrs: Attributes,
}

#[derive(Clone, Copy)]
pub struct Enumerator {
    pub entity: &'static Entity,
    pub value: Option<&'static Expr>,
}

#[derive(Clone, Copy)]
pub enum Initializer {
    Expr(&'static Expr),
    List(Span, &'static [InitializerItem]),
}

#[derive(Clone, Copy)]
pub struct InitializerItem {
    pub designators: &'static [Designator],
    pub value: Initializer,
}

#[derive(Clone, Copy)]
pub enum Designator {
    Field(Span, Name),
    /// `[first]`, or `[first ... last]`.
    Index(&'static Expr, Option<&'static Expr>),
}

impl Initializer {
    pub fn span(self) -> Span {
        match self {
            Initializer::Expr(expr) => expr.span,
            Initializer::List(span, _) => span,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Clone, Copy)]
pub enum ExprKind {
    Name(&'static Entity),
    /// A name that is declared further on, imported, or built in.
    Unbound(Name),
    Integer(u64, BasicType),
    /// One byte, whose sign is that of the target's `char`.
    Character(u8),
    /// The digits, and a real or imaginary type.
    Float(&'static str, BasicType),
    /// The code units in the machine's byte order, without a terminator, and their type.
    String(&'static [u8], BasicType),
    Unary(UnaryOp, &'static Expr),
    /// `__real__ a`, or with true `__imag__ a`.
    ComplexPart(bool, &'static Expr),
    Binary(BinaryOp, &'static Expr, &'static Expr),
    Assign(Option<BinaryOp>, &'static Expr, &'static Expr),
    /// The middle is absent in `a ?: b`.
    Conditional(&'static Expr, Option<&'static Expr>, &'static Expr),
    Comma(&'static Expr, &'static Expr),
    Cast(&'static Type, &'static Expr),
    CompoundLiteral(&'static Type, &'static Initializer),
    Call(&'static Expr, &'static [&'static Expr]),
    Index(&'static Expr, &'static Expr),
    Dot(&'static Expr, Name),
    Arrow(&'static Expr, Name),
    SizeOf(TypeOrExpr),
    AlignOf(TypeOrExpr),
    /// The association with no type is the default.
    Generic(&'static Expr, &'static [(Option<&'static Type>, &'static Expr)]),
    /// `({ … })`.
    Statements(&'static [Stmt]),
    /// `&&label`.
    LabelAddress(Name),
    VaArg(&'static Expr, &'static Type),
    TypesCompatible(&'static Type, &'static Type),
}

#[derive(Clone, Copy)]
pub struct Stmt {
    pub span: Span,
    pub kind: StmtKind,
}

#[derive(Clone, Copy)]
pub enum StmtKind {
    Block(&'static [Stmt]),
    Expr(&'static Expr),
    Declarations(&'static [Item]),
    If(&'static Expr, &'static Stmt, Option<&'static Stmt>),
    Loop(&'static Loop),
    Switch(&'static Expr, &'static Stmt),
    /// Like `Default` and `Label`, it only marks a place. With a second value it is `case a ... b:`.
    Case(&'static Expr, Option<&'static Expr>),
    Default,
    Label(Name),
    Goto(Name),
    /// `goto *address;`.
    ComputedGoto(&'static Expr),
    Break,
    Continue,
    Return(Option<&'static Expr>),
    Asm(&'static Asm),
}

#[derive(Clone, Copy)]
pub struct Loop {
    pub condition: Option<&'static Expr>,
    pub tests_first: bool,
    pub step: Option<&'static Expr>,
    pub body: &'static Stmt,
}

#[derive(Clone, Copy)]
pub struct Asm {
    /// With `%` doubled where it means itself.
    pub template: &'static str,
    pub outputs: &'static [AsmOperand],
    pub inputs: &'static [AsmOperand],
    pub clobbers: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub struct AsmOperand {
    pub name: Option<Name>,
    pub constraint: &'static str,
    pub value: &'static Expr,
}

/// What a file or a block declares.
#[derive(Clone, Copy)]
pub enum Item {
    Declaration(&'static Entity, &'static Declaration),
    /// Where it is defined.
    Tag(&'static Tag),
    /// With the message.
    StaticAssert(&'static Expr, &'static str),
}

/// A macro that can be read as C on its own.
#[derive(Clone, Copy)]
pub struct Macro {
    pub span: Span,
    /// Absent for an object-like macro.
    pub params: Option<&'static [&'static Entity]>,
    pub body: TypeOrExpr,
}
