//! `static foreach`.

use super::sequence::in_order;
use super::{Head, Iterable};
use crate::body::BodyState;
use crate::convert::{code_unit, integer_value};
use crate::prelude::*;

/// More iterations than this are taken for a mistake.
const MAX_ITERATIONS: i128 = 1 << 22;

impl Sema {
    /// One scope for each iteration, which holds the loop's variables.
    pub(crate) fn static_foreach_scopes(
        &mut self,
        scope: Scope,
        span: Span,
        syntax: &ast::ForeachHead,
    ) -> Checked<Vec<Scope>> {
        let evaluating = scope.with(ScopeFlags::COMPILE_TIME).without(ScopeFlags::UNEVALUATED);
        let head = Head { scope: evaluating, span, variables: syntax.variables, is_reverse: syntax.is_reverse };
        let elements = match self.iterable(head, syntax, &mut Vec::new())? {
            Iterable::Sequence(_, elements) => elements.to_vec(),
            Iterable::Interval(lower, upper) if lower.ty.is_integral() && upper.ty.is_integral() => {
                self.counted_values(head, lower, upper)?
            }
            Iterable::Array(array) => self.evaluate(array).and_then(|array| self.constant_elements(array))?,
            _ => return self.evaluated_scopes(scope, head, syntax),
        };
        let (index_variable, variable) = self.index_and_value(head)?;
        if let Some(ty) = index_variable
            .map(|index| self.written_type(scope, index))
            .transpose()?
            .flatten()
            .filter(|ty| !ty.is_integral())
        {
            fail!(self, span, "bad-foreach-variable", "the index of an array is an integer, not a `{ty}`");
        }
        let scopes = in_order(&elements, head.is_reverse).map(|(index, element)| {
            let inner = scope.child(self.m, ScopeKind::Forwarding);
            index_variable.map_or(Ok(()), |index_variable| self.bind_index(inner, index_variable, index))?;
            self.bind_element(inner, variable, element).map(|()| inner)
        });
        scopes.collect()
    }

    fn counted_values(&mut self, head: Head, lower: Expr, upper: Expr) -> Checked<Vec<Entity>> {
        let (lower, upper) = (self.evaluate(lower)?, self.evaluate(upper)?);
        let (lower, upper) = self.interval_bounds(head, lower, upper)?;
        let [start, end] = [lower, upper].map(|bound| integer_value(bound.as_int().unwrap_or_default(), bound.ty));
        if end - start > MAX_ITERATIONS {
            fail!(self, head.span, "too-many-iterations", "a `static foreach` may run at most {MAX_ITERATIONS} times");
        }
        Ok((start..end).map(|value| Entity::value(self.int_expr(head.span, lower.ty, value as u64))).collect())
    }

    fn constant_elements(&mut self, array: Expr) -> Checked<Vec<Entity>> {
        let element = array.ty.element().unwrap_or(array.ty);
        let values = match array.kind {
            ExprKind::Null => Vec::new(),
            ExprKind::ArrayLiteral(values) => values.to_vec(),
            ExprKind::ArrayFill(value) => vec![value; array.ty.array_length().unwrap_or_default() as usize],
            ExprKind::String(text) => {
                let units = (0..).map_while(|index| code_unit(text, array.ty, index));
                units.map(|unit| self.int_expr(array.span, element, unit)).collect()
            }
            ExprKind::Slice(Expr(&ExprData { kind: ExprKind::Var(var), .. }), bounds)
                if let Some(whole) = self.known_value(var) =>
            {
                let all = self.constant_elements(whole)?;
                let bound = |bound: &Expr| bound.as_int().unwrap_or_default() as usize;
                return Ok(bounds.map_or(&all[..], |[lower, upper]| &all[bound(lower)..bound(upper)]).to_vec());
            }
            ExprKind::Init => return self.default_value(array.ty).and_then(|array| self.constant_elements(array)),
            _ => fail!(self, array.span, "not-constant", "the elements of `{array}` are not known at compile time"),
        };
        Ok(values.into_iter().map(|value| Entity::value(self.coerce(value, element))).collect())
    }

    /// Runs the loop at compile time, once for each variable, to learn its values.
    fn evaluated_scopes(&mut self, scope: Scope, head: Head, syntax: &ast::ForeachHead) -> Checked<Vec<Scope>> {
        let mut scopes = Vec::new();
        for variable in head.variables {
            let values = self.collected_values(head, syntax, variable.name)?;
            scopes.resize_with(values.len(), || scope.child(self.m, ScopeKind::Forwarding));
            scopes.iter().zip(values).for_each(|(inner, value)| inner.bind(variable.name, value));
        }
        Ok(scopes)
    }

    /// Evaluates `() { T[] all; foreach (…) all ~= name; return all; }()`.
    fn collected_values(&mut self, head: Head, syntax: &ast::ForeachHead, name: Name) -> Checked<Vec<Entity>> {
        let (span, stem) = (head.span, self.name("__lambda"));
        let signature = super::apply::plain_signature(&[], self.m.plain(TypeKind::Inferred));
        let func_name = self.positional_name(head.scope.owner, stem, span);
        let func = self.new_function(head.scope, span, func_name, FuncKind::Literal, signature, Context::None);
        let state = self.m.alloc(BodyState::new(func, None));
        let scope = head.scope.enter_function(self.m, func, state).with(ScopeFlags::COMPILE_TIME);
        let head = Head { scope, ..head };
        let iterable = self.iterable(head, syntax, &mut Vec::new())?;
        let mut all = None;
        let looped = self.check_loop(head, iterable, &mut |sema, inner| {
            let operand = sema.lookup(inner, span, name)?.expect("the loop declares its variables");
            let value = sema.to_value(inner, span, operand)?;
            let var = *all.insert(sema.temporary(scope, span, sema.m.slice_of(value.ty), Storage::empty()));
            let append = ExprKind::Append(
                sema.var_expr(inner, span, var)?,
                sema.pass_value(inner, value, value.ty)?,
                Piece::Element,
            );
            Ok(sema.expr_stmt(sema.m.expr(span, var.ty(), append)))
        })?;
        let Some(all) = all else { return Ok(Vec::new()) };
        let declared = self.m.stmt(span, StmtKind::Declare(all, Some(self.m.expr(span, all.ty(), ExprKind::Null))));
        let returned = self.m.stmt(span, StmtKind::Return(Some(self.local_expr(span, all))));
        self.set_result(func, all.ty(), false);
        self.define_body(func, state.plain_body(&[], self.block(span, &[declared, looped, returned])));
        let call = self.direct_call(span, func, None, &[]);
        self.evaluate(call).and_then(|array| self.constant_elements(array))
    }
}
