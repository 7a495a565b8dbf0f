//! `return`: inferring the result, and converting what is returned once the result is known.

use super::BodyState;
use crate::prelude::*;
use crate::stmt::{Exit, Jumps, body_of};

/// What is known of a function's result while its body is checked.
#[derive(Default)]
pub(super) struct Outcome {
    /// Absent until the first `return` of a function that infers it.
    pub ty: Cell<Option<Type>>,
    pub is_inferred: Cell<bool>,
    pub is_ref: Cell<bool>,
    pub is_auto_ref: Cell<bool>,
    /// The `return`s whose value is not converted yet, each with its scope.
    deferred: RefCell<Vec<(Stmt, Scope)>>,
    /// Whether some `return` gives something other than a local.
    returns_temporary: Cell<bool>,
}

impl Sema {
    pub(crate) fn check_return(
        &mut self,
        scope: Scope,
        span: Span,
        syntax: Option<&'static ast::Expr>,
    ) -> Checked<Stmt> {
        if let Some(region) = Jumps::around(scope).find_map(Jumps::sealed_by) {
            fail!(self, span, "jump-out-of-region", "`return` cannot leave {region}");
        }
        self.check_fields_at_return(scope, span)?;
        let host = body_of(scope).host();
        let value = syntax.map(|syntax| self.check_expr(scope, syntax)).transpose()?;
        let value = self.note_returned(scope, span, host, value)?;
        if body_of(scope).apply.is_none() {
            return self.return_stmt(scope, span, value);
        }
        let mut out = Vec::new();
        let value = value.map(|value| self.carry_out_of_loop(scope, host, value, &mut out)).transpose()?.flatten();
        out.push(self.leave_apply_body(scope, span, Exit::Return(span, value)));
        Ok(self.block(span, &out))
    }

    /// Checks a returned value against the result so far, and infers from it.
    fn note_returned(
        &mut self,
        scope: Scope,
        span: Span,
        host: &'static BodyState,
        value: Option<Expr>,
    ) -> Checked<Option<Expr>> {
        let (func, outcome) = (host.func, &host.outcome);
        if func.kind == FuncKind::Constructor {
            return match value {
                Some(_) => fail!(self, span, "bad-return", "a constructor cannot return a value"),
                None => Ok(None),
            };
        }
        let value = match value {
            Some(value) if outcome.is_inferred.get() => Some(self.with_expected_result(scope, func, value)?),
            other => other,
        };
        if let Some(idle) = value.filter(|value| value.ty.is_void() && matches!(value.kind, ExprKind::Index(..))) {
            self.warn(
                scope,
                martite_diagnostics::Severity::Deprecation,
                span,
                "no-effect",
                format!("`{idle}` is `void`, so nothing is returned"),
            );
        }
        let before = (outcome.ty.get(), outcome.is_ref.get());
        let own = value.map_or(self.m.void(), |value| value.ty);
        if outcome.is_inferred.get() && matches!(own.kind, TypeKind::Tuple(_)) {
            fail!(
                self,
                span,
                "bad-return",
                "a function cannot return a sequence; `std.typecons.tuple` makes one value of it"
            );
        }
        let ty = match outcome.ty.get() {
            Some(ty) if outcome.is_inferred.get() && ty != own => self.merged_result(scope, span, ty, value)?,
            known => known.unwrap_or(own),
        };
        outcome.ty.set(Some(ty));
        if outcome.is_auto_ref.get() && outcome.is_ref.get() && !own.is_noreturn() {
            let is_place = value.is_some_and(|value| value.is_lvalue() && !self.dies_with(func, value));
            let keeps_earlier = before.0.is_none_or(|earlier| self.const_converts(earlier, ty).is_some());
            outcome.is_ref.set(is_place && keeps_earlier && !ty.is_void() && self.const_converts(own, ty).is_some());
        }
        if before != (Some(ty), outcome.is_ref.get()) {
            self.set_result(func, ty, outcome.is_ref.get());
        }
        match value {
            None if ty.is_noreturn() => fail!(self, span, "bad-return", "a `noreturn` function cannot return"),
            None if !ty.is_void() => fail!(self, span, "bad-return", "this function must return a `{ty}`"),
            Some(value) if ty.is_void() && !own.is_void() && !own.is_noreturn() => {
                fail!(self, span, "bad-return", "a `void` function cannot return `{value}` of type `{own}`")
            }
            _ => self.func_state(func).returned.borrow_mut().extend(value),
        }
        Ok(value)
    }

    /// A literal returns what its context expects, if it can.
    fn with_expected_result(&mut self, scope: Scope, func: Func, value: Expr) -> Checked<Expr> {
        match self.func_state(func).expected_result.get() {
            Some(expected) if self.expr_converts(scope, value, expected).is_some() => {
                self.convert(scope, value, expected)
            }
            _ => self.settle(value),
        }
    }

    fn merged_result(&mut self, scope: Scope, span: Span, earlier: Type, value: Option<Expr>) -> Checked<Type> {
        let own = value.map_or(self.m.void(), |value| value.ty);
        if self.type_converts(own, earlier).is_some() {
            return Ok(earlier);
        }
        if self.type_converts(earlier, own).is_some() {
            return Ok(own);
        }
        let other = self
            .func_state(body_of(scope).host().func)
            .returned
            .borrow()
            .last()
            .copied()
            .filter(|last| last.ty == earlier);
        let other = other.unwrap_or_else(|| self.placeholder(span, earlier, false));
        match value.and_then(|value| self.common_type(scope, other, value)) {
            Some((merged, _)) => Ok(merged.ty),
            None => fail!(
                self,
                span,
                "conflicting-returns",
                "this returns a `{own}`, but an earlier `return` gave a `{earlier}`"
            ),
        }
    }

    /// Stores the value of a `return` in a `foreach` body where the function itself can get it, and gives it from there.
    fn carry_out_of_loop(
        &mut self,
        scope: Scope,
        host: &'static BodyState,
        value: Expr,
        out: &mut Vec<Stmt>,
    ) -> Checked<Option<Expr>> {
        let (span, outcome) = (value.span, &host.outcome);
        let ty = outcome.ty.get().unwrap_or(value.ty);
        if ty.is_void() || value.ty.is_noreturn() {
            out.push(self.expr_stmt(value));
            return Ok(ty.is_noreturn().then_some(value));
        }
        if is_constant(value) {
            return Ok(Some(value));
        }
        let stored = if outcome.is_ref.get() {
            let place = self.returned_place(scope, value, ty)?;
            self.m.expr(span, self.m.pointer_to(ty), ExprKind::AddressOf(place))
        } else {
            self.pass_value(scope, value, ty)?
        };
        let outermost = body_of(scope).apply_chain().last().expect("it stands in a `foreach` body");
        let var = self.temporary(outermost.scope, span, stored.ty, Storage::empty());
        var.mark(VarFlags::NO_DESTROY);
        outermost.results.borrow_mut().push(var);
        let target = self.var_expr(scope, span, var)?;
        out.push(self.expr_stmt(self.m.expr(span, stored.ty, ExprKind::Construct(target, stored))));
        let held = self.local_expr(span, var);
        Ok(Some(if outcome.is_ref.get() { self.m.expr(span, ty, ExprKind::Deref(held)) } else { held }))
    }

    /// Goes on with a `return` that has left one `foreach` body.
    pub(crate) fn resume_return(&mut self, scope: Scope, span: Span, value: Option<Expr>) -> Checked<Stmt> {
        match body_of(scope).apply {
            Some(_) => Ok(self.leave_apply_body(scope, span, Exit::Return(span, value))),
            None => self.return_stmt(scope, span, value),
        }
    }

    fn return_stmt(&mut self, scope: Scope, span: Span, value: Option<Expr>) -> Checked<Stmt> {
        let body = body_of(scope);
        let Some(value) = value else { return Ok(self.m.stmt(span, StmtKind::Return(None))) };
        let outcome = &body.outcome;
        let may_be_named = named_result(body.func, value).is_some();
        outcome.returns_temporary.set(outcome.returns_temporary.get() || !may_be_named);
        if outcome.is_inferred.get() || outcome.is_auto_ref.get() || may_be_named {
            let stmt = self.m.stmt(span, StmtKind::Return(Some(value)));
            outcome.deferred.borrow_mut().push((stmt, scope));
            return Ok(stmt);
        }
        self.returned_value(scope, value).map(|value| self.m.stmt(span, StmtKind::Return(Some(value))))
    }

    /// The value as the finished result has it.
    fn returned_value(&mut self, scope: Scope, value: Expr) -> Checked<Expr> {
        let body = body_of(scope);
        let ty = body.outcome.ty.get().unwrap_or(value.ty);
        if ty.is_void() {
            return Ok(value);
        }
        if body.outcome.is_ref.get() {
            return self.returned_place(scope, value, ty);
        }
        // What a `foreach` body has stored is a value already.
        let is_stored =
            matches!(value.kind, ExprKind::Var(var) if var.is(VarFlags::TEMPORARY) && var.is(VarFlags::NO_DESTROY));
        let value = self.move_constructed(scope, value, ty)?;
        let value = self.isolated_result(scope, body.func, value, ty);

        if is_stored { self.convert(scope, value, ty) } else { self.pass_value(scope, value, ty) }
    }

    fn returned_place(&mut self, scope: Scope, value: Expr, ty: Type) -> Checked<Expr> {
        if value.ty.is_noreturn() {
            return Ok(self.m.expr(value.span, ty, ExprKind::Deref(self.coerce_noreturn(value, ty))));
        }
        self.bind_reference(scope, value, ty)
    }

    fn coerce_noreturn(&self, value: Expr, pointee: Type) -> Expr {
        self.m.expr(value.span, self.m.pointer_to(pointee), ExprKind::Cast(value))
    }

    /// Settles the result, and converts the values that waited for it. Gives the new body and the named result.
    pub(super) fn finish_returns(&mut self, body: &'static BodyState, statement: Stmt) -> Checked<(Stmt, Option<Var>)> {
        let outcome = &body.outcome;
        if outcome.ty.get().is_none() {
            let expected = self.func_state(body.func).expected_result.get();
            let ty = if body.has_asm.get() || body.completes(statement) {
                self.m.void()
            } else {
                expected.unwrap_or(self.m.void())
            };
            outcome.ty.set(Some(ty));
            outcome.is_ref.set(outcome.is_ref.get() && !outcome.is_auto_ref.get());
            self.set_result(body.func, ty, outcome.is_ref.get());
        }
        let deferred = outcome.deferred.take();
        let values = || {
            deferred.iter().filter_map(|(stmt, _)| if let StmtKind::Return(value) = stmt.kind { value } else { None })
        };
        let mut locals = values().map(|value| named_result(body.func, value));
        let named = locals.next().flatten().filter(|&first| {
            locals.all(|other| other == Some(first))
                && !outcome.returns_temporary.get()
                && !outcome.is_ref.get()
                && outcome.ty.get().is_some_and(|ty| self.direct_type_match(first.ty(), ty) >= Match::Const)
        });
        if named.is_some() {
            return Ok((statement, named));
        }
        let mut changes = FxHashMap::default();
        for (&(stmt, scope), value) in deferred.iter().zip(values()) {
            let converted = self.returned_value(scope, value)?;
            if !std::ptr::eq(converted.0, value.0) {
                changes.insert(std::ptr::from_ref(stmt.0), self.m.stmt(stmt.span, StmtKind::Return(Some(converted))));
            }
        }
        Ok((if changes.is_empty() { statement } else { self.replace_returns(statement, &changes) }, None))
    }

    fn replace_returns(&mut self, stmt: Stmt, changes: &FxHashMap<*const StmtData, Stmt>) -> Stmt {
        let (m, mut is_changed) = (self.m, false);
        let mut visit = |part: Stmt| {
            let new = self.replace_returns(part, changes);
            is_changed |= !std::ptr::eq(new.0, part.0);
            new
        };
        let kind = match stmt.kind {
            StmtKind::Return(_) => return changes.get(&std::ptr::from_ref(stmt.0)).copied().unwrap_or(stmt),
            StmtKind::Block(stmts) => {
                StmtKind::Block(m.slice(&stmts.iter().map(|&part| visit(part)).collect::<Vec<_>>()))
            }
            StmtKind::If(condition, then, otherwise) => StmtKind::If(condition, visit(then), otherwise.map(visit)),
            StmtKind::Loop(repeat) => StmtKind::Loop(m.alloc(Loop { body: visit(repeat.body), ..*repeat })),
            StmtKind::Switch(switch) => StmtKind::Switch(m.alloc(Switch { body: visit(switch.body), ..*switch })),
            StmtKind::Guard(kind, guard) => StmtKind::Guard(kind, visit(guard)),
            StmtKind::Finally(body, cleanup) => StmtKind::Finally(visit(body), cleanup),
            StmtKind::Try(body, catches) => {
                let catches: Vec<Catch> =
                    catches.iter().map(|catch| Catch { body: visit(catch.body), ..*catch }).collect();
                StmtKind::Try(visit(body), m.slice(&catches))
            }
            _ => return stmt,
        };
        if !is_changed {
            return stmt;
        }
        let new = m.stmt(stmt.span, kind);
        if self.debug_statements.contains(&std::ptr::from_ref(stmt.0)) { self.exempt_from_attributes(new) } else { new }
    }
}

/// The local that `value` is, if it could be built where the caller wants the result.
fn named_result(func: Func, value: Expr) -> Option<Var> {
    let (ExprKind::Var(var) | ExprKind::Move(Expr(&ExprData { kind: ExprKind::Var(var), .. }))) = value.kind else {
        return None;
    };
    let is_own = var.kind == VarKind::Local
        && var.owner() == Some(func.into())
        && !var.is_reference()
        && !var.is(VarFlags::TEMPORARY);
    (is_own && var.extras().align.is_none() && (var.ty().as_struct().is_some() || var.ty().array_length().is_some()))
        .then_some(var)
}
