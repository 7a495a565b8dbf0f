//! `while`, `do` and `for`.

use super::{JumpKind, body_of};
use crate::prelude::*;

/// The labels of a loop, and the scope in which `break` and `continue` lead to them.
#[derive(Clone, Copy)]
pub(super) struct LoopFrame {
    pub scope: Scope,
    pub break_label: Label,
    pub continue_label: Label,
}

impl Sema {
    pub(super) fn enter_loop(&mut self, scope: Scope) -> LoopFrame {
        let body = body_of(scope);
        let (break_label, continue_label) = (body.new_label(), body.new_label());
        let scope = self.enter_jumps(scope, JumpKind::Loop { exit: (body, break_label), next: continue_label });
        LoopFrame { scope, break_label, continue_label }
    }

    pub(super) fn loop_stmt(
        &self,
        span: Span,
        frame: LoopFrame,
        condition: Option<Expr>,
        body: Stmt,
        step: Option<Expr>,
    ) -> Stmt {
        let LoopFrame { break_label, continue_label, .. } = frame;
        self.m.stmt(
            span,
            StmtKind::Loop(self.m.alloc(Loop {
                condition,
                tests_first: true,
                body,
                step,
                continue_label,
                break_label,
            })),
        )
    }

    pub(super) fn check_while(
        &mut self,
        scope: Scope,
        span: Span,
        test: &ast::Test,
        body: &'static ast::Stmt,
    ) -> Checked<Stmt> {
        let frame = self.enter_loop(scope);
        let mut out = Vec::new();
        let condition = self.check_bound_test(frame.scope, test, &mut out)?;
        let body = self.check_scoped(frame.scope, body)?;
        if out.is_empty() {
            return Ok(self.loop_stmt(span, frame, Some(condition), body, None));
        }
        let exit = self.goto(scope, span, frame.break_label);
        out.push(self.m.stmt(span, StmtKind::If(condition, body, Some(exit))));
        Ok(self.loop_stmt(span, frame, None, self.block(span, &out), None))
    }

    pub(super) fn check_do_while(
        &mut self,
        scope: Scope,
        span: Span,
        body: &'static ast::Stmt,
        condition: &'static ast::Expr,
    ) -> Checked<Stmt> {
        let LoopFrame { scope: inner, break_label, continue_label } = self.enter_loop(scope);
        let (body, condition) = (self.check_scoped(inner, body), self.check_test(scope, condition));
        let checked = Loop {
            condition: Some(condition?),
            tests_first: false,
            body: body?,
            step: None,
            continue_label,
            break_label,
        };
        Ok(self.m.stmt(span, StmtKind::Loop(self.m.alloc(checked))))
    }

    pub(super) fn check_for(&mut self, scope: Scope, span: Span, syntax: &'static ast::For) -> Checked<Stmt> {
        let frame = self.enter_loop(scope);
        let mut out = Vec::new();
        let init = self.check_stmts(frame.scope, syntax.init.map_or(&[], super::opened), &mut out);
        if self.is_speculating() {
            init?;
        }
        let condition = syntax.condition.map(|condition| self.check_test(frame.scope, condition)).transpose();
        let step = syntax.step.map(|step| self.check_effect(frame.scope, step)).transpose();
        let body = self.check_scoped(frame.scope, syntax.body)?;
        out.push(self.loop_stmt(span, frame, init.and(condition)?, body, step?));
        Ok(self.block(span, &out))
    }

    /// Checks code that may run more than once.
    pub(super) fn repeatedly(&mut self, scope: Scope, check: impl FnOnce(&mut Self) -> Checked<Stmt>) -> Checked<Stmt> {
        let depth = &body_of(scope).loop_depth;
        depth.update(|depth| depth + 1);
        let checked = check(self);
        depth.update(|depth| depth - 1);
        checked
    }
}
