//! `foreach` over a sequence, which is unrolled.

use ast::StorageClasses as Written;

use super::{CheckBody, Head, is_ref};
use crate::prelude::*;
use crate::stmt::{JumpKind, body_of};

/// The elements with their indices, in the order of the loop.
pub(super) fn in_order(elements: &[Entity], is_reverse: bool) -> impl Iterator<Item = (usize, Entity)> {
    (0..elements.len())
        .map(move |step| if is_reverse { elements.len() - 1 - step } else { step })
        .map(|index| (index, elements[index]))
}

impl Sema {
    pub(super) fn unroll(
        &mut self,
        head: Head,
        prefix: Option<Expr>,
        elements: &[Entity],
        body: CheckBody,
    ) -> Checked<Stmt> {
        let Head { scope, span, .. } = head;
        let (index_variable, variable) = self.index_and_value(head)?;
        let state = body_of(scope);
        let break_label = state.new_label();
        let mut out = Vec::new();
        if let Some(prefix) = prefix {
            self.hoist(prefix, &mut out);
        }
        for (index, element) in in_order(elements, head.is_reverse) {
            let next = state.new_label();
            let inner = self.enter_jumps(scope, JumpKind::Loop { exit: (state, break_label), next });
            let mut stmts = Vec::new();
            if let Some(index_variable) = index_variable {
                self.bind_index(inner, index_variable, index)?;
            }
            match self.run_time_element(inner, variable, element)? {
                Some(value) => _ = self.declare_binding(inner, variable, value, &mut stmts)?,
                None => self.bind_element(inner, variable, element)?,
            }
            stmts.push(body(self, inner)?);
            out.extend([self.block(span, &stmts), self.m.stmt(span, StmtKind::Label(next))]);
        }
        out.push(self.m.stmt(span, StmtKind::Label(break_label)));
        Ok(self.block(span, &out))
    }

    /// Runs what a sequence of values needs first, so that its temporaries last for the whole loop.
    fn hoist(&mut self, prefix: Expr, out: &mut Vec<Stmt>) {
        match prefix.kind {
            ExprKind::Comma(first, second) => [first, second].into_iter().for_each(|part| self.hoist(part, out)),
            ExprKind::Declare(var, value) => out.push(self.m.stmt(prefix.span, StmtKind::Declare(var, Some(value)))),
            _ => out.push(self.expr_stmt(prefix)),
        }
    }

    /// The element's value, if the loop variable is to be a real variable.
    fn run_time_element(&mut self, scope: Scope, variable: &ast::Binding, element: Entity) -> Checked<Option<Expr>> {
        match element {
            _ if variable.storage.intersects(Written::MANIFEST | Written::ALIAS) => Ok(None),
            Entity::Value(value) if !is_constant(value.0) => Ok(Some(value.0)),
            Entity::Symbol(symbol @ Symbol::Var(var)) if var.kind != VarKind::Constant => {
                let to_value = |sema: &mut Self| sema.to_value(scope, variable.span, Operand::Symbol(symbol));
                if var.kind == VarKind::Field { Ok(self.attempt(to_value)) } else { to_value(self).map(Some) }
            }
            _ => Ok(None),
        }
    }

    pub(super) fn bind_index(&mut self, scope: Scope, variable: &ast::Binding, index: usize) -> Checked<()> {
        self.bind_element(scope, variable, Entity::value(self.size_expr(variable.span, index as u64)))
    }

    /// Makes the variable a name for something that is known at compile time.
    pub(super) fn bind_element(&mut self, scope: Scope, variable: &ast::Binding, element: Entity) -> Checked<()> {
        let &ast::Binding { span, name, storage, .. } = variable;
        if is_ref(variable) {
            fail!(
                self,
                span,
                "bad-foreach-variable",
                "`{name}` cannot be `ref`, because `{element}` is not a variable"
            );
        }
        let element = match element {
            _ if variable.ty.is_some() || storage.contains(Written::MANIFEST) => {
                let evaluating = scope.with(ScopeFlags::COMPILE_TIME);
                let value = self.to_value(evaluating, span, self.entity_operand(element))?;
                let ty = self.written_type(scope, variable)?.unwrap_or(value.ty);
                let value = self.convert(evaluating, value, ty)?;
                Entity::value(self.evaluate(value)?)
            }
            Entity::Value(value) => self.to_entity(scope, span, Operand::Value(value.0))?,
            _ => element,
        };
        self.bind_local(scope, span, name, element)
    }
}
