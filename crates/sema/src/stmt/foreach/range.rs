//! `foreach` over a range.

use super::{CheckBody, Head};
use crate::prelude::*;

impl Sema {
    pub(super) fn loop_over_range(&mut self, head: Head, range: Expr, body: CheckBody) -> Checked<Stmt> {
        let Head { scope, span, variables, is_reverse } = head;
        let (first, pop) = if is_reverse { ("back", "popBack") } else { ("front", "popFront") };
        let mut out = Vec::new();
        let copy = self.initialize(scope, range, range.ty)?;
        let range = self.hold(scope, copy, Storage::empty(), &mut out);
        let empty = self.property(scope, span, range, "empty")?;
        let condition = ExprKind::Unary(UnaryOp::Not, self.to_bool(scope, empty)?);
        let condition = self.fold(self.m.expr(span, self.m.bool(), condition));
        let step = self.call_method(scope, span, range, pop, None, &[])?;

        let frame = self.enter_loop(scope);
        let mut inner = Vec::new();
        let element = self.property(scope, span, range, first)?;
        let values = if variables.len() == 1 { vec![element] } else { self.unpack(head, element, &mut inner)? };
        for (variable, value) in variables.iter().zip(values) {
            // `ref` refers to the element where it can, and to a copy where it cannot.
            let storage =
                if value.is_lvalue() { variable.storage } else { variable.storage - ast::StorageClasses::REF };
            // A part of a tuple has the type that its field is declared with.
            let value = match value.kind {
                ExprKind::Field(_, field)
                | ExprKind::Comma(_, Expr(&ExprData { kind: ExprKind::Field(_, field), .. }))
                    if variables.len() > 1 =>
                {
                    self.paint(value, field.ty())
                }
                _ => value,
            };
            self.declare_binding(frame.scope, &ast::Binding { storage, ..*variable }, value, &mut inner)?;
        }
        inner.push(body(self, frame.scope)?);
        out.push(self.loop_stmt(span, frame, Some(condition), self.block(span, &inner), Some(step)));
        Ok(self.block(span, &out))
    }

    fn property(&mut self, scope: Scope, span: Span, object: Expr, name: &str) -> Checked<Expr> {
        let name = self.name(name);
        let member = self.member(scope, span, Operand::Value(object), name)?;
        self.to_value(scope, span, member)
    }

    /// The parts of an element that is a tuple, one for each variable.
    fn unpack(&mut self, head: Head, element: Expr, out: &mut Vec<Stmt>) -> Checked<Vec<Expr>> {
        let count = head.variables.len();
        let mut parts = vec![self.hold_in_place(head.scope, element, out)];
        let mut index = 0;
        while parts.len() < count && index < parts.len() {
            let mut inner = Vec::new();
            match self.alias_this_tuple(head.scope, parts[index]) {
                Some(tuple) => self.expand_tuple(tuple, &mut inner),
                None => {
                    index += 1;
                    continue;
                }
            }
            parts.splice(index..=index, inner);
        }
        if parts.len() != count {
            fail!(
                self,
                head.span,
                "foreach-variable-count",
                "a `{}` cannot be unpacked into {count} variables",
                element.ty
            );
        }
        Ok(parts)
    }
}
