//! Statements, inline assembly among them.

use martite_diagnostics::Span;

use super::{Condition, Decl, Expr, Pragma, StorageClasses, Type};
use crate::Name;

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub span: Span,
    pub kind: StmtKind,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Empty,
    /// Braces. They open a scope, except directly under a `Conditional`, a `StaticForeach` or a `Pragma`.
    Block(&'static [Stmt]),
    Expr(&'static Expr),
    /// Declarations, `import`, `static assert` and template mixins among them.
    Decl(&'static [Decl]),
    If(&'static If),
    While(&'static Test, &'static Stmt),
    DoWhile(&'static Stmt, &'static Expr),
    For(&'static For),
    Foreach(&'static Foreach),
    StaticForeach(&'static Foreach),
    Switch(&'static Switch),
    /// `case a, b:` and the statements up to the next `case` or `default`, which form a scope.
    Case(&'static Case),
    Default(&'static [Stmt]),
    Break(Option<Name>),
    Continue(Option<Name>),
    Return(Option<&'static Expr>),
    Goto(Name),
    GotoCase(Option<&'static Expr>),
    GotoDefault,
    /// A label directly before `}` is on an `Empty`.
    Labeled(Name, &'static Stmt),
    With(&'static Expr, &'static Stmt),
    Synchronized(Option<&'static Expr>, &'static Stmt),
    Try(&'static Try),
    Throw(&'static Expr),
    ScopeGuard(ScopeGuardKind, &'static Stmt),
    /// `static if`, `version` or `debug`.
    Conditional(&'static ConditionalStmt),
    /// The statement is `Empty` for `pragma(...);`.
    Pragma(&'static Pragma, &'static Stmt),
    /// `mixin("...");`.
    Mixin(&'static [Expr]),
    Asm(&'static Asm),
}

/// What `if`, `while` and `switch` test: a value, which may initialise a variable.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub binding: Option<Binding>,
    pub value: &'static Expr,
}

/// A variable that a test or a `foreach` declares.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub span: Span,
    pub storage: StorageClasses,
    pub ty: Option<&'static Type>,
    pub name: Name,
}

#[derive(Clone, Copy, Debug)]
pub struct If {
    pub test: Test,
    pub then: &'static Stmt,
    pub otherwise: Option<&'static Stmt>,
}

#[derive(Clone, Copy, Debug)]
pub struct For {
    /// Its declarations last for the whole loop, even if it is a block.
    pub init: Option<&'static Stmt>,
    pub condition: Option<&'static Expr>,
    pub step: Option<&'static Expr>,
    pub body: &'static Stmt,
}

#[derive(Clone, Copy, Debug)]
pub struct Foreach {
    pub head: ForeachHead,
    pub body: &'static Stmt,
}

#[derive(Clone, Copy, Debug)]
pub struct ForeachHead {
    pub is_reverse: bool,
    pub variables: &'static [Binding],
    /// What is iterated over, or the lower bound of `a .. b`.
    pub aggregate: &'static Expr,
    pub upper: Option<&'static Expr>,
}

#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub is_final: bool,
    pub test: Test,
    pub body: &'static Stmt,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub values: &'static [Expr],
    /// The `b` of `case a: .. case b:`, which has one value.
    pub last: Option<&'static Expr>,
    pub body: &'static [Stmt],
}

#[derive(Clone, Copy, Debug)]
pub struct Try {
    pub body: &'static Stmt,
    pub catches: &'static [Catch],
    pub finally: Option<&'static Stmt>,
}

#[derive(Clone, Copy, Debug)]
pub struct Catch {
    pub span: Span,
    pub ty: &'static Type,
    pub name: Option<Name>,
    pub body: &'static Stmt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeGuardKind {
    Exit,
    Success,
    Failure,
}

#[derive(Clone, Copy, Debug)]
pub struct ConditionalStmt {
    pub condition: Condition,
    pub then: &'static Stmt,
    pub otherwise: Option<&'static Stmt>,
}

#[derive(Clone, Copy, Debug)]
pub struct Asm {
    pub storage: StorageClasses,
    pub instructions: &'static [AsmInstruction],
}

#[derive(Clone, Copy, Debug)]
pub enum AsmInstruction {
    Label(Span, Name),
    /// Intel syntax: the tokens up to the semicolon. Never empty.
    Intel(&'static [AsmToken]),
    Gcc(&'static GccAsm),
}

#[derive(Clone, Copy, Debug)]
pub struct AsmToken {
    pub span: Span,
    pub kind: AsmTokenKind,
}

#[derive(Clone, Copy, Debug)]
pub enum AsmTokenKind {
    /// An identifier or a keyword.
    Word(Name),
    /// An integer, character, floating-point or string literal.
    Literal(&'static Expr),
    Punctuation(&'static str),
}

/// `template : outputs : inputs : clobbers : labels`.
#[derive(Clone, Copy, Debug)]
pub struct GccAsm {
    pub span: Span,
    pub template: &'static Expr,
    pub outputs: &'static [AsmOperand],
    pub inputs: &'static [AsmOperand],
    pub clobbers: &'static [Expr],
    pub labels: &'static [Name],
}

/// `[name] "constraint" (value)`.
#[derive(Clone, Copy, Debug)]
pub struct AsmOperand {
    pub name: Option<Name>,
    pub constraint: &'static Expr,
    pub value: &'static Expr,
}

impl Binding {
    pub const IDLE_AUTO: &str = "this variable has a type, so `auto` means nothing";

    pub fn has_idle_auto(&self) -> bool {
        self.ty.is_some() && self.storage.contains(StorageClasses::AUTO) && !self.storage.contains(StorageClasses::REF)
    }
}
