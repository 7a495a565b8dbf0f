//! Operators that an aggregate defines.

use super::Arguments;
use crate::prelude::*;

/// One way to carry out an operator: `this.name!(op)(arguments)`.
#[derive(Clone, Copy)]
pub(super) struct Method<'a> {
    pub this: Expr,
    pub name: &'a str,
    pub op: Option<&'a str>,
    pub arguments: &'a [Expr],
}

impl Sema {
    pub(super) fn has_operator(&mut self, ty: Type, name: &str) -> Checked<bool> {
        let name = self.name(name);
        ty.aggregate().map_or(Ok(false), |aggregate| Ok(self.find_declared(aggregate.into(), name)?.is_some()))
    }

    /// A value through which the operators of `ty` can be called, if it has any of `names` and they are all static.
    pub(super) fn static_receiver(&mut self, span: Span, ty: Type, names: &[&str]) -> Checked<Option<Expr>> {
        let mut methods = Vec::new();
        for (aggregate, name) in
            ty.aggregate().into_iter().flat_map(|aggregate| names.iter().map(move |name| (aggregate, name)))
        {
            let name = self.name(name);
            if let Some(Entity::Symbol(symbol)) = self.find_declared(aggregate.into(), name)? {
                methods.extend(self.overloads(symbol)?);
            }
        }
        let are_static = !methods.is_empty()
            && methods.iter().all(|&method| match method {
                Symbol::Template(template)
                    if matches!(
                        self.template_state(template).syntax.members,
                        [ast::Decl { kind: ast::DeclKind::Alias(_), .. }]
                    ) =>
                {
                    true
                }
                _ => method.has(Storage::STATIC),
            });
        are_static.then(|| self.init_expr(span, ty)).transpose()
    }

    /// An operand of a binary operator, which may be a type with static operators.
    pub(super) fn check_binary_operand(
        &mut self,
        scope: Scope,
        op: ast::BinaryOp,
        expr: &'static ast::Expr,
    ) -> Checked<Expr> {
        let is_comparison = op.precedence() == ast::BinaryOp::Equal.precedence();
        match self.check_operand(scope, expr)? {
            Operand::Type(ty)
                if let Some(value) = self
                    .static_receiver(expr.span, ty, &["opBinary", "opBinaryRight"])?
                    .or(self.static_receiver(expr.span, ty, &["opCmp"])?) =>
            {
                Ok(value)
            }
            Operand::Type(ty) if matches!(op, ast::BinaryOp::Equal | ast::BinaryOp::NotEqual) && ty.is_arithmetic() => {
                fail!(
                    self,
                    expr.span,
                    "not-a-value",
                    "`{ty}` is a type, not a value; types are compared as in `is(T == {ty})`"
                )
            }
            // Code that never runs may ask whether a key goes `in` a type.
            Operand::Type(ty)
                if (matches!(ty.kind, TypeKind::Assoc { .. })
                    || ty.is_arithmetic() && scope.function.is_none() && !is_comparison
                    || self.has_operator(ty, "opBinaryRight")?)
                    && scope
                        .function
                        .map_or(scope, |func| self.func_state(func).origin.scope.with(scope.flags))
                        .is(ScopeFlags::UNEVALUATED) =>
            {
                Ok(self.placeholder(expr.span, ty, false))
            }
            operand => self.to_value(scope, expr.span, operand),
        }
    }

    fn operator_target(&mut self, scope: Scope, span: Span, method: Method<'_>) -> Checked<Option<Operand>> {
        let Some(aggregate) = method.this.ty.aggregate() else { return Ok(None) };
        let name = self.name(method.name);
        let Some(member) = self.find_member(aggregate.into(), name)? else { return Ok(None) };
        let target = self.bind_member(scope, span, Receiver::This(method.this), member)?;
        let explicit = method.op.map(|op| self.m.slice(&[Entity::value(self.string_expr(span, op))]));
        Ok(Some(target.callable().map_or(target, |callable| self.callable_operand(Callable { explicit, ..callable }))))
    }

    /// An operand that is a sequence gives an argument for each element.
    fn spread(&self, operands: &[Expr]) -> Vec<Expr> {
        let mut arguments = Vec::with_capacity(operands.len());
        operands.iter().for_each(|&operand| self.expand_tuple(operand, &mut arguments));
        arguments
    }

    /// How well the method fits, and the function that would be called.
    fn rank_operator(
        &mut self,
        scope: Scope,
        span: Span,
        method: Method<'_>,
    ) -> Checked<Option<(Match, Callable, Func)>> {
        let Some(callable) = self.operator_target(scope, span, method)?.and_then(Operand::callable) else {
            return Ok(None);
        };
        let arguments = self.spread(method.arguments);
        Ok(self
            .best_candidate(scope, span, callable, Arguments::positional(&arguments))?
            .map(|best| (best.level, callable, best.func)))
    }

    /// The call, if the aggregate has such a method and it takes the arguments.
    pub(super) fn try_operator(&mut self, scope: Scope, span: Span, method: Method<'_>) -> Checked<Option<Expr>> {
        match self.operator_target(scope, span, method)? {
            Some(target) => match target.callable() {
                Some(callable) => {
                    self.try_call(scope, span, callable, Arguments::positional(&self.spread(method.arguments)))
                }
                None => Ok(self.attempt(|sema| sema.call(scope, span, target, method.arguments))),
            },
            None => Ok(None),
        }
    }

    /// The call of a method that the aggregate is known to have.
    pub(super) fn call_operator(&mut self, scope: Scope, span: Span, method: Method<'_>) -> Checked<Expr> {
        let target = self.operator_target(scope, span, method)?.expect("the aggregate has the method");
        self.call(scope, span, target, &self.spread(method.arguments))
    }

    /// The better of `left.forward(right)` and `right.backward(left)`, and whether it is the second.
    pub(super) fn try_either_side(
        &mut self,
        scope: Scope,
        span: Span,
        left: Expr,
        right: Expr,
        names: [&str; 2],
        op: Option<&str>,
    ) -> Checked<Option<(Expr, bool)>> {
        if [left, right].iter().any(|side| matches!(side.ty.kind, TypeKind::Tuple(_)))
            && [left, right].iter().any(|side| side.ty.aggregate().is_some() && self.alias_this_type(side.ty).is_some())
        {
            return Ok(None);
        }
        let forward =
            self.rank_operator(scope, span, Method { this: left, name: names[0], op, arguments: &[right] })?;
        let backward = match forward {
            Some((Match::Exact, ..)) if op.is_none() => None,
            // One method is not tried both ways round.
            _ if op.is_none() && left.ty.aggregate() == right.ty.aggregate() => None,
            _ => self.rank_operator(scope, span, Method { this: right, name: names[1], op, arguments: &[left] })?,
        };
        // The right operand wins a tie, if its method has nothing to deduce.
        let wins_tie =
            |func: Func| op.is_some() && func.instance().is_some_and(|instance| instance.arguments.len() == 1);
        match (forward, backward) {
            (_, Some((level, callable, func)))
                if forward.is_none_or(|forward| forward.0 < level || forward.0 == level && wins_tie(func)) =>
            {
                // The left operand is still evaluated first.
                let (prefix, left) =
                    if super::value::is_repeatable(right) { (None, left) } else { self.evaluate_early(scope, left) };
                let call =
                    self.call_function(scope, span, callable, func, Arguments::positional(&self.spread(&[left])))?;
                Ok(Some((self.after(prefix, call), true)))
            }
            (Some((_, callable, func)), _) => Ok(Some((
                self.call_function(scope, span, callable, func, Arguments::positional(&self.spread(&[right])))?,
                false,
            ))),
            _ => Ok(None),
        }
    }

    /// Tries `operation` with what the left operand forwards to, then with what the right one does.
    pub(super) fn try_forwarded(
        &mut self,
        scope: Scope,
        span: Span,
        operands: [Expr; 2],
        purposes: [&str; 2],
        operation: impl Fn(&mut Self, Expr, Expr) -> Checked<Expr>,
    ) -> Checked<Option<Expr>> {
        for side in 0..2 {
            let (value, purpose) = (operands[side], self.name(purposes[side]));
            let result =
                self.through_alias_this(scope, span, Operand::Value(value), value.ty, purpose, |sema, inner| {
                    Ok(sema.attempt(|sema| {
                        let mut operands = operands;
                        operands[side] = sema.to_value(scope, span, inner)?;
                        operation(sema, operands[0], operands[1])
                    }))
                })?;
            if let Some(result) = result.flatten() {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    pub(super) fn incompatible_operands(&mut self, span: Span, op: &'static str, left: Expr, right: Expr) -> Reported {
        error!(self, span, "incompatible-types", "`{op}` is not defined for `{}` and `{}`", left.ty, right.ty)
    }
}
