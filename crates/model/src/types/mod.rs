//! Interned types, and the questions that need no declaration to be checked.

mod basic;
mod construct;
mod qualifier;
mod signature;

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

pub use basic::Basic;
pub(crate) use construct::TypeTable;
pub use qualifier::Qualifiers;
pub use signature::{DefaultArgument, Param, Signature, Variadic};

use crate::{Aggregate, Enum};

/// Two types are equal when D says that they are. Equal function types may still differ in their parameters' names and
/// default arguments, which D carries along without counting them.
#[derive(Clone, Copy)]
pub struct Type(&'static TypeData);

/// Qualifiers are transitive, and already applied to the types inside: `const(int*)` points to `const(int)`, and a
/// static array always has the qualifiers of its element.
pub struct TypeData {
    pub kind: TypeKind,
    pub qualifiers: Qualifiers,
    /// Dense, from zero, so side tables can be vectors.
    pub id: u32,
    decorated: bool,
    canonical: Cell<Option<Type>>,
    unqualified: Cell<Option<Type>>,
    constant: Cell<Option<Type>>,
    pointer: Cell<Option<Type>>,
    slice: Cell<Option<Type>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Basic(Basic),
    Null,
    Noreturn,
    Pointer(Type),
    Slice(Type),
    /// A static array.
    Array(Type, u64),
    Assoc {
        key: Type,
        value: Type,
    },
    /// Holds its static array type.
    Vector(Type),
    /// A struct or a union.
    Struct(Aggregate),
    /// A reference to a class or an interface.
    Class(Aggregate),
    Enum(Enum),
    Function(&'static Signature),
    /// Holds its function type.
    Delegate(Type),
    /// A sequence of types. No value that reaches lowering has it.
    Tuple(&'static [Param]),
    /// The result of an `auto` function whose body has not said yet.
    Inferred,
}

impl Deref for Type {
    type Target = TypeData;

    fn deref(&self) -> &TypeData {
        self.0
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// All of these look through enums, except where they say so.
impl Type {
    /// The type under any enums, with the qualifiers of `self`.
    pub fn base(self) -> Type {
        let mut ty = self;
        while let TypeKind::Enum(declaration) = ty.kind {
            match declaration.base.get() {
                Some(base) if ty.qualifiers.is_empty() => ty = base,
                Some(base) => ty = declaration.model.qualify(base, ty.qualifiers),
                None => break,
            }
        }
        ty
    }

    pub fn base_kind(self) -> TypeKind {
        self.base().kind
    }

    pub fn basic(self) -> Option<Basic> {
        if let TypeKind::Basic(basic) = self.base_kind() { Some(basic) } else { None }
    }

    pub fn is(self, basic: Basic) -> bool {
        self.basic() == Some(basic)
    }

    pub fn is_void(self) -> bool {
        self.is(Basic::Void)
    }

    pub fn is_noreturn(self) -> bool {
        matches!(self.base_kind(), TypeKind::Noreturn)
    }

    pub fn is_integral(self) -> bool {
        self.basic().is_some_and(Basic::is_integral)
    }

    pub fn is_unsigned(self) -> bool {
        self.basic().is_some_and(Basic::is_unsigned)
    }

    pub fn is_character(self) -> bool {
        self.basic().is_some_and(Basic::is_character)
    }

    pub fn is_floating(self) -> bool {
        self.basic().is_some_and(Basic::is_floating)
    }

    pub fn is_arithmetic(self) -> bool {
        self.basic().is_some_and(|basic| basic != Basic::Void)
    }

    /// An arithmetic type or a pointer.
    pub fn is_scalar(self) -> bool {
        self.is_arithmetic() || self.pointee().is_some()
    }

    pub fn is_mutable(self) -> bool {
        self.qualifiers.is_mutable()
    }

    pub fn pointee(self) -> Option<Type> {
        if let TypeKind::Pointer(pointee) = self.base_kind() { Some(pointee) } else { None }
    }

    /// The element of a slice or a static array.
    pub fn element(self) -> Option<Type> {
        if let TypeKind::Slice(element) | TypeKind::Array(element, _) = self.base_kind() { Some(element) } else { None }
    }

    pub fn is_slice(self) -> bool {
        matches!(self.base_kind(), TypeKind::Slice(_))
    }

    /// The length of a static array.
    pub fn array_length(self) -> Option<u64> {
        if let TypeKind::Array(_, length) = self.base_kind() { Some(length) } else { None }
    }

    /// The element and the length of a vector.
    pub fn lanes(self) -> Option<(Type, u64)> {
        let TypeKind::Vector(array) = self.base_kind() else { return None };
        array.element().zip(array.array_length())
    }

    /// What a pointer, an array, a delegate or an associative array leads to.
    pub fn next(self) -> Option<Type> {
        match self.base_kind() {
            TypeKind::Pointer(next) | TypeKind::Slice(next) | TypeKind::Array(next, _) | TypeKind::Delegate(next) => {
                Some(next)
            }
            TypeKind::Assoc { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The type under any enums and static arrays.
    pub fn innermost(self) -> Type {
        match self.base_kind() {
            TypeKind::Array(element, _) => element.innermost(),
            _ => self.base(),
        }
    }

    pub fn as_struct(self) -> Option<Aggregate> {
        if let TypeKind::Struct(aggregate) = self.base_kind() { Some(aggregate) } else { None }
    }

    pub fn as_class(self) -> Option<Aggregate> {
        if let TypeKind::Class(aggregate) = self.base_kind() { Some(aggregate) } else { None }
    }

    pub fn aggregate(self) -> Option<Aggregate> {
        self.as_struct().or_else(|| self.as_class())
    }

    /// Does not look through enums.
    pub fn as_enum(self) -> Option<Enum> {
        if let TypeKind::Enum(declaration) = self.kind { Some(declaration) } else { None }
    }

    pub fn is_function(self) -> bool {
        matches!(self.kind, TypeKind::Function(_))
    }

    /// The signature of a function, a function pointer or a delegate.
    pub fn signature(self) -> Option<&'static Signature> {
        match self.base_kind() {
            TypeKind::Function(signature) => Some(signature),
            TypeKind::Pointer(function) | TypeKind::Delegate(function) if function.is_function() => {
                function.signature()
            }
            _ => None,
        }
    }

    /// Whether `inout` appears anywhere outside a function type.
    pub fn has_inout(self) -> bool {
        self.qualifiers.contains(Qualifiers::INOUT)
            || match self.kind {
                TypeKind::Pointer(next) | TypeKind::Slice(next) | TypeKind::Array(next, _) => next.has_inout(),
                TypeKind::Assoc { key, value } => key.has_inout() || value.has_inout(),
                _ => false,
            }
    }

    /// The equal type that carries no parameter names or default arguments.
    pub fn canonical(self) -> Type {
        self.canonical.get().unwrap_or(self)
    }
}
