//! Expressions whose values are not used.

use crate::prelude::*;

fn has_effect(value: Expr) -> bool {
    use ExprKind::*;
    match value.kind {
        _ if value.ty.is_void() || value.ty.is_noreturn() => true,
        Conditional([_, left, right]) => has_effect(*left) || has_effect(*right),
        And(_, last) | Or(_, last) | Paint(last) | Cast(last) | Move(last) => has_effect(last),
        Comma(..) | Assign(..) | Construct(..) | Modify(_) | SliceCopy(..) | SliceFill(..) | SetLength(..)
        | Append(..) | AssocFind(..) | AssocRemove(..) | AssocSlot(_) | Call(_) | Constructed(..) | NewClass(_)
        | NewValue(..) | NewArray(_) | NewAssoc | Copy(_) | CheckInvariant(_) => true,
        Tuple(values) => values.is_empty() || values.iter().copied().any(has_effect),
        Field(base, _) | Deref(base) => has_effect(base),
        _ => false,
    }
}

impl Sema {
    pub(crate) fn check_discardable(&mut self, scope: Scope, syntax: &ast::Expr, value: Expr) -> Checked<()> {
        use ast::{BinaryOp, ExprKind as Syntax, UnaryOp};
        if scope.module.is_runtime.get() {
            return Ok(());
        }
        let changes = matches!(
            syntax.without_parens().kind,
            Syntax::Assign(..)
                | Syntax::OpAssign(..)
                | Syntax::Unary(
                    UnaryOp::PreIncrement | UnaryOp::PreDecrement | UnaryOp::PostIncrement | UnaryOp::PostDecrement,
                    _
                )
        );
        if let Some(aggregate) = value.ty.as_struct().filter(|_| !changes) {
            if self.has_core_attribute(aggregate.into(), "mustuse")? {
                fail!(self, syntax.span, "unused-value", "a `{}` must be used, or else cast to `void`", value.ty);
            }
            if self.needs_destructor(value.ty)? && !matches!(value.kind, ExprKind::Var(_)) {
                return Ok(());
            }
        }
        let mut last = syntax;
        while let Syntax::Binary(BinaryOp::AndAnd | BinaryOp::OrOr, _, right) = last.kind {
            last = right;
        }
        let is_listing = matches!(syntax.kind, Syntax::Traits(traits) if traits.name.as_str() == "getUnitTests");
        let is_comparison = is_listing
            || matches!(last.kind, Syntax::Binary(BinaryOp::Equal | BinaryOp::NotEqual, ..))
                && !value.any(&mut |part| matches!(part.kind, ExprKind::Call(_)));
        let is_folded_call = matches!(
            syntax.kind,
            Syntax::Call(..)
                | Syntax::Member(_, ast::Ident { args: None, .. })
                | Syntax::Binary(BinaryOp::AndAnd | BinaryOp::OrOr, ..)
                | Syntax::Conditional(..)
        ) && is_constant(value)
            && !matches!(
                syntax.kind,
                Syntax::Call(ast::Expr { kind: Syntax::Type(ast::Type { kind: ast::TypeKind::Basic(_), .. }), .. }, _)
            );
        if is_comparison || !changes && !is_folded_call && !has_effect(value) {
            fail!(self, syntax.span, "no-effect", "`{value}` has no effect");
        }
        Ok(())
    }
}
