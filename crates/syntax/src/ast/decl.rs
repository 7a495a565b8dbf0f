//! Modules and declarations.

use martite_diagnostics::{Diagnostic, Span};

use super::{
    Attributes, Expr, ForeachHead, Function, Initializer, StorageClasses, Template, TemplateMixin, Type, TypeOrExpr,
};
use crate::Name;

#[derive(Clone, Copy, Debug)]
pub struct Module {
    /// The whole file.
    pub span: Span,
    pub header: Option<ModuleHeader>,
    /// What the parser accepted, but would warn of.
    pub warnings: &'static [Diagnostic],
    /// Syntax errors that lie within the bodies of functions, and so leave the rest fit to be checked.
    pub errors: &'static [Diagnostic],
    pub decls: &'static [Decl],
}

/// `deprecated module a.b;`.
#[derive(Clone, Copy, Debug)]
pub struct ModuleHeader {
    /// The year after the name.
    pub edition: u64,
    pub span: Span,
    pub attrs: Attributes,
    pub path: &'static [Name],
}

/// One declaration. `int a, b;`, `import a, b;` and `alias a = b, c = d;` each give two, with the same attributes.
#[derive(Clone, Copy, Debug)]
pub struct Decl {
    pub span: Span,
    /// Those written directly before it. The ones that enclosing blocks give are not repeated.
    pub attrs: Attributes,
    pub kind: DeclKind,
}

#[derive(Clone, Copy, Debug)]
pub enum DeclKind {
    /// What `attrs { ... }` or `attrs:` covers. `pragma(msg, a);` is an empty block with that attribute.
    Block(&'static [Decl]),
    Import(&'static Import),
    Variable(&'static Variable),
    Function(&'static Function),
    Aggregate(&'static Aggregate),
    Enum(&'static Enum),
    Alias(&'static Alias),
    /// `name = target;` in a template.
    AliasAssign(&'static Alias),
    AliasThis(Name),
    Template(&'static Template),
    TemplateMixin(&'static TemplateMixin),
    /// `mixin("...");`.
    Mixin(&'static [Expr]),
    Conditional(&'static ConditionalDecl),
    StaticForeach(&'static StaticForeachDecl),
    StaticAssert(&'static StaticAssert),
    /// `version = name;`.
    SetVersion(Name),
    /// `debug = name;`.
    SetDebug(Name),
    /// `@disable new();`.
    DisableNew,
}

/// `import rename = a.b : c, d = e;`. A static import has the storage class `STATIC`.
#[derive(Clone, Copy, Debug)]
pub struct Import {
    pub span: Span,
    pub rename: Option<Name>,
    pub path: &'static [Name],
    pub bindings: &'static [ImportBinding],
}

/// `name`, or `rename = name`.
#[derive(Clone, Copy, Debug)]
pub struct ImportBinding {
    pub span: Span,
    pub rename: Option<Name>,
    pub name: Name,
}

/// A variable, a field, or with the storage class `MANIFEST` a constant.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    /// The name.
    pub span: Span,
    /// Absent only for an anonymous bit field.
    pub name: Option<Name>,
    pub ty: Option<&'static Type>,
    /// The storage classes written directly before it, and not on a block around it.
    pub prefix: StorageClasses,
    pub bit_width: Option<&'static Expr>,
    pub init: Option<Initializer>,
}

#[derive(Clone, Copy, Debug)]
pub struct Aggregate {
    /// From the keyword to the name.
    pub span: Span,
    pub kind: AggregateKind,
    /// Absent for an anonymous struct, union or class.
    pub name: Option<Name>,
    pub bases: &'static [Type],
    /// Absent for an opaque declaration.
    pub members: Option<&'static [Decl]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AggregateKind {
    Struct,
    Union,
    Class,
    Interface,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum {
    /// From the keyword to the name.
    pub span: Span,
    pub name: Option<Name>,
    pub base: Option<&'static Type>,
    /// Absent for an opaque declaration.
    pub members: Option<&'static [EnumMember]>,
}

#[derive(Clone, Copy, Debug)]
pub struct EnumMember {
    pub span: Span,
    pub attrs: Attributes,
    /// Only in an anonymous enum.
    pub ty: Option<&'static Type>,
    pub name: Name,
    pub value: Option<&'static Expr>,
}

#[derive(Clone, Copy, Debug)]
pub struct Alias {
    /// The name.
    pub span: Span,
    pub name: Name,
    /// Those that belong to the target, as in `alias F = extern(C) nothrow void function();`. Qualifiers are not
    /// here, but in the target's type.
    pub target_attrs: Attributes,
    /// An expression only if it is a function literal, or starts with `this` or `super` and is no type.
    pub target: TypeOrExpr,
}

/// Each branch of `condition:` runs to the end of the enclosing declarations.
#[derive(Clone, Copy, Debug)]
pub struct ConditionalDecl {
    pub condition: Condition,
    pub then: &'static [Decl],
    pub otherwise: &'static [Decl],
}

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    StaticIf(&'static Expr),
    /// The name may be `unittest` or `assert`.
    Version(Name),
    Debug(Option<Name>),
}

#[derive(Clone, Copy, Debug)]
pub struct StaticForeachDecl {
    pub head: ForeachHead,
    pub body: &'static [Decl],
}

#[derive(Clone, Copy, Debug)]
pub struct StaticAssert {
    pub condition: &'static Expr,
    pub message: &'static [Expr],
}
