//! Template declarations, their parameters, and template mixins.

use martite_diagnostics::Span;

use super::{Decl, Expr, Type, TypeOrExpr};
use crate::Name;

#[derive(Clone, Copy, Debug)]
pub struct Template {
    /// The name.
    pub span: Span,
    pub name: Name,
    pub form: TemplateForm,
    pub params: &'static [TemplateParameter],
    pub constraint: Option<&'static Expr>,
    pub members: &'static [Decl],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateForm {
    /// `template T() {}`.
    Plain,
    /// `mixin template T() {}`.
    Mixin,
    /// `void f(T)()`, `struct S(T)`, `enum e(T) = ...` and the like: one member, of the template's name. The storage
    /// classes written before it are on both `Decl`s; the attributes with data are on the template's alone.
    Short,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateParameter {
    pub span: Span,
    pub name: Name,
    pub kind: TemplateParameterKind,
    /// After `:`. A type for a type or `this` parameter, an expression for a value parameter.
    pub specialization: Option<TypeOrExpr>,
    /// After `=`, likewise.
    pub default: Option<TypeOrExpr>,
}

#[derive(Clone, Copy, Debug)]
pub enum TemplateParameterKind {
    Type,
    This,
    Value(&'static Type),
    /// `alias a` or `alias int a`.
    Alias(Option<&'static Type>),
    Sequence,
}

/// `mixin a.b!(c) name;`.
#[derive(Clone, Copy, Debug)]
pub struct TemplateMixin {
    /// A `TypeKind::Named`, whose last segment holds the arguments, if there are any.
    pub template: &'static Type,
    pub name: Option<Name>,
}
