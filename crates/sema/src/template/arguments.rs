//! Matching a template's arguments to its parameters.

use ast::TemplateParameterKind as Kind;

use super::deduce::Deduction;
use crate::prelude::*;
use crate::scope::TemplateArguments;

impl Sema {
    /// A scope in which `params` have no values yet.
    pub(super) fn start_deduction(&mut self, outer: Scope, params: &'static [ast::TemplateParameter]) -> Deduction {
        let values = self.m.collect(params.iter().map(|_| Cell::new(None)));
        let scope = outer.child(
            self.m,
            ScopeKind::Arguments(self.m.alloc(TemplateArguments { params, values, wholes: Cell::default() })),
        );
        Deduction::new(scope.without(ScopeFlags::all()), params, values)
    }

    pub(super) fn start_template(&mut self, template: Template) -> Deduction {
        let state = self.template_state(template);
        self.start_deduction(state.origin.scope, state.syntax.params)
    }

    /// How well `arguments` fit when nothing else is known, and the scope that binds them. The constraint is not asked.
    pub(super) fn match_explicit(
        &mut self,
        caller: Scope,
        span: Span,
        template: Template,
        arguments: &[Entity],
    ) -> Checked<Option<(Match, Scope)>> {
        let params = self.template_state(template).syntax.params;
        let takes_any_number = params.iter().any(|param| matches!(param.kind, Kind::Sequence));
        if arguments.len() > params.len() && !takes_any_number {
            return Ok(None);
        }
        let mut deduction = self.start_template(template);
        let level = self.bind_explicit(&mut deduction, caller, span, arguments);
        if level == Match::None {
            return Ok(None);
        }
        let level = level.min(self.bind_defaults(&mut deduction, caller, span)?);
        Ok((level != Match::None).then_some((level, deduction.scope)))
    }

    pub(super) fn bind_explicit(
        &mut self,
        deduction: &mut Deduction,
        caller: Scope,
        span: Span,
        arguments: &[Entity],
    ) -> Match {
        let mut level = Match::Exact;
        for (index, param) in deduction.params.iter().enumerate().take(arguments.len()) {
            if let Kind::Sequence = param.kind {
                let rest = Entity::Sequence(self.shared_sequence(&arguments[index..]));
                return if deduction.bind(index, rest) { level.min(Match::Convert) } else { Match::None };
            }
            level = level.min(self.bind_argument(deduction, caller, span, index, arguments[index]));
            if level == Match::None {
                break;
            }
        }
        if arguments.len() > deduction.params.len() { Match::None } else { level }
    }

    /// Gives the parameters that are still unbound their defaults.
    pub(super) fn bind_defaults(&mut self, deduction: &mut Deduction, caller: Scope, span: Span) -> Checked<Match> {
        let mut level = Match::Exact;
        for (index, param) in deduction.params.iter().enumerate() {
            if deduction.values[index].get().is_some() {
                continue;
            }
            match (param.kind, param.default) {
                (Kind::Sequence, _) => {
                    deduction.values[index].set(Some(Entity::Sequence(&[])));
                    level = level.min(Match::Convert);
                }
                (Kind::This, None) if let Some(this) = self.enclosing_this_type(caller) => {
                    deduction.values[index].set(Some(Entity::Type(this)))
                }
                (_, None) => return Ok(Match::None),
                (_, Some(default)) => {
                    let asked = (std::ptr::from_ref(param), &deduction.values[..index]);
                    // A default that needs itself fits nothing.
                    if self.instances.open_defaults.contains(&asked) {
                        return Ok(Match::None);
                    }
                    self.instances.open_defaults.push(asked);
                    let fit = self.bind_default(deduction, caller, span, index, default);
                    self.instances.open_defaults.pop();
                    // A default fits exactly, if it fits at all.
                    if fit? == Match::None {
                        return Ok(Match::None);
                    }
                }
            }
        }
        Ok(level)
    }

    fn bind_default(
        &mut self,
        deduction: &mut Deduction,
        caller: Scope,
        span: Span,
        index: usize,
        default: ast::TypeOrExpr,
    ) -> Checked<Match> {
        let scope = match default {
            ast::TypeOrExpr::Expr(expr) if !matches!(expr.kind, ast::ExprKind::Function(_)) => {
                deduction.scope.at_call_site(self.m, caller, span)
            }
            _ => deduction.scope,
        };
        let scope = scope.with(ScopeFlags::COMPILE_TIME);
        // A literal is the same each time, or no two uses of the template would be one instance.
        let key = match default {
            ast::TypeOrExpr::Expr(&ast::Expr { kind: ast::ExprKind::Function(literal), .. }) => Some((
                std::ptr::from_ref(literal),
                deduction.scope.owner,
                deduction.values[..index].iter().map(Cell::get).collect(),
            )),
            _ => None,
        };
        let known = key.as_ref().and_then(|key| self.instances.default_literals.get(key)).copied();
        let entity = known.or_else(|| {
            self.attempt(|sema| {
                sema.nested(span, |sema| sema.resolve_operand(scope, default))
                    .and_then(|operand| sema.to_entity(scope, span, operand))
            })
        });
        self.instances.default_literals.extend(key.zip(entity));
        let entity = match entity {
            Some(Entity::Sequence(&[only])) => only,
            Some(entity) => entity,
            None => return Ok(Match::None),
        };
        self.nested(span, |sema| Ok(sema.bind_argument(deduction, caller, span, index, entity)))
    }

    /// Binds one parameter that is no sequence.
    pub(super) fn bind_argument(
        &mut self,
        deduction: &mut Deduction,
        caller: Scope,
        span: Span,
        index: usize,
        argument: Entity,
    ) -> Match {
        let param = &deduction.params[index];
        let (level, argument) = match (param.kind, argument) {
            (Kind::Type | Kind::This, Entity::Type(ty)) => return self.bind_type(deduction, index, ty),
            (Kind::Value(ty), Entity::Value(_) | Entity::Symbol(_)) => {
                match self.attempt(|sema| sema.value_argument(deduction, caller, span, ty, argument)) {
                    Some((level, value)) => (level, Entity::value(value)),
                    None => return Match::None,
                }
            }
            (Kind::Alias(None), Entity::Type(_)) if param.specialization.is_none() => (Match::Convert, argument),
            (Kind::Alias(None), _) => (Match::Exact, argument),
            (Kind::Alias(Some(ty)), Entity::Value(_) | Entity::Symbol(_)) => {
                let operand = self.entity_operand(argument);
                let actual =
                    self.attempt(|sema| sema.operand_type(caller.with(ScopeFlags::UNEVALUATED), span, operand));
                (
                    actual.map_or(Match::None, |actual| self.deduce(deduction, actual, ty, Qualifiers::MUTABLE, None)),
                    argument,
                )
            }
            _ => return Match::None,
        };
        let level = match param.specialization {
            Some(specialization) => self.match_specialization(deduction, span, specialization, argument).min(level),
            None => level,
        };
        if level != Match::None && deduction.bind(index, argument) { level } else { Match::None }
    }

    fn bind_type(&mut self, deduction: &mut Deduction, index: usize, ty: Type) -> Match {
        let Some(ast::TypeOrExpr::Type(pattern)) = deduction.params[index].specialization else {
            // So that a specialised parameter wins.
            return if deduction.bind(index, Entity::Type(ty)) { Match::Convert } else { Match::None };
        };
        // In `T : T*`, the pattern says what `T` is.
        let earlier = deduction.values[index].take();
        let level = match deduction.named_by(pattern).and_then(|other| deduction.values[other].get()) {
            Some(Entity::Type(bound)) if bound != ty && bound.as_class().and(ty.as_class()).is_some() => {
                self.type_converts(ty, bound).min(Match::Const)
            }
            _ => self.deduce(deduction, ty, pattern, Qualifiers::MUTABLE, None),
        };
        if deduction.values[index].get().is_none() {
            deduction.values[index].set(Some(Entity::Type(ty)));
        }
        if let ScopeKind::Arguments(bound) = deduction.scope.kind
            && deduction.values[index].get() != Some(Entity::Type(ty))
        {
            bound.wholes.set(self.m.slice(&[bound.wholes.get(), &[(index, ty)]].concat()));
        }
        if earlier.is_some_and(|earlier| Some(earlier) != deduction.values[index].get()) { Match::None } else { level }
    }

    fn value_argument(
        &mut self,
        deduction: &mut Deduction,
        caller: Scope,
        span: Span,
        written: &'static ast::Type,
        argument: Entity,
    ) -> Checked<(Match, Expr)> {
        let scope = caller.with(ScopeFlags::COMPILE_TIME).without(ScopeFlags::UNEVALUATED);
        let value = self.to_value(scope, span, self.entity_operand(argument))?;
        if deduction.mentions_unbound(written) {
            self.deduce(deduction, value.ty, written, Qualifiers::MUTABLE, None);
        }
        let ty = self.resolve_type(deduction.scope, written)?;
        let value = if matches!(value.kind, ExprKind::Unresolved(_)) { value } else { self.evaluate(value)? };
        // A function suits an alias parameter better than its result suits a value parameter.
        let is_called = self.entity_operand(argument).callable().is_some() && ty.signature().is_none();
        let level = self.expr_converts(scope, value, ty).min(if is_called { Match::Convert } else { Match::Exact });
        let converted = self.convert(scope, value, ty)?;
        let constant = self.evaluate(converted)?;
        // Equal arguments must be the same constant, however they were written.
        let kind = match constant.kind {
            ExprKind::Init => self.expanded_init(constant.ty)?.kind,
            ExprKind::ArrayLiteral(_)
                if ty.element().is_some_and(|unit| unit.is(Basic::Char) && unit.as_enum().is_none())
                    && ty.is_slice() =>
            {
                self.constant_text(constant).map_or(constant.kind, |text| self.string_expr(span, &text).kind)
            }
            kind => kind,
        };
        Ok((level, self.m.expr(constant.span, ty, kind)))
    }

    fn match_specialization(
        &mut self,
        deduction: &mut Deduction,
        span: Span,
        specialization: ast::TypeOrExpr,
        argument: Entity,
    ) -> Match {
        if let ast::TypeOrExpr::Type(pattern) = specialization {
            match argument {
                Entity::Type(ty) => return self.deduce(deduction, ty, pattern, Qualifiers::MUTABLE, None),
                Entity::Symbol(_) if deduction.mentions_unbound(pattern) => {
                    return self
                        .instance_of(argument)
                        .map_or(Match::None, |instance| self.deduce_instance(deduction, instance, pattern));
                }
                _ => {}
            }
        }
        let scope = deduction.scope.with(ScopeFlags::COMPILE_TIME);
        let is_same = self.attempt(|sema| {
            let operand = sema.resolve_operand(scope, specialization)?;
            let Entity::Value(Value(given)) = argument else {
                let wanted = sema.to_entity(scope, span, operand)?;
                return Ok(wanted == argument
                    || sema
                        .instance_of(argument)
                        .is_some_and(|instance| wanted == Entity::Symbol(instance.template.into())));
            };
            let wanted = sema.to_value(scope, span, operand)?;
            let wanted = sema.convert(scope, wanted, given.ty)?;
            Ok(sema.evaluate(wanted)?.is_same_constant(given))
        });
        if is_same == Some(true) { Match::Exact } else { Match::None }
    }

    /// For `is(subject == pattern, params)`.
    pub(crate) fn match_type_pattern(
        &mut self,
        scope: Scope,
        subject: Type,
        pattern: &'static ast::Type,
        params: &[ast::TemplateParameter],
        exact: bool,
    ) -> Option<Vec<Entity>> {
        let mut deduction = self.start_deduction(scope, self.m.slice(params));
        let level = self.deduce(&mut deduction, subject, pattern, Qualifiers::MUTABLE, None);
        if level == Match::None || exact && level != Match::Exact {
            return None;
        }
        if deduction.values.first().is_some_and(|first| first.get().is_none())
            && matches!(params[0].kind, Kind::Type)
            && params[0].default.is_none()
            && deduction.mentions_unbound(pattern)
        {
            return None;
        }
        if self.check_deduced(&mut deduction, scope, pattern.span, 0) == Match::None
            || self.bind_defaults(&mut deduction, scope, pattern.span).ok()? == Match::None
        {
            return None;
        }
        deduction.values.iter().map(Cell::get).collect()
    }

    /// Holds what was deduced, from `first` on, to the parameters' types and specialisations, which may deduce more.
    pub(super) fn check_deduced(
        &mut self,
        deduction: &mut Deduction,
        caller: Scope,
        span: Span,
        first: usize,
    ) -> Match {
        let mut level = Match::Exact;
        for (index, param) in deduction.params.iter().enumerate().skip(first) {
            let Some(value) = deduction.values[index].get() else { continue };
            level = level.min(match (param.kind, param.specialization) {
                (Kind::Sequence, _) | (Kind::Type | Kind::This, None) => Match::Convert,
                _ => {
                    deduction.values[index].set(None);
                    let found = self.bind_argument(deduction, caller, span, index, value);
                    let is_changed = matches!(value, Entity::Type(_)) && deduction.values[index].get() != Some(value);
                    if is_changed { Match::None } else { found }
                }
            });
        }
        level
    }
}
