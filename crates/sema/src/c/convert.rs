//! Conversions: decay, promotion, casts, and what assignment allows.

use super::C;
use crate::prelude::*;

/// The bits of a bit field, or of an assignment to one.
fn bits_of(expr: Expr) -> Option<BitField> {
    match expr.kind {
        ExprKind::Field(_, field) => field.bit_field.get(),
        ExprKind::Assign(target, _) | ExprKind::Modify(&Modify { target, .. }) => bits_of(target),
        _ => None,
    }
}

impl C<'_> {
    /// The type in which a value of `ty` counts. D's `char` is unsigned, but C's has a sign on most targets.
    pub(super) fn as_number(&self, ty: Type) -> Type {
        let triple = &self.m.options.target.triple;
        let is_unsigned = || {
            ["aarch64", "arm", "thumb", "powerpc", "riscv", "s390"].iter().any(|family| triple.starts_with(family))
                && !triple.contains("apple")
                && !triple.contains("windows")
        };
        match ty.basic() {
            Some(Basic::Char) => self.m.basic(if is_unsigned() { Basic::Ubyte } else { Basic::Byte }),
            Some(basic) => self.m.basic(basic),
            None => ty,
        }
    }

    /// An array or a function stands for its address, and a value has no qualifiers.
    pub(super) fn decay(&mut self, expr: Expr) -> Expr {
        match (expr.ty.kind, expr.kind) {
            (TypeKind::Function(_), ExprKind::Deref(pointer)) => pointer,
            (TypeKind::Array(element, _), ExprKind::String(_)) => {
                self.m.expr(expr.span, self.m.pointer_to(element), expr.kind)
            }
            (TypeKind::Array(element, _), _) => {
                self.m.expr(expr.span, self.m.pointer_to(element), ExprKind::Cast(expr))
            }
            (TypeKind::Null, _) => self.m.expr(expr.span, self.m.void_pointer(), ExprKind::Cast(expr)),
            _ if bits_of(expr).is_some_and(|bits| bits.width < 32) && !expr.ty.is(Basic::Bool) => {
                self.cast_to(expr, self.m.int())
            }
            _ => self.sema.paint(expr, self.m.unqualified(expr.ty)),
        }
    }

    pub(super) fn promoted_type(&self, ty: Type) -> Type {
        match ty.basic() {
            Some(Basic::Dchar) => self.m.basic(Basic::Uint),
            Some(basic) if basic.is_integral() && basic.bits() < 32 => self.m.int(),
            _ => self.as_number(ty),
        }
    }

    pub(super) fn promote(&mut self, value: Expr) -> Expr {
        self.cast_to(value, self.promoted_type(value.ty))
    }

    /// The usual arithmetic conversions.
    pub(super) fn common_type(&self, left: Type, right: Type) -> Type {
        use Basic::*;
        let both = [left, right].map(|ty| self.promoted_type(ty).basic().expect("both are arithmetic"));
        let has = |wanted: Basic| both.iter().any(|basic| basic.component() == wanted);
        let is_complex = both.iter().any(|basic| basic.is_complex() || basic.is_imaginary());
        let ranks = [(Real, Creal), (Double, Cdouble), (Float, Cfloat), (Ulong, Ulong), (Long, Long), (Uint, Uint)];
        let (real, complex) = ranks.into_iter().find(|rank| has(rank.0)).unwrap_or((Int, Int));
        self.m.basic(if is_complex { complex } else { real })
    }

    /// Between scalars, or to `void`. The conversion is known to be allowed.
    pub(super) fn cast_to(&mut self, value: Expr, to: Type) -> Expr {
        if value.ty == to {
            return value;
        }
        let value = match self.as_number(value.ty) {
            number if value.ty.is(Basic::Char) && to.base() != number => {
                self.node(value.span, number, ExprKind::Cast(value))
            }
            _ => value,
        };
        let value =
            if value.ty.is_floating() && to.is(Basic::Char) { self.cast_to(value, self.m.int()) } else { value };
        match value.kind {
            ExprKind::Null if to.pointee().is_some() => self.m.expr(value.span, to, value.kind),
            _ if to.is_integral()
                && let Some(address) = self.fixed_address(value) =>
            {
                self.sema.int_expr(value.span, to, address)
            }
            _ => self.node(value.span, to, ExprKind::Cast(value)),
        }
    }

    /// `(to) value`.
    pub(super) fn cast(&mut self, span: Span, value: Expr, to: Type) -> Checked<Expr> {
        let (from, to) = (value.ty, self.m.unqualified(to));
        if to.lanes().is_some() != from.lanes().is_some() || to.lanes().is_some() && from != to {
            if !to.is_void() && self.size_of(span, from)? == self.size_of(span, to)? {
                return Ok(self.reinterpret(value, to));
            }
        } else if let Some(field) = self.union_field_for(to, |field| field == from)? {
            return self.union_of(span, to, field, value);
        }
        if to.is_void() { Ok(self.cast_to(value, to)) } else { self.convert(value, to) }
    }

    /// The same bits as another type of the same size.
    fn reinterpret(&mut self, value: Expr, to: Type) -> Expr {
        if value.ty.lanes().is_some() && to.lanes().is_some() {
            return self.m.expr(value.span, to, ExprKind::Cast(value));
        }
        let copy = self.in_temporary(value);
        let address = self.m.expr(value.span, self.m.pointer_to(value.ty), ExprKind::AddressOf(copy));
        self.m.expr(value.span, to, ExprKind::Deref(self.cast_to(address, self.m.pointer_to(to))))
    }

    /// As by assignment. What C compilers only warn of, such as mixing pointers and integers, is allowed.
    pub(super) fn convert(&mut self, value: Expr, to: Type) -> Checked<Expr> {
        let (from, to) = (value.ty, self.m.unqualified(to));
        let is_word = |ty: Type| ty.pointee().is_some() || ty.is_integral();
        if from.is_arithmetic() && to.is_arithmetic() || is_word(from) && is_word(to) {
            return Ok(self.cast_to(value, to));
        }
        if !from.is_void() && self.sema.are_compatible_in_c(from, to) {
            return Ok(self.sema.paint(value, to));
        }
        if from.lanes().is_some()
            && to.lanes().is_some()
            && self.size_of(value.span, from) == self.size_of(value.span, to)
        {
            return Ok(self.reinterpret(value, to));
        }
        if to.as_struct().and_then(|union| self.record(union)).is_some_and(|record| record.is_transparent)
            && let Some(field) = self.union_field_for(to, |field| is_word(field) && is_word(from))?
        {
            return self.union_of(value.span, to, field, value);
        }
        // D's own types, which `__import` brings, keep their own rules.
        if matches!(to.kind, TypeKind::Slice(_) | TypeKind::Class(_) | TypeKind::Delegate(_)) || from.is_noreturn() {
            return self.sema.convert(self.site.scope, value, to);
        }
        fail!(self, value.span, "type-mismatch", "a `{from}` cannot be converted to `{to}`")
    }

    fn union_field_for(&mut self, ty: Type, suits: impl Fn(Type) -> bool) -> Checked<Option<Var>> {
        let Some(union) = ty.as_struct().filter(|it| it.kind == AggregateKind::Union && !it.is_opaque) else {
            return Ok(None);
        };
        Ok(self.sema.layout_of(union)?.fields.iter().copied().find(|field| suits(self.m.unqualified(field.ty()))))
    }

    fn union_of(&mut self, span: Span, ty: Type, field: Var, value: Expr) -> Checked<Expr> {
        let mut values = vec![None; self.sema.fields(ty.as_struct().expect("it is a union"))?.len()];
        values[field.index.get() as usize] = Some(self.convert(value, field.ty())?);
        Ok(self.m.expr(span, ty, ExprKind::StructLiteral(self.m.slice(&values))))
    }

    /// Whether a scalar is not zero.
    pub(super) fn truth(&mut self, value: Expr) -> Checked<Expr> {
        match value.kind {
            ExprKind::Cast(inner) if inner.ty.is(Basic::Bool) && value.ty.is_integral() => Ok(inner),
            _ if value.ty.is_scalar() => Ok(self.cast_to(value, self.m.bool())),
            _ => fail!(self, value.span, "type-mismatch", "a `{}` is neither true nor false", value.ty),
        }
    }
}
