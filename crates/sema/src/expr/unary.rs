//! Unary operators.

use ast::UnaryOp as Op;

use super::index::IndexUse;
use super::overload::Method;
use crate::prelude::*;

impl Sema {
    pub(super) fn check_unary(
        &mut self,
        scope: Scope,
        span: Span,
        op: Op,
        operand: &'static ast::Expr,
    ) -> Checked<Expr> {
        let value = match (op, operand.without_parens().kind) {
            (Op::AddressOf, _) => {
                let operand = self.check_operand(scope, operand)?;
                return self.address_of(scope, span, operand);
            }
            // `typeof(*T)` is the type that the pointer type `T` leads to.
            (Op::Deref, ast::ExprKind::Ident(_) | ast::ExprKind::Index(..)) if scope.is(ScopeFlags::UNEVALUATED) => {
                match self.check_operand(scope, operand)? {
                    Operand::Type(ty) if ty.pointee().is_some() => self.placeholder(span, ty, false),
                    other => self.to_value(scope, operand.span, other)?,
                }
            }
            (Op::Not, _) => self.check_inspected(scope, operand)?,
            (Op::PostIncrement | Op::PostDecrement, _) => self.check_expr(scope, operand)?,
            (_, ast::ExprKind::Index(base, arguments)) => {
                match self.index_for(scope, span, base, arguments, IndexUse::Unary(op))? {
                    Ok(done) => return Ok(done),
                    Err(element) => self.to_value(scope, operand.span, element)?,
                }
            }
            _ => self.check_expr(scope, operand)?,
        };
        let result = self.unary(scope, span, op, value)?;
        if self.m.options.reverts_integer_promotion
            && matches!(op, Op::Plus | Op::Negate | Op::Complement)
            && value.ty.is_integral()
            && result.ty.basic() != value.ty.basic()
            && !scope.module.is_runtime.get()
        {
            let text = format!(
                "under `-revert=intpromote`, `{}` does not widen this `{}`; cast it to `int`",
                op.spelling(),
                value.ty
            );
            self.warn(scope, martite_diagnostics::Severity::Deprecation, span, "deprecated", text);
            return Ok(self.coerce(result, value.ty));
        }
        Ok(result)
    }

    pub(crate) fn unary(&mut self, scope: Scope, span: Span, op: Op, value: Expr) -> Checked<Expr> {
        match op {
            Op::AddressOf => return self.value_address(scope, span, value),
            Op::Not => {
                let test = self.to_bool(scope, value)?;
                return Ok(self.fold(self.m.expr(span, self.m.bool(), ExprKind::Unary(UnaryOp::Not, test))));
            }
            Op::PostIncrement | Op::PostDecrement => return self.postfix(scope, span, op, value),
            _ => {}
        }
        if value.ty.aggregate().is_some()
            && let Some(result) = self.overloaded_unary(scope, span, op, value)?
        {
            return Ok(result);
        }
        self.array_operations += u32::from(value.ty.is_slice());
        let is_vector = value.ty.lanes().is_some();
        let lane = value
            .ty
            .lanes()
            .map(|lanes| lanes.0)
            .or(value.ty.element().filter(|_| value.ty.is_slice()))
            .unwrap_or(value.ty);
        let kind = match op {
            Op::PreIncrement | Op::PreDecrement => {
                return self.compound_assign(scope, span, step_of(op), value, self.int_expr(span, self.m.int(), 1));
            }
            Op::Deref => return self.dereference(scope, span, value),
            Op::Plus if lane.is_arithmetic() => {
                let value = self.promote(value);
                return Ok(if value.is_lvalue() { self.m.expr(span, value.ty, ExprKind::Cast(value)) } else { value });
            }
            Op::Negate if lane.is_arithmetic() => UnaryOp::Negate,
            Op::Complement if lane.is_integral() => UnaryOp::Complement,
            _ if value.ty.is_noreturn() => return Ok(value),
            _ => fail!(self, span, "bad-operand", "`{}` is not defined for `{}`", op.spelling(), value.ty),
        };

        let value = if is_vector { value } else { self.promote(value) };
        Ok(self.fold(self.m.expr(span, value.ty, ExprKind::Unary(kind, value))))
    }

    fn overloaded_unary(&mut self, scope: Scope, span: Span, op: Op, value: Expr) -> Checked<Option<Expr>> {
        let is_step = matches!(op, Op::PreIncrement | Op::PreDecrement);
        let this = if is_step { self.for_writing(value) } else { value };
        if let Some(call) =
            self.try_operator(scope, span, Method { this, name: "opUnary", op: Some(op.spelling()), arguments: &[] })?
        {
            return Ok(Some(call));
        }
        if is_step && self.has_operator(value.ty, "opOpAssign")? {
            return Ok(None);
        }
        let purpose = self.name("opUnary");
        self.through_alias_this(scope, span, Operand::Value(value), value.ty, purpose, |sema, inner| {
            let inner = sema.to_value(scope, span, inner)?;
            sema.unary(scope, span, op, inner)
        })
    }

    fn dereference(&mut self, _scope: Scope, span: Span, value: Expr) -> Checked<Expr> {
        let pointee = match value.ty.base_kind() {
            TypeKind::Pointer(pointee) => pointee,
            TypeKind::Null | TypeKind::Noreturn => {
                return Ok(self.m.expr(span, self.m.noreturn(), ExprKind::Assert(self.bool_expr(span, false), None)));
            }
            _ => fail!(self, span, "not-a-pointer", "`*` needs a pointer, not a `{}`", value.ty),
        };
        Ok(self.m.expr(span, pointee, ExprKind::Deref(value)))
    }

    fn postfix(&mut self, scope: Scope, span: Span, op: Op, target: Expr) -> Checked<Expr> {
        let prefix_op = if op == Op::PostIncrement { Op::PreIncrement } else { Op::PreDecrement };
        if target.ty.aggregate().is_none() && !matches!(target.kind, ExprKind::Length(_)) {
            let stepped = self.unary(scope, span, prefix_op, target)?;
            let ExprKind::Modify(modify) = stepped.kind else {
                fail!(self, span, "bad-operand", "`{}` is not defined for `{}`", op.spelling(), target.ty)
            };
            return Ok(self.m.expr(
                span,
                stepped.ty,
                ExprKind::Modify(self.m.alloc(Modify { is_postfix: true, ..*modify })),
            ));
        }
        // `(auto old = target, ++target, old)`
        let target = self.for_writing(target);
        let (prefix, target) =
            if matches!(target.kind, ExprKind::Length(_)) { (None, target) } else { self.evaluate_once(scope, target) };
        let old = self.temporary(scope, span, target.ty, Storage::empty());
        old.mark(VarFlags::NO_DESTROY);
        let copy = self.pass_value(scope, target, target.ty)?;
        let saved = self.after(prefix, self.m.expr(span, self.m.void(), ExprKind::Declare(old, copy)));
        let stepped = self.unary(scope, span, prefix_op, target)?;
        Ok(self.after(
            Some(self.after(Some(saved), stepped)),
            self.m.expr(span, target.ty, ExprKind::Cast(self.local_expr(span, old))),
        ))
    }
}

pub(super) fn step_of(op: Op) -> ast::BinaryOp {
    if matches!(op, Op::PreIncrement | Op::PostIncrement) { ast::BinaryOp::Add } else { ast::BinaryOp::Sub }
}
