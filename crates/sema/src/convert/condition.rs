//! Values as conditions.

use super::MAX_ALIAS_THIS_STEPS;
use crate::prelude::*;

impl Sema {
    pub(crate) fn to_bool(&mut self, scope: Scope, expr: Expr) -> Checked<Expr> {
        if let ExprKind::Assign(..) = expr.kind {
            return self.refuse_assignment(expr.span);
        }
        let boolean = self.m.bool();
        if expr.ty == boolean {
            return Ok(expr);
        }
        let mut value = self.settle(expr)?;
        for _ in 0..MAX_ALIAS_THIS_STEPS {
            match value.ty.base_kind() {
                TypeKind::Struct(_) if self.has_op_cast(value.ty)? => {
                    value = self.call_op_cast(scope, expr.span, value, boolean)?;
                }
                TypeKind::Struct(_) if let Some(inner) = self.alias_this(scope, value) => value = inner,
                TypeKind::Struct(_) | TypeKind::Array(..) | TypeKind::Vector(_) | TypeKind::Tuple(_) => break,
                TypeKind::Basic(Basic::Void) | TypeKind::Function(_) | TypeKind::Enum(_) | TypeKind::Inferred => break,
                _ => return Ok(self.coerce(value, boolean)),
            }
        }
        fail!(self, expr.span, "not-a-condition", "`{expr}` of type `{}` is neither true nor false", expr.ty)
    }

    /// In a condition, `=` is more likely a slip for `==`.
    pub(crate) fn refuse_assignment(&mut self, span: Span) -> Checked<Expr> {
        fail!(self, span, "assignment-as-condition", "an assignment cannot be a condition; did you mean `==`?")
    }

    /// The condition of a statement.
    pub(crate) fn check_test(&mut self, scope: Scope, syntax: &'static ast::Expr) -> Checked<Expr> {
        if let ast::ExprKind::Assign(..) = syntax.kind {
            return self.refuse_assignment(syntax.span);
        }
        if let ast::ExprKind::Mixin(arguments) = syntax.kind {
            let source = self.mixin_source(scope, syntax.span, arguments)?;
            let parsed = self.parser.parse_expr(source);
            let parsed = self.accept_parsed(scope, parsed)?;
            return self.nested(syntax.span, |sema| sema.check_test(scope, parsed));
        }
        let value = self.check_inspected(scope, syntax)?;
        self.to_bool(scope, value)
    }

    pub(super) fn has_op_cast(&mut self, ty: Type) -> Checked<bool> {
        let Some(aggregate) = ty.aggregate().filter(|aggregate| !aggregate.is_opaque) else { return Ok(false) };
        let name = self.name("opCast");
        Ok(self.find_member(aggregate.into(), name)?.is_some())
    }

    /// An `opCast` that is no template serves every target type.
    pub(super) fn call_op_cast(&mut self, scope: Scope, span: Span, value: Expr, to: Type) -> Checked<Expr> {
        let name = self.name("opCast");
        let method = self.member(scope, span, Operand::Value(value), name)?;
        let overloads = method.callable().map_or(Ok(Vec::new()), |callable| self.overloads(callable.symbol))?;
        let is_template = overloads.iter().any(|overload| matches!(overload, Symbol::Template(_)));
        let method =
            if is_template { self.with_template_arguments(scope, span, method, &[Entity::Type(to)])? } else { method };
        self.call(scope, span, method, &[])
    }

    /// An operand whose address is only looked at, so that `array.ptr` is safe.
    pub(crate) fn check_inspected(&mut self, scope: Scope, syntax: &'static ast::Expr) -> Checked<Expr> {
        let ast::ExprKind::Member(base, ident) = syntax.kind else { return self.check_expr(scope, syntax) };
        if ident.name.as_str() != "ptr" {
            return self.check_expr(scope, syntax);
        }
        let base = self.check_operand(scope, base)?;
        let pointer = self.check_member(scope.with(ScopeFlags::DEBUG), base, ident)?;
        self.to_value(scope, syntax.span, pointer)
    }
}
