//! Operators.

use c::{BinaryOp as Written, UnaryOp as Prefix};

use super::{C, c};
use crate::prelude::*;

fn arithmetic_op(op: Written) -> Option<BinaryOp> {
    Some(match op {
        Written::Add => BinaryOp::Add,
        Written::Sub => BinaryOp::Subtract,
        Written::Mul => BinaryOp::Multiply,
        Written::Div => BinaryOp::Divide,
        Written::Rem => BinaryOp::Remainder,
        Written::And => BinaryOp::And,
        Written::Or => BinaryOp::Or,
        Written::Xor => BinaryOp::Xor,
        Written::Shl => BinaryOp::ShiftLeft,
        Written::Shr => BinaryOp::ShiftRight,
        _ => return None,
    })
}

fn comparison(op: Written) -> Comparison {
    match op {
        Written::Equal => Comparison::Equal,
        Written::NotEqual => Comparison::NotEqual,
        Written::Less => Comparison::Less,
        Written::LessEqual => Comparison::LessOrEqual,
        Written::Greater => Comparison::Greater,
        _ => Comparison::GreaterOrEqual,
    }
}

/// Whether C lets it designate an object. The typed tree has more lvalues, such as assignments.
fn designates_object(expr: &c::Expr) -> bool {
    use c::ExprKind::*;
    match expr.kind {
        Dot(base, _) | ComplexPart(_, base) => designates_object(base),
        Name(_) | Unbound(_) | Index(..) | Arrow(..) | CompoundLiteral(..) | String(..) | Generic(..) => true,
        kind => matches!(kind, Unary(Prefix::Deref, _)),
    }
}

/// A pointer in a `const` struct has a mutable type, and still cannot change.
fn is_read_only(place: Expr) -> bool {
    !place.ty.is_mutable() || matches!(place.kind, ExprKind::Field(base, _) if is_read_only(base))
}

impl C<'_> {
    pub(super) fn unary(&mut self, span: Span, op: Prefix, operand: &'static c::Expr) -> Checked<Expr> {
        let (op, is_postfix) = match op {
            Prefix::AddressOf => return self.address(span, operand),
            Prefix::Deref => {
                let pointer = self.value(operand)?;
                return self.deref(span, pointer);
            }
            Prefix::Not => {
                let truth = self.condition(operand)?;
                let opposite = self.node(span, self.m.bool(), ExprKind::Unary(UnaryOp::Not, truth));
                return Ok(self.cast_to(opposite, self.m.int()));
            }
            Prefix::Plus | Prefix::Negate | Prefix::Complement => return self.arithmetic_unary(span, op, operand),
            Prefix::PreIncrement => (Written::Add, false),
            Prefix::PreDecrement => (Written::Sub, false),
            Prefix::PostIncrement => (Written::Add, true),
            Prefix::PostDecrement => (Written::Sub, true),
        };
        let target = self.target(operand)?;
        self.modify(span, op, target, self.sema.int_expr(span, self.m.int(), 1), is_postfix)
    }

    fn arithmetic_unary(&mut self, span: Span, op: Prefix, operand: &'static c::Expr) -> Checked<Expr> {
        let value = self.value(operand)?;
        if value.ty.lanes().is_some() {
            return self.sema.unary(self.site.scope, span, op, value);
        }
        if !value.ty.is_arithmetic() || op == Prefix::Complement && !value.ty.is_integral() {
            fail!(self, span, "bad-operand", "`{}` does not apply to a `{}`", op.spelling(), value.ty);
        }
        let value = self.promote(value);
        Ok(match op {
            Prefix::Plus => value,
            Prefix::Negate => self.node(span, value.ty, ExprKind::Unary(UnaryOp::Negate, value)),
            _ => self.node(span, value.ty, ExprKind::Unary(UnaryOp::Complement, value)),
        })
    }

    /// A complex number is laid out as an array of its two parts.
    pub(super) fn complex_part(&mut self, span: Span, is_imaginary: bool, operand: &'static c::Expr) -> Checked<Expr> {
        let number = self.expr(operand)?;
        match number.ty.basic() {
            Some(basic) if basic.is_complex() => {
                let part = self.m.qualify(self.m.basic(basic.component()), number.ty.qualifiers);
                if !number.is_lvalue() {
                    let op = if is_imaginary { UnaryOp::ImaginaryPart } else { UnaryOp::RealPart };
                    return Ok(self.node(span, part, ExprKind::Unary(op, number)));
                }
                let address = self.m.expr(span, self.m.pointer_to(number.ty), ExprKind::AddressOf(number));
                let parts = self.cast_to(address, self.m.pointer_to(part));
                Ok(self.m.expr(span, part, ExprKind::Index(parts, self.sema.size_expr(span, is_imaginary.into()))))
            }
            _ if !number.ty.is_arithmetic() => fail!(self, span, "bad-operand", "a `{}` is not a number", number.ty),
            _ if is_imaginary => self.zero(span, number.ty).map(|zero| self.sema.after(Some(number), zero)),
            _ => Ok(number),
        }
    }

    fn address(&mut self, span: Span, operand: &'static c::Expr) -> Checked<Expr> {
        let place = self.expr(operand)?;
        let ty = self.m.pointer_to(place.ty);
        match place.kind {
            _ if !designates_object(operand) => {}
            ExprKind::Deref(pointer) => return Ok(self.sema.paint(pointer, ty)),
            ExprKind::String(_) => {
                let start = self.decay(place);
                return Ok(self.cast_to(start, ty));
            }
            ExprKind::Field(_, field) if field.bit_field.get().is_some() => {
                fail!(self, span, "no-address", "the bit field `{}` has no address", field.name)
            }
            _ if place.is_lvalue() => {
                self.refuse_register(place, true)?;
                self.check_constant_indices(place)?;
                return Ok(self.m.expr(span, ty, ExprKind::AddressOf(place)));
            }
            _ => {}
        }
        fail!(self, span, "not-an-lvalue", "this is not an lvalue, so it has no address")
    }

    /// An address may be one past the end. An array of one element or none may stand for a longer one.
    fn check_constant_indices(&mut self, place: Expr) -> Checked<()> {
        let ExprKind::Index(Expr(&ExprData { kind: ExprKind::Cast(array), .. }), index) = place.kind else {
            return Ok(());
        };
        match (array.ty.array_length(), index.as_int()) {
            (Some(length @ 2..), Some(at)) if at as i64 > length as i64 => {
                fail!(self, place.span, "index-out-of-bounds", "the index {at} is beyond an array of {length}")
            }
            _ => self.check_constant_indices(array),
        }
    }

    pub(super) fn target(&mut self, written: &'static c::Expr) -> Checked<Expr> {
        let (target, span) = (self.expr(written)?, written.span);
        let ty = target.ty;
        if !designates_object(written)
            || !target.is_lvalue()
            || ty.is_function()
            || ty.is_void()
            || ty.array_length().is_some()
        {
            fail!(self, span, "not-an-lvalue", "this `{ty}` cannot be assigned to");
        }
        if is_read_only(target) {
            fail!(self, span, "not-modifiable", "this is `const`, so it cannot be changed");
        }
        Ok(target)
    }

    pub(super) fn assign(
        &mut self,
        span: Span,
        op: Option<Written>,
        target: &'static c::Expr,
        value: &'static c::Expr,
    ) -> Checked<Expr> {
        let (target, value) = (self.target(target)?, self.value(value)?);
        if let Some(op) = op {
            return self.modify(span, op, target, value, false);
        }
        self.size_of(span, target.ty)?;
        let value = self.convert(value, target.ty)?;
        Ok(self.m.expr(span, target.ty, ExprKind::Assign(target, value)))
    }

    fn modify(&mut self, span: Span, written: Written, target: Expr, value: Expr, is_postfix: bool) -> Checked<Expr> {
        if target.ty.lanes().is_some() {
            return self.sema.compound_assign(self.site.scope, span, written, target, value);
        }
        let current = self.decay(target);
        let op = arithmetic_op(written).expect("only these operators assign");
        let (operand_type, value) = match self.operand_types(op, current.ty, value.ty) {
            Some((left, right)) if left.pointee().is_some() == current.ty.pointee().is_some() => {
                (left, self.cast_to(value, right))
            }
            _ => return self.bad_operands(span, written, current, value),
        };
        current.ty.pointee().map(|pointee| self.size_of(span, pointee)).transpose()?;
        let place = if target.ty.is(Basic::Char) { self.sema.paint(target, self.as_number(target.ty)) } else { target };
        let modify = self.m.alloc(Modify { op, target: place, value, operand_type, is_postfix });
        Ok(self.sema.paint(self.m.expr(span, place.ty, ExprKind::Modify(modify)), target.ty))
    }

    /// What the operands are converted to. The result has the first type.
    fn operand_types(&self, op: BinaryOp, left: Type, right: Type) -> Option<(Type, Type)> {
        use BinaryOp::*;
        let are_integers = left.is_integral() && right.is_integral();
        match op {
            Add | Subtract if left.pointee().is_some() && right.is_integral() => Some((left, self.m.ptrdiff_t())),
            ShiftLeft | ShiftRight => are_integers.then(|| (self.promoted_type(left), self.m.int())),
            Remainder | And | Or | Xor if !are_integers => None,
            _ if left.is_arithmetic() && right.is_arithmetic() => {
                Some(self.common_type(left, right)).map(|ty| (ty, ty))
            }
            _ => None,
        }
    }

    fn bad_operands(&mut self, span: Span, op: Written, left: Expr, right: Expr) -> Checked<Expr> {
        fail!(self, span, "bad-operand", "`{}` does not apply to a `{}` and a `{}`", op.spelling(), left.ty, right.ty)
    }

    pub(super) fn binary(&mut self, span: Span, written: Written, left: Expr, right: Expr) -> Checked<Expr> {
        if left.ty.lanes().is_some() || right.ty.lanes().is_some() {
            return self.sema.binary(self.site.scope, span, written, left, right);
        }
        let truth = match (written, arithmetic_op(written)) {
            (Written::Add, _) if right.ty.pointee().is_some() && left.ty.is_integral() => {
                return self.binary(span, written, right, left);
            }
            (Written::Sub, _) if right.ty.pointee().is_some() && left.ty.pointee().is_some() => {
                return self.distance(span, left, right);
            }
            (_, Some(op)) => {
                let Some((ty, other)) = self.operand_types(op, left.ty, right.ty) else {
                    return self.bad_operands(span, written, left, right);
                };
                ty.pointee().map(|pointee| self.size_of(span, pointee)).transpose()?;
                let (left, right) = (self.cast_to(left, ty), self.cast_to(right, other));
                return Ok(self.node(span, ty, ExprKind::Binary(op, left, right)));
            }
            (Written::AndAnd, _) => ExprKind::And(self.truth(left)?, self.truth(right)?),
            (Written::OrOr, _) => ExprKind::Or(self.truth(left)?, self.truth(right)?),
            _ => {
                let ty = match (self.fixed_address(left), self.fixed_address(right)) {
                    (Some(_), Some(_)) => Some(self.m.size_t()),
                    (Some(_), _) if right.ty.is_integral() => Some(self.m.size_t()),
                    _ => self.shared_type(left, right).filter(|ty| ty.is_scalar()),
                };
                let is_ordering = !matches!(written, Written::Equal | Written::NotEqual);
                let Some(ty) = ty.filter(|ty| !(is_ordering && ty.basic().is_some_and(Basic::is_complex))) else {
                    return self.bad_operands(span, written, left, right);
                };
                ExprKind::Compare(comparison(written), self.cast_to(left, ty), self.cast_to(right, ty))
            }
        };
        let truth = self.node(span, self.m.bool(), truth);
        Ok(self.cast_to(truth, self.m.int()))
    }

    fn distance(&mut self, span: Span, left: Expr, right: Expr) -> Checked<Expr> {
        let (ty, step) = (self.m.ptrdiff_t(), self.size_of(span, left.ty.pointee().expect("it is a pointer"))?);
        if let Some((left, right)) = self.fixed_address(left).zip(self.fixed_address(right)) {
            return Ok(self.sema.int_expr(span, ty, (left.wrapping_sub(right) as i64 / step.max(1) as i64) as u64));
        }
        let right = self.cast_to(right, left.ty);
        Ok(self.m.expr(span, ty, ExprKind::Binary(BinaryOp::Subtract, left, right)))
    }

    /// The type in which two values are compared, or that `?:` gives.
    fn shared_type(&mut self, left: Expr, right: Expr) -> Option<Type> {
        let is_null = |value: Expr| matches!(value.kind, ExprKind::Null) && value.ty == self.m.void_pointer();
        Some(match (left.ty.pointee(), right.ty.pointee()) {
            (Some(_), _) if is_null(right) || right.ty.is_integral() => left.ty,
            (_, Some(_)) if is_null(left) || left.ty.is_integral() => right.ty,
            (Some(one), Some(other)) => {
                let pointee = if other.is_void() { other } else { one };
                self.m.pointer_to(if one.is_mutable() && other.is_mutable() {
                    pointee
                } else {
                    self.constant_type(pointee)
                })
            }
            _ if left.ty.is_arithmetic() && right.ty.is_arithmetic() => self.common_type(left.ty, right.ty),
            _ if left.ty.is_void() || right.ty.is_void() => self.m.void(),
            _ => Some(left.ty).filter(|&ty| self.sema.are_compatible_in_c(ty, right.ty))?,
        })
    }

    pub(super) fn conditional(
        &mut self,
        span: Span,
        condition: &'static c::Expr,
        then: Option<&'static c::Expr>,
        otherwise: &'static c::Expr,
    ) -> Checked<Expr> {
        let first = self.value(condition)?;
        let (tested, then) = match then {
            Some(then) => (first, self.value(then)?),
            None if is_constant(first) => (first, first),
            None => match self.in_temporary(first) {
                kept @ Expr(&ExprData { kind: ExprKind::Construct(place, _), .. }) => (kept, place),
                _ => unreachable!("a temporary is constructed"),
            },
        };
        let (test, otherwise) = (self.truth(tested)?, self.value(otherwise)?);
        let Some(ty) = self.shared_type(then, otherwise) else {
            fail!(self, span, "type-mismatch", "`?:` cannot choose between a `{}` and a `{}`", then.ty, otherwise.ty)
        };
        let (then, otherwise) = (self.cast(span, then, ty)?, self.cast(span, otherwise, ty)?);
        Ok(match test.as_int() {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.m.expr(span, ty, ExprKind::Conditional(self.m.alloc([test, then, otherwise]))),
        })
    }
}
