//! Constant expressions: folding with C's precision, integers, and the addresses that a linker can work out.

use super::{C, c};
use crate::prelude::*;

fn is_address_constant(expr: Expr) -> bool {
    match expr.kind {
        ExprKind::Int(_) | ExprKind::Null | ExprKind::String(_) | ExprKind::FunctionAddress(_) => true,
        ExprKind::Cast(array) if array.ty.array_length().is_some() => is_static_place(array),
        ExprKind::Cast(operand) | ExprKind::Paint(operand) => !expr.ty.is(Basic::Bool) && is_address_constant(operand),
        ExprKind::AddressOf(place) => is_static_place(place),
        ExprKind::Binary(_, base, count) => {
            expr.ty.pointee().is_some() && count.as_int().is_some() && is_address_constant(base)
        }
        _ => false,
    }
}

fn is_static_place(place: Expr) -> bool {
    match place.kind {
        ExprKind::Var(var) => var.kind == VarKind::Global && !var.is_thread_local(),
        ExprKind::Field(base, _) | ExprKind::Paint(base) => is_static_place(base),
        ExprKind::Index(base, index) => index.as_int().is_some() && is_address_constant(base),
        ExprKind::Deref(pointer) => is_address_constant(pointer),
        _ => false,
    }
}

/// D folds in 80 bits, which could round a `double` twice.
fn fold_doubles(op: BinaryOp, left: Real, right: Real) -> Option<Real> {
    let (left, right) = (left.to_f64(), right.to_f64());
    Some(Real::from_f64(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide => left / right,
        _ => return None,
    }))
}

impl C<'_> {
    /// A new node, folded if its operands are constants.
    pub(super) fn node(&mut self, span: Span, ty: Type, kind: ExprKind) -> Expr {
        if let ExprKind::Binary(op, left, right) = kind
            && let (ExprKind::Float(&left), ExprKind::Float(&right), true) =
                (left.kind, right.kind, ty.is(Basic::Double))
            && let Some(value) = fold_doubles(op, left, right).filter(|value| !value.is_nan())
        {
            return self.sema.float_expr(span, ty, value);
        }
        let folded = self.sema.fold(self.m.expr(span, ty, kind));
        match folded.kind {
            ExprKind::Float(&value) => self.float(span, ty, value),
            _ => folded,
        }
    }

    pub(super) fn float(&self, span: Span, ty: Type, value: Real) -> Expr {
        let precision = match ty.basic().map(Basic::component) {
            Some(Basic::Float) => Precision::Float,
            Some(Basic::Double) => Precision::Double,
            _ => Precision::Real,
        };
        self.sema.float_expr(span, ty, value.round_to(precision))
    }

    pub(super) fn integer(&mut self, expr: &'static c::Expr) -> Checked<i128> {
        let value = self.value(expr)?;
        self.integer_value(value)
    }

    pub(super) fn integer_value(&mut self, value: Expr) -> Checked<i128> {
        let promoted = self.promote(value);
        match self.sema.evaluate(promoted)?.as_int().filter(|_| value.ty.is_integral()) {
            Some(bits) => Ok(crate::convert::integer_value(bits, promoted.ty)),
            None => fail!(self, value.span, "not-constant", "this must be a constant integer, but is a `{}`", value.ty),
        }
    }

    /// The number in a pointer that is reckoned from a number, as those of `offsetof` are.
    pub(super) fn fixed_address(&mut self, pointer: Expr) -> Option<u64> {
        let step = self.sema.known_size(pointer.ty.pointee()?);
        match pointer.kind {
            ExprKind::Null => Some(0),
            ExprKind::Int(address) => Some(address),
            ExprKind::AddressOf(place) => self.fixed_place(place),
            ExprKind::Cast(array) if array.ty.array_length().is_some() => self.fixed_place(array),
            ExprKind::Cast(operand) | ExprKind::Paint(operand) => self.fixed_address(operand),
            ExprKind::Binary(op, base, count) => {
                let (bytes, base) = (count.as_int()?.wrapping_mul(step?), self.fixed_address(base)?);
                Some(if op == BinaryOp::Add { base.wrapping_add(bytes) } else { base.wrapping_sub(bytes) })
            }
            _ => None,
        }
    }

    fn fixed_place(&mut self, place: Expr) -> Option<u64> {
        match place.kind {
            ExprKind::Deref(pointer) => self.fixed_address(pointer),
            ExprKind::Paint(operand) => self.fixed_place(operand),
            ExprKind::Field(base, field) => Some(self.fixed_place(base)?.wrapping_add(field.offset.get())),
            ExprKind::Index(base, index) => {
                let (index, start) = (index.as_int()?, self.fixed_address(base)?);
                Some(start.wrapping_add(index.wrapping_mul(self.sema.known_size(place.ty)?)))
            }
            _ => None,
        }
    }

    /// The value of a global's initialiser. Addresses are left for the linker; all else may run at compile time.
    pub(super) fn constant(&mut self, expr: Expr) -> Checked<Expr> {
        let kind = match expr.kind {
            _ if is_address_constant(expr) => return Ok(expr),
            ExprKind::ArrayLiteral(elements) if !is_constant(expr) => {
                let elements = elements.iter().map(|&element| self.constant(element)).collect::<Checked<Vec<_>>>()?;
                ExprKind::ArrayLiteral(self.m.slice(&elements))
            }
            ExprKind::StructLiteral(fields) if !is_constant(expr) => {
                let fields = fields.iter().map(|field| field.map(|value| self.constant(value)).transpose());
                let fields = fields.collect::<Checked<Vec<_>>>()?;
                ExprKind::StructLiteral(self.m.slice(&fields))
            }
            ExprKind::Paint(operand) => self.constant(operand)?.kind,
            ExprKind::Var(var)
                if var.kind == VarKind::Global
                    && (var.is(VarFlags::TEMPORARY) || self.sema.has_fixed_initializer(var)) =>
            {
                return Ok(self.sema.value_of_variable(var)?.expect("it has an initialiser"));
            }
            _ => return self.sema.evaluate(expr),
        };
        Ok(self.m.expr(expr.span, expr.ty, kind))
    }

    /// What an object holds before anything is stored in it.
    pub(super) fn zero(&mut self, span: Span, ty: Type) -> Checked<Expr> {
        self.size_of(span, ty)?;
        let kind = match ty.base_kind() {
            TypeKind::Basic(basic) if basic.is_complex() => ExprKind::Complex(&[Real::ZERO; 2]),
            TypeKind::Basic(basic) if basic.is_floating() => ExprKind::Float(&Real::ZERO),
            TypeKind::Basic(_) => ExprKind::Int(0),
            TypeKind::Array(element, _) => ExprKind::ArrayFill(self.zero(span, element)?),
            TypeKind::Vector(array) => self.zero(span, array)?.kind,
            TypeKind::Struct(record) => {
                ExprKind::StructLiteral(self.m.collect(self.sema.fields(record)?.iter().map(|_| None)))
            }
            _ => ExprKind::Null,
        };
        Ok(self.m.expr(span, ty, kind))
    }
}
