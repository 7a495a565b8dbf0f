//! `try`, `throw`, scope guards and `synchronized`.

use super::{JumpKind, Jumps};
use crate::prelude::*;

impl Sema {
    pub(super) fn check_throw(&mut self, scope: Scope, span: Span, syntax: &'static ast::Expr) -> Checked<Stmt> {
        let value = self.check_expr(scope, syntax)?;
        self.throw(scope, span, value).map(|thrown| self.expr_stmt(thrown))
    }

    pub(super) fn check_try(&mut self, scope: Scope, span: Span, syntax: &'static ast::Try) -> Checked<Stmt> {
        let body = self.check_scoped(self.enter_jumps(scope, JumpKind::Protected("a `try` block")), syntax.body);
        let mut catches: Vec<Catch> = Vec::new();
        for catch in syntax.catches {
            let checked = self.check_catch(scope, span, catch)?;
            let earlier = catches.iter().map(|it| it.class).find(|&earlier| self.is_derived(checked.class, earlier));
            let fault = match earlier {
                Some(earlier) => Some((
                    "hidden-catch",
                    format!("an earlier `catch` of `{}` takes all that this one would", earlier.ty()),
                )),
                None if catches.first().is_some_and(|first| first.class.is_cpp() != checked.class.is_cpp()) => {
                    Some(("mixed-catches", "one `try` cannot catch both D and C++ exceptions".into()))
                }
                None => None,
            };
            if let Some((name, text)) = fault {
                return Err(
                    self.report_now(Diagnostic::error(catch.span, name, text).with_note(span, "its `try` is here"))
                );
            }
            catches.push(checked);
        }
        let mut stmt = body?;
        if !catches.is_empty() {
            stmt = self.m.stmt(span, StmtKind::Try(stmt, self.m.slice(&catches)));
        }
        let Some(finally) = syntax.finally else { return Ok(stmt) };
        let finally = self.check_scoped(self.enter_jumps(scope, JumpKind::Sealed("a `finally` block")), finally)?;
        Ok(self.m.stmt(span, StmtKind::Finally(stmt, finally)))
    }

    fn check_catch(&mut self, scope: Scope, attempt: Span, syntax: &'static ast::Catch) -> Checked<Catch> {
        let span = syntax.span;
        if self.m.options.better_c {
            fail!(self, attempt, "needs-runtime", "`catch` needs the runtime, which `-betterC` leaves out");
        }
        let throwable = self.runtime_class("Throwable", attempt)?;
        let is_guard = |jumps: &Jumps| matches!(jumps.kind, JumpKind::Sealed("a `scope(exit)`" | "a `scope(success)`"));
        if let Some(region) = Jumps::around(scope).find(|jumps| is_guard(jumps)).and_then(Jumps::sealed_by) {
            fail!(self, span, "misplaced-catch", "a `catch` cannot stand in {region}");
        }
        let scope = match syntax.name {
            Some(_) => self.enter_jumps(scope, JumpKind::Protected("a `catch` block that names its exception")),
            None => scope.child(self.m, ScopeKind::Local),
        };
        let ty = self.resolve_type(scope, syntax.ty)?;
        let exception = self.runtime_class("Exception", span)?;
        let Some(class) = ty.as_class().filter(|&class| class.is_cpp() || self.is_derived(class, throwable)) else {
            fail!(self, span, "not-throwable", "`{ty}` cannot be caught, because it does not derive from `Throwable`");
        };
        if !self.is_derived(class, exception) {
            self.unsafe_operation(scope, span, "catching what is not an `Exception`")?;
        }
        // A counted exception is released when its handler ends.
        let storage =
            if self.m.options.previews.contains(Previews::DIP1008) { Storage::SCOPE } else { Storage::empty() };
        let var = syntax.name.map(|name| self.new_local(scope, span, name, ty, storage));
        if let Some(var) = var {
            scope.bind(var.name, Entity::Symbol(var.into()));
        }
        let body = self.check_scoped(scope, syntax.body)?;
        if class.is_cpp() || !self.m.options.previews.contains(martite_model::Previews::DIP1008) {
            return Ok(Catch { class, var, body });
        }
        let var = var.unwrap_or_else(|| self.temporary(scope, span, ty, Storage::empty()));
        let caught = self.coerce(self.local_expr(span, var), throwable.ty());
        let release = self.lock_call(span, "_d_delThrowable", caught);
        let release = self.at_run_time(span, release);
        Ok(Catch { class, var: Some(var), body: self.m.stmt(span, StmtKind::Finally(body, release)) })
    }

    pub(super) fn check_scope_guard(
        &mut self,
        scope: Scope,
        span: Span,
        kind: ast::ScopeGuardKind,
        body: &'static ast::Stmt,
    ) -> Checked<Stmt> {
        let (kind, region) = match kind {
            ast::ScopeGuardKind::Exit => (GuardKind::Exit, JumpKind::Sealed("a `scope(exit)`")),
            ast::ScopeGuardKind::Success => (GuardKind::Success, JumpKind::Sealed("a `scope(success)`")),
            ast::ScopeGuardKind::Failure => (GuardKind::Failure, JumpKind::Sealed(super::jump::FAILURE_GUARD)),
        };
        if kind != GuardKind::Exit
            && self.m.options.better_c
            && !scope.module.is_runtime.get()
            && !scope.is_compile_time_branch()
        {
            fail!(
                self,
                span,
                "needs-runtime",
                "only `scope(exit)` works without exceptions, which `-betterC` leaves out"
            );
        }
        if kind != GuardKind::Exit
            && let Some(region) = Jumps::around(scope)
                .filter(|jumps| {
                    !matches!(jumps.kind, JumpKind::Contract | JumpKind::Sealed(super::jump::FAILURE_GUARD))
                })
                .find_map(Jumps::sealed_by)
        {
            fail!(self, span, "misplaced-scope-guard", "only `scope(exit)` can stand in {region}");
        }
        let body = self.check_scoped(self.enter_jumps(scope, region), body)?;
        Ok(self.m.stmt(span, StmtKind::Guard(kind, body)))
    }

    pub(super) fn check_synchronized(
        &mut self,
        scope: Scope,
        span: Span,
        monitor: Option<&'static ast::Expr>,
        body: &'static ast::Stmt,
    ) -> Checked<Stmt> {
        let monitor = monitor.map(|monitor| self.check_expr(scope, monitor)).transpose()?;
        let body = self.check_scoped(self.enter_jumps(scope, JumpKind::Protected("a `synchronized` block")), body)?;
        match monitor {
            Some(monitor) => self.synchronize_on(scope, span, monitor, body),
            None => Ok(self.critical_section(scope, span, body)),
        }
    }

    pub(crate) fn synchronize_on(&mut self, scope: Scope, span: Span, monitor: Expr, body: Stmt) -> Checked<Stmt> {
        if monitor.ty.as_class().is_none_or(Aggregate::is_cpp) {
            fail!(self, span, "bad-monitor", "only a D class object has a monitor, and this is a `{}`", monitor.ty);
        }
        let object = self.runtime_class("Object", span)?.ty();
        let mut out = Vec::new();
        let monitor = self.coerce(monitor, object);
        let monitor = self.hold(scope, monitor, Storage::empty(), &mut out);
        out.push(self.lock_call(span, "_d_monitorenter", monitor));
        let leave = self.lock_call(span, "_d_monitorexit", monitor);
        out.push(self.m.stmt(span, StmtKind::Finally(body, leave)));
        Ok(self.block(span, &out))
    }

    /// Each bare `synchronized` has a global in which the runtime keeps its mutex.
    fn critical_section(&mut self, scope: Scope, span: Span, body: Stmt) -> Stmt {
        let (stem, pointer) = (self.name("__critsec"), self.m.void_pointer());
        let head = Head::new(self.m, self.positional_name(scope.owner, stem, span), span, Some(scope.owner));
        head.storage.set(Storage::STATIC | Storage::GSHARED);
        let slot = self.local_expr(span, Var::new(self.m, head, VarKind::Global, Some(pointer)));
        let address = self.m.expr(span, self.m.pointer_to(pointer), ExprKind::AddressOf(slot));
        let (enter, leave) =
            (self.lock_call(span, "_d_criticalenter2", address), self.lock_call(span, "_d_criticalexit", slot));
        // Compile-time evaluation has one thread, and cannot read the slot.
        let leave = self.at_run_time(span, leave);
        self.block(span, &[enter, self.m.stmt(span, StmtKind::Finally(body, leave))])
    }

    fn at_run_time(&mut self, span: Span, stmt: Stmt) -> Stmt {
        let (condition, nothing) = (self.m.expr(span, self.m.bool(), ExprKind::IsCompileTime), self.block(span, &[]));
        self.m.stmt(span, StmtKind::If(condition, nothing, Some(stmt)))
    }

    fn lock_call(&mut self, span: Span, name: &str, argument: Expr) -> Stmt {
        let hook = self.c_function(name, self.m.void(), &[Param::of(argument.ty, Storage::empty())]);
        let call = self.direct_call(span, hook, None, &[argument]);
        self.expr_stmt(call)
    }
}
