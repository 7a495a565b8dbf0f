//! Choosing the most specialised of several templates that match equally well.

use ast::TemplateParameterKind as Kind;

use super::deduce::{Deduction, unqualified};
use crate::prelude::*;

/// How many parameters take arguments: those that an earlier specialisation deduces do not.
fn given_count(model: &Deduction) -> usize {
    let is_deduced = |index: usize| {
        model.params[..index].iter().any(|earlier| {
            matches!(earlier.specialization, Some(ast::TypeOrExpr::Type(pattern)) if model.mentions(pattern, &|other| other == index))
        })
    };
    (0..model.params.len()).find(|&index| is_deduced(index)).unwrap_or(model.params.len())
}

impl Sema {
    /// The index of the one that is more specialised than all the others; `None` if there are none.
    pub(super) fn most_specialized(&mut self, span: Span, templates: &[Template]) -> Checked<Option<usize>> {
        if templates.len() < 2 {
            return Ok(templates.first().map(|_| 0));
        }
        let wins = |sema: &mut Self, index: usize| {
            templates
                .iter()
                .enumerate()
                .all(|(other, &rival)| other == index || sema.compare_templates(templates[index], rival).is_gt())
        };
        if let Some(best) = (0..templates.len()).find(|&index| wins(self, index)) {
            return Ok(Some(best));
        }
        let (first, second) = (templates[0], templates[1]);
        Err(self.report_lazily(move || {
            Diagnostic::error(
                span,
                "ambiguous-template",
                format!("more than one template `{}` accepts these arguments", first.name),
            )
            .with_note(first.span, "this one does")
            .with_note(second.span, "and so does this one")
        }))
    }

    /// `Greater` if `left` is the more specialised by its template parameters.
    pub(crate) fn compare_templates(&mut self, left: Template, right: Template) -> std::cmp::Ordering {
        if let Some(&known) = self.instances.orderings.get(&(left, right)) {
            return known;
        }
        let ordering = self.order_templates(left, right);
        self.instances.orderings.extend([((left, right), ordering), ((right, left), ordering.reverse())]);
        ordering
    }

    fn order_templates(&mut self, left: Template, right: Template) -> std::cmp::Ordering {
        // Where a specialisation cannot be modelled, having one counts, and a type is more special than an alias.
        let rank = |sema: &Self, template| {
            let first = sema.template_state(template).syntax.params.first();
            first.filter(|param| param.specialization.is_some()).map(|param| !matches!(param.kind, Kind::Alias(_)))
        };
        let (left_wins, right_wins) = (self.accepts_whatever(right, left), self.accepts_whatever(left, right));
        if left_wins.is_some() || right_wins.is_some() {
            left_wins.cmp(&right_wins)
        } else {
            rank(self, left).cmp(&rank(self, right))
        }
    }

    /// How well `general` accepts every argument list that `special` does, constraints aside.
    fn accepts_whatever(&mut self, general: Template, special: Template) -> Match {
        let Some((model, arguments)) = self.model_arguments(special) else { return Match::None };
        let is_variadic =
            |params: &[ast::TemplateParameter]| params.iter().any(|param| matches!(param.kind, Kind::Sequence));
        let general_params = self.template_state(general).syntax.params;
        if is_variadic(&model.params[..given_count(&model)]) && !is_variadic(general_params) {
            return Match::None;
        }
        // A value or an alias with no specialisation stands for any, so only one of its own kind accepts it.
        for ((own, other), argument) in model.params.iter().zip(general_params).zip(&arguments) {
            let is_open = own.specialization.is_none() && matches!(own.kind, Kind::Value(_) | Kind::Alias(_));
            if is_open
                && (other.specialization.is_some()
                    || matches!(
                        (own.kind, other.kind, argument),
                        (Kind::Alias(_), Kind::Type | Kind::This | Kind::Value(_), _)
                    ))
            {
                return Match::None;
            }
        }
        let found = self.attempt(|sema| sema.match_explicit(model.scope, general.span, general, &arguments)).flatten();
        // Only a change of qualifiers counts against a match.
        found.map_or(Match::None, |(level, _)| if level == Match::Const { level } else { Match::Exact })
    }

    /// Arguments that stand for all those which the template accepts.
    fn model_arguments(&mut self, template: Template) -> Option<(Deduction, Vec<Entity>)> {
        let model = self.start_template(template);
        let scope = model.scope.with(ScopeFlags::COMPILE_TIME);
        for (param, value) in model.params.iter().zip(model.values) {
            value.set(match param.kind {
                Kind::Type | Kind::This | Kind::Alias(_) => Some(Entity::Type(self.unique_type(scope, param))),
                Kind::Sequence => Some(Entity::Sequence(&[])),
                Kind::Value(ty) => self
                    .attempt(|sema| sema.resolve_type(scope, ty).and_then(|ty| sema.init_expr(param.span, ty)))
                    .map(Entity::value),
            });
        }
        let mut arguments = Vec::new();
        for (param, value) in model
            .params
            .iter()
            .zip(model.values)
            .take(given_count(&model))
            .filter(|pair| !matches!(pair.0.kind, Kind::Sequence))
        {
            let specialized = param.specialization.and_then(|written| {
                self.attempt(|sema| {
                    sema.resolve_operand(scope, written).and_then(|operand| sema.to_entity(scope, param.span, operand))
                })
            });
            arguments.push(specialized.or(value.get())?);
        }
        Some((model, arguments))
    }

    fn unique_type(&mut self, scope: Scope, param: &ast::TemplateParameter) -> Type {
        let syntax = self.m.alloc(ast::Aggregate {
            span: param.span,
            kind: ast::AggregateKind::Struct,
            name: Some(param.name),
            bases: &[],
            members: Some(&[]),
        });
        self.new_aggregate(Origin { scope, attrs: Attrs::NONE }, param.name, syntax).ty()
    }

    /// The signature of an instance, with each parameter given its argument's outer qualifiers, unless its whole type
    /// is deduced. `None` if that changes nothing.
    pub(crate) fn with_qualifiers_of(&mut self, values: &[Expr], template: Template, func: Func) -> Option<Signature> {
        let (signature, state) = (func.signature(), self.func_state(func));
        let written = state.syntax?.signature.params.iter().enumerate().flat_map(|(index, param)| {
            let length = state.sequence_lengths.get().get(index).copied().flatten();
            std::iter::repeat_n(param.ty, length.map_or(1, |length| length as usize))
        });
        let template_params = self.template_state(template).syntax.params;
        let is_deduced = |ty: &ast::Type| {
            unqualified(ty).as_identifier().is_some_and(|name| template_params.iter().any(|param| param.name == name))
        };
        let mut params: SmallVec<[Param; 4]> = signature.params.into();
        for ((param, value), written) in params.iter_mut().zip(values).zip(written) {
            if self.m.unqualified(param.ty) == self.m.unqualified(value.ty) && !written.is_none_or(is_deduced) {
                param.ty = value.ty;
            }
        }
        (*params != *signature.params).then(|| Signature { params: self.m.slice(&params), ..*signature })
    }

    /// `Greater` if the parameters of `left` are the more specialised: `T[]` is more so than `T`.
    pub(crate) fn compare_function_templates(
        &mut self,
        left: (Template, Func),
        right: (Template, Func),
    ) -> std::cmp::Ordering {
        self.deduces_from(right, left).cmp(&self.deduces_from(left, right))
    }

    fn deduces_from(&mut self, general: (Template, Func), special: (Template, Func)) -> bool {
        let Some((model, _)) = self.model_arguments(special.0) else { return false };
        let params_of =
            |sema: &Self, func: Func| sema.func_state(func).syntax.map_or(&[][..], |syntax| syntax.signature.params);
        let mut deduction = self.start_template(general.0);
        let is_sequence = |deduction: &Deduction, ty| {
            deduction.named_by(ty).is_some_and(|index| matches!(deduction.params[index].kind, Kind::Sequence))
        };
        for (own, other) in params_of(self, special.1).iter().zip(params_of(self, general.1)) {
            let (Some(own), Some(pattern)) = (own.ty, other.ty) else { return false };
            if is_sequence(&deduction, pattern) {
                return true;
            }
            if is_sequence(&model, own) {
                return false;
            }
            let fits = match self.attempt(|sema| sema.resolve_type(model.scope, own)) {
                Some(ty) => self.deduce(&mut deduction, ty, pattern, Qualifiers::MUTABLE, None) != Match::None,
                None => deduction.named_by(pattern).is_some(),
            };
            if !fits {
                return false;
            }
        }
        true
    }
}
