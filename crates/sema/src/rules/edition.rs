//! What the 2024 edition no longer allows. It also checks `scope`, as `-preview=dip1000` does.

use martite_syntax::REVISED_EDITION;

use crate::prelude::*;

impl Sema {
    pub(crate) fn is_revised(&self, module: Module) -> bool {
        let header = self.module_state(module).syntax.get().and_then(|syntax| syntax.header);
        header.is_some_and(|header| header.edition >= REVISED_EDITION)
    }

    /// `alias member = variable.member;` would forget the variable.
    pub(crate) fn check_member_alias(
        &mut self,
        scope: Scope,
        written: &'static ast::Type,
        target: Entity,
    ) -> Checked<()> {
        let ast::TypeKind::Named(root @ (ast::TypeRoot::Scope | ast::TypeRoot::Module), [owner @ .., _]) = written.kind
        else {
            return Ok(());
        };
        let needs_object = |member: &Symbol| match *member {
            Symbol::Var(var) => var.kind == VarKind::Field,
            Symbol::Func(func) => func.this_aggregate().is_some(),
            _ => false,
        };
        if let Entity::Symbol(member) = target
            && !owner.is_empty()
            && needs_object(&member)
            && self.is_revised(scope.module)
            && let owner = self.m.alloc(ast::Type { kind: ast::TypeKind::Named(root, owner), ..*written })
            && let Operand::Value(_) | Operand::Symbol(Symbol::Var(_)) =
                self.resolve_operand(scope, ast::TypeOrExpr::Type(owner))?
        {
            fail!(
                self,
                written.span,
                "removed-in-edition",
                "an alias cannot remember `{owner}`; write `typeof({owner}).{}`",
                member.name
            );
        }
        Ok(())
    }

    /// An assignment that goes to a field by way of `alias this` would leave the other fields as they were.
    pub(crate) fn check_forwarded_assignment(&mut self, scope: Scope, span: Span, target: Expr) -> Checked<()> {
        if let Some(aggregate) = target.ty.aggregate().filter(|_| self.is_revised(scope.module))
            && let Some(name) = self.alias_this_name(aggregate)?
            && let Some(Entity::Symbol(Symbol::Var(_))) = self.find_member(aggregate.into(), name)?
            && self.fields(aggregate)?.len() > 1
        {
            fail!(
                self,
                span,
                "removed-in-edition",
                "this would assign only a part of `{target}`; write `{target}.{name}`"
            );
        }
        Ok(())
    }
}
