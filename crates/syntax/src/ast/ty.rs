//! Types as written.

use martite_diagnostics::Span;

use super::{Expr, Signature, StorageClasses, Traits};
use crate::Name;

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub span: Span,
    pub kind: TypeKind,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeKind {
    Basic(BasicType),
    /// A root and the segments after it. Only `typeof`, `mixin` and `__traits` roots can have no segment.
    Named(&'static TypeRoot, &'static [Segment]),
    /// `const(T)` or `const T`: one or more of [`StorageClasses::QUALIFIERS`].
    Qualified(StorageClasses, &'static Type),
    Pointer(&'static Type),
    /// `T[]`: a dynamic array, or all of a sequence.
    Array(&'static Type),
    /// `T[X]`: a static array, an associative array, or an element of a sequence.
    Index(&'static Type, TypeOrExpr),
    /// `T[a .. b]`: part of a sequence.
    Slice(&'static Type, &'static Expr, &'static Expr),
    /// The `int(int)` of `alias F = int(int);` and `alias int F(int);`.
    Function(&'static Signature),
    FunctionPointer(&'static Signature),
    Delegate(&'static Signature),
    /// `__vector(T)`.
    Vector(&'static Type),
}

#[derive(Clone, Copy, Debug)]
pub enum TypeRoot {
    /// `a.b`: the first segment is an identifier, looked up in the current scope. `this.a` and `super.a` come as
    /// `typeof(this).a` and `typeof(super).a`.
    Scope,
    /// `.a.b`: the first segment is an identifier, looked up in the module.
    Module,
    Typeof(&'static Expr),
    TypeofReturn,
    Mixin(&'static [Expr]),
    Traits(&'static Traits),
}

#[derive(Clone, Copy, Debug)]
pub enum Segment {
    Ident(&'static Ident),
    /// The `[1]` of `a[1].b`. It is never the last segment.
    Index(TypeOrExpr),
}

/// An identifier, with template arguments if it is followed by `!`.
#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub span: Span,
    pub name: Name,
    pub args: Option<&'static [TypeOrExpr]>,
}

/// A place where the grammar allows both. Whatever parses as a type is a `Type`, so `a.b[1]` is one even if it turns
/// out to name a value or a symbol.
#[derive(Clone, Copy, Debug)]
pub enum TypeOrExpr {
    Type(&'static Type),
    Expr(&'static Expr),
}

impl TypeOrExpr {
    pub fn span(self) -> Span {
        match self {
            TypeOrExpr::Type(ty) => ty.span,
            TypeOrExpr::Expr(expr) => expr.span,
        }
    }
}

impl Type {
    /// The name, if the type is one identifier without template arguments.
    pub fn as_identifier(&self) -> Option<Name> {
        match self.kind {
            TypeKind::Named(TypeRoot::Scope, [Segment::Ident(Ident { name, args: None, .. })]) => Some(*name),
            _ => None,
        }
    }
}

macro_rules! basic_types {
    ($($variant:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum BasicType { $($variant),* }

        impl BasicType {
            pub const ALL: &[BasicType] = &[$(BasicType::$variant),*];

            pub fn spelling(self) -> &'static str {
                match self { $(BasicType::$variant => $spelling),* }
            }
        }
    };
}

basic_types! {
    Void "void" Bool "bool" Byte "byte" Ubyte "ubyte" Short "short" Ushort "ushort" Int "int" Uint "uint"
    Long "long" Ulong "ulong" Cent "cent" Ucent "ucent" Char "char" Wchar "wchar" Dchar "dchar"
    Float "float" Double "double" Real "real" Ifloat "ifloat" Idouble "idouble" Ireal "ireal"
    Cfloat "cfloat" Cdouble "cdouble" Creal "creal"
}
