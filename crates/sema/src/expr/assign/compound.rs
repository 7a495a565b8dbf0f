//! `target op= value`.

use ast::BinaryOp as Op;

use crate::expr::binary::{arithmetic_op, is_shift};
use crate::expr::index::IndexUse;
use crate::expr::overload::Method;
use crate::prelude::*;

impl Sema {
    pub(in crate::expr) fn check_compound_assign(
        &mut self,
        scope: Scope,
        span: Span,
        op: Op,
        target: &'static ast::Expr,
        value: &'static ast::Expr,
    ) -> Checked<Expr> {
        let target = match target.without_parens().kind {
            ast::ExprKind::Index(base, arguments) => {
                match self.index_for(scope, span, base, arguments, IndexUse::Assign(Some(op), value))? {
                    Ok(done) => return Ok(done),
                    Err(element) => self.to_value(scope, target.span, element)?,
                }
            }
            _ => self.check_expr(scope, target)?,
        };
        let value = self.check_expr(scope, value)?;
        self.compound_assign(scope, span, op, target, value)
    }

    pub(crate) fn compound_assign(
        &mut self,
        scope: Scope,
        span: Span,
        op: Op,
        target: Expr,
        value: Expr,
    ) -> Checked<Expr> {
        let this = self.for_writing(target);
        let method = Method { this, name: "opOpAssign", op: Some(op.spelling()), arguments: &[value] };
        if let Some(call) = self.try_operator(scope, span, method)? {
            return Ok(call);
        }
        let built_in = match target.kind {
            ExprKind::Length(array) if array.ty.is_slice() => {
                let array = self.for_writing(array);
                let (prefix, array) = self.evaluate_once(scope, array);
                let length =
                    self.binary(scope, span, op, self.m.expr(span, target.ty, ExprKind::Length(array)), value)?;
                let length = self.cast(scope, span, length, target.ty)?;
                Some(self.set_length(scope, span, array, length).map(|set| self.after(prefix, set))?)
            }
            _ if op == Op::Concat => self.append(scope, span, target, value)?,
            ExprKind::Slice(operation, _) if self.is_array_operation(operation) => Some(self.settle(operation)?),
            ExprKind::Slice(..) => Some(self.array_assignment(scope, span, Some(op), target, value)?),
            _ if target.ty.array_length().is_some() => {
                let slice = self.as_slice(target);
                Some(self.array_assignment(scope, span, Some(op), slice, value)?)
            }
            _ => self.modify(scope, span, op, target, value)?,
        };
        let result = match built_in {
            None => self.try_forwarded(
                scope,
                span,
                [this, value],
                ["opOpAssign", "opOpAssignRight"],
                |sema, target, value| sema.compound_assign(scope, span, op, target, value),
            )?,
            result => result,
        };
        match result {
            Some(result) => Ok(result),
            None if self.has_operator(target.ty, "opOpAssign")? => self.call_operator(scope, span, method),
            None => fail!(
                self,
                span,
                "incompatible-types",
                "`{}=` is not defined for `{}` and `{}`",
                op.spelling(),
                target.ty,
                value.ty
            ),
        }
    }

    fn modify(&mut self, scope: Scope, span: Span, written: Op, target: Expr, value: Expr) -> Checked<Option<Expr>> {
        let ty = target.ty;
        if ty.qualifiers.contains(Qualifiers::SHARED) && (ty.is_scalar() || ty.lanes().is_some()) {
            fail!(
                self,
                span,
                "shared-modification",
                "a `shared` value cannot be read, modified and written: use `core.atomic.atomicOp`"
            );
        }
        let Some(op) = arithmetic_op(written) else {
            if self.arithmetic_type(ty, value.ty).is_none() {
                return Ok(None);
            }
            let target = self.check_modifiable(scope, target)?;
            let (early, value) = if matches!(target.kind, ExprKind::AssocSlot(_)) {
                self.evaluate_early(scope, value)
            } else {
                (None, value)
            };
            let (prefix, target) = self.evaluate_once(scope, target);
            let prefix = prefix.map(|prefix| self.after(early, prefix));
            let power = self.binary(scope, span, written, target, value)?;
            let power = self.coerce(power, ty);
            return Ok(Some(self.after(prefix, self.m.expr(span, ty, ExprKind::Assign(target, power)))));
        };
        let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        let are_integral = ty.is_integral() && value.ty.is_integral();
        let (operand_type, value) =
            if ty.pointee().is_some() && value.ty.is_integral() && matches!(op, BinaryOp::Add | BinaryOp::Subtract) {
                self.unsafe_operation(scope, span, "pointer arithmetic")?;
                (ty, self.coerce(value, self.m.ptrdiff_t()))
            } else if crate::expr::binary::is_defined_on_lanes(op, ty) {
                (ty, self.convert(scope, value, self.m.unqualified(ty))?)
            } else if ty.is(Basic::Bool) {
                if !is_bitwise {
                    return Ok(None);
                }
                (ty, self.convert(scope, value, self.m.bool())?)
            } else if is_shift(op) && are_integral {
                if let Some(count) = value.as_int().filter(|&count| {
                    count >= ty.basic().map_or(0, Basic::bits).into() && !scope.module.is_runtime.get()
                }) {
                    fail!(self, span, "bad-shift", "a `{ty}` cannot be shifted by {}", count as i64);
                }
                // `>>>=` works on the target's own width.
                let narrow = op == BinaryOp::UnsignedShiftRight;
                (
                    if narrow { ty.base() } else { self.arithmetic_type(ty, ty).expect("it is integral") },
                    self.promote(value),
                )
            } else {
                let Some(wide) =
                    self.arithmetic_type(ty, value.ty).filter(|_| are_integral || !is_bitwise && !is_shift(op))
                else {
                    return Ok(None);
                };
                let is_plain =
                    |side: Type| !side.basic().is_some_and(|basic| basic.is_imaginary() || basic.is_complex());
                if !is_plain(ty) || !is_plain(value.ty) {
                    let target = self.check_modifiable(scope, target)?;
                    let (prefix, target) = self.evaluate_once(scope, target);
                    let result = self.binary(scope, span, written, target, value)?;
                    let family = |ty: Type| ty.basic().map(|basic| (basic.is_complex(), basic.is_imaginary()));
                    if family(ty) != Some((true, false))
                        && (family(result.ty) != family(ty) || family(value.ty) == Some((true, false)))
                    {
                        return Ok(None);
                    }
                    let result = self.coerce(result, ty);
                    return Ok(Some(self.after(prefix, self.m.expr(span, ty, ExprKind::Assign(target, result)))));
                }
                (wide, self.coerce(value, wide))
            };
        let target = self.check_modifiable(scope, target)?;
        Ok(Some(self.m.expr(
            span,
            ty,
            ExprKind::Modify(self.m.alloc(Modify { op, target, value, operand_type, is_postfix: false })),
        )))
    }
}
