//! `foreach`: which kind of loop its aggregate calls for.

mod apply;
mod array;
mod compile_time;
mod interval;
mod range;
mod sequence;

use crate::prelude::*;

/// Checks the loop's body, in a scope that holds its variables.
type CheckBody<'a> = &'a mut dyn FnMut(&mut Sema, Scope) -> Checked<Stmt>;

/// What every kind of loop is made from.
#[derive(Clone, Copy)]
struct Head<'a> {
    scope: Scope,
    span: Span,
    variables: &'a [ast::Binding],
    is_reverse: bool,
}

enum Iterable {
    Sequence(Option<Expr>, &'static [Entity]),
    Interval(Expr, Expr),
    Array(Expr),
    Assoc(Expr),
    Delegate(Expr),
    /// The `opApply` member, with its receiver.
    Apply(Operand),
    Range(Expr),
}

impl Sema {
    pub(super) fn check_foreach(&mut self, scope: Scope, span: Span, syntax: &'static ast::Foreach) -> Checked<Stmt> {
        let head = Head { scope, span, variables: syntax.head.variables, is_reverse: syntax.head.is_reverse };
        let mut held = Vec::new();
        let iterable = self.iterable(head, &syntax.head, &mut held)?;
        let is_symbolic = |variable: &&ast::Binding| {
            variable.storage.intersects(ast::StorageClasses::MANIFEST | ast::StorageClasses::ALIAS)
        };
        if let Some(&ast::Binding { span, name, .. }) = head.variables.iter().find(is_symbolic)
            && !matches!(iterable, Iterable::Sequence(..))
        {
            fail!(
                self,
                span,
                "bad-foreach-variable",
                "`{name}` can be `enum` or `alias` only over a sequence, or in a `static foreach`"
            );
        }
        let is_unrolled = matches!(iterable, Iterable::Sequence(..));
        let check =
            |sema: &mut Self| sema.check_loop(head, iterable, &mut |sema, scope| sema.check_scoped(scope, syntax.body));
        let stmt = if is_unrolled { check(self)? } else { self.repeatedly(scope, check)? };
        if held.is_empty() {
            return Ok(stmt);
        }
        held.push(stmt);
        Ok(self.block(span, &held))
    }

    fn check_loop(&mut self, head: Head, iterable: Iterable, body: CheckBody) -> Checked<Stmt> {
        match iterable {
            Iterable::Sequence(prefix, elements) => self.unroll(head, prefix, elements, body),
            Iterable::Interval(lower, upper) => self.loop_over_interval(head, lower, upper, body),
            Iterable::Array(array) => self.loop_over_array(head, array, body),
            Iterable::Assoc(array) => self.loop_over_assoc(head, array, body),
            Iterable::Delegate(delegate) => self.loop_by_call(head, Operand::Value(delegate), body),
            Iterable::Apply(method) => self.loop_by_call(head, method, body),
            Iterable::Range(range) => self.loop_over_range(head, range, body),
        }
    }

    /// A temporary that the loop reaches its elements through is declared in `held`.
    fn iterable(&mut self, head: Head, syntax: &ast::ForeachHead, held: &mut Vec<Stmt>) -> Checked<Iterable> {
        let Head { scope, span, .. } = head;
        if let Some(upper) = syntax.upper {
            return Ok(Iterable::Interval(self.check_expr(scope, syntax.aggregate)?, self.check_expr(scope, upper)?));
        }
        let operand = self.check_operand(scope, syntax.aggregate)?;
        let mut value = match operand {
            Operand::Sequence(elements) => return Ok(Iterable::Sequence(None, elements)),
            Operand::Type(ty) if let Entity::Sequence(elements) = self.type_entity(ty) => {
                return Ok(Iterable::Sequence(None, elements));
            }
            Operand::Type(ty) if let Some(method) = self.apply_method(head, ty, operand)? => {
                return Ok(Iterable::Apply(method));
            }
            Operand::Value(Expr(&ExprData {
                kind: ExprKind::Unresolved(&(methods @ Symbol::Overloads(_), Some(this))),
                ..
            })) => {
                return self.member(scope, span, Operand::Value(this), methods.name).map(Iterable::Apply);
            }
            _ => self.to_value(scope, syntax.aggregate.span, operand).and_then(|value| self.settle(value))?,
        };
        let (original, mut seen, mut is_sliced) = (value, Vec::new(), false);
        while !seen.contains(&(value.ty, is_sliced)) {
            seen.push((value.ty, is_sliced));
            if let Some((prefix, values)) = self.split_tuple(value) {
                return Ok(Iterable::Sequence(
                    prefix,
                    self.m.collect(values.iter().map(|&value| Entity::value(value))),
                ));
            }
            let aggregate = match value.ty.base_kind() {
                TypeKind::Slice(_) | TypeKind::Array(..) => return Ok(Iterable::Array(value)),
                TypeKind::Vector(array) => {
                    return Ok(Iterable::Array(self.m.expr(
                        value.span,
                        self.m.qualify(array, value.ty.qualifiers),
                        ExprKind::Cast(value),
                    )));
                }
                TypeKind::Assoc { .. } => return Ok(Iterable::Assoc(value)),
                TypeKind::Delegate(_) => return Ok(Iterable::Delegate(value)),
                TypeKind::Struct(aggregate) | TypeKind::Class(aggregate) => aggregate,
                _ => break,
            };
            let first = self.name(if head.is_reverse { "back" } else { "front" });
            let is_range = self.find_declared(aggregate.into(), first)?.is_some();
            if !(is_sliced && is_range)
                && let Some(method) = self.apply_method(head, value.ty, Operand::Value(value))?
            {
                return Ok(Iterable::Apply(method));
            }

            if !is_range
                && !value.is_lvalue()
                && !scope.is(ScopeFlags::COMPILE_TIME)
                && self.needs_destructor(value.ty)?
            {
                let copy = self.initialize(scope, value, value.ty)?;
                value = self.hold(scope, copy, Storage::empty(), held);
            }
            if !is_sliced && let Some(whole) = self.whole_slice(head, aggregate, value)? {
                (value, is_sliced) = (whole, true);
                continue;
            }
            if is_range {
                return Ok(Iterable::Range(value));
            }
            self.note_alias_this(scope, span, aggregate);
            value = self.alias_this(scope, value).unwrap_or(value);
        }
        let keyword = if head.is_reverse { "foreach_reverse" } else { "foreach" };
        fail!(self, span, "not-iterable", "`{keyword}` cannot iterate over `{original}` of type `{}`", original.ty)
    }

    fn apply_method(&mut self, head: Head, ty: Type, receiver: Operand) -> Checked<Option<Operand>> {
        let name = self.name(if head.is_reverse { "opApplyReverse" } else { "opApply" });
        match ty.aggregate() {
            Some(aggregate) if self.find_declared(aggregate.into(), name)?.is_some() => {
                self.try_member(head.scope, head.span, receiver, name)
            }
            _ => Ok(None),
        }
    }

    /// `value[]`, if the aggregate defines that, or its `alias this` is an array.
    fn whole_slice(&mut self, head: Head, aggregate: Aggregate, value: Expr) -> Checked<Option<Expr>> {
        for name in [self.names.op_index, self.names.op_slice] {
            if self.find_declared(aggregate.into(), name)?.is_some()
                && let Some(whole) =
                    self.attempt(|sema| sema.call_method(head.scope, head.span, value, name.as_str(), None, &[]))
            {
                return Ok(Some(whole));
            }
        }
        Ok(self.alias_this(head.scope, value).filter(|inner| inner.ty.element().is_some()))
    }

    /// The optional index variable, and the value variable.
    fn index_and_value<'a>(&mut self, head: Head<'a>) -> Checked<(Option<&'a ast::Binding>, &'a ast::Binding)> {
        match head.variables {
            [value] => Ok((None, value)),
            [index, value] => Ok((Some(index), value)),
            _ => fail!(self, head.span, "foreach-variable-count", "this `foreach` takes one or two variables"),
        }
    }

    /// The type that a variable is written with, qualifiers included.
    fn written_type(&mut self, scope: Scope, variable: &ast::Binding) -> Checked<Option<Type>> {
        let ty = variable.ty.map(|ty| self.resolve_type(scope, ty)).transpose()?;
        Ok(ty.map(|ty| self.m.qualify(ty, qualifiers_of(variable.storage))))
    }
}

fn is_ref(variable: &ast::Binding) -> bool {
    variable.storage.contains(ast::StorageClasses::REF)
}
