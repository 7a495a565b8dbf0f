//! Typed statements. `break` and `continue` are `Goto`s, and every `foreach` is a loop or a call.

use std::ops::Deref;

use crate::{Aggregate, Expr, Model, Span, Var};

#[derive(Clone, Copy)]
pub struct Stmt(pub &'static StmtData);

pub struct StmtData {
    pub kind: StmtKind,
    pub span: Span,
}

/// Numbered within a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Copy)]
pub enum StmtKind {
    /// A scope: its variables and guards end with it. The parts of `If`, `Loop`, `Switch`, `Try`, `Guard` and `Contract`
    /// are scopes too.
    Block(&'static [Stmt]),
    /// Statements that belong to the enclosing scope.
    Sequence(&'static [Stmt]),
    Expr(Expr),
    /// A local, bound if it is `ref`. No initialiser is `= void`. It is destroyed when its scope is left.
    Declare(Var, Option<Expr>),
    If(Expr, Stmt, Option<Stmt>),
    Loop(&'static Loop),
    Switch(&'static Switch),
    Label(Label),
    /// May leave scopes, and enter ones that have declared nothing that needs an end.
    Goto(Label),
    /// Of a `ref` function, an lvalue. A `void` function's may be any `void` expression.
    Return(Option<Expr>),
    /// `scope (…)`, for the rest of the enclosing scope.
    Guard(GuardKind, Stmt),
    Try(Stmt, &'static [Catch]),
    /// The body, then what runs however it is left.
    Finally(Stmt, Stmt),
    /// Left out of native code when its kind of check is off.
    Contract(ContractKind, Stmt),
    /// What a `final switch` does when nothing matches.
    SwitchError,
    Asm(&'static Asm),
}

pub struct Loop {
    pub condition: Option<Expr>,
    /// False for `do … while`.
    pub tests_first: bool,
    pub body: Stmt,
    pub step: Option<Expr>,
    /// Placed after the body, and after the loop, both in the scope that holds the loop.
    pub continue_label: Label,
    pub break_label: Label,
}

pub struct Switch {
    /// Integral, or a slice of characters.
    pub value: Expr,
    pub cases: &'static [Case],
    /// Like those of the cases, a label in `body`; or `break_label`.
    pub default: Label,
    pub body: Stmt,
    /// Placed after the switch.
    pub break_label: Label,
}

#[derive(Clone, Copy)]
pub struct Case {
    /// An `Int` or a `String`. Any other expression is compared at run time, before the constants are.
    pub value: Expr,
    /// The end of `case value: .. case last:`.
    pub last: Option<u64>,
    pub label: Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuardKind {
    Exit,
    Success,
    Failure,
}

#[derive(Clone, Copy)]
pub struct Catch {
    pub class: Aggregate,
    pub var: Option<Var>,
    pub body: Stmt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContractKind {
    Precondition,
    Postcondition,
    Invariant,
}

pub enum Asm {
    /// Each operand has its symbolic name, if any, and its constraint.
    Gcc {
        template: &'static str,
        outputs: &'static [AsmOperand],
        inputs: &'static [AsmOperand],
        clobbers: &'static [&'static str],
    },
    /// DMD's style, in an assembler's Intel syntax. `${n}` stands for the memory of operand `n`, a place with the constraint
    /// `m`, and `${n:c}` for the symbol of one that is an address, with the constraint `s`. It may also change the flags,
    /// memory and any vector register. If a function runs off its end right after it, the result is in the usual registers.
    Intel { template: &'static str, operands: &'static [AsmOperand], clobbers: &'static [&'static str], is_naked: bool },
}

#[derive(Clone, Copy)]
pub struct AsmOperand {
    pub name: Option<crate::Name>,
    pub constraint: &'static str,
    pub value: Expr,
}

impl Deref for Stmt {
    type Target = StmtData;

    fn deref(&self) -> &StmtData {
        self.0
    }
}

impl Model {
    pub fn stmt(&self, span: Span, kind: StmtKind) -> Stmt {
        Stmt(self.alloc(StmtData { kind, span }))
    }
}
