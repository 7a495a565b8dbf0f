//! Expressions and initialisers.

use martite_diagnostics::Span;

use super::{Aggregate, BasicType, Function, Ident, StorageClasses, TemplateParameter, Type, TypeOrExpr};
use crate::Name;

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// `a` or `a!b`.
    Ident(&'static Ident),
    /// `.a` or `.a!b`.
    ModuleIdent(&'static Ident),
    This,
    Super,
    Null,
    Dollar,
    Bool(bool),
    /// An integer or character literal. Its type is one of int, uint, long, ulong, char, wchar and dchar.
    Integer(u64, BasicType),
    /// The digits, without underscores or suffix (`1.5e3`, `0x1.8p1`, `10`), and a real or imaginary type.
    Float(&'static str, BasicType),
    String(StringLiteral),
    Interpolated(&'static [InterpolatedPart]),
    Special(SpecialKeyword),
    Array(&'static [Expr]),
    /// Keys and values. Never empty.
    AssocArray(&'static [(Expr, Expr)]),
    Function(&'static Function),
    Paren(&'static Expr),
    /// A type where a value or symbol could be: the start of `int.max`, `int(3)`, `typeof(a).b` or `(T*).sizeof`.
    Type(&'static Type),
    /// `a.b` or `a.b!c`.
    Member(&'static Expr, &'static Ident),
    Call(&'static Expr, &'static [Argument]),
    /// `a[]`, `a[i]`, `a[i .. j]` and `a[i, j .. k]`.
    Index(&'static Expr, &'static [IndexArgument]),
    Unary(UnaryOp, &'static Expr),
    Binary(BinaryOp, &'static Expr, &'static Expr),
    /// `a = b`.
    Assign(&'static Expr, &'static Expr),
    /// `a op= b`.
    OpAssign(BinaryOp, &'static Expr, &'static Expr),
    Conditional(&'static Expr, &'static Expr, &'static Expr),
    Comma(&'static Expr, &'static Expr),
    Cast(&'static Type, &'static Expr),
    /// `cast(const shared) a`, or `cast() a` with no qualifier.
    CastQualifiers(StorageClasses, &'static Expr),
    New(&'static New),
    /// The condition and the message.
    Assert(&'static Expr, Option<&'static Expr>),
    Throw(&'static Expr),
    Mixin(&'static [Expr]),
    /// `import("file")`.
    Import(&'static Expr),
    Typeid(TypeOrExpr),
    Is(&'static Is),
    Traits(&'static Traits),
    /// `__rvalue(a)`.
    Rvalue(&'static Expr),
}

impl Expr {
    pub fn without_parens(&self) -> &Expr {
        let mut expr = self;
        while let ExprKind::Paren(inner) = expr.kind {
            expr = inner;
        }
        expr
    }
}

#[derive(Clone, Copy, Debug)]
pub struct StringLiteral {
    /// With escapes decoded: UTF-8, unless `\x` or octal escapes or a hex string made it otherwise.
    pub bytes: &'static [u8],
    /// Char, wchar or dchar for the postfixes `c`, `w` and `d`.
    pub postfix: Option<BasicType>,
    pub is_hex: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum InterpolatedPart {
    /// Decoded text. Never empty.
    Text(&'static [u8]),
    /// The source text inside `$(...)`, to be parsed as a mixin's would be.
    Code(Span, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpecialKeyword {
    File,
    FileFullPath,
    Line,
    Module,
    Function,
    PrettyFunction,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug)]
pub enum IndexArgument {
    Single(&'static Expr),
    Range(&'static Expr, &'static Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    AddressOf,
    Deref,
    Negate,
    Plus,
    Not,
    Complement,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

impl UnaryOp {
    pub fn spelling(self) -> &'static str {
        match self {
            UnaryOp::AddressOf => "&",
            UnaryOp::Deref => "*",
            UnaryOp::Negate => "-",
            UnaryOp::Plus => "+",
            UnaryOp::Not => "!",
            UnaryOp::Complement => "~",
            UnaryOp::PreIncrement | UnaryOp::PostIncrement => "++",
            UnaryOp::PreDecrement | UnaryOp::PostDecrement => "--",
        }
    }
}

macro_rules! binary_ops {
    ($($variant:ident $spelling:literal $precedence:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum BinaryOp { $($variant),* }

        impl BinaryOp {
            pub fn spelling(self) -> &'static str {
                match self { $(BinaryOp::$variant => $spelling),* }
            }

            /// Higher binds tighter.
            pub const fn precedence(self) -> u8 {
                match self { $(BinaryOp::$variant => $precedence),* }
            }
        }
    };
}

binary_ops! {
    OrOr "||" 1, AndAnd "&&" 2, Or "|" 3, Xor "^" 4, And "&" 5,
    Equal "==" 6, NotEqual "!=" 6, Less "<" 6, LessEqual "<=" 6, Greater ">" 6, GreaterEqual ">=" 6,
    Is "is" 6, NotIs "!is" 6, In "in" 6, NotIn "!in" 6,
    Shl "<<" 7, Shr ">>" 7, UnsignedShr ">>>" 7,
    Add "+" 8, Sub "-" 8, Concat "~" 8, Mul "*" 9, Div "/" 9, Rem "%" 9, Pow "^^" 11,
}

#[derive(Clone, Copy, Debug)]
pub struct New {
    /// The `outer` of `outer.new T`.
    pub outer: Option<&'static Expr>,
    /// The `place` of `new (place) T`.
    pub placement: Option<&'static Expr>,
    pub target: NewTarget,
    pub args: &'static [Argument],
}

#[derive(Clone, Copy, Debug)]
pub enum NewTarget {
    /// For `new T[n]` this is the type `T[n]`.
    Type(&'static Type),
    AnonymousClass(&'static Aggregate),
}

/// `is(subject name == pattern, params)`.
#[derive(Clone, Copy, Debug)]
pub struct Is {
    pub subject: &'static Type,
    pub name: Option<Name>,
    pub test: IsTest,
    pub params: &'static [TemplateParameter],
}

#[derive(Clone, Copy, Debug)]
pub enum IsTest {
    Exists,
    /// `: T`.
    Converts(&'static Type),
    /// `== T`.
    Equals(&'static Type),
    /// `== struct` and the like.
    Keyword(IsKeyword),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsKeyword {
    Struct,
    Union,
    Class,
    Interface,
    Enum,
    Vector,
    Function,
    Delegate,
    Super,
    Return,
    Parameters,
    ArgTypes,
    Module,
    Package,
    Const,
    Immutable,
    Inout,
    Shared,
}

/// `__traits(name, args)`.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub span: Span,
    pub name: Name,
    pub args: &'static [TypeOrExpr],
}

#[derive(Clone, Copy, Debug)]
pub enum Initializer {
    Void(Span),
    Expr(&'static Expr),
    Array(&'static ArrayInitializer),
    Struct(&'static StructInitializer),
}

/// Brackets that make up a whole initialiser: `[1, 5: 2]`.
#[derive(Clone, Copy, Debug)]
pub struct ArrayInitializer {
    pub span: Span,
    /// Each element's index or key, and its value.
    pub elements: &'static [(Option<&'static Expr>, Initializer)],
    /// The same text as an array or associative array literal, if it is one.
    pub as_expr: Option<&'static Expr>,
}

/// `{ 1, b: 2 }`.
#[derive(Clone, Copy, Debug)]
pub struct StructInitializer {
    pub span: Span,
    pub fields: &'static [(Option<Name>, Initializer)],
    /// For `{}`, the same text as a function literal.
    pub as_expr: Option<&'static Expr>,
}

impl Initializer {
    pub fn span(self) -> Span {
        match self {
            Initializer::Void(span) => span,
            Initializer::Expr(expr) => expr.span,
            Initializer::Array(array) => array.span,
            Initializer::Struct(fields) => fields.span,
        }
    }

    /// The initialiser read as an expression, where the grammar allows that.
    pub fn as_expr(self) -> Option<&'static Expr> {
        match self {
            Initializer::Void(_) => None,
            Initializer::Expr(expr) => Some(expr),
            Initializer::Array(array) => array.as_expr,
            Initializer::Struct(fields) => fields.as_expr,
        }
    }
}
