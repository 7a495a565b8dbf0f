//! Binary operators: logic, arithmetic and `in`.

use ast::BinaryOp as Op;

use crate::prelude::*;

pub(super) fn arithmetic_op(op: Op) -> Option<BinaryOp> {
    Some(match op {
        Op::Add => BinaryOp::Add,
        Op::Sub => BinaryOp::Subtract,
        Op::Mul => BinaryOp::Multiply,
        Op::Div => BinaryOp::Divide,
        Op::Rem => BinaryOp::Remainder,
        Op::And => BinaryOp::And,
        Op::Or => BinaryOp::Or,
        Op::Xor => BinaryOp::Xor,
        Op::Shl => BinaryOp::ShiftLeft,
        Op::Shr => BinaryOp::ShiftRight,
        Op::UnsignedShr => BinaryOp::UnsignedShiftRight,
        _ => return None,
    })
}

pub(super) fn is_shift(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::UnsignedShiftRight)
}

fn is_bitwise(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
}

pub(super) fn is_defined_on_lanes(op: BinaryOp, vector: Type) -> bool {
    vector.lanes().is_some_and(|(lane, _)| lane.is_integral() || lane.is_floating() && !is_bitwise(op) && !is_shift(op))
}

impl Sema {
    pub(super) fn check_binary(
        &mut self,
        scope: Scope,
        span: Span,
        op: Op,
        left: &'static ast::Expr,
        right: &'static ast::Expr,
    ) -> Checked<Expr> {
        if matches!(
            (op, left.kind, right.kind),
            (Op::Add | Op::Sub, ast::ExprKind::String(_), ast::ExprKind::String(_))
        ) {
            fail!(self, span, "bad-array-operation", "strings have no `{}`; `~` joins them", op.spelling());
        }
        let is_logical = matches!(op, Op::AndAnd | Op::OrOr);
        let is_inspected = is_logical
            || op == Op::Sub
            || op.precedence() == Op::Equal.precedence() && !matches!(op, Op::In | Op::NotIn);
        let check = |sema: &mut Self, scope, operand: &'static ast::Expr| match operand.kind {
            ast::ExprKind::Member(..) if is_inspected => sema.check_inspected(scope, operand),
            _ => sema.check_binary_operand(scope, op, operand),
        };
        let left = match check(self, scope, left) {
            Err(_) if !is_logical => {
                return self.both(Err::<(), _>(Reported), |sema| check(sema, scope, right)).map(|both| both.1);
            }
            left => left?,
        };
        let left = if is_logical { self.to_bool(scope, left)? } else { left };
        if is_logical && left.as_int() == Some((op == Op::OrOr).into()) {
            if scope.is(ScopeFlags::CONDITION) {
                return Ok(left);
            }
            // The right side must be valid, but never runs.
            let right = check(self, scope.with(ScopeFlags::UNEVALUATED), right)?;
            let ty = self.logical(scope.with(ScopeFlags::UNEVALUATED), span, op, left, right)?.ty;
            return Ok(self.coerce(left, ty));
        }
        let skipping = if is_logical { self.fields_on_path(scope) } else { None };
        let right = check(self, scope, right)?;
        self.join_paths(scope, span, skipping, true)?;
        self.binary(scope, span, op, left, right)
    }

    pub(crate) fn binary(&mut self, scope: Scope, span: Span, op: Op, left: Expr, right: Expr) -> Checked<Expr> {
        match op {
            Op::AndAnd | Op::OrOr => return self.logical(scope, span, op, left, right),
            Op::Equal | Op::NotEqual => return self.equality(scope, span, op, left, right),
            Op::Is | Op::NotIs => return self.identity(scope, span, op, left, right),
            Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual => {
                return self.ordering(scope, span, op, left, right);
            }
            Op::NotIn => {
                let found = self.binary(scope, span, Op::In, left, right)?;
                return self.unary(scope, span, ast::UnaryOp::Not, found);
            }
            _ => {}
        }
        let has_aggregate = left.ty.aggregate().is_some() || right.ty.aggregate().is_some();
        if has_aggregate
            && let Some((call, _)) =
                self.try_either_side(scope, span, left, right, ["opBinary", "opBinaryRight"], Some(op.spelling()))?
        {
            return Ok(call);
        }
        let built_in = match op {
            Op::In => self.membership(scope, span, left, right)?,
            Op::Concat => self.concatenation(scope, span, left, right)?,
            _ if has_aggregate && !(left.ty.is_slice() || right.ty.is_slice()) => None,
            Op::Pow if left.ty.is_slice() || right.ty.is_slice() => {
                self.arithmetic(scope, span, BinaryOp::Power, left, right)?
            }
            Op::Pow => self.power(scope, span, left, right)?,
            _ => self.arithmetic(
                scope,
                span,
                arithmetic_op(op).expect("the other operators are handled above"),
                left,
                right,
            )?,
        };
        let result = match built_in {
            None if has_aggregate => {
                self.try_forwarded(scope, span, [left, right], ["opBinary", "opBinaryRight"], |sema, left, right| {
                    sema.binary(scope, span, op, left, right)
                })?
            }
            result => result,
        };
        result.ok_or_else(|| self.incompatible_operands(span, op.spelling(), left, right))
    }

    fn logical(&mut self, scope: Scope, span: Span, op: Op, left: Expr, right: Expr) -> Checked<Expr> {
        let left = self.to_bool(scope, left)?;
        let right = if right.ty.is_void() || right.ty.is_noreturn() {
            self.settle(right)?
        } else {
            self.to_bool(scope, right)?
        };
        let ty = if right.ty.is_void() { self.m.void() } else { self.m.bool() };
        Ok(self.fold(self.m.expr(
            span,
            ty,
            if op == Op::AndAnd { ExprKind::And(left, right) } else { ExprKind::Or(left, right) },
        )))
    }

    fn membership(&mut self, scope: Scope, span: Span, key: Expr, array: Expr) -> Checked<Option<Expr>> {
        let TypeKind::Assoc { value, .. } = array.ty.base_kind() else { return Ok(None) };
        let key = self.assoc_key(scope, array.ty, key)?;
        let (prefix, key) =
            if super::value::is_repeatable(array) { (None, key) } else { self.evaluate_once(scope, key) };
        Ok(Some(self.after(prefix, self.m.expr(span, self.m.pointer_to(value), ExprKind::AssocFind(array, key)))))
    }

    /// `None` if the operator is not defined for the operands.
    fn arithmetic(&mut self, scope: Scope, span: Span, op: BinaryOp, left: Expr, right: Expr) -> Checked<Option<Expr>> {
        let node = |sema: &mut Self, ty, left, right| {
            Some(sema.fold(sema.m.expr(span, ty, ExprKind::Binary(op, left, right))))
        };
        if left.ty.is_noreturn() || right.ty.is_noreturn() {
            return Ok(Some(if left.ty.is_noreturn() { left } else { self.after(Some(left), right) }));
        }
        if left.ty.is_slice() || right.ty.is_slice() {
            self.array_operations += 1;
            let slice = if left.ty.is_slice() { left.ty } else { right.ty };
            let is_operand = |value: Expr| {
                !value.ty.is_slice()
                    || matches!(
                        value.kind,
                        ExprKind::Slice(..)
                            | ExprKind::Binary(..)
                            | ExprKind::Unary(..)
                            | ExprKind::ArrayLiteral(_)
                            | ExprKind::String(_)
                    )
            };
            let width =
                |value: Expr| value.ty.element().filter(|element| element.is_integral())?.basic().map(Basic::bits);
            let would_widen = width(left).zip(width(right)).is_some_and(|(own, other)| own < other);
            return Ok((is_operand(left) && is_operand(right) && !would_widen)
                .then(|| self.m.expr(span, slice, ExprKind::Binary(op, left, right))));
        }
        if left.ty.pointee().is_some() || right.ty.pointee().is_some() {
            return self.pointer_arithmetic(scope, span, op, left, right);
        }
        if let Some(vector) = [left.ty, right.ty].into_iter().find(|ty| ty.lanes().is_some()) {
            if !is_defined_on_lanes(op, vector) {
                return Ok(None);
            }
            let vector = self.m.unqualified(vector);
            let (left, right) = (self.convert(scope, left, vector)?, self.convert(scope, right, vector)?);
            return Ok(Some(self.m.expr(span, vector, ExprKind::Binary(op, left, right))));
        }
        let are_integral = left.ty.is_integral() && right.ty.is_integral();
        if is_shift(op) {
            let (left, right) = (self.promote(left), self.promote(right));
            let bits = left.ty.basic().map_or(0, Basic::bits);
            if let Some(count) = right
                .as_int()
                .filter(|&count| are_integral && count >= bits.into() && !scope.is(ScopeFlags::UNEVALUATED))
            {
                fail!(self, span, "bad-shift", "a `{}` cannot be shifted by {}", left.ty, count as i64);
            }
            return Ok(if are_integral { node(self, left.ty, left, right) } else { None });
        }
        let Some(mut ty) = self.arithmetic_type(left.ty, right.ty).filter(|_| are_integral || !is_bitwise(op)) else {
            return Ok(None);
        };
        if is_bitwise(op) && left.ty.is(Basic::Bool) && right.ty.is(Basic::Bool) {
            ty = self.m.bool();
        }
        if [left.ty, right.ty]
            .iter()
            .any(|side| side.basic().is_some_and(|basic| basic.is_imaginary() || basic.is_complex()))
        {
            let (ty, left, right) = self.complex_operands(op, ty, left, right);
            return Ok(node(self, ty, left, right));
        }
        if matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
            && are_integral
            && right.as_int() == Some(0)
            && left.as_int().is_some()
            && !scope.is(ScopeFlags::UNEVALUATED)
        {
            fail!(self, span, "division-by-zero", "this divides by zero");
        }
        // Two operands of one type give that type, be it an enum or qualified.
        let shared = match left.ty.as_enum() {
            Some(_) => self.m.requalify(left.ty, left.ty.qualifiers.common(right.ty.qualifiers) - Qualifiers::SHARED),
            None if left.ty == right.ty => left.ty,
            None => self.m.unqualified(left.ty),
        };
        let is_same = self.m.unqualified(left.ty) == self.m.unqualified(right.ty);
        let (narrow_left, narrow_right) = (self.coerce(left, ty), self.coerce(right, ty));
        let result = node(self, ty, narrow_left, narrow_right);
        Ok(if is_same && shared.basic() == ty.basic() {
            result.map(|result| self.coerce(result, shared))
        } else {
            result
        })
    }

    /// The type of an operation with an imaginary or complex operand, and the operands at its precision.
    fn complex_operands(&mut self, op: BinaryOp, widest: Type, left: Expr, right: Expr) -> (Type, Expr, Expr) {
        let precision = widest.basic().map_or(0, |basic| basic.component() as usize - Basic::Float as usize);
        let of_family = |first: Basic| self.m.basic(Basic::ALL[first as usize + precision]);
        let family = |value: Expr| match value.ty.basic() {
            Some(basic) if basic.is_complex() => Basic::Cfloat,
            Some(basic) if basic.is_imaginary() => Basic::Ifloat,
            _ => Basic::Float,
        };
        let result = match (op, family(left), family(right)) {
            (_, Basic::Cfloat, _) | (_, _, Basic::Cfloat) => Basic::Cfloat,
            (BinaryOp::Multiply | BinaryOp::Divide, own, other) => {
                if own == other {
                    Basic::Float
                } else {
                    Basic::Ifloat
                }
            }
            (BinaryOp::Remainder, own, _) => own,
            (_, own, other) => {
                if own == other {
                    own
                } else {
                    Basic::Cfloat
                }
            }
        };
        let (result, own, other) = (of_family(result), of_family(family(left)), of_family(family(right)));
        (result, self.coerce(left, own), self.coerce(right, other))
    }

    fn pointer_arithmetic(
        &mut self,
        scope: Scope,
        span: Span,
        op: BinaryOp,
        left: Expr,
        right: Expr,
    ) -> Checked<Option<Expr>> {
        let difference = self.m.ptrdiff_t();
        let (prefix, pointer, offset) = match (op, left.ty.pointee(), right.ty.pointee()) {
            (BinaryOp::Subtract, Some(own), Some(_)) if own.is_function() => return Ok(None),
            (BinaryOp::Subtract, Some(own), Some(other)) => {
                if self.m.deeply_unqualified(own) != self.m.deeply_unqualified(other) {
                    let text = format!(
                        "a `{}` and a `{}` count in different units, so their difference means little",
                        left.ty, right.ty
                    );
                    if self.is_revised(scope.module) {
                        fail!(self, span, "removed-in-edition", "{text}");
                    }
                    self.warn(scope, martite_diagnostics::Severity::Deprecation, span, "incompatible-types", text);
                }
                let [left, right] =
                    [left, right].map(|pointer| self.coerce(pointer, self.m.deeply_unqualified(pointer.ty)));
                let Some((left, right)) = self.common_type(scope, left, right) else { return Ok(None) };
                return Ok(Some(self.m.expr(span, difference, ExprKind::Binary(op, left, right))));
            }
            (BinaryOp::Add | BinaryOp::Subtract, Some(_), None) if right.ty.is_integral() => (None, left, right),
            (BinaryOp::Add, None, Some(_)) if left.ty.is_integral() => {
                let (prefix, offset) = self.evaluate_once(scope, left);
                (prefix, right, offset)
            }
            _ => return Ok(None),
        };
        if pointer.ty.pointee().is_some_and(Type::is_function) {
            return Ok(None);
        }
        self.unsafe_operation(scope, span, "pointer arithmetic")?;
        let offset = self.coerce(offset, difference);
        Ok(Some(self.after(prefix, self.m.expr(span, pointer.ty, ExprKind::Binary(op, pointer, offset)))))
    }

    fn power(&mut self, scope: Scope, span: Span, base: Expr, exponent: Expr) -> Checked<Option<Expr>> {
        let Some(ty) = self.arithmetic_type(base.ty, exponent.ty) else { return Ok(None) };
        let is_negative = |value: u64| !exponent.ty.is_unsigned() && (value as i64) < 0;
        let converted = self.coerce(base, ty);
        match (converted.kind, exponent.kind) {
            (ExprKind::Int(_), ExprKind::Int(count)) if is_negative(count) => {
                fail!(self, span, "bad-operand", "an integer cannot be raised to a negative power")
            }
            (ExprKind::Int(value), ExprKind::Int(count)) => {
                let power = (0..u64::BITS).rev().fold(1u64, |power, bit| {
                    power.wrapping_mul(power).wrapping_mul(if count >> bit & 1 == 1 { value } else { 1 })
                });
                return Ok(Some(self.int_expr(span, ty, power)));
            }
            (ExprKind::Float(value), ExprKind::Int(_) | ExprKind::Float(_))
                if let ExprKind::Float(count) = self.coerce(exponent, self.m.basic(Basic::Real)).kind =>
            {
                let power = value.pow(*count);
                return Ok(Some(self.float_expr(span, ty, if power.is_nan() { Real::NAN } else { power })));
            }
            (ExprKind::Complex(_), ExprKind::Int(count @ 1..=64)) => {
                return (1..count)
                    .try_fold(converted, |power, _| self.binary(scope, span, Op::Mul, power, converted))
                    .map(Some);
            }
            (_, ExprKind::Int(2)) => {
                let (prefix, base) = self.evaluate_once(scope, converted);
                return Ok(Some(
                    self.after(prefix, self.m.expr(span, ty, ExprKind::Binary(BinaryOp::Multiply, base, base))),
                ));
            }
            _ => {}
        }
        let is_root = matches!(exponent.kind, ExprKind::Float(count) if *count == Real::from_f64(0.5));
        let (path, name) = ([self.name("std"), self.name("math")], self.name(if is_root { "sqrt" } else { "pow" }));
        let module = self.import_path(scope, span, &path)?;
        let function = self.member(scope, span, Operand::Symbol(module.into()), name)?;
        let exponent = if exponent.ty.is_integral() && ty.is_floating() {
            self.promote(exponent)
        } else {
            self.coerce(exponent, ty)
        };
        let result = self.call(scope, span, function, &[converted, exponent][..if is_root { 1 } else { 2 }])?;
        Ok(Some(self.coerce(result, ty)))
    }
}
