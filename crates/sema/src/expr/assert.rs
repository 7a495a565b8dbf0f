//! `assert` and `throw`.

use crate::prelude::*;

impl Sema {
    pub(crate) fn check_assert(
        &mut self,
        scope: Scope,
        span: Span,
        condition: &'static ast::Expr,
        message: Option<&'static ast::Expr>,
    ) -> Checked<Expr> {
        self.check_asserted_syntax(scope, condition)?;
        let wants_values = self.m.options.check_action == CheckAction::Context
            && !scope.module.is_runtime.get()
            && scope.function.is_some();
        let explained = (wants_values && message.is_none())
            .then(|| self.attempt(|sema| sema.explained_condition(scope, condition)));
        let (condition, message) = match explained.flatten() {
            Some((condition, message)) => (condition, Some(message)),
            None => {
                let condition = self.asserted_condition(scope, condition);
                self.both(condition, |sema| message.map(|message| sema.assert_message(scope, message)).transpose())?
            }
        };
        let ty = if condition.as_int() == Some(0) { self.m.noreturn() } else { self.m.void() };
        Ok(self.m.expr(span, ty, ExprKind::Assert(condition, message)))
    }

    fn assert_message(&mut self, scope: Scope, syntax: &'static ast::Expr) -> Checked<Expr> {
        let message = self.check_expr(scope, syntax)?;
        let message = if self.is_array_operation(message) { self.settle(message)? } else { message };
        self.convert(scope, message, self.m.slice_of(self.m.const_of(self.m.basic(Basic::Char))))
    }

    /// Asserting an object, or a pointer to a struct, runs its invariant too.
    fn asserted_condition(&mut self, scope: Scope, syntax: &'static ast::Expr) -> Checked<Expr> {
        let value = self.check_inspected(scope, syntax)?;
        let has_invariant = match (value.ty.as_class(), value.ty.pointee().and_then(Type::as_struct)) {
            _ if matches!(value.kind, ExprKind::Null) => false,
            (Some(class), _) => !class.is_interface() && !class.is_cpp(),
            (_, Some(pointee)) if !pointee.is_opaque => self.special_members(pointee)?.invariant.is_some(),
            _ => false,
        };
        if has_invariant {
            Ok(self.m.expr(value.span, self.m.bool(), ExprKind::CheckInvariant(value)))
        } else {
            self.to_bool(scope, value)
        }
    }

    /// Under `-checkaction=context`: the condition, and a message that shows the values in it.
    fn explained_condition(&mut self, scope: Scope, syntax: &'static ast::Expr) -> Checked<(Expr, Expr)> {
        use ast::BinaryOp::*;
        let span = syntax.span;
        if let ast::ExprKind::Mixin(arguments) = syntax.without_parens().kind {
            let source = self.mixin_source(scope, span, arguments)?;
            let parsed = self.parser.parse_expr(source).map_err(|_| Reported)?;
            return self.nested(span, |sema| sema.explained_condition(scope, parsed));
        }
        if let ast::ExprKind::Unary(ast::UnaryOp::Not, operand) = syntax.without_parens().kind
            && let ast::ExprKind::Unary(ast::UnaryOp::Not, operand) = operand.without_parens().kind
        {
            return self.explained_condition(scope, operand);
        }
        let (operator, written): (_, &[_]) = match syntax.without_parens().kind {
            ast::ExprKind::Binary(
                op @ (Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual | Is | NotIs | In | NotIn),
                left,
                right,
            ) => (op.spelling(), &[left, right]),
            ast::ExprKind::Unary(ast::UnaryOp::Not, operand) => ("!", &[operand]),
            _ => ("", &[syntax]),
        };
        let (mut declarations, mut values) = (None, vec![self.string_expr(span, operator)]);
        for &operand in written {
            let value = self.check_binary_operand(scope, ast::BinaryOp::Equal, operand)?;
            if matches!(value.kind, ExprKind::IsCompileTime) && written.len() == 1 {
                return Ok((self.asserted_condition(scope, syntax)?, self.string_expr(span, "assert(__ctfe) failed!")));
            }
            values.push(self.evaluated_once(scope, value, &mut declarations)?);
        }
        let condition = match (syntax.without_parens().kind, &values[1..]) {
            (ast::ExprKind::Binary(op, ..), &[left, right]) => self.binary(scope, span, op, left, right)?,
            (_, &[operand, ..]) if operator == "!" => self.unary(scope, span, ast::UnaryOp::Not, operand)?,
            _ => values[1],
        };
        let condition = self.to_bool(scope, condition)?;
        // `assert(0)` stays what it is, and an object's invariant still runs.
        if operator.is_empty() && (condition.as_int().is_some() || values[1].ty.as_class().is_some()) {
            return Err(Reported);
        }
        for (value, &operand) in values[1..].iter_mut().zip(written) {
            // A type with static operators is shown by its name.
            if matches!(operand.kind, ast::ExprKind::Ident(_))
                && let Operand::Type(ty) = self.check_operand(scope, operand)?
            {
                *value = self.string_expr(span, &ty.to_string());
            }
        }
        let (mut left, mut shown) = (Vec::new(), Vec::new());
        self.expand_tuple(values[1], &mut left);
        values.into_iter().for_each(|value| self.expand_tuple(value, &mut shown));
        let types: Vec<_> = left.iter().map(|value| Entity::Type(value.ty)).collect();
        let message = self.call_runtime(scope, span, "_d_assert_fail", Some(&types), &shown)?;
        Ok((self.after(declarations, condition), message))
    }

    fn evaluated_once(&mut self, scope: Scope, value: Expr, declarations: &mut Option<Expr>) -> Checked<Expr> {
        if self.split_tuple(value).is_some() {
            let mut parts = Vec::new();
            self.expand_tuple(value, &mut parts);
            for part in &mut parts {
                *part = self.evaluated_once(scope, *part, declarations)?;
            }
            return Ok(self.tuple_expr(value.span, &parts));
        }
        if value.ty.is_void() || matches!(value.ty.kind, TypeKind::Tuple(_)) {
            return Err(Reported);
        }
        if is_constant(value) || matches!(value.kind, ExprKind::Var(_)) {
            return Ok(value);
        }
        let var = self.temporary(
            scope,
            value.span,
            value.ty,
            if value.is_lvalue() { Storage::REF } else { Storage::empty() },
        );
        *declarations =
            Some(self.after(*declarations, self.m.expr(value.span, self.m.void(), ExprKind::Declare(var, value))));
        Ok(self.local_expr(value.span, var))
    }

    pub(crate) fn throw(&mut self, scope: Scope, span: Span, mut value: Expr) -> Checked<Expr> {
        if self.m.options.better_c && !scope.is(ScopeFlags::NOT_RUN) && !scope.module.is_runtime.get() {
            fail!(self, span, "needs-runtime", "`throw` needs the runtime, which `-betterC` leaves out");
        }
        let throwable = self.object_class("Throwable", span)?;
        if value.ty.is_noreturn() {
            return Ok(value);
        }
        if value.ty.as_class().is_none() && self.expr_converts(scope, value, throwable.ty()).is_some() {
            value = self.convert(scope, value, throwable.ty())?;
        }
        if !value.ty.as_class().is_some_and(|class| self.is_derived(class, throwable)) {
            fail!(
                self,
                span,
                "not-throwable",
                "`{}` cannot be thrown, because it does not derive from `Throwable`",
                value.ty
            );
        }
        if let ExprKind::NewClass(new @ &NewClass { place: Allocation::Heap, contexts: [], .. }) = value.kind
            && self.m.options.previews.contains(martite_model::Previews::DIP1008)
        {
            value = self.counted_throwable(scope, value, new)?;
        }
        Ok(self.m.expr(span, self.m.noreturn(), ExprKind::Throw(value)))
    }

    /// `throw new E` under `-preview=dip1008`, where the runtime counts the references to the object.
    fn counted_throwable(&mut self, scope: Scope, value: Expr, new: &'static NewClass) -> Checked<Expr> {
        let (span, ty) = (value.span, value.ty);
        let counted = self.call_runtime(scope, span, "_d_newThrowable", Some(&[Entity::Type(new.class.ty())]), &[])?;
        let collected = self.m.expr(span, ty, ExprKind::NewClass(self.m.alloc(NewClass { constructor: None, ..*new })));
        let choice = [self.m.expr(span, self.m.bool(), ExprKind::IsCompileTime), collected, self.paint(counted, ty)];
        let (mut steps, object) =
            self.evaluate_once(scope, self.m.expr(span, ty, ExprKind::Conditional(self.m.alloc(choice))));
        if let Some(&Call { callee: Callee::Direct(func, _), arguments }) = new.constructor {
            let this = self.receiver_for(span, func, object)?;
            steps = Some(self.after(steps, self.direct_call(span, func, Some(this), arguments)));
        }
        Ok(self.after(steps, object))
    }

    pub(crate) fn check_asserted_syntax(&mut self, scope: Scope, condition: &'static ast::Expr) -> Checked<()> {
        match condition.kind {
            ast::ExprKind::Assign(..) => match self.check_expr(scope.with(ScopeFlags::UNEVALUATED), condition)?.kind {
                ExprKind::Call(_) => Ok(()),
                _ => self.refuse_assignment(condition.span).map(drop),
            },
            ast::ExprKind::String(_) => {
                let text = "a string literal is always true; to fail with a message, write `assert(0, message)`".into();
                self.warn(
                    scope,
                    martite_diagnostics::Severity::Deprecation,
                    condition.span,
                    "constant-condition",
                    text,
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
