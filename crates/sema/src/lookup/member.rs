//! The members of aggregates, modules, instances and enums.

use crate::prelude::*;
use crate::scope::overloads_of;

/// Up to this many mixins are quicker to ask than to index.
const FEW_MIXINS: usize = 8;

impl Sema {
    /// A declared or inherited member, with aliases followed.
    pub(crate) fn find_member(&mut self, owner: Symbol, name: Name) -> Checked<Option<Entity>> {
        match self.find_declared(owner, name)? {
            Some(Entity::Symbol(symbol)) => self.resolve_symbol(symbol).map(Some),
            other => Ok(other),
        }
    }

    /// A declared or inherited member as it is declared, so that its own visibility can be asked.
    pub(crate) fn find_declared(&mut self, owner: Symbol, name: Name) -> Checked<Option<Entity>> {
        match owner {
            Symbol::Aggregate(aggregate) => self.aggregate_member(aggregate, name),
            Symbol::Module(module) => self.module_member(None, Span::NONE, module, name),
            _ => match self.member_scope(owner)? {
                Some(scope) => self.own_member(scope, name, false),
                None => Ok(None),
            },
        }
    }

    pub(crate) fn member_scope(&mut self, owner: Symbol) -> Checked<Option<Scope>> {
        Ok(match owner {
            Symbol::Module(module) => Some(self.module_scope(module)?),
            Symbol::Aggregate(aggregate) => Some(self.aggregate_scope(aggregate)?),
            Symbol::Enum(declaration) => Some(self.enum_scope(declaration)?.0),
            Symbol::Namespace(namespace) => Some(self.namespace_state(namespace).scope),
            Symbol::Instance(instance) => self.instance_state(instance).scope.get(),
            _ => None,
        })
    }

    pub(crate) fn aggregate_member(&mut self, aggregate: Aggregate, name: Name) -> Checked<Option<Entity>> {
        let scope = self.aggregate_scope(aggregate)?;
        let own = self.own_member(scope, name, false)?;
        if let Some(generated) = self.generated_member(aggregate, name)? {
            return Ok(Some(Entity::Symbol(generated)));
        }
        if own.is_none() && scope.members().is_some_and(|members| members.is_expanding()) {
            self.instances.provisional_answers += 1;
        }
        if own.is_some() || !aggregate.is_reference() || self.aggregate_state(aggregate).bases.is_running() {
            return Ok(own);
        }
        // Constructors and destructors are not inherited.
        if name == self.names.constructor {
            return Ok(None);
        }
        self.bases(aggregate)?;
        let mut hidden = None;
        for &base in aggregate.base.get().iter().chain(aggregate.interfaces.get()) {
            if let Some(entity) = self.aggregate_member(base, name)?
                && !matches!(entity, Entity::Symbol(symbol) if is_private_import(self, symbol, base, aggregate))
            {
                if !matches!(entity, Entity::Symbol(symbol) if symbol.visibility.get() == Visibility::Private && symbol.module() != Symbol::from(aggregate).module())
                {
                    return Ok(Some(entity));
                }
                hidden = hidden.or(Some(entity));
            }
        }
        Ok(hidden)
    }

    /// What `scope` itself declares, or its mixins do. Another module's lookup may expand a block out of turn.
    #[inline]
    pub(crate) fn own_member(&mut self, scope: Scope, name: Name, from_outside: bool) -> Checked<Option<Entity>> {
        if let Some(members) = scope.members()
            && members.has_unexpanded_blocks()
        {
            self.expand_for(scope, members, Some(name), from_outside)?;
        }
        let table = scope.table.borrow();
        let entity = table.get(self.m, name);
        if entity.is_some() || table.extra.as_ref().is_none_or(|extra| extra.mixins.is_empty() && !extra.has_c_macros) {
            return Ok(entity);
        }
        drop(table);
        if scope.module.is_c.get() {
            return Ok(self.c_macro(scope.module, name));
        }
        self.mixed_in_member(scope, name)
    }

    /// The positions of the mixins that may declare `name`, among as many as are indexed, and that number.
    fn mixins_with(&mut self, scope: Scope, name: Name) -> Checked<(SmallVec<[usize; 4]>, usize)> {
        // The last one may still be expanding.
        let unindexed = || {
            let mut table = scope.table.borrow_mut();
            let extra = table.extra();
            extra
                .mixins
                .get(extra.mixin_index.count)
                .copied()
                .filter(|_| extra.mixins.len() > FEW_MIXINS.max(extra.mixin_index.count + 1))
        };
        while let Some(mixin) = unindexed() {
            // A namespace can be opened again.
            let inner = self.member_scope(mixin)?.filter(|inner| {
                let has_mixins = inner.table.borrow().extra.as_ref().is_some_and(|extra| !extra.mixins.is_empty());
                matches!(mixin, Symbol::Instance(_))
                    && !has_mixins
                    && inner.members().is_some_and(|it| !it.has_unexpanded_blocks() && !it.is_expanding())
            });
            let mut table = scope.table.borrow_mut();
            let index = &mut table.extra().mixin_index;
            match inner {
                Some(inner) => inner
                    .table
                    .borrow()
                    .names()
                    .for_each(|name| index.by_name.entry(name).or_default().push(index.count)),
                None => index.open.push(index.count),
            }
            index.count += 1;
        }
        let mut table = scope.table.borrow_mut();
        let index = &table.extra().mixin_index;
        let mut positions: SmallVec<[usize; 4]> =
            index.by_name.get(&name).into_iter().flatten().chain(&index.open).copied().collect();
        positions.sort_unstable();
        Ok((positions, index.count))
    }

    fn mixed_in_member(&mut self, scope: Scope, name: Name) -> Checked<Option<Entity>> {
        let mut found = SmallVec::<[Entity; 2]>::new();
        let mixin_at = |index: usize| scope.table.borrow().extra.as_ref()?.mixins.get(index).copied();
        let (likely, count) = self.mixins_with(scope, name)?;
        for mixin in likely.into_iter().chain(count..).map_while(mixin_at) {
            if let Some(inner) = self.member_scope(mixin)? {
                found.extend(self.own_member(inner, name, false)?);
            }
        }
        self.merge_candidates(Span::NONE, name, &found)
    }

    /// One meaning for a name that several imports or mixins declare.
    pub(crate) fn merge_candidates(&mut self, span: Span, name: Name, found: &[Entity]) -> Checked<Option<Entity>> {
        if found.len() < 2 {
            return Ok(found.first().copied());
        }
        let mut distinct = SmallVec::<[(Entity, Entity); 4]>::new();
        for &entity in found {
            let target = match entity {
                Entity::Symbol(Symbol::Alias(alias)) if self.alias_state(alias).target.is_running() => continue,
                Entity::Symbol(symbol) => self.resolve_symbol(symbol)?,
                _ => entity,
            };
            let is_deprecated =
                |entity| matches!(entity, Entity::Symbol(symbol) if symbol.has(martite_model::Storage::DEPRECATED));
            match distinct
                .iter_mut()
                .find(|known| known.1 == target || self.is_same_c_declaration(**known, (entity, target)))
            {
                // Of two ways to one declaration, a deprecated one is not needed.
                Some(known) if is_deprecated(known.0) => known.0 = entity,
                Some(_) => {}
                None => distinct.push((entity, target)),
            }
        }
        if distinct.len() < 2 {
            return Ok(Some(distinct.first().map_or(found[0], |known| known.0)));
        }
        let callables = distinct.iter().map(|known| Some(self.entity_operand(known.1).callable()?.symbol));
        if let Some(members) = callables.collect::<Option<Vec<_>>>() {
            let set = self
                .modules
                .merged_sets
                .entry(members)
                .or_insert_with_key(|members| overloads_of(self.m, members, true));
            return Ok(Some(Entity::Symbol((*set).into())));
        }
        let places = [distinct[0].0, distinct[1].0]
            .map(|entity| if let Entity::Symbol(symbol) = entity { symbol.span } else { span });
        Err(self.report_lazily(move || {
            let span = if span.is_none() { places[1] } else { span };
            Diagnostic::error(span, "ambiguous-name", format!("`{name}` has more than one meaning here"))
                .with_note(places[0], "one is declared here")
                .with_note(places[1], "another is declared here")
        }))
    }
}

/// A base's selective imports are private to its module.
fn is_private_import(sema: &Sema, symbol: Symbol, base: Aggregate, derived: Aggregate) -> bool {
    matches!(symbol, Symbol::Alias(alias) if matches!(sema.alias_state(alias).syntax, AliasSyntax::Imported(..)))
        && symbol.visibility.get() == Visibility::Private
        && Symbol::from(base).module() != Symbol::from(derived).module()
}
