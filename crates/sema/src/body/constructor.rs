//! What a constructor does and must do besides its statements.

use crate::prelude::*;

impl Sema {
    /// Adds what runs before the statements of a constructor that calls no other.
    pub(super) fn start_constructor(
        &mut self,
        scope: Scope,
        func: Func,
        this: Expr,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let Some(aggregate) = func.this_aggregate().filter(|_| !self.func_state(func).calls_constructor.get()) else {
            return Ok(());
        };
        let span = func.span;
        if let Some(base) = aggregate.base.get()
            && self.class_constructor(base)?.is_some()
        {
            let callee = self.m.alloc(ast::Expr { span, kind: ast::ExprKind::Super });
            let call =
                self.check_expr(scope, self.m.alloc(ast::Expr { span, kind: ast::ExprKind::Call(callee, &[]) }))?;
            out.push(self.expr_stmt(call));
        }
        if self.is_incomplete(aggregate) {
            return Ok(());
        }
        if !scope.module.is_runtime.get() {
            self.check_required_fields(func, aggregate)?;
        }
        // If it throws, the fields are destroyed.
        if let Some(destructor) = self.special_members(aggregate)?.field_destructor
            && !func.signature().attributes.contains(Storage::NOTHROW)
            && !destructor.has(Storage::DISABLE)
            && !self.m.options.reverts_field_destruction
        {
            self.use_function(scope, span, destructor)?;
            let call = self.direct_call(span, destructor, Some(self.paint(this, aggregate.ty())), &[]);
            let guard = self.m.stmt(span, StmtKind::Guard(GuardKind::Failure, self.expr_stmt(call)));
            out.push(self.exempt_from_attributes(guard));
        }
        Ok(())
    }

    fn check_required_fields(&mut self, func: Func, aggregate: Aggregate) -> Checked<()> {
        for &field in self.layout(aggregate)?.fields {
            let has_default = |state: &VarState| {
                let whole = if let VarSyntax::Element(whole, _) = state.syntax { self.var_state(whole) } else { None };
                !matches!(whole.unwrap_or(state).syntax, VarSyntax::Declared(ast::Variable { init: None, .. }))
            };
            if !self.var_state(field).is_none_or(has_default)
                && !field.is(VarFlags::OVERLAPPED)
                && field.ty().array_length() != Some(0)
                && (self.special_of(field.ty())?.is_some_and(|special| special.disables_default_construction)
                    || !aggregate.is_reference() && self.needs_context(field.ty())?)
                && !self.func_state(func).initialized_fields.borrow().contains(&field)
            {
                fail!(
                    self,
                    func.span,
                    "uninitialized-field",
                    "this constructor must initialise `{}`, whose type has no default value to use here",
                    field.name
                );
            }
        }
        Ok(())
    }
}
