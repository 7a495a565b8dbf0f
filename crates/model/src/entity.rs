//! What a template argument, an alias or an element of a sequence can be.

use std::hash::{Hash, Hasher};

use crate::{Expr, ExprKind, Symbol, Type};

/// Equal entities give the same template instance. Values compare by type and content.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Entity {
    /// Aggregates and enums are always this, never a `Symbol`.
    Type(Type),
    Value(Value),
    Symbol(Symbol),
    /// Never directly holds another sequence, except in [`InstanceData::arguments`](crate::InstanceData).
    Sequence(&'static [Entity]),
}

impl Entity {
    pub fn value(expr: Expr) -> Self {
        Self::Value(Value(expr))
    }

    pub fn as_type(self) -> Option<Type> {
        if let Self::Type(ty) = self { Some(ty) } else { None }
    }
}

/// An expression that compares as a constant does.
#[derive(Clone, Copy)]
pub struct Value(pub Expr);

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.0.ty == other.0.ty && self.0.is_same_constant(other.0)
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0.kind {
            ExprKind::Int(value) => value.hash(state),
            ExprKind::String(text) => text.bytes.hash(state),
            ExprKind::ArrayLiteral(elements) => elements.iter().take(8).for_each(|&element| Value(element).hash(state)),
            ExprKind::StructLiteral(fields) => fields.iter().flatten().for_each(|&field| Value(field).hash(state)),
            _ => {}
        }
    }
}

impl Expr {
    /// Whether two constants have the same content. Anything else is the same only as itself.
    pub fn is_same_constant(self, other: Expr) -> bool {
        use ExprKind::*;
        fn pairwise<T: std::marker::Copy>(left: &[T], right: &[T], same: impl Fn(T, T) -> bool) -> bool {
            left.len() == right.len() && left.iter().zip(right).all(|(&left, &right)| same(left, right))
        }
        std::ptr::eq(self.0, other.0)
            || match (self.kind, other.kind) {
                (Int(left), Int(right)) => left == right,
                (Float(left), Float(right)) => left == right,
                (Complex(left), Complex(right)) => left == right,
                (Null, Null) | (Init, Init) => true,
                (String(left), String(right)) => left.bytes == right.bytes,
                (ArrayLiteral(left), ArrayLiteral(right)) => pairwise(left, right, Expr::is_same_constant),
                (ArrayFill(left), ArrayFill(right))
                | (AddressOf(left), AddressOf(right))
                | (Cast(left), Cast(right)) => left.is_same_constant(right),
                (AssocLiteral(left), AssocLiteral(right)) => pairwise(left, right, |left, right| {
                    left.0.is_same_constant(right.0) && left.1.is_same_constant(right.1)
                }),
                (StructLiteral(left), StructLiteral(right)) => {
                    pairwise(left, right, |left, right| match (left, right) {
                        (Some(left), Some(right)) => left.is_same_constant(right),
                        (left, right) => left.is_none() && right.is_none(),
                    })
                }
                (Var(left), Var(right)) => left == right,
                (FunctionAddress(left), FunctionAddress(right)) => left == right,
                (TypeInfo(left), TypeInfo(right)) => left == right,
                (Object(left), Object(right)) => std::ptr::eq(left, right),
                _ => false,
            }
    }
}
