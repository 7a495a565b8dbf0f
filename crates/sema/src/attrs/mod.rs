//! What a function's code implies about it: its captures, its closure, and `pure`, `nothrow`, `@nogc` and `@safe`.

mod capture;
mod closure;
mod effects;
mod escape;
mod infer;
mod reason;
mod safe;
mod shared;

pub(crate) use safe::Hazards;

use crate::prelude::*;

/// How a function stands to the functions around it and inside it.
#[derive(Default)]
pub(crate) struct Nesting {
    /// Whether it reaches for a frame around it.
    pub uses_context: Cell<bool>,
    /// Whether an instance is nested in it, at any depth. Such code is checked later, and may then capture.
    pub has_instances: Cell<bool>,
    /// How many delegates of it may outlive the call that made them.
    escapes: Cell<u32>,
    is_being_inferred: Cell<bool>,
    /// Whether it does what `-preview=systemVariables` makes unsafe.
    will_be_unsafe: Cell<bool>,
    reasons: Cell<Option<&'static reason::Reason>>,
    escape_summary: Facet<Option<&'static escape::Escapes>>,
    /// Few functions have any.
    links: Cell<Option<&'static RefCell<Links>>>,
}

#[derive(Default)]
struct Links {
    /// Its own variables that nested code uses, in the order of their first capture.
    captured: Vec<Var>,
    /// The nested functions that use them.
    capturers: Vec<Func>,
    /// The other nested functions that call it or take its address.
    callers: Vec<Func>,
    /// The variables of outer functions that it, or code inside it, uses.
    used: Vec<Var>,
}

impl Sema {
    fn nesting(&self, func: Func) -> &'static Nesting {
        &self.func_state(func).nesting
    }

    fn links(&self, func: Func) -> &'static RefCell<Links> {
        let cell = &self.nesting(func).links;
        let links = cell.get().unwrap_or_else(|| self.m.alloc(RefCell::default()));
        cell.set(Some(links));
        links
    }
}

/// The attributes that a function's source states, or that it inherits.
fn written_attributes(func: Func) -> Storage {
    (func.signature().attributes - func.inferred.get()) & Storage::INFERABLE
}
