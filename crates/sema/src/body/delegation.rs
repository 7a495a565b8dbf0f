//! A constructor that calls another does so once on each path.

use crate::prelude::*;

/// Where one path through a constructor stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Path {
    BeforeCall,
    AfterCall,
    Ended,
}

type Followed = Result<Path, (Span, &'static str)>;

/// The places of `this(…)` and `super(…)` in a constructor.
struct Delegations<'a>(&'a [Span]);

impl Sema {
    pub(super) fn check_delegation_paths(&mut self, func: Func, body: Stmt) -> Checked<()> {
        let calls = self.func_state(func).delegations.borrow();
        if calls.is_empty() {
            return Ok(());
        }
        match Delegations(&calls).follow(body, Path::BeforeCall) {
            Ok(Path::BeforeCall) => fail!(
                self,
                func.span,
                "misplaced-constructor-call",
                "this constructor can end without calling `this(…)` or `super(…)`"
            ),
            Ok(_) => Ok(()),
            Err((span, text)) => fail!(self, span, "misplaced-constructor-call", "{text}"),
        }
    }
}

impl Delegations<'_> {
    fn follow(&self, stmt: Stmt, path: Path) -> Followed {
        match stmt.kind {
            StmtKind::If(condition, then, otherwise) => {
                let path = self.follow_expr(condition, path)?;
                let taken = self.follow(then, path)?;
                join(stmt.span, taken, otherwise.map_or(Ok(path), |otherwise| self.follow(otherwise, path))?)
            }
            StmtKind::Return(_) if path == Path::BeforeCall => {
                Err((stmt.span, "this returns before the call of `this(…)` or `super(…)`"))
            }
            StmtKind::Return(_) => Ok(Path::Ended),
            _ => {
                let mut followed = Ok(path);
                stmt.for_each_part(&mut |part| {
                    followed = followed.and_then(|path| match part {
                        Part::Stmt(inner) => self.follow(inner, path),
                        Part::Expr(expr) => self.follow_expr(expr, path),
                    });
                });
                followed
            }
        }
    }

    fn follow_expr(&self, expr: Expr, path: Path) -> Followed {
        let after = match expr.kind {
            ExprKind::Conditional(&[condition, then, otherwise]) => {
                let path = self.follow_expr(condition, path)?;
                join(expr.span, self.follow_expr(then, path)?, self.follow_expr(otherwise, path)?)?
            }
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let path = self.follow_expr(left, path)?;
                join(expr.span, path, self.follow_expr(right, path)?)?
            }
            _ => {
                let mut followed = Ok(path);
                expr.for_each_operand(&mut |operand| {
                    followed = followed.and_then(|path| self.follow_expr(operand, path));
                });
                followed?
            }
        };
        match after {
            _ if expr.ty.is_noreturn() => Ok(Path::Ended),
            _ if !self.is_call(expr) => Ok(after),
            Path::AfterCall => Err((expr.span, "a constructor has been called on this path already")),
            _ => Ok(Path::AfterCall),
        }
    }

    fn is_call(&self, expr: Expr) -> bool {
        matches!(expr.kind, ExprKind::Call(&Call { callee: Callee::Direct(func, _), .. }) if func.kind == FuncKind::Constructor)
            && self.0.contains(&expr.span)
    }
}

fn join(span: Span, one: Path, other: Path) -> Followed {
    match (one, other) {
        (Path::Ended, path) | (path, Path::Ended) => Ok(path),
        _ if one == other => Ok(one),
        _ => Err((span, "only one path through this calls `this(…)` or `super(…)`")),
    }
}
