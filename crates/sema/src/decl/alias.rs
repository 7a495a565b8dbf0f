//! Aliases, selective imports among them.

use crate::prelude::*;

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
            AliasSyntax::Generated => unreachable!("it has its target from the start"),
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
        let Origin { scope, attrs } = origin;
        let attrs = attrs.and(self.m, syntax.target_attrs);
        let ast::TypeOrExpr::Type(target) = syntax.target else {
            let operand = self.resolve_operand(scope, syntax.target)?;
            return self.to_entity(scope, syntax.span, operand);
        };
        let operand = self.resolve_attributed(scope.with(ScopeFlags::COMPILE_TIME), target, attrs)?;
        self.to_entity(scope, syntax.span, operand)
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
        let target = self.resolve_alias_target(Origin { scope, attrs: Attrs::NONE }, assignment)?;
        self.alias_state(alias).target.set(target);
        Ok(())
    }
}
