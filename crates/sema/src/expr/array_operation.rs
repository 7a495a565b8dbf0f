//! Operations on whole arrays, such as `a[] = b[] * 2 + c[]`, which druntime's `_arrayOp` carries out.

use crate::prelude::*;

/// An operation in postfix order: the types of its operands and the spellings of its operators, and the operands.
#[derive(Default)]
struct Postfix {
    steps: Vec<Entity>,
    operands: Vec<Expr>,
}

impl Sema {
    pub(crate) fn is_array_operation(&self, expr: Expr) -> bool {
        match expr.kind {
            ExprKind::Paint(inner) | ExprKind::Cast(inner) | ExprKind::Slice(inner, None) => {
                expr.ty.is_slice() && self.is_array_operation(inner)
            }
            ExprKind::Binary(..) | ExprKind::Unary(..) => expr.ty.is_slice(),
            _ => false,
        }
    }

    /// `target[] = value`, or `target[] op= value`.
    pub(crate) fn array_assignment(
        &mut self,
        scope: Scope,
        span: Span,
        op: Option<ast::BinaryOp>,
        target: Expr,
        value: Expr,
    ) -> Checked<Expr> {
        let mut postfix = Postfix::default();
        self.add_to_postfix(target, &mut postfix);
        self.add_to_postfix(value, &mut postfix);
        self.add_operator(span, &format!("{}=", op.map_or("", ast::BinaryOp::spelling)), &mut postfix);
        self.call_runtime(scope, span, "_arrayOp", Some(&postfix.steps), &postfix.operands)
    }

    /// A static array that holds the result of an operation.
    pub(crate) fn array_from_operation(&mut self, scope: Scope, value: Expr, ty: Type) -> Checked<Expr> {
        let (span, plain) = (value.span, self.m.unqualified(ty.base()));
        let result = self.temporary(scope, span, plain, Storage::empty());
        result.mark(VarFlags::NO_DESTROY);
        let blank = self.init_expr(span, plain)?;
        let (declared, array) =
            (self.m.expr(span, self.m.void(), ExprKind::Declare(result, blank)), self.local_expr(span, result));
        let slice = self.as_slice(array);
        let filled = self.array_assignment(scope, span, None, slice, value)?;
        Ok(self.after(Some(self.after(Some(declared), filled)), self.m.expr(span, ty, ExprKind::Move(array))))
    }

    fn add_operator(&self, span: Span, spelling: &str, postfix: &mut Postfix) {
        postfix.steps.push(Entity::value(self.string_expr(span, spelling)));
    }

    fn add_to_postfix(&self, expr: Expr, postfix: &mut Postfix) {
        match (expr.kind, self.is_array_operation(expr)) {
            (ExprKind::Paint(inner) | ExprKind::Cast(inner) | ExprKind::Slice(inner, None), true) => {
                self.add_to_postfix(inner, postfix)
            }
            (ExprKind::Binary(op, left, right), true) => {
                self.add_to_postfix(left, postfix);
                self.add_to_postfix(right, postfix);
                self.add_operator(expr.span, op.spelling(), postfix);
            }
            (ExprKind::Unary(op, operand), true) => {
                self.add_to_postfix(operand, postfix);
                self.add_operator(expr.span, if op == UnaryOp::Negate { "u-" } else { "u~" }, postfix);
            }
            _ => {
                let operand = match expr.ty.base_kind() {
                    TypeKind::Array(element, _) => {
                        self.m.expr(expr.span, self.m.slice_of(element), ExprKind::Slice(expr, None))
                    }
                    _ => expr,
                };
                postfix.steps.push(Entity::Type(self.m.unqualified(operand.ty)));
                postfix.operands.push(operand);
            }
        }
    }

    /// An assignment turns its operation into a call, so one that is left has nowhere to put its result.
    pub(crate) fn refuse_stray_operations(&mut self, stmt: Stmt) -> Checked<()> {
        let mut outcome = Ok(());
        stmt.for_each_part(&mut |part| match part {
            Part::Stmt(inner) => outcome = outcome.and(self.refuse_stray_operations(inner)),
            Part::Expr(expr) => outcome = outcome.and(self.refuse_operations_in(expr)),
        });
        outcome
    }

    fn refuse_operations_in(&mut self, expr: Expr) -> Checked<()> {
        if matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Unary(..)) && self.is_array_operation(expr) {
            return self.settle(expr).map(drop);
        }
        let mut outcome = Ok(());
        expr.for_each_operand(&mut |operand| outcome = outcome.and(self.refuse_operations_in(operand)));
        outcome
    }
}
