//! Statements: the dispatch, blocks, and the simple forms.

mod asm;
mod branch;
mod exception;
mod foreach;
mod intel_asm;
mod jump;
mod loops;
mod switch;
mod with;

pub(crate) use jump::{Exit, JumpKind, Jumps, NamedLabel};

use crate::body::BodyState;
use crate::prelude::*;

/// The state of the function whose statements are being checked.
pub(crate) fn body_of(scope: Scope) -> &'static BodyState {
    scope.body().expect("a statement stands in a body")
}

/// Whether the statement can leave a name in the scope that holds it.
fn may_declare(stmt: &ast::Stmt) -> bool {
    use ast::StmtKind::{Conditional, Decl, Labeled, Mixin, Pragma, StaticForeach};
    matches!(stmt.kind, Decl(_) | Mixin(_) | Conditional(_) | StaticForeach(_) | Pragma(..) | Labeled(..))
}

/// The statements in braces, or the one statement.
fn opened(stmt: &'static ast::Stmt) -> &'static [ast::Stmt] {
    if let ast::StmtKind::Block(stmts) = stmt.kind { stmts } else { std::slice::from_ref(stmt) }
}

impl Sema {
    pub(crate) fn block(&self, span: Span, stmts: &[Stmt]) -> Stmt {
        self.m.stmt(span, StmtKind::Block(self.m.slice(stmts)))
    }

    pub(crate) fn expr_stmt(&self, expr: Expr) -> Stmt {
        self.m.stmt(expr.span, StmtKind::Expr(expr))
    }

    /// A statement with a scope of its own.
    pub(crate) fn check_scoped(&mut self, scope: Scope, stmt: &'static ast::Stmt) -> Checked<Stmt> {
        self.check_block(scope, stmt.span, opened(stmt))
    }

    fn check_block(&mut self, scope: Scope, span: Span, stmts: &'static [ast::Stmt]) -> Checked<Stmt> {
        let scope = if stmts.iter().any(may_declare) { scope.child(self.m, ScopeKind::Local) } else { scope };
        let mut out = Vec::with_capacity(stmts.len());
        if let Err(error) = self.check_stmts(scope, stmts, &mut out) {
            if self.is_speculating() {
                return Err(error);
            }
            body_of(scope).host().has_failed.set(true);
        }
        Ok(self.block(span, &out))
    }

    pub(crate) fn check_stmts(
        &mut self,
        scope: Scope,
        stmts: &'static [ast::Stmt],
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let mut result = Ok(());
        for (index, stmt) in stmts.iter().enumerate() {
            let (mark, first, operations) = (self.log.mark(), out.len(), self.array_operations);
            let listed = body_of(scope).listed_overlaps.borrow().len();
            result = result.and(self.check_stmt(scope, stmt, out));
            result = result.and(self.check_listed_overlaps(scope, listed, &out[first..]));
            if self.array_operations != operations && self.log.mark() == mark {
                result = result.and(out[first..].iter().try_for_each(|&checked| self.refuse_stray_operations(checked)));
            }
            if self.log.mark() == mark {
                result = result.and(self.check_fallthrough(scope, stmt, stmts.get(index + 1), out));
            } else {
                self.blame(mark, stmt.span);
            }
            if result.is_err() && self.is_speculating() {
                break;
            }
        }
        result
    }

    fn check_stmt(&mut self, scope: Scope, stmt: &'static ast::Stmt, out: &mut Vec<Stmt>) -> Checked<()> {
        use ast::StmtKind as Syntax;
        let span = stmt.span;
        self.m.focus.set(span);
        let checked = match stmt.kind {
            Syntax::Empty => return Ok(()),
            Syntax::Block(stmts) => self.check_block(scope, span, stmts),
            Syntax::Expr(expr) => {
                self.check_effect(scope, expr).map(|effect| self.m.stmt(span, StmtKind::Expr(effect)))
            }
            Syntax::Decl(decls) => {
                return decls.iter().map(|decl| self.declare_local(scope, decl, out)).fold(Ok(()), Result::and);
            }
            Syntax::If(syntax) => self.check_if(scope, span, syntax),
            Syntax::While(test, body) => self.repeatedly(scope, |sema| sema.check_while(scope, span, test, body)),
            Syntax::DoWhile(body, condition) => {
                self.repeatedly(scope, |sema| sema.check_do_while(scope, span, body, condition))
            }
            Syntax::For(syntax) => self.repeatedly(scope, |sema| sema.check_for(scope, span, syntax)),
            Syntax::Foreach(syntax) => self.check_foreach(scope, span, syntax),
            Syntax::StaticForeach(syntax) => {
                let iterations = self.static_foreach_scopes(scope, span, &syntax.head)?;
                return iterations.into_iter().try_for_each(|inner| self.check_stmts(inner, opened(syntax.body), out));
            }
            Syntax::Switch(syntax) => self.check_switch(scope, span, syntax),
            Syntax::Case(syntax) => return self.check_case(scope, span, syntax, out),
            Syntax::Default(body) => return self.check_default(scope, span, body, out),
            Syntax::Break(label) => self.check_break(scope, span, label),
            Syntax::Continue(label) => self.check_continue(scope, span, label),
            Syntax::Return(value) => self.check_return(scope, span, value),
            Syntax::Goto(label) => Ok(self.goto_named(scope, span, label)),
            Syntax::GotoCase(value) => self.check_goto_case(scope, span, value),
            Syntax::GotoDefault => self.check_goto_default(scope, span),
            Syntax::Labeled(name, inner) => return self.check_labeled(scope, span, name, inner, out),
            Syntax::With(subject, body) => self.check_with(scope, span, subject, body),
            Syntax::Synchronized(monitor, body) => self.check_synchronized(scope, span, monitor, body),
            Syntax::Try(syntax) => self.check_try(scope, span, syntax),
            Syntax::Throw(value) => self.check_throw(scope, span, value),
            Syntax::ScopeGuard(kind, body) => self.check_scope_guard(scope, span, kind, body),
            Syntax::Conditional(syntax) => return self.check_conditional_stmt(scope, span, syntax, out),
            Syntax::Pragma(pragma, inner) => return self.check_pragma_stmt(scope, pragma, inner, out),
            Syntax::Mixin(arguments) => {
                let source = self.mixin_source(scope, span, arguments)?;
                let parsed = self.parser.parse_stmts(source);
                let stmts = self.accept_parsed(scope, parsed)?;
                return self.nested(span, |sema| sema.check_stmts(scope, stmts, out));
            }
            Syntax::Asm(syntax) => self.check_asm(scope, span, syntax),
        };
        checked.map(|checked| out.push(checked))
    }

    /// An expression whose value is not used.
    pub(crate) fn check_effect(&mut self, scope: Scope, syntax: &'static ast::Expr) -> Checked<Expr> {
        if let ast::ExprKind::Comma(first, second) = syntax.without_parens().kind {
            let (first, second) = (self.check_effect(scope, first)?, self.check_effect(scope, second)?);
            return Ok(self.after(Some(first), second));
        }
        let value = self.check_expr(scope, syntax)?;
        if self.is_array_operation(value) {
            self.settle(value)?;
        }
        self.check_discardable(scope, syntax, value)?;
        self.discard(value)
    }

    fn check_pragma_stmt(
        &mut self,
        scope: Scope,
        pragma: &'static ast::Pragma,
        inner: &'static ast::Stmt,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        match (pragma.name.as_str(), inner.kind) {
            (name, ast::StmtKind::Decl(decls)) if crate::decl::attributes::is_declaration_pragma(name) => {
                let attribute = ast::Attribute { span: pragma.span, kind: ast::AttributeKind::Pragma(pragma) };
                return decls.iter().try_for_each(|decl| {
                    let attrs =
                        ast::Attributes { list: self.m.slice(&[&[attribute], decl.attrs.list].concat()), ..decl.attrs };
                    self.declare_local(scope, self.m.alloc(ast::Decl { attrs, ..*decl }), out)
                });
            }
            ("inline", _) => {
                let func = body_of(scope).host().func;
                let inline = self.pragma_integer(scope.with(ScopeFlags::COMPILE_TIME), pragma)?.map(|value| value != 0);
                func.extras.set(Some(self.m.alloc(Extras { inline, ..func.extras() })));
            }
            ("LDC_never_inline", _) => {
                let func = body_of(scope).host().func;
                func.extras.set(Some(self.m.alloc(Extras { inline: Some(false), ..func.extras() })));
            }
            // It permits what no back end here forbids.
            ("msg", kind) if !matches!(kind, ast::StmtKind::Empty) => {
                fail!(self, pragma.span, "bad-pragma", "`pragma(msg)` needs a `;` after it")
            }
            ("LDC_allow_inline", _) => {}
            _ => self.run_pragma(scope, pragma)?,
        }
        self.check_stmts(scope, opened(inner), out)
    }

    /// Declares a nameless local that starts with `value`, and gives it as an lvalue.
    pub(crate) fn hold(&mut self, scope: Scope, value: Expr, storage: Storage, out: &mut Vec<Stmt>) -> Expr {
        let var = self.temporary(scope, value.span, value.ty, storage);
        out.push(self.m.stmt(value.span, StmtKind::Declare(var, Some(value))));
        self.local_expr(value.span, var)
    }

    /// As [`Self::hold`], but an lvalue is referred to, not copied.
    pub(crate) fn hold_in_place(&mut self, scope: Scope, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        self.hold(scope, value, if value.is_lvalue() { Storage::REF } else { Storage::empty() }, out)
    }
}
