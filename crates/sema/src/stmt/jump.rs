//! `break`, `continue`, `goto` and labels, also out of a `foreach` body that has become a function.

use super::switch::SwitchState;
use super::{body_of, may_declare};
use crate::body::BodyState;
use crate::prelude::*;

pub(super) const COMPILE_TIME_BRANCH: &str = "an `if (__ctfe)` block";

/// Only `return` cannot leave it. Any other jump ends the exception.
pub(super) const FAILURE_GUARD: &str = "a `scope(failure)`";

/// A label, and the function that it is in.
pub(crate) type Target = (&'static BodyState, Label);

/// One of the statements around a jump, which decide where it leads and whether it may.
pub(crate) struct Jumps {
    parent: Option<&'static Jumps>,
    pub(super) body: &'static BodyState,
    pub(super) kind: JumpKind,
}

#[derive(Clone, Copy)]
pub(crate) enum JumpKind {
    Loop {
        exit: Target,
        next: Label,
    },
    Switch(&'static SwitchState),
    Labeled(Name),
    /// Code that no `goto` may enter.
    Protected(&'static str),
    /// Code that no jump may enter or leave.
    Sealed(&'static str),
    /// An `in` or an `out`, which is sealed too.
    Contract,
}

/// What a `foreach` body asks of the function around it when it stops the loop.
#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Jump(Target),
    Goto(Span, Name),
    Return(Span, Option<Expr>),
}

pub(crate) struct NamedLabel {
    name: Name,
    label: Label,
    place: Option<Scope>,
    uses: Vec<(Span, Scope)>,
}

impl Jumps {
    pub(crate) fn around(scope: Scope) -> impl Iterator<Item = &'static Jumps> {
        std::iter::successors(scope.jumps(), |jumps| jumps.parent)
    }

    pub(crate) fn sealed_by(&self) -> Option<&'static str> {
        match self.kind {
            JumpKind::Sealed(what) => Some(what),
            JumpKind::Contract => Some("a contract"),
            _ => None,
        }
    }

    pub(crate) fn is_contract_of(&self, func: Option<Symbol>) -> bool {
        matches!(self.kind, JumpKind::Contract) && func == Some(self.body.func.into())
    }
}

impl BodyState {
    fn with_label<T>(&self, name: Name, change: impl FnOnce(&mut NamedLabel) -> T) -> T {
        let mut labels = self.named_labels.borrow_mut();
        let index = *self.label_positions.borrow_mut().entry(name).or_insert_with(|| {
            labels.push(NamedLabel { name, label: self.new_label(), place: None, uses: Vec::new() });
            labels.len() - 1
        });
        change(&mut labels[index])
    }
}

impl Sema {
    pub(crate) fn enter_jumps(&self, scope: Scope, kind: JumpKind) -> Scope {
        self.enter_jumps_under(scope, scope.jumps(), kind)
    }

    pub(super) fn enter_jumps_under(&self, scope: Scope, parent: Option<&'static Jumps>, kind: JumpKind) -> Scope {
        scope.with_jumps(self.m, Some(self.m.alloc(Jumps { parent, body: body_of(scope), kind })))
    }

    pub(super) fn goto(&self, scope: Scope, span: Span, label: Label) -> Stmt {
        body_of(scope).mark_used(label);
        self.m.stmt(span, StmtKind::Goto(label))
    }

    pub(super) fn jump_to(&mut self, scope: Scope, span: Span, target: Target) -> Stmt {
        if std::ptr::eq(target.0, body_of(scope)) {
            self.goto(scope, span, target.1)
        } else {
            self.leave_apply_body(scope, span, Exit::Jump(target))
        }
    }

    pub(super) fn check_break(&mut self, scope: Scope, span: Span, label: Option<Name>) -> Checked<Stmt> {
        self.check_structured_jump(scope, span, "break", label, |jumps| match jumps.kind {
            JumpKind::Loop { exit, .. } => Some(exit),
            JumpKind::Switch(switch) => Some((jumps.body, switch.break_label)),
            _ => None,
        })
    }

    pub(super) fn check_continue(&mut self, scope: Scope, span: Span, label: Option<Name>) -> Checked<Stmt> {
        self.check_structured_jump(scope, span, "continue", label, |jumps| match jumps.kind {
            JumpKind::Loop { next, .. } => Some((jumps.body, next)),
            _ => None,
        })
    }

    fn check_structured_jump(
        &mut self,
        scope: Scope,
        span: Span,
        keyword: &'static str,
        label: Option<Name>,
        target_of: impl Fn(&'static Jumps) -> Option<Target>,
    ) -> Checked<Stmt> {
        let mut found = None;
        for jumps in Jumps::around(scope) {
            match jumps.kind {
                JumpKind::Sealed(FAILURE_GUARD) => {}
                JumpKind::Sealed(what) => fail!(self, span, "jump-out-of-region", "`{keyword}` cannot leave {what}"),
                JumpKind::Labeled(name) if label == Some(name) => match found {
                    Some(target) => return Ok(self.jump_to(scope, span, target)),
                    None => break,
                },
                JumpKind::Loop { .. } | JumpKind::Switch(_) => found = target_of(jumps),
                _ => {}
            }
            if let (None, Some(target)) = (label, found) {
                let is_iteration =
                    |level: Scope| matches!(level.kind, ScopeKind::Forwarding) && level.table.borrow().len() > 0;
                let mut inside =
                    scope.chain().take_while(|&level| Jumps::around(level).any(|around| std::ptr::eq(around, jumps)));
                if !scope.module.is_runtime.get()
                    && inside.any(|level| {
                        is_iteration(level)
                            && level
                                .parent()
                                .and_then(Scope::jumps)
                                .is_some_and(|around| level.jumps().is_some_and(|own| std::ptr::eq(own, around)))
                    })
                {
                    fail!(
                        self,
                        span,
                        "no-jump-target",
                        "in a `static foreach`, `{keyword}` needs a label to say what it leaves"
                    );
                }
                return Ok(self.jump_to(scope, span, target));
            }
        }
        match label {
            Some(name) => fail!(
                self,
                span,
                "no-jump-target",
                "no statement around this `{keyword}` that it applies to is labelled `{name}`"
            ),
            None => {
                fail!(self, span, "no-jump-target", "this `{keyword}` is not inside a statement that it applies to")
            }
        }
    }

    pub(super) fn goto_named(&mut self, scope: Scope, span: Span, name: Name) -> Stmt {
        let label = body_of(scope).with_label(name, |named| {
            named.uses.push((span, scope));
            named.label
        });
        self.goto(scope, span, label)
    }

    pub(super) fn check_labeled(
        &mut self,
        scope: Scope,
        span: Span,
        name: Name,
        inner: &'static ast::Stmt,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let body = body_of(scope);
        let (label, earlier) = body.with_label(name, |named| (named.label, named.place.replace(scope)));
        if earlier.is_some() {
            fail!(self, span, "duplicate-label", "the label `{name}` is defined twice");
        }
        body.mark_used(label);
        body.is_after_label.set(true);
        out.push(self.m.stmt(span, StmtKind::Label(label)));
        let mut innermost = inner;
        while let ast::StmtKind::Labeled(_, next) = innermost.kind {
            innermost = next;
        }
        // A label on a block names none of the loops inside it.
        let is_block = matches!(innermost.kind, ast::StmtKind::Block([_, _, ..]));
        let labeled = if is_block { scope } else { self.enter_jumps(scope, JumpKind::Labeled(name)) };
        // What the statement declares belongs to the scope around the label.
        let scope = if may_declare(innermost) { scope.forward_with_jumps(self.m, labeled.jumps()) } else { labeled };
        self.check_stmts(scope, std::slice::from_ref(inner), out)
    }

    /// Checks the `goto`s of a finished body. For each label that a `foreach` body lacks, adds a way out to `out`.
    pub(crate) fn resolve_labels(&mut self, scope: Scope, out: &mut Vec<Stmt>) -> Checked<()> {
        let body = body_of(scope);
        let mut result = Ok(());
        body.label_positions.take();
        for NamedLabel { name, label, place, uses } in body.named_labels.take() {
            for &(span, from) in &uses {
                result = result.and(match place {
                    Some(to) => self.check_crossing(span, from, to),
                    None if body.apply.is_some() => self.check_crossing(span, from, scope),
                    None => Err(error!(self, span, "undefined-label", "there is no label `{name}` in this function")),
                });
            }
            if let (None, Some(_), Some(&(span, _))) = (place, body.apply, uses.first()) {
                out.push(self.m.stmt(span, StmtKind::Label(label)));
                out.push(self.leave_apply_body(scope, span, Exit::Goto(span, name)));
            }
        }
        result
    }

    fn check_crossing(&mut self, span: Span, from: Scope, to: Scope) -> Checked<()> {
        let only_around = |one: Scope, other: Scope| {
            Jumps::around(one).take_while(move |&jumps| !Jumps::around(other).any(|shared| std::ptr::eq(shared, jumps)))
        };
        if let Some(what) = only_around(from, to).filter_map(Jumps::sealed_by).find(|&what| what != FAILURE_GUARD) {
            fail!(self, span, "jump-out-of-region", "`goto` cannot leave {what}");
        }
        for jumps in only_around(to, from) {
            if let JumpKind::Sealed(what) | JumpKind::Protected(what) = jumps.kind {
                fail!(self, span, "jump-into-region", "`goto` cannot enter {what}");
            }
        }
        Ok(())
    }
}

impl Scope {
    /// Whether the code is under `if (__ctfe)`.
    pub(crate) fn is_compile_time_branch(self) -> bool {
        Jumps::around(self).any(|jumps| matches!(jumps.kind, JumpKind::Protected(COMPILE_TIME_BRANCH)))
    }
}
