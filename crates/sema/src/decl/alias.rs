//! Aliases, selective imports among them.

use crate::prelude::*;

/// Room in the arena for a sequence that is being built. Every length that it has had stays valid.
#[derive(Default)]
pub(crate) struct GrowingSequence {
    room: &'static [Cell<Entity>],
    used: usize,
}

impl GrowingSequence {
    fn append(&mut self, model: &Model, known: &[Entity], more: &[Entity]) -> &'static [Entity] {
        let is_current = known.len() == self.used && std::ptr::addr_eq(known.as_ptr(), self.room.as_ptr());
        let length = known.len() + more.len();
        if !is_current || length > self.room.len() {
            let padded = |index| Cell::new(known.get(index).copied().unwrap_or(Entity::Sequence(&[])));
            self.room = model.collect((0..length * 2).map(padded));
        }
        self.room[known.len()..].iter().zip(more).for_each(|(slot, &element)| slot.set(element));
        self.used = length;
        // SAFETY: a `Cell` has the layout of its content, and no cell before `used` is ever written again.
        unsafe { std::slice::from_raw_parts(self.room.as_ptr().cast(), length) }
    }
}

impl Sema {
    pub(crate) fn new_alias(&mut self, origin: Origin, name: Name, span: Span, syntax: AliasSyntax) -> Alias {
        let alias = Alias(self.m.alloc(AliasData { head: self.new_head(origin.scope, origin.attrs, name, span) }));
        self.set_state(alias, State::Alias(self.m.alloc(AliasState { origin, syntax, target: Facet::default() })));
        alias
    }

    pub(crate) fn alias_target(&mut self, alias: Alias) -> Checked<Entity> {
        let state = self.alias_state(alias);
        self.compute(&state.target, alias, "target", |sema| match state.syntax {
            AliasSyntax::Declared(syntax) => sema.resolve_alias_target(state.origin, syntax),
            AliasSyntax::C => sema.c_typedef_target(alias),
            AliasSyntax::Generated => unreachable!("it has its target from the start"),
            AliasSyntax::Imported(module, None) if sema.is_package(module.into()) && module.path.get().is_some() => {
                Ok(Entity::Symbol(sema.package_source(module).into()))
            }
            AliasSyntax::Imported(module, None) => Ok(Entity::Symbol(module.into())),
            AliasSyntax::Imported(module, Some(name)) => {
                sema.imported_member(state.origin.scope, alias.span, module, name)
            }
        })
    }

    fn imported_member(&mut self, scope: Scope, span: Span, module: Module, name: Name) -> Checked<Entity> {
        match self.exported_member(Some(scope.module), span, module, name)? {
            Some(Entity::Symbol(symbol)) => {
                self.check_visible(scope, span, symbol)?;
                self.resolve_symbol(symbol)
            }
            Some(entity) => Ok(entity),
            None => fail!(self, span, "undefined-name", "module `{}` has no `{name}`", module.qualified_name()),
        }
    }

    pub(crate) fn resolve_alias_target(&mut self, origin: Origin, syntax: &'static ast::Alias) -> Checked<Entity> {
        let (scope, attrs) = (origin.excusing_deprecated(), origin.attrs);
        let mut target_attrs = syntax.target_attrs;
        if !matches!(syntax.target, ast::TypeOrExpr::Type(ast::Type { kind: ast::TypeKind::Function(_), .. })) {
            // As in ldc2, `alias F = @safe void function();` is not `@safe`.
            target_attrs.storage = target_attrs.storage - ast::StorageClasses::SAFETY;
        }
        let attrs = attrs.and(self.m, target_attrs);
        let ast::TypeOrExpr::Type(target) = syntax.target else {
            let operand = self.resolve_operand(Origin { scope, ..origin }.value_scope(self.m), syntax.target)?;
            return self.to_entity(scope, syntax.span, operand);
        };
        let operand = self.resolve_attributed(scope.with(ScopeFlags::COMPILE_TIME), target, attrs)?;
        if let (ast::TypeKind::Named(ast::TypeRoot::Traits(traits), []), Operand::Value(value)) = (target.kind, operand)
            && !matches!(traits.name.as_str(), "getMember" | "child")
            && is_constant(value)
        {
            fail!(self, target.span, "not-a-type", "an alias cannot stand for the value `{value}`; use `enum`");
        }
        let entity = self.to_entity(scope, syntax.span, operand)?;
        if !scope.module.is_runtime.get() {
            self.check_member_alias(scope, target, entity)?;
            self.check_disabled_target(scope, target, entity)?;
        }
        Ok(entity)
    }

    /// Reflection may name what is disabled, but an alias that spells it out may not.
    fn check_disabled_target(&mut self, scope: Scope, written: &ast::Type, target: Entity) -> Checked<()> {
        let members = match target {
            Entity::Symbol(Symbol::Overloads(set)) => set.members,
            Entity::Symbol(ref func @ Symbol::Func(_)) => std::slice::from_ref(func),
            _ => return Ok(()),
        };
        if written.as_identifier() == Some(members[0].name) && members.iter().all(|member| member.has(Storage::DISABLE))
        {
            self.check_usable(scope, written.span, members[0])?;
        }
        Ok(())
    }

    /// `name = target;` in a template.
    pub(super) fn reassign_alias(&mut self, scope: Scope, assignment: &'static ast::Alias) -> Checked<()> {
        let known = scope.home().table.borrow().get(self.m, assignment.name);
        let Some(Entity::Symbol(Symbol::Alias(alias))) = known.filter(|_| matches!(scope.owner, Symbol::Instance(_)))
        else {
            fail!(
                self,
                assignment.span,
                "bad-alias-assignment",
                "`{}` is not an alias that this template declares",
                assignment.name
            );
        };
        let target = match self.appended_to(scope, alias, assignment)? {
            Some(longer) => Entity::Sequence(longer),
            None => self.resolve_alias_target(Origin { scope, attrs: Attrs::NONE }, assignment)?,
        };
        self.alias_state(alias).target.set(target);
        Ok(())
    }

    /// `name = AliasSeq!(name, more)` adds to the sequence in place, so that building one takes linear time.
    fn appended_to(
        &mut self,
        scope: Scope,
        alias: Alias,
        assignment: &'static ast::Alias,
    ) -> Checked<Option<&'static [Entity]>> {
        let ast::TypeOrExpr::Type(&ast::Type {
            kind: ast::TypeKind::Named(ast::TypeRoot::Scope, [ast::Segment::Ident(maker)]),
            ..
        }) = assignment.target
        else {
            return Ok(None);
        };
        let Some([ast::TypeOrExpr::Type(first), more @ ..]) = maker.args else { return Ok(None) };
        if first.as_identifier() != Some(alias.name)
            || !matches!(self.lookup_template(scope, maker.span, maker.name)?, Some(Operand::Symbol(Symbol::Template(template))) if self.is_pass_through(template))
        {
            return Ok(None);
        }
        let Entity::Sequence(known) = self.alias_target(alias)? else { return Ok(None) };
        let more = self.resolve_entities(scope, more)?;
        Ok(Some(self.growing_sequences.entry(alias).or_default().append(self.m, known, &more)))
    }
}
