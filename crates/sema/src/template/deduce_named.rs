//! Deducing template parameters from a named pattern, such as `T!(A, B)`.

use ast::TemplateParameterKind as Kind;

use super::deduce::Deduction;
use crate::prelude::*;

impl Sema {
    /// `T!(A, B)` against an instance, or a class that derives from one.
    pub(super) fn deduce_named(&mut self, deduction: &mut Deduction, ty: Type, pattern: &'static ast::Type) -> Match {
        if let ast::TypeKind::Named(ast::TypeRoot::Scope, [ast::Segment::Ident(first), path @ ..]) = pattern.kind
            && let Some(index) =
                deduction.position(first.name).filter(|&index| matches!(deduction.params[index].kind, Kind::Alias(_)))
            && first.args.is_none()
            && let Some(owner @ Symbol::Module(_)) = ty.aggregate().and_then(|inner| owner_by_path(inner.into(), path))
        {
            return Match::Exact.when(deduction.bind(index, Entity::Symbol(owner)));
        }
        // `T.Inner`
        if let ast::TypeKind::Named(ast::TypeRoot::Scope, [ast::Segment::Ident(first), path @ ..]) = pattern.kind
            && let Some(index) = deduction.position(first.name).filter(|&index| deduction.values[index].get().is_none())
            && matches!(deduction.params[index].kind, Kind::Type | Kind::Alias(_))
            && first.args.is_none()
            && let Some(inner) = ty.as_enum().map(Symbol::from).or(ty.aggregate().map(Symbol::from))
            && let Some(Symbol::Aggregate(owner)) = owner_by_path(inner, path).filter(|_| !path.is_empty())
        {
            return Match::Exact.when(deduction.bind(index, Entity::Type(owner.ty())));
        }
        // `Outer!T.Inner`
        if let ast::TypeKind::Named(root, [outer @ .., ast::Segment::Ident(last)]) = pattern.kind
            && !outer.is_empty()
            && last.args.is_none()
            && let Some(inner) = ty.aggregate().filter(|inner| inner.name == last.name)
            && let Some(Symbol::Aggregate(owner)) = inner.parent
            && let outer = self.m.alloc(ast::Type { kind: ast::TypeKind::Named(root, outer), ..*pattern })
            && deduction.named_by(outer).is_none()
            && self.deduce_named(deduction, owner.ty(), outer) != Match::None
        {
            return Match::Exact;
        }
        if let Some(instance) = self.instance_of(Entity::Type(ty)) {
            let saved: SmallVec<[Option<Entity>; 8]> = deduction.values.iter().map(Cell::get).collect();
            let level = self.deduce_instance(deduction, instance, pattern);
            if level != Match::None {
                return level;
            }
            deduction.values.iter().zip(saved).for_each(|(value, saved)| value.set(saved));
        }
        if let TypeKind::Class(class) = ty.kind
            && self.attempt(|sema| sema.bases(class)).is_some()
            && class
                .base
                .get()
                .iter()
                .chain(class.interfaces.get())
                .any(|base| self.deduce_named(deduction, base.ty(), pattern) != Match::None)
        {
            return Match::Convert;
        }
        // An alias template, or a member of a parameter, is only a type once its arguments are known.
        if deduction.mentions_unbound(pattern) {
            Match::None
        } else {
            self.match_closed(deduction, ty, pattern, ty.qualifiers, None)
        }
    }

    pub(super) fn deduce_instance(
        &mut self,
        deduction: &mut Deduction,
        instance: Instance,
        pattern: &'static ast::Type,
    ) -> Match {
        let ast::TypeKind::Named(
            root,
            &[ref prefix @ .., ast::Segment::Ident(&ast::Ident { span, name, args: Some(patterns) })],
        ) = pattern.kind
        else {
            return Match::None;
        };
        let is_same_template =
            match deduction.position(name).filter(|_| prefix.is_empty() && matches!(root, ast::TypeRoot::Scope)) {
                Some(index) if deduction.values[index].get().is_none() => {
                    matches!(deduction.params[index].kind, Kind::Alias(_))
                        && deduction.bind(index, Entity::Symbol(instance.template.into()))
                }
                _ => {
                    let scope = deduction.scope;
                    let named = self.attempt(|sema| {
                        sema.resolve_template_name(scope, span, root, prefix, name)
                            .and_then(|symbol| sema.overloads(symbol))
                    });
                    named.is_some_and(|templates| templates.contains(&instance.template.into()))
                }
            };
        if !is_same_template {
            return Match::None;
        }
        let mut flat = SmallVec::<[Entity; 8]>::new();
        for (bound, &identity) in self.bound_arguments(instance).iter().zip(instance.arguments) {
            match bound.get() {
                Some(Entity::Sequence(elements)) => flat.extend_from_slice(elements),
                Some(Entity::Type(_)) => flat.push(identity),
                other => flat.extend(other),
            }
        }
        let mut rest = &flat[..];
        for &written in patterns {
            let Some(taken) = self.deduce_argument(deduction, written, rest) else { return Match::None };
            rest = &rest[taken..];
        }
        let params = match self.template_state(instance.template).syntax.params {
            [fixed @ .., last] if matches!(last.kind, Kind::Sequence) => {
                // As in ldc2, `Tuple!T` matches a longer tuple too, and `T` is its first type.
                let ends_open = patterns.last().is_some_and(|&last| deduction.named_by_argument(last).is_some());
                if rest.len() + fixed.len() == flat.len()
                    || ends_open && !deduction.is_call && patterns.len() > fixed.len()
                {
                    return Match::Exact;
                }
                fixed
            }
            all => all,
        };
        let are_defaults = rest.is_empty()
            || params.len() == flat.len()
                && params[params.len() - rest.len()..].iter().all(|param| param.default.is_some())
            || params.len() == flat.len()
                && params[..params.len() - rest.len()].iter().any(|param| param.specialization.is_some());
        if are_defaults { Match::Exact } else { Match::None }
    }

    /// Matches one written argument against the first of `actual`, and gives how many it stands for.
    fn deduce_argument(
        &mut self,
        deduction: &mut Deduction,
        written: ast::TypeOrExpr,
        actual: &[Entity],
    ) -> Option<usize> {
        if let Some(index) = deduction.named_by_argument(written) {
            let (value, count) = match (deduction.params[index].kind, actual.first()) {
                (Kind::Sequence, _) => (Entity::Sequence(self.m.slice(actual)), actual.len()),
                (Kind::Type | Kind::This, Some(&Entity::Type(ty))) if index >= deduction.given => {
                    let is_call = std::mem::replace(&mut deduction.is_call, false);
                    let level = self.merge_deduced(deduction, index, ty, None);
                    deduction.is_call = is_call;
                    return (level != Match::None).then_some(1);
                }
                (Kind::Value(_), Some(Entity::Type(_)))
                | (Kind::Type | Kind::This, Some(Entity::Value(_) | Entity::Symbol(_)))
                | (_, None) => return None,
                (_, Some(&first)) => (first, 1),
            };
            let known = deduction.values[index].get();
            deduction.values[index].set(known.or(Some(value)));
            return known.is_none_or(|known| self.is_same_argument(known, value)).then_some(count);
        }
        if let (ast::TypeOrExpr::Type(pattern), Some(&Entity::Type(ty))) = (written, actual.first())
            && deduction.mentions_deducible(pattern)
        {
            return (self.deduce(deduction, ty, pattern, Qualifiers::MUTABLE, None) == Match::Exact).then_some(1);
        }
        let (scope, written) = (deduction.scope, self.m.slice(&[written]));
        let wanted = self.attempt(|sema| sema.resolve_entities(scope, written))?;
        (wanted.len() <= actual.len()
            && wanted.iter().zip(actual).all(|(&wanted, &actual)| self.is_same_argument(wanted, actual)))
        .then_some(wanted.len())
    }

    fn is_same_argument(&mut self, left: Entity, right: Entity) -> bool {
        match (self.constant_for(left), self.constant_for(right)) {
            (Entity::Value(left), Entity::Value(right)) => left.0.is_same_constant(right.0),
            (left, right) => left == right,
        }
    }

    /// The value of a manifest constant; anything else as it is.
    pub(crate) fn constant_for(&mut self, entity: Entity) -> Entity {
        match entity {
            Entity::Symbol(Symbol::Var(var)) if var.kind == VarKind::Constant => {
                self.known_value(var).map_or(entity, Entity::value)
            }
            _ => entity,
        }
    }

    /// The template that `root.prefix.name` names.
    pub(super) fn resolve_template_name(
        &mut self,
        scope: Scope,
        span: Span,
        root: &'static ast::TypeRoot,
        prefix: &'static [ast::Segment],
        name: Name,
    ) -> Checked<Symbol> {
        let operand = match (root, prefix) {
            (ast::TypeRoot::Scope, []) => self.lookup_template(scope, span, name)?,
            (ast::TypeRoot::Module, []) => self.lookup_template(scope.chain().last().unwrap_or(scope), span, name)?,
            _ => {
                let outer = self.resolve_named(scope, span, root, prefix)?;
                self.try_member(scope, span, outer, name)?
            }
        };
        // Inside an instance, an alias of its own name can stand for the template.
        let is_around = |operand: &Operand| matches!(*operand, Operand::Type(ty) if ty.aggregate().is_some_and(|own| scope.owner.ancestors().any(|outer| outer == own.into())));
        match operand
            .map(|operand| operand.callable().or_else(|| self.template_behind(Some(operand).filter(is_around)?)))
        {
            Some(Some(callable)) => Ok(callable.symbol),
            Some(None) => fail!(self, span, "not-a-template", "`{name}` is not a template"),
            None => Err(self.undefined_name(span, name)),
        }
    }
}

/// The declaration from which `path` leads to `member`.
fn owner_by_path(member: Symbol, path: &[ast::Segment]) -> Option<Symbol> {
    path.iter().rev().try_fold(member, |inner, segment| {
        inner.parent.filter(
            |_| matches!(segment, ast::Segment::Ident(ident) if ident.name == inner.name && ident.args.is_none()),
        )
    })
}
