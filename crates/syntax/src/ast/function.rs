//! Functions of every kind, and their signatures.

use std::sync::OnceLock;

use martite_diagnostics::{Diagnostic, Span};

use super::{Attributes, Expr, Stmt, StorageClasses, Type};
use crate::Name;

#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The name or introducing keyword; all of a literal.
    pub span: Span,
    pub kind: FunctionKind,
    /// For the special kinds `__ctor`, `__postblit`, `__dtor`, `_staticCtor`, `_staticDtor`, `_sharedStaticCtor`,
    /// `_sharedStaticDtor`, `__invariant` and `__unittest`; for literals `__lambda`, `__funcliteral` or `__dgliteral`.
    pub name: Name,
    /// The storage classes written directly before it, and not on a block around it.
    pub prefix: StorageClasses,
    pub signature: Signature,
    pub contracts: &'static [Contract],
    pub body: Option<&'static LazyBlock>,
    /// The body was written `=> e`, and is a block of one `return e;`.
    pub is_shortened: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Plain,
    Constructor,
    Postblit,
    Destructor,
    StaticConstructor,
    StaticDestructor,
    SharedStaticConstructor,
    SharedStaticDestructor,
    /// `invariant (c, m);` has the body `{ assert(c, m); }`.
    Invariant,
    Unittest,
    /// A literal with neither `function` nor `delegate`.
    Lambda,
    FunctionLiteral,
    DelegateLiteral,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// Absent where it is inferred, and for the special functions.
    pub return_type: Option<&'static Type>,
    pub params: &'static [Parameter],
    pub variadic: Variadic,
    /// Those after the parameters, and a literal's `ref` or `auto ref`. Those before a declaration are the `Decl`'s.
    pub attrs: Attributes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variadic {
    None,
    /// `(int a, scope const ...)`.
    Untyped(StorageClasses),
    /// `(int[] a...)`.
    Typesafe,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub span: Span,
    pub attrs: Attributes,
    /// Absent only in a literal, where a lone identifier is the parameter's name.
    pub ty: Option<&'static Type>,
    pub name: Option<Name>,
    pub default: Option<&'static Expr>,
}

/// `in (c, m)` and `out (r; c, m)` have the body `assert(c, m);`; the other forms have a block.
#[derive(Clone, Copy, Debug)]
pub struct Contract {
    pub span: Span,
    pub kind: ContractKind,
    pub body: &'static Stmt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContractKind {
    In,
    /// With the name of the result.
    Out(Option<Name>),
}

/// A function's body, which may not have been parsed yet: see `Parser::force`.
#[derive(Debug)]
pub struct LazyBlock {
    /// From brace to brace.
    pub span: Span,
    pub(crate) parsed: OnceLock<Result<&'static Stmt, &'static Diagnostic>>,
}

impl LazyBlock {
    /// The block statement, if it has been parsed. The body of a literal always has.
    pub fn get(&self) -> Option<&'static Stmt> {
        self.parsed.get().and_then(|parsed| parsed.ok())
    }
}
