//! Statements.

use martite_diagnostics::{Diagnostic, Severity};

use super::attribute::qualifier;
use super::cursor::{Cursor, List, fail};
use crate::ast::{
    Binding, Case, Catch, ConditionalStmt, ExprKind, For, Foreach, ForeachHead, If, ScopeGuardKind, Stmt, StmtKind,
    StorageClasses, Switch, Test, Try,
};
use crate::lexer::Parsed;
use crate::token::Tok;

/// Whether a statement that starts with this token is always a declaration.
fn starts_declaration(kind: Tok) -> bool {
    use Tok::*;
    matches!(kind, Alias | Enum | Struct | Union | Class | Interface | Template | Static | Extern | Align | Deprecated)
        || matches!(kind, Abstract | Final | Auto | Scope | Gshared | Pure | Nothrow | At)
}

impl Cursor<'_> {
    /// Statements up to a `}` or the end of the text.
    pub fn parse_stmts(&mut self) -> Parsed<&'static [Stmt]> {
        self.parse_stmts_until(|kind, _| matches!(kind, Tok::RightBrace | Tok::End))
    }

    fn parse_stmts_until(&mut self, is_end: fn(Tok, &[Stmt]) -> bool) -> Parsed<&'static [Stmt]> {
        let mut stmts = List::new();
        let outer = std::mem::take(&mut self.awaits_else);
        while !is_end(self.kind(), &stmts) {
            let start = self.start();
            self.parse_stmt().map(|stmt| stmts.push(stmt)).or_else(|error| self.recover(start, error))?;
        }
        self.awaits_else = outer;
        Ok(self.alloc_slice(&stmts))
    }

    pub fn parse_block_ref(&mut self) -> Parsed<&'static Stmt> {
        if self.at(Tok::LeftBrace) { self.parse_stmt_ref() } else { self.expected("`{`") }
    }

    fn parse_stmt_ref(&mut self) -> Parsed<&'static Stmt> {
        self.parse_stmt().map(|stmt| self.alloc(stmt))
    }

    /// The statement that another controls, which may not be a lone `;`.
    fn parse_body(&mut self) -> Parsed<&'static Stmt> {
        if self.at(Tok::Semicolon) {
            return fail(self.token.span, "empty-statement", "write `{ }` for an empty body, not `;`");
        }
        self.parse_stmt_ref()
    }

    fn parse_stmt(&mut self) -> Parsed<Stmt> {
        let start = self.start();
        let kind = self.nested(Self::parse_stmt_kind)?;
        Ok(Stmt { span: self.span_from(start), kind })
    }

    fn parse_stmt_kind(&mut self) -> Parsed<StmtKind> {
        match (self.kind(), self.peek(1)) {
            (Tok::LeftBrace, _) => self.parse_block(),
            (Tok::Semicolon, _) => self.terminated(StmtKind::Empty),
            (Tok::Identifier, Tok::Colon) => self.parse_labeled(),
            (Tok::If, _) => self.parse_if(),
            (Tok::While, _) => {
                self.after_keyword(|p| Ok(StmtKind::While(p.parse_test().map(|it| p.alloc(it))?, p.parse_body()?)))
            }
            (Tok::Do, _) => self.after_keyword(Self::parse_do_while),
            (Tok::For, _) => self.after_keyword(Self::parse_for),
            (Tok::Foreach | Tok::ForeachReverse, _) => self.parse_foreach().map(StmtKind::Foreach),
            (Tok::Static, Tok::Foreach | Tok::ForeachReverse) => {
                self.after_keyword(Self::parse_foreach).map(StmtKind::StaticForeach)
            }
            (Tok::Switch, _) | (Tok::Final, Tok::Switch) => self.parse_switch(),
            (Tok::Case, _) => self.after_keyword(|p| p.parse_case(|p| p.parse_stmts_until(ends_case))),
            (Tok::Default, _) => self.after_keyword(Self::parse_case_body).map(StmtKind::Default),
            (Tok::Break | Tok::Continue | Tok::Goto | Tok::Return | Tok::Throw, _) => self.parse_jump(),
            (Tok::With, _) => {
                self.after_keyword(|p| Ok(StmtKind::With(p.in_parens(Self::parse_expr_ref)?, p.parse_body()?)))
            }
            (Tok::Synchronized, next) if next != Tok::Class => self.after_keyword(|p| {
                let monitor = (next == Tok::LeftParen).then(|| p.in_parens(Self::parse_expr_ref)).transpose()?;
                Ok(StmtKind::Synchronized(monitor, p.parse_body()?))
            }),
            (Tok::Try, _) => self.after_keyword(Self::parse_try),
            (Tok::Scope, Tok::LeftParen) => self.after_keyword(Self::parse_scope_guard),
            (Tok::Static, Tok::If) | (Tok::Version | Tok::Debug, _) => self.parse_conditional_stmt(),
            (Tok::Pragma, _) => {
                let pragma = self.parse_pragma()?;

                Ok(StmtKind::Pragma(pragma, self.parse_stmt_ref()?))
            }
            (Tok::Asm, _) => self.after_keyword(Self::parse_asm),
            (first, next) if self.at_declaration_stmt(first, next) => self.parse_one_decl().map(StmtKind::Decl),
            _ => {
                let expr = self.parse_expr_ref()?;
                self.terminated(if let ExprKind::Mixin(args) = expr.kind {
                    StmtKind::Mixin(args)
                } else {
                    StmtKind::Expr(expr)
                })
            }
        }
    }

    fn at_declaration_stmt(&mut self, first: Tok, next: Tok) -> bool {
        match first {
            Tok::Ref | Tok::Auto => !self.at_function_literal(),
            Tok::Import => next != Tok::LeftParen,
            Tok::Synchronized => true,
            Tok::Mixin | Tok::Const | Tok::Immutable | Tok::Shared | Tok::Inout if next != Tok::LeftParen => true,
            _ => starts_declaration(first) || self.at_declaration(),
        }
    }

    fn after_keyword<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.advance();
        parse(self)
    }

    fn terminated(&mut self, kind: StmtKind) -> Parsed<StmtKind> {
        self.expect(Tok::Semicolon).map(|()| kind)
    }

    fn parse_block(&mut self) -> Parsed<StmtKind> {
        let open = self.token.span;
        self.advance();
        let stmts = self.parse_stmts()?;
        if !self.eat(Tok::RightBrace) {
            return fail(open, "unclosed-brace", "this `{` is never closed");
        }
        Ok(StmtKind::Block(stmts))
    }

    fn parse_labeled(&mut self) -> Parsed<StmtKind> {
        let label = self.expect_name()?;
        let span = self.token.span;
        self.advance();
        let stmt = match self.kind() {
            Tok::RightBrace | Tok::End => self.alloc(Stmt { span, kind: StmtKind::Empty }),
            _ => self.parse_stmt_ref()?,
        };
        Ok(StmtKind::Labeled(label, stmt))
    }

    fn parse_if(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let test = self.parse_test()?;
        let (then, otherwise) = self.parse_branches(Self::parse_body)?;
        Ok(StmtKind::If(self.alloc(If { test, then, otherwise })))
    }

    /// What a condition covers, and what its `else` does.
    pub fn parse_branches<T>(&mut self, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<(T, Option<T>)> {
        let is_inner = std::mem::replace(&mut self.awaits_else, true);
        let then = parse(self)?;
        self.awaits_else = is_inner;
        let span = self.token.span;
        let otherwise = self.after(Tok::Else, parse)?;
        if is_inner && otherwise.is_some() && !matches!(self.kind(), Tok::Else | Tok::Catch | Tok::Finally) {
            let message = "this `else` could be read as the outer condition's; add braces";
            self.warnings.push(Diagnostic::new(Severity::Warning, span, "dangling-else", message));
        }
        Ok((then, otherwise))
    }

    fn parse_test(&mut self) -> Parsed<Test> {
        self.in_parens(|p| {
            let mut first = 0;
            while qualifier(p.peek(first)).is_some() {
                first += 1;
            }
            let declares = matches!(p.peek(first), Tok::Auto | Tok::Scope | Tok::Ref)
                || first > 0 && p.peek(first) == Tok::Identifier && p.peek(first + 1) == Tok::Assign
                || p.skip_to_declared_name().is_some_and(|name| p.peek(name + 1) == Tok::Assign);
            let binding = declares.then(|| p.parse_binding()).transpose()?;
            if declares {
                p.expect(Tok::Assign)?;
            }
            Ok(Test { binding, value: p.parse_expr_ref()? })
        })
    }

    fn parse_binding(&mut self) -> Parsed<Binding> {
        let mut storage = StorageClasses::NONE;
        loop {
            let class = match self.kind() {
                Tok::Auto => StorageClasses::AUTO,
                Tok::Scope => StorageClasses::SCOPE,
                Tok::Ref => StorageClasses::REF,
                Tok::Enum => StorageClasses::MANIFEST,
                Tok::Alias => StorageClasses::ALIAS,
                kind => match qualifier(kind) {
                    Some(class) if self.peek(1) != Tok::LeftParen => class,
                    _ => break,
                },
            };
            let start = self.start();
            self.advance();
            storage = self.add_storage_class(storage, class, start);
        }
        let is_lone_name =
            self.at(Tok::Identifier) && matches!(self.peek(1), Tok::Comma | Tok::Semicolon | Tok::Assign);
        let ty = if is_lone_name { None } else { Some(self.parse_type_ref()?) };

        Ok(Binding { span: self.token.span, storage, ty, name: self.expect_name()? })
    }

    fn parse_do_while(&mut self) -> Parsed<StmtKind> {
        let outer = std::mem::take(&mut self.awaits_else);
        let body = self.parse_body()?;
        self.awaits_else = outer;
        self.expect(Tok::While)?;
        let condition = self.in_parens(Self::parse_expr_ref)?;
        self.terminated(StmtKind::DoWhile(body, condition))
    }

    fn parse_for(&mut self) -> Parsed<StmtKind> {
        self.expect(Tok::LeftParen)?;
        let init = if self.eat(Tok::Semicolon) { None } else { Some(self.parse_stmt_ref()?) };
        let condition = self.optional_until(Tok::Semicolon, Self::parse_expr_ref)?;
        let step = self.optional_until(Tok::RightParen, Self::parse_expr_ref)?;
        let body = self.parse_body()?;
        Ok(StmtKind::For(self.alloc(For { init, condition, step, body })))
    }

    fn parse_foreach(&mut self) -> Parsed<&'static Foreach> {
        let (head, body) = (self.parse_foreach_head()?, self.parse_body()?);
        Ok(self.alloc(Foreach { head, body }))
    }

    pub fn parse_foreach_head(&mut self) -> Parsed<ForeachHead> {
        let is_reverse = self.at(Tok::ForeachReverse);
        self.advance();
        self.in_parens(|p| {
            let variables = p.separated(Tok::Comma, Self::parse_binding)?;
            for idle in variables.iter().filter(|variable| variable.has_idle_auto()) {
                p.complain(idle.span, "misplaced-attribute", Binding::IDLE_AUTO);
            }
            p.expect(Tok::Semicolon)?;
            let aggregate = p.parse_expr_ref()?;
            let upper = p.after(Tok::DotDot, Self::parse_expr_ref)?;
            if let (Some(_), [_, extra, ..]) = (upper, variables) {
                return fail(extra.span, "foreach-variable-count", "a `foreach` over `a .. b` has one variable");
            }
            Ok(ForeachHead { is_reverse, variables, aggregate, upper })
        })
    }

    fn parse_switch(&mut self) -> Parsed<StmtKind> {
        let is_final = self.eat(Tok::Final);
        self.advance();
        let test = self.parse_test()?;
        let body = self.parse_unbraced_case()?;
        Ok(StmtKind::Switch(self.alloc(Switch { is_final, test, body })))
    }

    /// The body of a `switch`. Without braces around it, a case has one statement.
    fn parse_unbraced_case(&mut self) -> Parsed<&'static Stmt> {
        let start = self.start();
        if self.eat(Tok::Default) {
            self.expect(Tok::Colon)?;
            let body = self.nested(Self::parse_unbraced_case)?;
            return Ok(
                self.alloc(Stmt { span: self.span_from(start), kind: StmtKind::Default(std::slice::from_ref(body)) })
            );
        }
        if !self.eat(Tok::Case) {
            return self.parse_body();
        }
        let kind = self.nested(|p| p.parse_case(|p| p.parse_unbraced_case().map(std::slice::from_ref)))?;
        Ok(self.alloc(Stmt { span: self.span_from(start), kind }))
    }

    fn parse_case(&mut self, parse_body: fn(&mut Self) -> Parsed<&'static [Stmt]>) -> Parsed<StmtKind> {
        if self.at(Tok::Colon) {
            return self.expected("a value after `case`");
        }
        let values = self.list_until(Tok::Colon, Self::parse_assign)?;
        let last = self.after(Tok::DotDot, |p| {
            p.expect(Tok::Case)?;
            let last = p.parse_assign_ref()?;
            p.expect(Tok::Colon).map(|()| last)
        })?;
        if let (Some(_), [_, extra, ..]) = (last, values) {
            return fail(extra.span, "case-range-with-list", "a range of cases starts with one value");
        }
        let body = parse_body(self)?;
        Ok(StmtKind::Case(self.alloc(Case { values, last, body })))
    }

    fn parse_case_body(&mut self) -> Parsed<&'static [Stmt]> {
        self.expect(Tok::Colon)?;
        self.parse_stmts_until(ends_case)
    }

    fn parse_jump(&mut self) -> Parsed<StmtKind> {
        let keyword = self.kind();
        self.advance();
        let kind = match keyword {
            Tok::Break => StmtKind::Break(self.eat_name()),
            Tok::Continue => StmtKind::Continue(self.eat_name()),
            Tok::Throw => StmtKind::Throw(self.parse_expr_ref()?),
            Tok::Return => return self.optional_until(Tok::Semicolon, Self::parse_expr_ref).map(StmtKind::Return),
            _ if self.eat(Tok::Case) => {
                return self.optional_until(Tok::Semicolon, Self::parse_expr_ref).map(StmtKind::GotoCase);
            }
            _ if self.eat(Tok::Default) => StmtKind::GotoDefault,
            _ => StmtKind::Goto(self.expect_name()?),
        };
        self.terminated(kind)
    }

    fn parse_try(&mut self) -> Parsed<StmtKind> {
        let outer = std::mem::take(&mut self.awaits_else);
        let body = self.parse_body()?;
        self.awaits_else = outer;
        let mut catches = List::new();
        while self.at(Tok::Catch) {
            let start = self.start();
            self.advance();
            if !self.at(Tok::LeftParen) {
                self.complain(
                    self.span_from(start),
                    "unexpected-token",
                    "a `catch` must say what it catches, as in `catch (Throwable)`",
                );
                self.parse_body()?;
                return Ok(StmtKind::Empty);
            }
            let (ty, name) = self.in_parens(|p| Ok((p.parse_type_ref()?, p.eat_name())))?;
            catches.push(Catch { span: self.span_from(start), ty, name, body: self.parse_body()? });
        }
        let finally = self.after(Tok::Finally, Self::parse_body)?;
        if catches.is_empty() && finally.is_none() {
            return self.expected("`catch` or `finally`");
        }
        Ok(StmtKind::Try(self.alloc(Try { body, catches: self.alloc_slice(&catches), finally })))
    }

    fn parse_scope_guard(&mut self) -> Parsed<StmtKind> {
        let kind = self.in_parens(|p| {
            let kind = match p.identifier_text() {
                Some("exit") => ScopeGuardKind::Exit,
                Some("success") => ScopeGuardKind::Success,
                Some("failure") => ScopeGuardKind::Failure,
                _ => return p.expected("`exit`, `success` or `failure`"),
            };
            p.advance();
            Ok(kind)
        })?;
        Ok(StmtKind::ScopeGuard(kind, self.parse_body()?))
    }

    fn parse_conditional_stmt(&mut self) -> Parsed<StmtKind> {
        let condition = self.parse_condition()?;
        let (then, otherwise) = self.parse_branches(Self::parse_body)?;
        Ok(StmtKind::Conditional(self.alloc(ConditionalStmt { condition, then, otherwise })))
    }
}

/// `else` ends a case that is itself the branch of a `static if`.
/// A condition after its `break` can only hold further cases.
fn ends_case(kind: Tok, so_far: &[Stmt]) -> bool {
    matches!(kind, Tok::Case | Tok::Default | Tok::RightBrace | Tok::Else | Tok::End)
        || matches!(kind, Tok::Debug | Tok::Version) && matches!(so_far, [.., Stmt { kind: StmtKind::Break(_), .. }])
}
