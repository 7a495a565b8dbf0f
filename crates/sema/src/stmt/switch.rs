//! `switch`, its cases, and the `goto`s between them.

use std::collections::BTreeMap;

use super::{JumpKind, Jumps, body_of};
use crate::convert::integer_value;
use crate::prelude::*;

/// The most values that one `case a: .. case b:` may cover.
const MAX_CASE_RANGE: i128 = 256;

pub(crate) struct SwitchState {
    pub(super) break_label: Label,
    span: Span,
    /// Whether its value has an error.
    is_broken: bool,
    /// What cases convert to.
    ty: Type,
    is_final: bool,
    default_label: Label,
    has_default: Cell<bool>,
    cases: RefCell<Vec<Case>>,
    integers: RefCell<BTreeMap<i128, Label>>,
    strings: RefCell<FxHashMap<&'static [u8], Label>>,
    /// Each `goto case` whose case is still to come; the value is absent if any next case will do.
    waiting: RefCell<Vec<(Span, Option<Expr>, Label)>>,
    default_wanted: Cell<Option<Span>>,
}

impl SwitchState {
    fn find(&self, value: Expr) -> Option<Label> {
        match value.kind {
            ExprKind::Int(bits) => self.integers.borrow().get(&integer_value(bits, self.ty)).copied(),
            ExprKind::String(text) => self.strings.borrow().get(text.bytes).copied(),
            _ => self.strings.borrow().get(&[][..]).copied(),
        }
    }
}

impl Sema {
    pub(super) fn check_switch(&mut self, scope: Scope, span: Span, syntax: &'static ast::Switch) -> Checked<Stmt> {
        let scope = scope.child(self.m, ScopeKind::Local);
        let mut out = Vec::new();
        let mark = self.log.mark();
        let value =
            self.check_tested_value(scope, &syntax.test, &mut out).and_then(|value| self.switch_value(scope, value));
        let is_broken = value.is_err();
        // The cases are still checked, for mistakes of their own.
        let value = if is_broken && !self.is_speculating() {
            self.int_expr(span, self.m.basic(Basic::Long), 0)
        } else {
            value?
        };
        let state = body_of(scope);
        let (has_default, cases, integers, strings, waiting, default_wanted) = Default::default();
        let (break_label, default_label) = (state.new_label(), state.new_label());
        let ty = self.m.unqualified(value.ty);
        let is_final = syntax.is_final;
        let switch = self.m.alloc(SwitchState {
            span,
            is_broken,
            break_label,
            ty,
            is_final,
            default_label,
            has_default,
            cases,
            integers,
            strings,
            waiting,
            default_wanted,
        });
        let mut body = self.check_scoped(self.enter_jumps(scope, JumpKind::Switch(switch)), syntax.body)?;
        if self.log.mark() > mark {
            return Err(Reported);
        }
        let outer = Jumps::around(scope)
            .take_while(|jumps| std::ptr::eq(jumps.body, state))
            .find_map(|jumps| if let JumpKind::Switch(outer) = jumps.kind { Some(outer) } else { None });
        for (span, value, label) in switch.waiting.take() {
            let Some((outer, value)) = outer.zip(value) else {
                fail!(self, span, "no-such-case", "no case of this `switch` is the target of this `goto case`");
            };
            let value = self.case_value(scope, outer, value)?;
            match outer.find(value) {
                Some(case) => {
                    body = self
                        .block(span, &[self.m.stmt(span, StmtKind::Label(label)), self.goto(scope, span, case), body])
                }
                None => outer.waiting.borrow_mut().push((span, Some(value), label)),
            }
        }
        if !switch.has_default.get() {
            self.check_without_default(span, switch)?;
            state.mark_used(default_label);
            let leave = state.completes(body).then(|| self.goto(scope, span, break_label));
            let otherwise = [StmtKind::Label(default_label), StmtKind::SwitchError].map(|kind| self.m.stmt(span, kind));
            body = self.block(span, &[body].into_iter().chain(leave).chain(otherwise).collect::<Vec<_>>());
        }
        drop((switch.integers.take(), switch.strings.take()));
        let cases = self.m.slice(&switch.cases.take());
        out.push(self.m.stmt(
            span,
            StmtKind::Switch(self.m.alloc(Switch { value, cases, default: default_label, body, break_label })),
        ));
        Ok(self.block(span, &out))
    }

    fn switch_value(&mut self, scope: Scope, original: Expr) -> Checked<Expr> {
        let (mut value, mut seen) = (original, Vec::new());
        while value.ty.aggregate().is_some() && !seen.contains(&value.ty) {
            seen.push(value.ty);
            value = self.alias_this(scope, value).unwrap_or(value);
        }
        match value.ty.element() {
            Some(element) if element.is_character() && value.ty.as_enum().is_some() && value.ty.is_slice() => Ok(value),
            Some(element) if element.is_character() => {
                Ok(self.coerce(value, self.m.slice_of(self.m.const_of(element))))
            }
            _ if value.ty.is_integral() && value.ty.as_enum().is_some() => Ok(value),
            _ if value.ty.is_integral() => Ok(self.promote(value)),
            _ => fail!(
                self,
                original.span,
                "bad-switch-value",
                "a `switch` takes an integer or a string, not a `{}`",
                original.ty
            ),
        }
    }

    fn check_without_default(&mut self, span: Span, switch: &'static SwitchState) -> Checked<()> {
        if !switch.is_final {
            fail!(self, span, "missing-default", "a `switch` needs a `default`, unless it is a `final switch`");
        }
        if let Some(span) = switch.default_wanted.get() {
            fail!(self, span, "no-such-case", "a `final switch` has no `default` to go to");
        }
        let Some(declaration) = switch.ty.as_enum() else { return Ok(()) };
        for &member in self.enum_members(declaration)? {
            if self.initial_value(member)?.is_some_and(|value| switch.find(value).is_none()) {
                fail!(self, span, "missing-case", "this `final switch` has no case for `{}`", member.name);
            }
        }
        Ok(())
    }

    fn enclosing_switch(
        &mut self,
        scope: Scope,
        span: Span,
        what: &'static str,
    ) -> Checked<(&'static Jumps, &'static SwitchState)> {
        for jumps in Jumps::around(scope) {
            match jumps.kind {
                JumpKind::Switch(switch) => return Ok((jumps, switch)),
                JumpKind::Sealed(region) => fail!(
                    self,
                    span,
                    "jump-out-of-region",
                    "`{what}` and its `switch` cannot be on two sides of {region}"
                ),
                _ => {}
            }
        }
        fail!(self, span, "outside-switch", "`{what}` is not inside a `switch`")
    }

    /// The switch that a `case` or `default` belongs to, which must be able to jump to it.
    fn owning_switch(&mut self, scope: Scope, span: Span, what: &'static str) -> Checked<&'static SwitchState> {
        let (owner, switch) = self.enclosing_switch(scope, span, what)?;
        let mut between = Jumps::around(scope).take_while(|&jumps| !std::ptr::eq(jumps, owner));
        if !std::ptr::eq(owner.body, body_of(scope))
            || between.any(|jumps| matches!(jumps.kind, JumpKind::Protected("a `try` block" | "a `with` block")))
        {
            let (text, start) = (format!("its `switch` cannot jump to this `{what}`"), switch.span);
            return Err(self.report_now(
                Diagnostic::error(span, "jump-into-region", text).with_note(start, "the `switch` is here"),
            ));
        }
        Ok(switch)
    }

    fn case_value(&mut self, scope: Scope, switch: &SwitchState, value: Expr) -> Checked<Expr> {
        let value = self.evaluate(value)?;

        let is_base_value =
            switch.ty.as_enum().is_some() && !switch.is_final && value.ty.as_enum() != switch.ty.as_enum();
        let value = self.convert(scope, value, if is_base_value { switch.ty.base() } else { switch.ty })?;
        let value = self.evaluate(value)?;
        Ok(match value.kind {
            ExprKind::Int(_) | ExprKind::String(_) => self.coerce(value, switch.ty),
            _ => {
                let text = self.constant_text(value).unwrap_or_default();
                self.coerce(self.string_expr(value.span, &text), switch.ty)
            }
        })
    }

    pub(super) fn check_case(
        &mut self,
        scope: Scope,
        span: Span,
        syntax: &'static ast::Case,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let switch = self.owning_switch(scope, span, "case")?;
        let label = body_of(scope).new_label();
        let added = self.add_cases(scope.with(ScopeFlags::COMPILE_TIME), switch, syntax, label);
        let mut labels = vec![label];
        switch.waiting.borrow_mut().retain(|&(_, value, waiting)| {
            let is_here = value.is_none_or(|value| switch.find(value).is_some());
            labels.extend(is_here.then_some(waiting));
            !is_here
        });
        added.and(self.check_case_body(scope, span, &labels, syntax.body, out))
    }

    fn add_cases(
        &mut self,
        scope: Scope,
        switch: &SwitchState,
        syntax: &'static ast::Case,
        label: Label,
    ) -> Checked<()> {
        let mut values = Vec::new();
        for value in syntax.values {
            let value = self.check_expr(scope, value)?;
            self.expand_tuple(value, &mut values);
        }
        values.retain(|value| !switch.is_broken || value.ty.element().is_none());
        for written in values {
            if let ExprKind::Var(var) | ExprKind::Cast(Expr(&ExprData { kind: ExprKind::Var(var), .. })) = written.kind
                && written.ty.is_integral()
                && !var.ty().is_mutable()
                && self.known_value(var).is_none()
                && !switch.is_final
                && syntax.last.is_none()
            {
                let value = self.convert(scope, written, switch.ty)?;
                switch.cases.borrow_mut().push(Case { value, last: None, label });
                continue;
            }
            let (span, value) = (syntax.values[0].span, self.case_value(scope, switch, written)?);
            let last = syntax.last.map(|last| self.range_end(scope, switch, value, last)).transpose()?;
            let is_new = match value.kind {
                ExprKind::String(text) => switch.strings.borrow_mut().insert(text.bytes, label).is_none(),
                _ => {
                    let first = value.as_int().unwrap_or_default();
                    let mut keys = integer_value(first, switch.ty)..=integer_value(last.unwrap_or(first), switch.ty);
                    keys.all(|key| switch.integers.borrow_mut().insert(key, label).is_none())
                }
            };
            if !is_new {
                fail!(self, span, "duplicate-case", "this `switch` already has a case for `{value}`");
            }
            switch.cases.borrow_mut().push(Case { value, last, label });
        }
        Ok(())
    }

    fn range_end(&mut self, scope: Scope, switch: &SwitchState, first: Expr, last: &'static ast::Expr) -> Checked<u64> {
        if switch.is_final {
            fail!(self, last.span, "bad-case-range", "a `final switch` cannot have a range of cases");
        }
        let value = self.check_expr(scope, last)?;
        let bounds = first.as_int().zip(self.case_value(scope, switch, value)?.as_int());
        let is_short = |&(first, last): &(u64, u64)| {
            (0..=MAX_CASE_RANGE).contains(&(integer_value(last, switch.ty) - integer_value(first, switch.ty)))
        };
        let end = bounds.filter(is_short).map(|bounds| bounds.1);
        end.ok_or_else(|| {
            error!(
                self,
                last.span, "bad-case-range", "a range of cases runs upwards, over at most {MAX_CASE_RANGE} integers"
            )
        })
    }

    pub(super) fn check_default(
        &mut self,
        scope: Scope,
        span: Span,
        body: &'static [ast::Stmt],
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let switch = self.owning_switch(scope, span, "default")?;
        if switch.is_final {
            fail!(self, span, "default-in-final-switch", "a `final switch` cannot have a `default`");
        }
        if switch.has_default.replace(true) {
            fail!(self, span, "duplicate-case", "this `switch` already has a `default`");
        }
        self.check_case_body(scope, span, &[switch.default_label], body, out)
    }

    fn check_case_body(
        &mut self,
        scope: Scope,
        span: Span,
        labels: &[Label],
        body: &'static [ast::Stmt],
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        body_of(scope).is_after_label.set(true);
        for &label in labels {
            body_of(scope).mark_used(label);
            out.push(self.m.stmt(span, StmtKind::Label(label)));
        }
        out.push(self.check_block(scope, span, body)?);
        Ok(())
    }

    /// A case that does something may not run on into another that does.
    pub(super) fn check_fallthrough(
        &mut self,
        scope: Scope,
        stmt: &ast::Stmt,
        next: Option<&ast::Stmt>,
        out: &[Stmt],
    ) -> Checked<()> {
        let has_code = |stmt: &ast::Stmt| {
            matches!(stmt.kind, ast::StmtKind::Case(&ast::Case { body: [_, ..], .. }) | ast::StmtKind::Default([_, ..]))
        };
        if has_code(stmt)
            && !scope.module.is_runtime.get()
            && let Some(next) = next.filter(|next| has_code(next))
            && let Some(&body @ Stmt(&StmtData { kind: StmtKind::Block([.., last]), .. })) = out.last()
            && !matches!(last.kind, StmtKind::Label(_) | StmtKind::Block([]) | StmtKind::Try(..))
            && body_of(scope).completes(body)
        {
            fail!(
                self,
                next.span,
                "implicit-fallthrough",
                "the case before this one runs on into it; write `goto case;` if that is meant"
            );
        }
        Ok(())
    }

    pub(super) fn check_goto_case(
        &mut self,
        scope: Scope,
        span: Span,
        value: Option<&'static ast::Expr>,
    ) -> Checked<Stmt> {
        let (jumps, switch) = self.enclosing_switch(scope, span, "goto case")?;
        let value = value.map(|value| self.check_expr(scope.with(ScopeFlags::COMPILE_TIME), value)).transpose()?;
        let value = value.map(|value| self.case_value(scope, switch, value)).transpose()?;
        let label = value.and_then(|value| switch.find(value)).unwrap_or_else(|| {
            let label = jumps.body.new_label();
            switch.waiting.borrow_mut().push((span, value, label));
            label
        });
        Ok(self.jump_to(scope, span, (jumps.body, label)))
    }

    pub(super) fn check_goto_default(&mut self, scope: Scope, span: Span) -> Checked<Stmt> {
        let (jumps, switch) = self.enclosing_switch(scope, span, "goto default")?;
        switch.default_wanted.set(Some(span));
        Ok(self.jump_to(scope, span, (jumps.body, switch.default_label)))
    }
}
