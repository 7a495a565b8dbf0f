//! `if`, and conditional compilation among statements.

use super::opened;
use crate::prelude::*;

impl Sema {
    pub(super) fn check_if(&mut self, scope: Scope, span: Span, syntax: &'static ast::If) -> Checked<Stmt> {
        let mut out = Vec::new();
        let inner = if syntax.test.binding.is_some() { scope.child(self.m, ScopeKind::Local) } else { scope };
        let condition = self.check_bound_test(inner, &syntax.test, &mut out);
        if condition.is_err() && (self.is_speculating() || syntax.test.binding.is_some()) {
            return Err(Reported);
        }
        // A constructor may initialise a field once on each path.
        let before = self.fields_on_path(scope);
        let is_compile_time =
            condition.is_ok_and(|test| matches!(test.kind, ExprKind::IsCompileTime)) && !scope.module.is_runtime.get();
        let inner = if is_compile_time {
            self.enter_jumps(inner, super::JumpKind::Protected(super::jump::COMPILE_TIME_BRANCH))
        } else {
            inner
        };
        let then = self.check_scoped(inner, syntax.then);
        let after_then = self.switch_path(scope, before);
        let otherwise = syntax.otherwise.map(|otherwise| self.check_scoped(scope, otherwise)).transpose();
        let completes = |branch: Stmt| super::body_of(scope).completes(branch);
        if after_then.is_some() && then.is_ok_and(completes) {
            self.join_paths(scope, span, after_then, otherwise.is_ok_and(|otherwise| otherwise.is_none_or(completes)))?;
        }
        let stmt = self.m.stmt(span, StmtKind::If(condition?, then?, otherwise?));
        if out.is_empty() {
            return Ok(stmt);
        }
        out.push(stmt);
        Ok(self.block(span, &out))
    }

    pub(super) fn check_bound_test(&mut self, scope: Scope, test: &ast::Test, out: &mut Vec<Stmt>) -> Checked<Expr> {
        if test.binding.is_none() {
            return self.check_test(scope, test.value);
        }
        if let ast::ExprKind::Assign(..) = test.value.kind {
            self.check_test(scope, test.value)?;
        }
        let value = self.check_tested_value(scope, test, out)?;
        self.to_bool(scope, value)
    }

    /// The value of a test, or the variable that it declares.
    pub(super) fn check_tested_value(&mut self, scope: Scope, test: &ast::Test, out: &mut Vec<Stmt>) -> Checked<Expr> {
        let value = self.check_expr(scope, test.value)?;
        let Some(binding) = &test.binding else { return Ok(value) };
        let var = self.declare_binding(scope, binding, value, out)?;
        Ok(self.local_expr(binding.span, var))
    }

    pub(super) fn check_conditional_stmt(
        &mut self,
        scope: Scope,
        span: Span,
        syntax: &'static ast::ConditionalStmt,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        if !self.check_condition(scope, span, syntax.condition)? {
            return syntax.otherwise.map_or(Ok(()), |otherwise| self.check_stmts(scope, opened(otherwise), out));
        }
        if !matches!(syntax.condition, ast::Condition::Debug(_)) {
            return self.check_stmts(scope, opened(syntax.then), out);
        }
        let first = out.len();
        self.check_stmts(scope.with(ScopeFlags::DEBUG), opened(syntax.then), out)?;
        out[first..].iter().for_each(|&stmt| _ = self.exempt_from_attributes(stmt));
        Ok(())
    }

    /// Lets the statement do what the function's attributes forbid.
    pub(crate) fn exempt_from_attributes(&mut self, stmt: Stmt) -> Stmt {
        self.debug_statements.insert(stmt.0);
        stmt
    }
}
