//! The node for a conversion that is known to be allowed.

use crate::prelude::*;

impl Sema {
    pub(crate) fn coerce(&mut self, expr: Expr, to: Type) -> Expr {
        if expr.ty == to {
            return expr;
        }
        let (from, target) = (expr.ty.base(), to.base());
        // Later phases tell an upcast from a downcast by the bases.
        for class in [from, target].into_iter().filter_map(Type::as_class) {
            self.attempt(|sema| sema.bases(class));
        }
        let is_repaint = self.has_same_representation(from, target);
        let is_retyped = match expr.kind {
            ExprKind::String(text) if is_text_holder(target) && !(from.pointee().is_some() && target.is_slice()) => {
                return self.coerce_string(expr, text, to);
            }
            ExprKind::Null => {
                use TypeKind::{Assoc, Class, Delegate, Null, Pointer, Slice};
                matches!(target.kind, Null | Pointer(_) | Slice(_) | Assoc { .. } | Class(_) | Delegate(_))
            }
            ExprKind::ArrayLiteral(elements) if let Some(element) = target.element() => {
                let own = from.element().filter(|own| self.has_same_representation(own.base(), element.base()));
                elements.is_empty() && target.is_slice()
                    || own.is_some() && target.array_length().is_none_or(|length| length == elements.len() as u64)
            }
            ExprKind::Paint(inner) if is_repaint => return self.paint(inner, to),
            ExprKind::Object(_) => {
                is_repaint
                    || target
                        .as_class()
                        .zip(from.as_class())
                        .is_some_and(|(base, class)| !base.is_interface() && class.derives_from(base))
            }
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Complex(_)
            | ExprKind::ArrayFill(_)
            | ExprKind::AssocLiteral(_)
            | ExprKind::StructLiteral(_)
            | ExprKind::Init
            | ExprKind::FunctionAddress(_)
            | ExprKind::Delegate { .. }
            | ExprKind::AddressOf(_)
            | ExprKind::Slice(..) => is_repaint,
            _ => false,
        };
        if is_retyped {
            self.m.expr(expr.span, to, expr.kind)
        } else if is_repaint {
            self.paint(expr, to)
        } else if let Some((lane, _)) = target.lanes().filter(|_| from.is_arithmetic()) {
            let value = self.coerce(expr, lane);
            self.m.expr(expr.span, to, ExprKind::ArrayFill(value))
        } else {
            self.fold(self.m.expr(expr.span, to, ExprKind::Cast(expr)))
        }
    }

    /// Whether the two, neither of them an enum, differ only in ways that no back end sees.
    fn has_same_representation(&self, from: Type, to: Type) -> bool {
        match (from.kind, to.kind) {
            (TypeKind::Pointer(left), TypeKind::Pointer(right))
            | (TypeKind::Slice(left), TypeKind::Slice(right))
            | (TypeKind::Delegate(left), TypeKind::Delegate(right)) => {
                self.has_same_representation(left.base(), right.base())
            }
            (TypeKind::Array(left, length), TypeKind::Array(right, other)) => {
                length == other && self.has_same_representation(left.base(), right.base())
            }
            (TypeKind::Assoc { .. }, TypeKind::Assoc { .. }) | (TypeKind::Function(_), TypeKind::Function(_)) => true,
            (left, right) => left == right,
        }
    }

    /// The integer promotions.
    pub(crate) fn promote(&mut self, expr: Expr) -> Expr {
        match expr.ty.basic().map(promoted) {
            Some(basic) if expr.ty.basic() != Some(basic) => self.coerce(expr, self.m.basic(basic)),
            _ => expr,
        }
    }

    /// The usual arithmetic conversions. An imaginary type with a real one gives the real type.
    pub(crate) fn arithmetic_type(&mut self, left: Type, right: Type) -> Option<Type> {
        let (left, right) = (promoted(left.basic()?), promoted(right.basic()?));
        if left == Basic::Void || right == Basic::Void {
            return None;
        }
        let widest = left.component() as usize;
        let widest = Basic::ALL[widest.max(right.component() as usize)];
        let family = if left.is_complex() || right.is_complex() {
            Basic::Cfloat
        } else if left.is_imaginary() && right.is_imaginary() {
            Basic::Ifloat
        } else {
            return Some(self.m.basic(widest));
        };
        Some(self.m.basic(Basic::ALL[family as usize + widest as usize - Basic::Float as usize]))
    }
}

fn promoted(basic: Basic) -> Basic {
    match basic {
        Basic::Dchar => Basic::Uint,
        _ if basic.is_integral() && basic.bits() < 32 => Basic::Int,
        _ => basic,
    }
}

/// Whether a `String` node can have this type.
fn is_text_holder(ty: Type) -> bool {
    ty.element().or(ty.pointee()).is_some_and(|element| element.is_integral() || element.is_void())
}
