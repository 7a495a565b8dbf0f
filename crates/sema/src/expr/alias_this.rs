//! `alias this`.

use crate::prelude::*;

impl Sema {
    /// Runs `next` on what `subject` forwards to, unless that is already being tried for the same `purpose`.
    pub(crate) fn through_alias_this<T>(
        &mut self,
        scope: Scope,
        span: Span,
        subject: Operand,
        ty: Type,
        purpose: Name,
        next: impl FnOnce(&mut Self, Operand) -> Checked<T>,
    ) -> Checked<Option<T>> {
        let Some(aggregate) = ty.aggregate() else { return Ok(None) };
        let Some(name) = self.alias_this_name(aggregate)? else { return Ok(None) };
        if self.alias_this_stack.contains(&(ty, purpose)) {
            return Ok(None);
        }
        self.alias_this_stack.push((ty, purpose));
        let inner = self.attempt(|sema| sema.forwarding_target(scope, span, subject, aggregate, name));
        let result = inner.map(|inner| next(self, inner)).transpose();
        self.alias_this_stack.pop();
        if matches!(result, Ok(Some(_)))
            && !scope.is(ScopeFlags::UNEVALUATED)
            && self.aggregate_state(aggregate).alias_this_origin.get().is_some()
        {
            self.note_alias_this(scope, span, aggregate);
        }
        result
    }

    fn forwarding_target(
        &mut self,
        scope: Scope,
        span: Span,
        subject: Operand,
        aggregate: Aggregate,
        name: Name,
    ) -> Checked<Operand> {
        let Some(member) = self.find_member(aggregate.into(), name)? else {
            return Err(self.undefined_name(span, name));
        };
        if let Some(Entity::Symbol(declared)) = self.find_declared(aggregate.into(), name)?
            && !scope.module.is_runtime.get()
        {
            self.check_visible(scope, span, declared)?;
        }
        let (scope, this) = match subject {
            Operand::Value(this) => (scope, this),
            Operand::Type(ty) => {
                (scope.with(ScopeFlags::UNEVALUATED).without(ScopeFlags::COMPILES), self.placeholder(span, ty, true))
            }
            _ => return Err(Reported),
        };
        let is_in_union = matches!(member, Entity::Symbol(Symbol::Var(field)) if field.is(VarFlags::OVERLAPPED));
        // As in ldc2, forwarding to a field of a union does not yet keep a function from being inferred `@safe`.
        let is_excused = is_in_union
            && scope
                .function
                .is_some_and(|func| self.is_unfinished(func) && !self.is_written_with(func, ast::StorageClasses::SAFE));
        let binding = if is_excused { scope.with(ScopeFlags::DEBUG) } else { scope };
        let target = match self.bind_member(binding, span, Receiver::This(this), member)? {
            Operand::Sequence(elements) if elements.iter().any(|element| element.as_type().is_some()) => {
                return Ok(Operand::Sequence(elements));
            }
            Operand::Type(ty) => return Ok(Operand::Type(ty)),
            Operand::Symbol(symbol @ (Symbol::Var(_) | Symbol::Module(_))) => return Ok(Operand::Symbol(symbol)),
            operand => self.to_value(scope, span, operand)?,
        };
        Ok(if matches!(subject, Operand::Type(_)) { Operand::Type(target.ty) } else { Operand::Value(target) })
    }

    /// One step along `alias this`.
    pub(crate) fn alias_this(&mut self, scope: Scope, value: Expr) -> Option<Expr> {
        let aggregate = value.ty.aggregate()?;
        let name = self.attempt(|sema| sema.alias_this_name(aggregate))??;
        self.attempt(|sema| {
            let target = sema.forwarding_target(scope, value.span, Operand::Value(value), aggregate, name)?;
            sema.to_value(scope, value.span, target)
        })
    }

    pub(crate) fn alias_this_type(&mut self, ty: Type) -> Option<Type> {
        let aggregate = ty.aggregate()?;
        self.attempt(|sema| sema.alias_this_name(aggregate))??;
        let (scope, value) = (
            self.aggregate_state(aggregate).origin.scope.with(ScopeFlags::UNEVALUATED),
            self.placeholder(aggregate.span, ty, true),
        );
        let mark = self.pending.len();
        let target = self.alias_this(scope, value);
        self.pending.truncate(mark);
        Some(target?.ty)
    }

    /// The values that `value` forwards to in turn, ending before any type comes round again.
    pub(crate) fn alias_this_chain(&mut self, scope: Scope, value: Expr) -> SmallVec<[Expr; 2]> {
        let mut chain = SmallVec::<[Expr; 2]>::new();
        while let Some(next) = self.alias_this(scope, chain.last().copied().unwrap_or(value)) {
            if next.ty == value.ty || chain.iter().any(|earlier| earlier.ty == next.ty) || chain.len() > 32 {
                break;
            }
            chain.push(next);
        }
        chain
    }

    /// The sequence that `value` forwards to, as `Tuple` does.
    pub(crate) fn alias_this_tuple(&mut self, scope: Scope, value: Expr) -> Option<Expr> {
        self.alias_this_chain(scope, value).into_iter().find(|inner| matches!(inner.ty.kind, TypeKind::Tuple(_)))
    }

    /// The sequence that a type's `alias this` names, unless that needs an instance.
    pub(super) fn static_sequence(&mut self, ty: Type) -> Option<&'static [Entity]> {
        let aggregate = ty.aggregate().filter(|aggregate| !aggregate.is_opaque)?;
        let name = self.attempt(|sema| sema.alias_this_name(aggregate))??;
        let Entity::Sequence(elements) = self.attempt(|sema| sema.find_member(aggregate.into(), name))?? else {
            return None;
        };
        let is_field =
            |element: &Entity| matches!(element, Entity::Symbol(Symbol::Var(var)) if var.kind == VarKind::Field);
        (!elements.iter().any(is_field)).then_some(elements)
    }

    /// What a type stands for, if its `alias this` is a static member.
    pub(crate) fn static_alias_this(&mut self, operand: Operand) -> Option<Operand> {
        let Operand::Type(ty) = operand else { return None };
        let aggregate = ty.aggregate().filter(|aggregate| !aggregate.is_opaque)?;
        let name = self.attempt(|sema| sema.alias_this_name(aggregate))??;
        let Entity::Symbol(member) = self.attempt(|sema| sema.find_member(aggregate.into(), name))?? else {
            return None;
        };
        let first = if let Symbol::Overloads(set) = member { set.members[0] } else { member };
        (first.has(Storage::STATIC) || first.as_var().is_some_and(|var| var.kind != VarKind::Field))
            .then_some(Operand::Symbol(member))
    }
}
