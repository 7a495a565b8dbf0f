//! `.stringof`.

use crate::prelude::*;

impl Sema {
    pub(crate) fn spelling(&mut self, scope: Scope, span: Span, operand: Operand) -> Checked<String> {
        Ok(match operand {
            // A field that was named through a qualified type.
            Operand::Value(Expr(&ExprData {
                kind: ExprKind::Field(Expr(&ExprData { kind: ExprKind::Var(stand_in), .. }), field),
                ..
            })) if stand_in.parent.is_none() => field.name.to_string(),
            Operand::Value(value) => value.to_string(),
            Operand::Type(ty) => {
                self.prepare_spelling(scope, ty);
                ty.to_string()
            }
            Operand::Sequence(elements) => {
                let shown: Vec<Entity> = elements
                    .iter()
                    .map(|&element| match element {
                        Entity::Symbol(Symbol::Var(var)) if var.kind == VarKind::Constant && !var.is_enum_member() => {
                            self.constant_for(element)
                        }
                        _ => element,
                    })
                    .collect();
                Entity::Sequence(self.m.slice(&shown)).to_string()
            }
            Operand::Symbol(Symbol::Var(var)) if var.kind == VarKind::Constant && !var.is_enum_member() => {
                self.variable_value(scope, span, var)?.to_string()
            }
            Operand::Symbol(Symbol::Module(module)) => {
                format!("{} {}", if self.is_spelt_as_module(module) { "module" } else { "package" }, module.name)
            }
            Operand::Symbol(Symbol::Func(func)) if !self.is_literal(func) && !func.has(Storage::PROPERTY) => {
                format!("{}()", func.name)
            }
            Operand::Symbol(Symbol::Template(template)) if !template.is_literal => self.template_spelling(template),
            Operand::Symbol(set @ Symbol::Overloads(_)) if let Some(&first) = self.overloads(set)?.first() => {
                self.spelling(scope, span, Operand::Symbol(first))?
            }
            Operand::Symbol(symbol) | Operand::Callable(&Callable { symbol, .. }) => symbol.to_string(),
        })
    }

    /// A constant expression as it is before its operators are folded.
    pub(super) fn unfolded_spelling(&mut self, scope: Scope, expr: &'static ast::Expr) -> Checked<String> {
        Ok(match expr.kind {
            ast::ExprKind::Paren(inner) if matches!(inner.kind, ast::ExprKind::Binary(..)) => {
                format!("({})", self.unfolded_spelling(scope, inner)?)
            }
            ast::ExprKind::Binary(op, left, right) => {
                format!(
                    "{} {} {}",
                    self.unfolded_spelling(scope, left)?,
                    op.spelling(),
                    self.unfolded_spelling(scope, right)?
                )
            }
            _ => self.check_expr(scope.with(ScopeFlags::UNEVALUATED), expr)?.to_string(),
        })
    }

    /// `f(T)(T value)`, or without the second list if it is no function.
    fn template_spelling(&self, template: Template) -> String {
        fn listed(items: &[impl ToString]) -> String {
            items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        }
        let head = format!("{}({})", template.name, listed(self.template_state(template).syntax.params));
        match self.eponymous_functions(template)[..] {
            [function] => format!("{head}({})", listed(function.signature.params)),
            _ => head,
        }
    }
}
