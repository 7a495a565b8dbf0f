//! Declarations: entering them into scopes, and working out their facets.

mod aggregate;
pub(crate) mod alias;
pub(crate) mod attributes;
pub(crate) mod class;
mod declare;
mod enumeration;
mod function;
pub(crate) mod generated;
mod initializer;
mod local;
pub(crate) mod members;
pub(crate) mod signature;
mod special;
mod type_info;
mod variable;
mod version;

use crate::prelude::*;

/// The module, aggregate or function in whose source a child of `parent` stands.
pub(crate) fn lexical_owner(parent: Symbol) -> Symbol {
    let mut chain = std::iter::once(parent).chain(parent.ancestors());
    chain.find(|symbol| !matches!(symbol, Symbol::Instance(_) | Symbol::Namespace(_))).unwrap_or(parent)
}

/// `parent`, or what it is mixed into.
pub(crate) fn past_mixins(parent: Symbol) -> Symbol {
    let mut chain = std::iter::once(parent).chain(parent.ancestors());
    let is_transparent = |symbol: &Symbol| {
        matches!(symbol, Symbol::Instance(instance) if instance.is_mixin) || matches!(symbol, Symbol::Namespace(_))
    };
    chain.find(|symbol| !is_transparent(symbol)).unwrap_or(parent)
}
