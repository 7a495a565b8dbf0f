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
        let Some(aggregate) = func.this_aggregate().filter(|_| self.func_state(func).delegations.borrow().is_empty())
        else {
            return Ok(());
        };
        let span = func.span;
        if let Some(base) = aggregate.base.get()
            && self.class_constructor(base)?.is_some()
        {
            // The call goes before the body, whose labels have been seen by now.
            scope.body().inspect(|body| body.is_after_label.set(false));
            let callee = self.m.alloc(ast::Expr { span, kind: ast::ExprKind::Super });
            let call =
                self.check_expr(scope, self.m.alloc(ast::Expr { span, kind: ast::ExprKind::Call(callee, &[]) }))?;
            out.push(self.expr_stmt(call));
        }
        if self.is_incomplete(aggregate) {
            return Ok(());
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

    /// Whether the field's type has no default value that a constructor could leave it with.
    pub(crate) fn needs_initialization(&mut self, field: Var) -> Checked<bool> {
        let has_default = |state: &VarState| {
            let whole = if let VarSyntax::Element(whole, _) = state.syntax { self.var_state(whole) } else { None };
            !matches!(whole.unwrap_or(state).syntax, VarSyntax::Declared(ast::Variable { init: None, .. }))
        };
        let Some(owner) = field.owner().and_then(Symbol::as_aggregate).filter(|&owner| !self.is_incomplete(owner))
        else {
            return Ok(false);
        };
        Ok(!self.var_state(field).is_none_or(has_default)
            && !field.is(VarFlags::OVERLAPPED)
            && field.ty().array_length() != Some(0)
            && (self.special_of(field.ty())?.is_some_and(|special| special.disables_default_construction)
                || !owner.is_reference() && self.needs_context(field.ty())?))
    }

    pub(super) fn check_required_fields(&mut self, scope: Scope, func: Func, body: Stmt) -> Checked<()> {
        let Some(aggregate) =
            func.this_aggregate().filter(|&own| !scope.module.is_runtime.get() && !self.is_incomplete(own))
        else {
            return Ok(());
        };
        for &field in self.fields(aggregate)? {
            // A statement that was left out for its errors may have been meant to.
            let may_be_named = crate::stmt::body_of(scope).has_failed.get()
                && ["this", field.name.as_str()].iter().any(|word| self.m.sources.text(body.span).contains(word));
            if may_be_named || self.func_state(func).initialized_fields.borrow().contains(&field) {
                continue;
            }
            let is_blank =
                |state: &VarState| matches!(state.syntax, VarSyntax::Declared(ast::Variable { init: None, .. }));
            let is_fixed = aggregate.is_reference()
                && !field.ty().is_mutable()
                && self.declared_type(aggregate).is_mutable()
                && !field.is(VarFlags::OVERLAPPED)
                && self.var_state(field).is_some_and(is_blank);
            let why = match self.needs_initialization(field)? {
                true => "whose type has no default value to use here",
                false if is_fixed && !mentions(body, field) => "which nothing else can give a value",
                false => continue,
            };
            fail!(self, func.span, "uninitialized-field", "this constructor must initialise `{}`, {why}", field.name);
        }
        Ok(())
    }

    pub(super) fn check_fields_at_return(&mut self, scope: Scope, span: Span) -> Checked<()> {
        let initialized = self.fields_on_path(scope).filter(|_| !scope.module.is_runtime.get());
        let aggregate = scope.function.and_then(Func::this_aggregate).filter(|&own| !self.is_incomplete(own));
        let Some((initialized, aggregate)) = initialized.zip(aggregate) else { return Ok(()) };
        for &field in self.fields(aggregate)?.iter().filter(|field| !initialized.contains(field)) {
            if self.needs_initialization(field)? {
                fail!(self, span, "uninitialized-field", "this returns before `{}` is initialised", field.name);
            }
        }
        Ok(())
    }

    /// The fields that have been initialised so far, if this is a constructor.
    pub(crate) fn fields_on_path(&self, scope: Scope) -> Option<Vec<Var>> {
        let constructor = scope.function.filter(|func| func.kind == FuncKind::Constructor)?;
        Some(self.func_state(constructor).initialized_fields.borrow().clone())
    }

    /// Goes back to where a branch started, and gives what the path so far has initialised.
    pub(crate) fn switch_path(&self, scope: Scope, start: Option<Vec<Var>>) -> Option<Vec<Var>> {
        Some(self.func_state(scope.function?).initialized_fields.replace(start?))
    }

    /// Joins `other` to the current path. A field that needs a value must get it on both, or on neither.
    pub(crate) fn join_paths(
        &mut self,
        scope: Scope,
        span: Span,
        other: Option<Vec<Var>>,
        both_go_on: bool,
    ) -> Checked<()> {
        let Some((other, own)) = other.zip(self.fields_on_path(scope)) else { return Ok(()) };
        let only_other: Vec<Var> = other.iter().copied().filter(|field| !own.contains(field)).collect();
        let constructor = scope.function.expect("it is a constructor");
        self.func_state(constructor).initialized_fields.borrow_mut().extend(&only_other);
        let lopsided = only_other.into_iter().chain(own.into_iter().filter(|field| !other.contains(field)));
        for field in lopsided.filter(|_| both_go_on && !scope.module.is_runtime.get()) {
            if self.needs_initialization(field)? {
                error!(self, span, "uninitialized-field", "only one path through this initialises `{}`", field.name);
            }
        }
        Ok(())
    }

    /// What cannot be modified may be initialised only by code that runs once.
    pub(crate) fn check_initialization_site(&mut self, scope: Scope, target: Expr) -> Checked<()> {
        if scope.module.is_runtime.get() {
            return Ok(());
        }
        if let ExprKind::Field(Expr(&ExprData { kind: ExprKind::Var(this), .. }), field) = target.kind
            && this.is(VarFlags::THIS)
            && scope.chain().filter_map(Scope::jumps).any(|jumps| jumps.is_contract_of(this.owner()))
        {
            fail!(self, target.span, "not-mutable", "a contract cannot modify the field `{}`", field.name);
        }
        if target.ty.is_mutable() {
            return Ok(());
        }
        let Some(((constructor, var), body)) = self.initialized_variable(scope, target).zip(scope.body()) else {
            return Ok(());
        };
        let (span, name, ty) = (target.span, var.name, target.ty);
        let is_whole = matches!(target.kind, ExprKind::Var(whole) | ExprKind::Field(_, whole) if whole == var);
        let may_repeat = var.kind == VarKind::Field && (body.loop_depth.get() > 0 || body.is_after_label.get());
        if is_whole && (body.apply.is_some() || may_repeat) {
            fail!(
                self,
                span,
                "not-mutable",
                "`{name}` is `{ty}`, so it cannot be initialised in a loop or after a label"
            );
        }
        if constructor.kind == FuncKind::StaticConstructor && !var.ty().is_mutable() {
            let text =
                format!("`{name}` is shared by all threads, so it takes a `shared static this` to initialise it");
            if var.ty().qualifiers.contains(Qualifiers::IMMUTABLE) {
                fail!(self, span, "not-mutable", "{text}");
            }
            self.warn(scope, martite_diagnostics::Severity::Deprecation, span, "not-mutable", text);
        }
        Ok(())
    }
}

fn mentions(stmt: Stmt, field: Var) -> bool {
    let mut found = false;
    stmt.for_each_part(&mut |part| {
        found = found
            || match part {
                Part::Stmt(inner) => mentions(inner, field),
                // A nested function may be handed the field.
                Part::Expr(expr) => expr.any(&mut |it| {
                    matches!(it.kind, ExprKind::Field(_, used) if used == field)
                        || matches!(it.kind, ExprKind::Delegate { .. })
                }),
            }
    });
    found
}
