//! Statements.

use martite_diagnostics::Span;

use super::{Parsed, Parser};
use crate::ast::*;
use crate::lexer::Kind;

impl Parser<'_> {
    /// Braces, in the scope that is open.
    pub(super) fn parse_block(&mut self) -> Parsed<Stmt> {
        let start = self.peek().span;
        let stmts = self.parse_statements()?;
        Ok(Stmt { span: self.since(start), kind: StmtKind::Block(stmts) })
    }

    pub(super) fn parse_statements(&mut self) -> Parsed<&'static [Stmt]> {
        self.expect("{")?;
        let mut stmts = Vec::new();
        while self.is_block_open()? {
            stmts.extend(self.recovering(Self::parse_block_item));
        }
        Ok(self.slice(&stmts))
    }

    fn at_label(&self) -> bool {
        matches!(self.peek().text, "case" | "default") || self.peek().kind == Kind::Name && self.ahead(1).text == ":"
    }

    /// A statement, a declaration or a label.
    fn parse_block_item(&mut self) -> Parsed<Stmt> {
        let (start, mark) = (self.peek().span, self.items.len());
        let kind = self.nested(Self::parse_stmt_kind);
        let (span, items) = (self.since(start), self.items.split_off(mark));
        Ok(match kind? {
            StmtKind::Declarations(_) => Stmt { span, kind: StmtKind::Declarations(self.slice(&items)) },
            kind => Stmt { span, kind },
        })
    }

    /// The body of an `if`, a loop or a `switch`, with its labels.
    fn parse_body(&mut self) -> Parsed<&'static Stmt> {
        let (start, mut stmts) = (self.peek().span, Vec::new());
        while self.at_label() {
            stmts.push(self.parse_block_item()?);
        }
        let last = self.scoped(Self::parse_block_item)?;
        if stmts.is_empty() {
            return Ok(self.alloc(last));
        }
        stmts.push(last);
        Ok(self.alloc(Stmt { span: self.since(start), kind: StmtKind::Block(self.slice(&stmts)) }))
    }

    fn parse_stmt_kind(&mut self) -> Parsed<StmtKind> {
        if self.at_label() {
            return self.parse_label();
        }
        if self.at_attribute(0) {
            // `__attribute__((fallthrough));`
            let start = self.position;
            self.parse_attributes(&mut Attributes::default())?;
            self.position = if self.at(";") { self.position } else { start };
        }
        if self.at_type(0) || matches!(self.peek().text, "_Static_assert" | ";") {
            return self.parse_declaration().map(|()| StmtKind::Declarations(&[]));
        }
        let (start, keyword) = (self.position, self.bump());
        let kind = match keyword.text {
            "{" => {
                self.position = start;
                return self.scoped(Self::parse_statements).map(StmtKind::Block);
            }
            "if" => {
                let (condition, then) = (self.parenthesized(Self::parse_expr)?, self.parse_body()?);
                return Ok(StmtKind::If(condition, then, self.eat("else").then(|| self.parse_body()).transpose()?));
            }
            "switch" => return Ok(StmtKind::Switch(self.parenthesized(Self::parse_expr)?, self.parse_body()?)),
            "while" => {
                let (condition, body) = (Some(self.parenthesized(Self::parse_expr)?), self.parse_body()?);
                return Ok(StmtKind::Loop(self.alloc(Loop { condition, tests_first: true, step: None, body })));
            }
            "for" => return self.scoped(|parser| parser.parse_for(keyword.span)),
            "do" => {
                let body = self.parse_body()?;
                self.expect("while")?;
                let condition = Some(self.parenthesized(Self::parse_expr)?);
                StmtKind::Loop(self.alloc(Loop { condition, tests_first: false, step: None, body }))
            }
            "goto" if self.eat("*") => StmtKind::ComputedGoto(self.parse_expr()?),
            "goto" => StmtKind::Goto(self.parse_name()?),
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "return" => StmtKind::Return(self.parse_expr_before(";")?),
            "asm" => self.parse_asm()?,
            "__label__" => return self.malformed(keyword.span, "local labels are not supported"),
            _ => {
                self.position = start;
                StmtKind::Expr(self.parse_expr()?)
            }
        };
        self.expect(";").map(|()| kind)
    }

    fn parse_expr_before(&mut self, end: &str) -> Parsed<Option<&'static Expr>> {
        (!self.at(end)).then(|| self.parse_expr()).transpose()
    }

    fn parse_label(&mut self) -> Parsed<StmtKind> {
        let kind = if self.eat("case") {
            let first = self.parse_conditional()?;
            StmtKind::Case(first, self.eat("...").then(|| self.parse_conditional()).transpose()?)
        } else if self.eat("default") {
            StmtKind::Default
        } else {
            StmtKind::Label(self.parse_name()?)
        };
        self.expect(":").map(|()| kind)
    }

    fn parse_for(&mut self, start: Span) -> Parsed<StmtKind> {
        self.expect("(")?;
        let init = self.parse_block_item()?;
        if !matches!(init.kind, StmtKind::Declarations(_) | StmtKind::Expr(_)) {
            return self.malformed(init.span, "a `for` starts with a declaration or an expression");
        }
        let condition = self.parse_expr_before(";")?;
        self.expect(";")?;
        let step = self.parse_expr_before(")")?;
        self.expect(")")?;
        let body = self.parse_body()?;
        let kind = StmtKind::Loop(self.alloc(Loop { condition, tests_first: true, step, body }));
        Ok(StmtKind::Block(self.slice(&[init, Stmt { span: self.since(start), kind }])))
    }

    fn parse_asm(&mut self) -> Parsed<StmtKind> {
        while self.eat("volatile") || self.eat("inline") {}
        if self.at("goto") {
            return self.malformed(self.peek().span, "inline assembly that jumps to labels is not supported");
        }
        self.expect("(")?;
        let mut template = self.parse_text()?;
        if self.at(")") {
            template = self.arena.alloc_str(&template.replace('%', "%%"));
        }
        let outputs = self.parse_asm_section(Self::parse_asm_operand)?;
        let inputs = self.parse_asm_section(Self::parse_asm_operand)?;
        let clobbers = self.parse_asm_section(Self::parse_text)?;
        self.expect(")").map(|()| StmtKind::Asm(self.alloc(Asm { template, outputs, inputs, clobbers })))
    }

    fn parse_asm_section<T: Copy>(&mut self, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<&'static [T]> {
        let mut parts = Vec::new();
        if self.eat(":") && !self.at(":") && !self.at(")") {
            while parts.is_empty() || self.eat(",") {
                parts.push(parse(self)?);
            }
        }
        Ok(self.slice(&parts))
    }

    fn parse_asm_operand(&mut self) -> Parsed<AsmOperand> {
        let mut name = None;
        if self.eat("[") {
            name = Some(self.parse_name()?);
            self.expect("]")?;
        }
        Ok(AsmOperand { name, constraint: self.parse_text()?, value: self.parenthesized(Self::parse_expr)? })
    }
}
