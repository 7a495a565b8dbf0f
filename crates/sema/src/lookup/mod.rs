//! What a name refers to.

mod import;
mod member;
mod runtime;
mod suggest;
mod visibility;

pub(crate) use suggest::suggest_module;

use crate::prelude::*;

impl Sema {
    /// An unqualified name. Declarations in any enclosing scope come before imports in any.
    pub(crate) fn lookup(&mut self, scope: Scope, span: Span, name: Name) -> Checked<Option<Operand>> {
        self.lookup_unless(scope, span, name, |_, _| false)
    }

    /// A name that template arguments follow. Inside an instance, the template's name means the template again.
    pub(crate) fn lookup_template(&mut self, scope: Scope, span: Span, name: Name) -> Checked<Option<Operand>> {
        let has_skipped = Cell::new(false);
        self.lookup_unless(scope, span, name, |level, _| {
            let is_eponymous = matches!(level.owner, Symbol::Instance(instance) if instance.template.name == name);
            is_eponymous && level.members().is_some() && !has_skipped.replace(true)
        })
    }

    #[inline]
    pub(crate) fn lookup_unless(
        &mut self,
        scope: Scope,
        span: Span,
        name: Name,
        skips: impl Fn(Scope, Entity) -> bool,
    ) -> Checked<Option<Operand>> {
        for level in scope.chain() {
            if let ScopeKind::With(&subject) = level.kind
                && level.table.borrow().get(self.m, name).is_none()
                && let Some(member) = self.with_member(scope, span, subject, name)?
            {
                if matches!(subject, Operand::Value(_)) {
                    self.check_with_shadowing(level, span, name)?;
                }
                return Ok(Some(member));
            }
            if let Some(entity) = self.declared_in(level, name)?.filter(|&entity| !skips(level, entity)) {
                // In the rest of a signature, a parameter does not hide a type of its name.
                if matches!(level.kind, ScopeKind::Parameters(_))
                    && !scope.is(ScopeFlags::CONDITION)
                    && scope.function == level.function
                    && let Some(outer) = level.parent()
                    && let Some(ty @ Operand::Type(_)) = self.attempt(|sema| sema.lookup(outer, span, name)).flatten()
                {
                    return Ok(Some(ty));
                }
                if self.is_mixed_in_later(scope, level, span, entity)
                    && let Some(outer) = level.parent()
                    && let Some(earlier) = self.lookup(outer, span, name)?
                {
                    return Ok(Some(earlier));
                }
                return self.found(scope, span, entity).map(Some);
            }
        }
        match self.lookup_imports(scope, span, name)? {
            Some(entity) => self.found(scope, span, entity).map(Some),
            None => {
                self.note_undecided_name(scope, name);
                Ok(None)
            }
        }
    }

    /// A mixin's alias does not hide an outer name from the aggregate's declarations that stand before the mixin.
    fn is_mixed_in_later(&self, scope: Scope, level: Scope, span: Span, entity: Entity) -> bool {
        let Entity::Symbol(Symbol::Alias(alias)) = entity else { return false };
        let Some(Symbol::Instance(mixin)) = alias.parent.filter(|&parent| parent != level.owner) else { return false };
        mixin.is_mixin
            && matches!(level.owner, Symbol::Aggregate(_))
            && scope.function == level.function
            && (level.owner.span.start..mixin.span.start).contains(&span.start)
    }

    /// The function that `value.name` calls when `value` has no such member. Local declarations do not count, but local
    /// imports do.
    pub(crate) fn lookup_ufcs(&mut self, scope: Scope, span: Span, name: Name) -> Checked<Option<Operand>> {
        for level in scope.chain() {
            let entity = match level.parent() {
                // In `sort.d`, `array.sort` does not mean the module.
                None => {
                    self.declared_in(level, name)?.filter(|entity| !matches!(entity, Entity::Symbol(Symbol::Module(_))))
                }
                Some(_)
                    if let (ScopeKind::Members(_), Symbol::Aggregate(class)) = (level.kind, level.owner)
                        && class.is_reference() =>
                {
                    self.aggregate_member(class, name)?.filter(|&entity| self.is_selective_import(entity))
                }
                // An instance that stands in a module lends its members to that module.
                Some(_)
                    if level.members().is_some()
                        && matches!(level.owner, Symbol::Instance(instance) if instance.name != name && matches!(crate::decl::lexical_owner(level.owner), Symbol::Module(_))) =>
                {
                    self.own_member(level, name, false)?
                }
                Some(_) => level.table.borrow().get(self.m, name).filter(|&entity| self.is_selective_import(entity)),
            };
            if let Some(entity) = entity {
                return self.found(scope, span, entity).map(Some);
            }
        }
        match self.lookup_imports(scope, span, name)? {
            Some(entity) => self.found(scope, span, entity).map(Some),
            None => Ok(None),
        }
    }

    pub(crate) fn is_selective_import(&self, entity: Entity) -> bool {
        match entity {
            Entity::Symbol(Symbol::Alias(alias)) => matches!(self.alias_state(alias).syntax, AliasSyntax::Imported(..)),
            Entity::Symbol(Symbol::Overloads(set)) => {
                set.members.iter().any(|&member| self.is_selective_import(Entity::Symbol(member)))
            }
            _ => false,
        }
    }

    fn with_member(&mut self, scope: Scope, span: Span, subject: Operand, name: Name) -> Checked<Option<Operand>> {
        let owner = match subject {
            Operand::Value(Expr(&ExprData { ty, .. })) | Operand::Type(ty) => {
                let ty = ty.pointee().unwrap_or(ty);
                ty.as_enum().map(Symbol::from).or(ty.aggregate().map(Symbol::from))
            }
            Operand::Symbol(symbol) | Operand::Callable(&Callable { symbol, .. }) => Some(symbol),
            Operand::Sequence(_) => None,
        };
        match owner {
            Some(owner) if self.offers_to_with(scope, owner, name)? => {
                let subject = match subject {
                    // Nested code captures the subject, and the variable that it is a part of.
                    Operand::Value(Expr(&ExprData { kind: ExprKind::Var(var), .. })) => {
                        let mut inner = var;
                        while let Some(&root) = self.with_roots.get(&inner) {
                            inner = root;
                            self.var_expr(scope, span, root)?;
                        }
                        Operand::Value(self.var_expr(scope, span, var)?)
                    }
                    _ => subject,
                };
                self.try_member(scope, span, subject, name)
            }
            _ => Ok(None),
        }
    }

    /// Whether `owner` has a visible member `name`, of its own or by way of `alias this`.
    fn offers_to_with(&mut self, scope: Scope, owner: Symbol, name: Name) -> Checked<bool> {
        let (mut next, mut seen) = (Some(owner), SmallVec::<[Symbol; 2]>::new());
        while let Some(owner) = next.filter(|owner| !seen.contains(owner)) {
            if let Some(member) = self.find_declared(owner, name)? {
                return Ok(!matches!(member, Entity::Symbol(symbol) if !self.is_visible(scope, symbol)));
            }
            seen.push(owner);
            let target = owner.as_aggregate().and_then(|aggregate| self.alias_this_type(aggregate.ty()));
            next = target.and_then(Type::aggregate).map(Symbol::from);
        }
        Ok(false)
    }

    fn declared_in(&mut self, level: Scope, name: Name) -> Checked<Option<Entity>> {
        let entity = match level.kind {
            ScopeKind::Members(_) => match level.owner {
                // What a base keeps private to another module is passed over.
Symbol::Aggregate(aggregate) => self.aggregate_member(aggregate, name)?.filter(|&member| {
!matches!(member, Entity::Symbol(symbol) if symbol.visibility.get() == Visibility::Private && matches!(symbol.parent, Some(base @ Symbol::Aggregate(_)) if base.module() != level.module && base != level.owner))
}),
                _ => self.own_member(level, name, false)?,
            },
            ScopeKind::Arguments(arguments) => {
                let index = arguments.params.iter().position(|param| param.name == name);
                index.and_then(|index| arguments.values[index].get()).or_else(|| level.table.borrow().get(self.m, name))
            }
            ScopeKind::Parameters(names) => self.named_parameter(level, names, name)?,
            _ => self.own_member(level, name, false)?,
        };
        Ok(entity.or_else(|| self.imported_package(level, name)))
    }

    /// What a table's entry stands for, once aliases are followed.
    pub(crate) fn found(&mut self, scope: Scope, span: Span, entity: Entity) -> Checked<Operand> {
        let entity = match entity {
            Entity::Symbol(symbol) => {
                if !matches!(symbol, Symbol::Func(_) | Symbol::Overloads(_) | Symbol::Template(_)) {
                    self.check_usable(scope, span, symbol)?;
                }
                self.resolve_symbol(symbol)?
            }
            _ => entity,
        };
        Ok(self.entity_operand(entity))
    }

    pub(crate) fn resolve_symbol(&mut self, symbol: Symbol) -> Checked<Entity> {
        match symbol {
            Symbol::Alias(alias) => self.alias_target(alias),
            Symbol::Aggregate(aggregate) => Ok(Entity::Type(self.declared_type(aggregate))),
            Symbol::Enum(declaration) => self.enum_type(declaration).map(Entity::Type),
            Symbol::Var(var) => Ok(self.variable_elements(var)?.map_or(Entity::Symbol(symbol), Entity::Sequence)),
            Symbol::Overloads(set) if set.members.iter().all(|member| matches!(member, Symbol::Alias(_))) => {
                // Two imports of one name are harmless, whatever it names.
                let first = self.resolve_symbol(set.members[0])?;
                let is_overloadable = self.entity_operand(first).callable().is_some();
                Ok(if is_overloadable { Entity::Symbol(symbol) } else { first })
            }
            _ => Ok(Entity::Symbol(symbol)),
        }
    }

    /// The functions and templates that `symbol` stands for, each once.
    pub(crate) fn overloads(&mut self, symbol: Symbol) -> Checked<Vec<Symbol>> {
        let mut members = Vec::new();
        self.collect_overloads(symbol, &mut members, &mut SmallVec::new())?;
        Ok(members)
    }

    fn collect_overloads(
        &mut self,
        symbol: Symbol,
        out: &mut Vec<Symbol>,
        seen: &mut SmallVec<[Symbol; 4]>,
    ) -> Checked<()> {
        match symbol {
            Symbol::Overloads(set) if !seen.contains(&symbol) => {
                seen.push(symbol);
                set.members.iter().try_for_each(|&member| self.collect_overloads(member, out, seen))?;
            }
            // An alias may name the set that it is part of.
            Symbol::Alias(alias) if !self.alias_state(alias).target.is_running() => {
                seen.push(symbol);
                if let Entity::Symbol(target) = self.alias_target(alias)? {
                    self.collect_overloads(target, out, seen)?;
                }
            }
            Symbol::Func(_) | Symbol::Template(_) if seen.len() < 2 || !out.contains(&symbol) => out.push(symbol),
            _ => {}
        }
        Ok(())
    }

    /// A member that `with` brings in may not hide a local.
    fn check_with_shadowing(&mut self, with: Scope, span: Span, name: Name) -> Checked<()> {
        let mut around =
            with.chain().take_while(|level| level.function == with.function && !with.module.is_runtime.get());
        let hidden = around.find_map(|level| {
            level.table.borrow().get(self.m, name).filter(|_| matches!(level.kind, ScopeKind::Local))
        });
        let Some(Entity::Symbol(Symbol::Var(local))) = hidden else { return Ok(()) };
        let text = format!("`{name}` is a member of what `with` names, and hides a variable of this function");
        Err(self.report_now(
            Diagnostic::error(span, "shadowed-variable", text).with_note(local.span, "that variable is declared here"),
        ))
    }
}
