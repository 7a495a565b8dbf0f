//! `foreach` over `a .. b`, and the counting loop that arrays use too.

use super::{CheckBody, Head, is_ref};
use crate::convert::integer_value;
use crate::prelude::*;

/// Checks the body for a value of the counter, after adding the declarations of the loop's variables.
type CountedBody<'a> = &'a mut dyn FnMut(&mut Sema, Scope, Expr, &mut Vec<Stmt>) -> Checked<Stmt>;

impl Sema {
    pub(super) fn loop_over_interval(
        &mut self,
        head: Head,
        lower: Expr,
        upper: Expr,
        body: CheckBody,
    ) -> Checked<Stmt> {
        let variable = &head.variables[0];
        let (lower, upper) = self.interval_bounds(head, lower, upper)?;
        let written = self.written_type(head.scope, variable)?;
        let mut out = Vec::new();
        let (lower_value, upper_value) =
            (self.pass_value(head.scope, lower, lower.ty)?, self.pass_value(head.scope, upper, upper.ty)?);
        let first = self.hold(head.scope, lower_value, Storage::empty(), &mut out);
        let is_fixed = upper.as_int().is_some() && !head.is_reverse;
        let limit = if is_fixed { upper } else { self.hold(head.scope, upper_value, Storage::empty(), &mut out) };
        let counted = self.counting_loop(head, first, limit, &mut |sema, scope, counter, inner| {
            let value = written
                .filter(|ty| ty.is_integral() && !is_ref(variable))
                .map_or(counter, |ty| sema.coerce(counter, ty));
            let var = sema.declare_binding(scope, variable, value, inner)?;
            if !var.ty().is_mutable()
                && let Some((start, end)) = sema.value_range(lower).zip(sema.value_range(upper))
                && start.min < end.max
            {
                sema.variable_ranges.insert(var, (start.min, end.max - 1));
            }
            body(sema, scope)
        })?;
        out.push(counted);
        Ok(self.block(head.span, &out))
    }

    /// Both bounds, as the counter's type.
    pub(super) fn interval_bounds(&mut self, head: Head, lower: Expr, upper: Expr) -> Checked<(Expr, Expr)> {
        let scope = head.scope;
        let ty = match self.written_type(scope, &head.variables[0])? {
            // The end may lie just past the variable's type: `foreach (ubyte b; 0 .. 256)`.
            Some(ty)
                if upper
                    .as_int()
                    .zip(ty.basic().filter(|it| it.is_integral()))
                    .is_some_and(|(end, basic)| integer_value(end, upper.ty) == basic.range().1 + 1) =>
            {
                self.convert(scope, lower, ty)?;
                upper.ty
            }
            Some(ty) => ty,
            None if lower.ty.aggregate().is_some() => lower.ty,
            None => match self.common_type(scope, lower, upper) {
                Some((common, _)) => common.ty,
                None => fail!(
                    self,
                    head.span,
                    "incompatible-types",
                    "a `{}` and a `{}` have no common type",
                    lower.ty,
                    upper.ty
                ),
            },
        };
        let ty = self.m.unqualified(ty);
        Ok((self.convert(scope, lower, ty)?, self.convert(scope, upper, ty)?))
    }

    /// Counts `first` up to `limit`, or `limit` down to `first`. The one that moves is a variable.
    pub(super) fn counting_loop(&mut self, head: Head, first: Expr, limit: Expr, body: CountedBody) -> Checked<Stmt> {
        let Head { scope, span, is_reverse, .. } = head;
        let counter = if is_reverse { limit } else { first };
        let (condition, step) = if counter.ty.is_integral() {
            let op = if is_reverse { BinaryOp::Subtract } else { BinaryOp::Add };
            let operand_type = self.promote(counter).ty.base();
            let step = Modify {
                op,
                target: counter,
                value: self.int_expr(span, operand_type, 1),
                operand_type,
                is_postfix: false,
            };
            let condition = self.m.expr(span, self.m.bool(), ExprKind::Compare(Comparison::Less, first, limit));
            (condition, self.m.expr(span, counter.ty, ExprKind::Modify(self.m.alloc(step))))
        } else {
            let condition = self.binary(
                scope,
                span,
                if counter.ty.is_scalar() { ast::BinaryOp::Less } else { ast::BinaryOp::NotEqual },
                first,
                limit,
            )?;
            let op = if is_reverse { ast::UnaryOp::PreDecrement } else { ast::UnaryOp::PreIncrement };
            (self.to_bool(scope, condition)?, self.unary(scope, span, op, counter)?)
        };
        let frame = self.enter_loop(scope);
        let mut inner: Vec<Stmt> = is_reverse.then(|| self.expr_stmt(step)).into_iter().collect();
        let checked = body(self, frame.scope, counter, &mut inner)?;
        inner.push(checked);
        Ok(self.loop_stmt(span, frame, Some(condition), self.block(span, &inner), (!is_reverse).then_some(step)))
    }
}
