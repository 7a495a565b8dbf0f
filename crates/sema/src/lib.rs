//! The checker: what a D program means, worked out lazily, once, and in a fixed order.
//!
//! [`Sema`] holds the state. Each rule of the language is a method on it, in the file named after the construct.

#![expect(clippy::wrong_self_convention, reason = "`to_value` and its kin convert their argument, not `self`")]

#[macro_use]
mod report;

mod attrs;
mod body;
mod c;
mod checker;
mod context;
mod convert;
mod decl;
mod evaluate;
mod expr;
mod facet;
mod fold;
mod lookup;
mod operand;
mod program;
mod rules;
mod scope;
mod startup;
mod state;
mod stmt;
mod template;
mod traits;
mod types;

pub use context::Sema;

/// What nearly every rule needs.
mod prelude {
    pub(crate) use std::cell::{Cell, RefCell};

    pub(crate) use martite_model::*;
    pub(crate) use martite_syntax::ast;
    pub(crate) use rustc_hash::{FxHashMap, FxHashSet};
    pub(crate) use smallvec::SmallVec;

    pub(crate) use crate::context::Sema;
    pub(crate) use crate::convert::Match;
    pub(crate) use crate::decl::attributes::{Attrs, qualifiers_of, storage_of};
    pub(crate) use crate::facet::{Facet, Need};
    pub(crate) use crate::fold::is_constant;
    pub(crate) use crate::operand::{Callable, Operand, Receiver};
    pub(crate) use crate::scope::{Scope, ScopeFlags, ScopeKind};
    pub(crate) use crate::state::*;
}
