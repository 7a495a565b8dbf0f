//! Templates and their instances.

use std::cell::Cell;

use crate::{Entity, Head, Symbol, Template};

/// A function literal with untyped parameters is one too, named as the literal is.
pub struct TemplateData {
    pub head: Head,
    pub is_literal: bool,
}

/// Its name and parent are the template's; those of a mixin are its own (`__mixin2` if it has no name).
pub struct InstanceData {
    pub head: Head,
    pub template: Template,
    /// One for each parameter; a variadic parameter has an [`Entity::Sequence`].
    pub arguments: &'static [Entity],
    /// For each argument, whether its parameter has a specialisation: the `H` in a mangled name.
    pub specialized: &'static [bool],
    /// The function or aggregate whose context it needs, because an argument lives there. It takes the place of the
    /// template's parent in a mangled name.
    pub enclosing: Cell<Option<Symbol>>,
    pub is_mixin: bool,
}
