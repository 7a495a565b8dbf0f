//! Why a function was not inferred to have an attribute: the chain of calls down to the statement responsible.

use crate::prelude::*;

/// How many calls of a chain an error shows.
const CHAIN_LIMIT: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// With the reasons why the callee lacks what it lacks.
    Call(Func, Option<&'static Reason>),
    IndirectCall,
    Global(Var),
    Allocation,
    Closure,
    Throw,
    /// Something that `@safe` code may not do.
    Operation(&'static str),
    Escape(&'static dyn Fn() -> String),
}

/// One of a list, which holds the first cause against each attribute.
pub(super) struct Reason {
    attributes: Storage,
    span: Span,
    cause: Cause,
    next: Option<&'static Reason>,
}

fn find(list: Option<&'static Reason>, attribute: Storage) -> Option<&'static Reason> {
    std::iter::successors(list, |reason| reason.next).find(|reason| reason.attributes.intersects(attribute))
}

impl Cause {
    /// What follows "cannot" in a message.
    pub fn deed(self) -> String {
        match self {
            Cause::Call(callee, _) => format!("call `{}`, which is not", Symbol::from(callee).qualified()),
            Cause::IndirectCall => "call a function pointer or a delegate that is not".into(),
            Cause::Global(var) => format!("use the mutable global `{}`", var.name),
            Cause::Allocation => "allocate with the garbage collector".into(),
            Cause::Closure => "allocate a closure for what nested code captures".into(),
            Cause::Throw => "let an exception escape".into(),
            Cause::Operation(what) => what.into(),
            Cause::Escape(text) => text(),
        }
    }

    /// Adds a note for each function from the callee on that was not inferred to be `spelling`.
    pub fn explain(mut self, mut error: Diagnostic, attribute: Storage, spelling: &str) -> Diagnostic {
        for _ in 0..CHAIN_LIMIT {
            let Cause::Call(callee, reasons) = self else { break };
            let Some(reason) = find(reasons, attribute) else { break };
            let why = match reason.cause {
                Cause::Call(next, _) => format!("it calls `{}`, which is not", Symbol::from(next)),
                Cause::IndirectCall => "it calls a function pointer or a delegate that is not".into(),
                Cause::Global(var) => format!("it uses the mutable global `{}`", var.name),
                Cause::Allocation => "it allocates here".into(),
                Cause::Closure => "it allocates a closure".into(),
                Cause::Throw => "it throws here".into(),
                Cause::Operation(what) => format!("of {what}"),
                Cause::Escape(text) => text(),
            };
            error =
                error.with_note(reason.span, format!("`{}` is not `{spelling}`, because {why}", Symbol::from(callee)));
            self = reason.cause;
        }
        error
    }
}

impl Sema {
    pub(super) fn note_reason(&self, func: Func, attributes: Storage, span: Span, cause: Cause) {
        let list = &self.nesting(func).reasons;
        if attributes.iter().any(|attribute| find(list.get(), attribute).is_none()) {
            list.set(Some(self.m.alloc(Reason { attributes, span, cause, next: list.get() })));
        }
    }

    /// The function can no longer be inferred to be `@safe`.
    pub(super) fn note_unsafe(&self, func: Func, span: Span, cause: Cause) {
        let violated = &self.func_state(func).violated;
        violated.set(violated.get() | Storage::SAFE);
        if self.infers_attributes(func) {
            self.note_reason(func, Storage::SAFE, span, cause);
        }
    }

    pub(super) fn call_cause(&self, callee: Func) -> Cause {
        Cause::Call(callee, self.nesting(callee).reasons.get())
    }
}
