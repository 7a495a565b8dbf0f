//! Move constructors, which build a value from `__rvalue(place)`.

use super::Arguments;
use crate::prelude::*;
use crate::scope::overloads_of;

impl Sema {
    /// A new `ty` made by its move constructor, if it has one and `value` gives up a place; otherwise `value`.
    pub(crate) fn move_constructed(&mut self, scope: Scope, value: Expr, ty: Type) -> Checked<Expr> {
        if ty.as_struct().is_none() || ty.as_struct() != value.ty.as_struct() {
            return Ok(value);
        }
        let span = value.span;
        match value.kind {
            ExprKind::Conditional(&[test, then, otherwise]) if !value.is_lvalue() => {
                let branches = [
                    test,
                    self.move_constructed(scope, then, value.ty)?,
                    self.move_constructed(scope, otherwise, value.ty)?,
                ];
                Ok(self.m.expr(span, value.ty, ExprKind::Conditional(self.m.alloc(branches))))
            }
            ExprKind::Move(place)
                if !matches!(place.kind, ExprKind::Var(var) if var.is(VarFlags::TEMPORARY))
                    && let Some(special) =
                        self.special_of(ty)?.filter(|special| !special.move_constructors.is_empty()) =>
            {
                let candidates: Vec<Symbol> = special.move_constructors.iter().map(|&func| func.into()).collect();
                let constructors = overloads_of(self.m, &candidates, false).into();
                let call = self.constructor_call(scope, span, constructors, ty, Arguments::positional(&[value]))?;
                Ok(self.m.expr(span, ty, ExprKind::Constructed(self.blank_value(scope, span, ty)?, call)))
            }
            _ => Ok(value),
        }
    }
}
