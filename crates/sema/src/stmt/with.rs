//! `with`.

use super::JumpKind;
use crate::prelude::*;

/// The local variable of whose own storage the place is a part.
fn local_around(place: Expr) -> Option<Var> {
    match place.kind {
        ExprKind::Var(var) => var.is_automatic().then_some(var),
        ExprKind::Field(base, _) if base.ty.as_struct().is_some() => local_around(base),
        ExprKind::Index(base, _) if base.ty.array_length().is_some() => local_around(base),
        _ => None,
    }
}

impl Sema {
    pub(super) fn check_with(
        &mut self,
        scope: Scope,
        span: Span,
        syntax: &'static ast::Expr,
        body: &'static ast::Stmt,
    ) -> Checked<Stmt> {
        let mut out = Vec::new();
        let subject = match self.check_operand(scope, syntax)? {
            subject @ Operand::Symbol(Symbol::Module(_) | Symbol::Instance(_) | Symbol::Namespace(_)) => subject,
            subject @ Operand::Type(ty) if ty.as_enum().is_some() || ty.aggregate().is_some() => subject,
            operand => {
                let value = self.to_value(scope, span, operand)?;
                Operand::Value(self.hold_subject(scope, value, &mut out)?)
            }
        };
        let scope = if out.is_empty() { scope } else { self.enter_jumps(scope, JumpKind::Protected("a `with` block")) };
        let inner = scope.child(self.m, ScopeKind::With(self.m.alloc(subject)));
        out.push(self.check_scoped(inner, body)?);
        Ok(self.block(span, &out))
    }

    fn hold_subject(&mut self, scope: Scope, value: Expr, out: &mut Vec<Stmt>) -> Checked<Expr> {
        match value.ty.pointee().filter(|pointee| pointee.aggregate().is_some()) {
            Some(pointee) => {
                Ok(self.hold_in_place(scope, self.m.expr(value.span, pointee, ExprKind::Deref(value)), out))
            }
            None if value.ty.as_struct().is_some() => {
                let held = self.hold_in_place(scope, value, out);
                if let (ExprKind::Var(reference), Some(root)) = (held.kind, local_around(value))
                    && reference != root
                {
                    self.with_roots.insert(reference, root);
                }
                Ok(held)
            }
            None if value.ty.as_class().is_some() || value.ty.as_enum().is_some() => {
                Ok(self.hold(scope, value, Storage::empty(), out))
            }
            None => fail!(
                self,
                value.span,
                "bad-with-subject",
                "`with` needs something that has members, not a `{}`",
                value.ty
            ),
        }
    }
}
