//! Overload resolution.

use std::cmp::Ordering;

use super::Arguments;
use crate::prelude::*;
use crate::template::TemplateCall;

#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub func: Func,
    /// How well the call's arguments fit.
    pub level: Match,
    /// The same, but for those outer qualifiers of a template's parameters that only break ties.
    coarse_level: Match,
    /// The template that it comes from, and how well its arguments fit.
    template: Option<(Template, Match)>,
}

impl Candidate {
    /// The template's arguments count first, and a plain function has none to fall short in.
    fn rank(&self) -> (Match, Match) {
        (self.template.map_or(Match::Exact, |(_, level)| level), self.coarse_level)
    }
}

impl Sema {
    pub(crate) fn choose_overload(
        &mut self,
        scope: Scope,
        span: Span,
        callable: Callable,
        arguments: Arguments<'_>,
    ) -> Checked<Func> {
        match self.best_candidate(scope, span, callable, arguments)? {
            Some(best) => Ok(best.func),
            None => Err(self.no_overload_matches(scope, span, callable, arguments)),
        }
    }

    pub(crate) fn best_candidate(
        &mut self,
        scope: Scope,
        span: Span,
        callable: Callable,
        arguments: Arguments<'_>,
    ) -> Checked<Option<Candidate>> {
        if let Symbol::Overloads(set) = callable.symbol
            && !scope.module.is_runtime.get()
        {
            if set.across_imports && callable.explicit.is_none() {
                return self.best_across_sets(scope, span, callable, set, arguments);
            }
            self.check_property_overloads(set)?;
        }
        let this = match callable.this() {
            None if callable
                .symbol
                .parent
                .map(crate::decl::lexical_owner)
                .is_some_and(|owner| matches!(owner, Symbol::Aggregate(_))) =>
            {
                self.implicit_this(scope, span, callable.symbol)?
            }
            this => this,
        };
        let call = TemplateCall { scope, span, explicit: callable.explicit.unwrap_or_default(), this, arguments };
        let mut found = SmallVec::<[Candidate; 2]>::new();
        // What the chosen function needs is noted when it is used, and what the others need is of no account.
        let mark = self.pending.len();
        self.collect_candidates(callable.symbol, callable.explicit.is_some(), call, &mut found)?;
        self.pending.truncate(mark);
        // A constructor that has exactly the qualifiers of the new object is preferred.
        let is_exact = |candidate: &Candidate| {
            candidate.func.kind == FuncKind::Constructor
                && this.is_some_and(|this| this.ty.qualifiers == candidate.func.signature().this)
        };
        if found.len() > 1 && found.iter().any(is_exact) {
            found.retain(|candidate| is_exact(candidate));
        }
        // A literal with untyped parameters is a delegate or a function pointer, as the first overload would have it.
        let has_open_literal =
            arguments.values.iter().any(|value| matches!(value.kind, ExprKind::Unresolved((Symbol::Template(_), _))));
        let delegates = |candidate: Candidate| {
            candidate
                .func
                .signature()
                .params
                .iter()
                .filter(|param| has_open_literal && matches!(param.ty.kind, TypeKind::Delegate(_)))
                .count()
        };
        let beats = |sema: &mut Self, own, other| match sema.compare_candidates(scope, own, other) {
            Ordering::Equal => delegates(own) != delegates(other),
            order => order.is_gt(),
        };
        let mut best = found.first().copied();
        for &rival in found.iter().skip(1) {
            best = best.map(|best| if self.compare_candidates(scope, rival, best).is_gt() { rival } else { best });
        }
        let Some(best) = best else { return Ok(None) };
        if best.func.kind == FuncKind::Constructor && arguments.values.iter().any(|value| value.ty.is_noreturn()) {
            // None of them is ever called.
            return Ok(Some(best));
        }
        // As in ldc2, one that beats the best so far settles any earlier tie.
        let mut later = found.iter().skip_while(|rival| rival.func != best.func);
        if let Some(&rival) = later.find(|rival| rival.func != best.func && !beats(self, best, **rival)) {
            return Err(self.report_lazily(move || {
                Diagnostic::error(
                    span,
                    "ambiguous-call",
                    format!("more than one `{}` takes these arguments equally well", best.func.name),
                )
                .with_note(best.func.span, "this one does")
                .with_note(rival.func.span, "and so does this one")
            }));
        }
        Ok(Some(best))
    }

    /// The `this` that a method would be called on, for its type alone.
    fn implicit_this(&mut self, scope: Scope, span: Span, member: Symbol) -> Checked<Option<Expr>> {
        let Some(aggregate) = member.parent.map(crate::decl::lexical_owner).and_then(Symbol::as_aggregate) else {
            return Ok(None);
        };
        self.this_for(scope.with(ScopeFlags::UNEVALUATED), span, aggregate)
    }

    /// Adds the overloads that fit no worse than those already found.
    fn collect_candidates(
        &mut self,
        symbol: Symbol,
        templates_only: bool,
        call: TemplateCall<'_>,
        found: &mut SmallVec<[Candidate; 2]>,
    ) -> Checked<()> {
        match symbol {
            Symbol::Func(func) if !templates_only => {
                self.declared_signature(func)?;
                self.consider(func, None, Match::Exact, call, found);
            }
            Symbol::Func(_) => {}
            Symbol::Template(template) => {
                let functions = self.eponymous_functions(template);
                if functions.is_empty() {
                    return self.collect_from_instance(template, call, found);
                }
                for function in functions {
                    if let Some((level, ceiling, func)) = self.deduce_function(template, function, call)?
                        && self.attempt(|sema| sema.declared_signature(func)).is_some()
                    {
                        self.consider(func, Some((template, level)), ceiling, call, found);
                    }
                }
            }
            _ => self
                .overloads(symbol)?
                .into_iter()
                .try_for_each(|member| self.collect_candidates(member, templates_only, call, found))?,
        }
        Ok(())
    }

    /// A template that is no function may still hold functions of its name.
    fn collect_from_instance(
        &mut self,
        template: Template,
        call: TemplateCall<'_>,
        found: &mut SmallVec<[Candidate; 2]>,
    ) -> Checked<()> {
        let syntax = self.template_state(template).syntax;
        if syntax.form == ast::TemplateForm::Mixin
            || syntax.form == ast::TemplateForm::Short
                && matches!(syntax.members[0].kind, ast::DeclKind::Aggregate(_) | ast::DeclKind::Variable(_))
        {
            return Ok(());
        }
        let Some((level, instance)) = self.try_instance(call.scope, call.span, template, call.explicit)? else {
            return Ok(());
        };
        let Entity::Symbol(inner @ (Symbol::Func(_) | Symbol::Template(_) | Symbol::Overloads(_))) =
            self.instance_entity(instance)?
        else {
            return Ok(());
        };
        let mut own = SmallVec::new();
        self.nested(call.span, |sema| {
            sema.collect_candidates(inner, false, TemplateCall { explicit: &[], ..call }, &mut own)
        })?;
        let is_alone = own.len() == 1;
        for candidate in own {
            add(
                found,
                Candidate {
                    template: if is_alone { Some((template, level)) } else { candidate.template },
                    ..candidate
                },
            );
        }
        Ok(())
    }

    fn consider(
        &mut self,
        func: Func,
        template: Option<(Template, Match)>,
        ceiling: Match,
        call: TemplateCall<'_>,
        found: &mut SmallVec<[Candidate; 2]>,
    ) {
        let signature = func.signature();
        let this = call.this.filter(|_| func.this_aggregate().is_some()).map(|this| this.ty.base().qualifiers);
        let level = match (this, func.kind) {
            (Some(target), FuncKind::Constructor) => self.match_constructor(call.scope, func, target, call.arguments),
            (_, FuncKind::Destructor) => self.match_signature(call.scope, signature, None, call.arguments),
            (_, FuncKind::Generated) if signature.params.is_empty() => {
                self.match_signature(call.scope, signature, None, call.arguments)
            }
            _ => self.match_signature(call.scope, signature, this, call.arguments),
        };
        // A generated copy constructor is as good as disabled if a field cannot be copied under `inout`.
        if level != Match::None
            && func.kind == FuncKind::Constructor
            && let state = self.func_state(func)
            && state.generated.is_some()
            && !state.body.is_running()
            && self.attempt(|sema| sema.function_body(func)).is_none()
        {
            return;
        }
        let coarse_level = match template {
            Some((template, _)) if level == Match::Const => self
                .with_qualifiers_of(call.arguments.values, template, func)
                .map_or(level, |plain| level.max(self.match_signature(call.scope, &plain, this, call.arguments))),
            // Giving `inout` a meaning is a change of qualifiers.
            Some((_, Match::Convert))
                if signature.params.iter().zip(call.arguments.values).any(|(param, value)| {
                    param.ty.next().is_some_and(Type::has_inout)
                        && param.ty.qualifiers.is_empty()
                        && !value.ty.has_inout()
                }) =>
            {
                level.min(Match::Const)
            }
            _ => level,
        };
        add(found, Candidate { func, level: level.min(ceiling), coarse_level: coarse_level.min(ceiling), template });
    }

    fn compare_candidates(&mut self, scope: Scope, left: Candidate, right: Candidate) -> Ordering {
        if left.func == right.func {
            return Ordering::Equal;
        }
        let by_template = match (left.template, right.template) {
            (Some((own, _)), Some((other, _))) if own != other => self.compare_templates(own, other),
            // A template that is specialised throughout is as good as a function.
            (Some((template, _)), None) | (None, Some((template, _)))
                if self.template_state(template).syntax.params.iter().all(|param| param.specialization.is_some()) =>
            {
                Ordering::Equal
            }
            (own, other) => other.is_some().cmp(&own.is_some()),
        };
        // Needing no default argument counts for more than matching exactly.
        let is_as_long = left.func.signature().params.len() == right.func.signature().params.len();
        let by_level = left.level.cmp(&right.level);
        let looseness = |candidate: Candidate| match candidate.func.signature().variadic {
            Variadic::None => 0,
            Variadic::Typesafe => 1,
            Variadic::Untyped => 2,
        };
        let is_bare_template = |candidate: Candidate| {
            candidate.template.is_some_and(|(template, _)| self.template_state(template).syntax.params.is_empty())
        };
        let by_plainness = (left.template.is_none() && is_bare_template(right))
            .cmp(&(right.template.is_none() && is_bare_template(left)));
        by_template
            .then(if is_as_long { by_level } else { Ordering::Equal })
            .then_with(|| {
                self.is_as_specialized(scope, left.func, right.func)
                    .cmp(&self.is_as_specialized(scope, right.func, left.func))
            })
            .then(by_level)
            .then_with(|| {
                let own_template = |candidate: Candidate| {
                    self.instance_of(Entity::Symbol(candidate.func.into()))
                        .map(|instance| (instance.template, candidate.func))
                };
                own_template(left)
                    .zip(own_template(right))
                    .filter(|_| left.template.is_some())
                    .map_or(Ordering::Equal, |(own, other)| self.compare_function_templates(own, other))
            })
            .then(looseness(right).cmp(&looseness(left)))
            .then(by_plainness)
            .then_with(|| self.compare_twins(left.func, right.func))
            .then_with(|| scoped_callback_parameters(left.func).cmp(&scoped_callback_parameters(right.func)))
    }

    /// Of two functions with the same parameters: an override wins, a definition beats a declaration, and two declarations
    /// of one C function are the same.
    fn compare_twins(&mut self, left: Func, right: Func) -> Ordering {
        if let (Some(own), Some(other)) = (left.this_aggregate(), right.this_aggregate())
            && own != other
        {
            return own.derives_from(other).cmp(&other.derives_from(own));
        }
        let written = |func: Func| (func.signature().attributes - func.inferred.get()) & Storage::INFERABLE;
        let is_as_written = left.has_body || right.has_body || written(left) == written(right);
        let is_same_symbol = left.signature().params == right.signature().params
            && left.linkage.get() == right.linkage.get()
            && (left.parent == right.parent && is_as_written || left.linkage.get() != Linkage::D);
        match (is_same_symbol, left.has_body && right.has_body) {
            (true, false) => left.has_body.cmp(&right.has_body).then(right.id.cmp(&left.id)),
            _ => (left.kind != FuncKind::Generated).cmp(&(right.kind != FuncKind::Generated)),
        }
    }

    pub(crate) fn no_overload_matches(
        &mut self,
        scope: Scope,
        span: Span,
        callable: Callable,
        arguments: Arguments<'_>,
    ) -> Reported {
        let this = callable.this().or_else(|| {
            (!self.is_speculating())
                .then(|| self.attempt(|sema| sema.implicit_this(scope, span, callable.symbol)))??
        });
        let call = TemplateCall { scope, span, explicit: callable.explicit.unwrap_or_default(), this, arguments };
        let notes = self.refusals(callable.symbol, call);
        let (values, name) = (arguments.values.to_vec(), callable.symbol.name);
        // A question such as `is(typeof(range.popFront))` is most likely about a member.
        let asked_of = values
            .first()
            .map(|first| first.ty)
            .filter(|ty| arguments.is_ufcs && self.is_speculating() && ty.aggregate().is_some());
        self.report_lazily(move || {
            let name = if name.as_str() == "__ctor" { "this" } else { name.as_str() };
            let explicit = callable.explicit.map_or(String::new(), |given| {
                format!("!({})", given.iter().map(Entity::to_string).collect::<Vec<_>>().join(", "))
            });
            let object = callable
                .this()
                .filter(|this| !this.ty.qualifiers.is_empty())
                .map_or(String::new(), |this| format!(" on a `{}`", this.ty));
            let subject = asked_of.map_or_else(
                || format!("`{name}{explicit}`"),
                |ty| format!("`{ty}` has no `{name}`, and the free function"),
            );
            let error = Diagnostic::error(
                span,
                "no-matching-function",
                format!("{subject} cannot be called{object} with `({})`", types_of(&values)),
            );
            notes.iter().fold(error, |error, (span, text)| error.with_note(*span, text.clone()))
        })
    }

    pub(super) fn arguments_do_not_fit(&mut self, span: Span, callee: Type, arguments: Arguments<'_>) -> Reported {
        let values = arguments.values.to_vec();
        error!(self, span, "no-matching-function", "a `{callee}` cannot be called with `({})`", types_of(&values))
    }

    /// Functions from different imports or mixins do not overload: a call must fit in one of their sets alone.
    fn best_across_sets(
        &mut self,
        scope: Scope,
        span: Span,
        callable: Callable,
        set: Overloads,
        arguments: Arguments<'_>,
    ) -> Checked<Option<Candidate>> {
        let mut found = SmallVec::<[Candidate; 2]>::new();
        for &symbol in set.members {
            found.extend(self.best_candidate(scope, span, Callable { symbol, ..callable }, arguments)?);
        }
        let is_same = |one: Func, other: Func| {
            one == other || one.linkage.get() == Linkage::C && other.linkage.get() == Linkage::C
        };
        let rival = found.iter().skip(1).filter(|rival| !is_same(found[0].func, rival.func));
        let distinct: SmallVec<[Symbol; 2]> = found.first().into_iter().chain(rival).map(|it| it.func.into()).collect();
        self.refuse_hijacking(span, &distinct).map(|()| found.first().copied())
    }

    pub(crate) fn refuse_hijacking(&mut self, span: Span, found: &[Symbol]) -> Checked<()> {
        let Some((&first, &second)) =
            found.first().and_then(|first| Some((first, found.iter().find(|other| *other != first)?)))
        else {
            return Ok(());
        };
        Err(self.report_lazily(move || {
            let text =
                format!("`{}` fits in two overload sets; qualify the name, or merge them with `alias`", first.name);
            Diagnostic::error(span, "ambiguous-call", text)
                .with_note(first.span, format!("`{}` fits", first.qualified()))
                .with_note(second.span, format!("and so does `{}`", second.qualified()))
        }))
    }

    fn check_property_overloads(&mut self, set: Overloads) -> Checked<()> {
        let mut functions =
            set.members.iter().filter_map(|member| member.as_func()).filter(|func| func.kind == FuncKind::Plain);
        let is_property = |func: Func| self.is_written_with(func, ast::StorageClasses::PROPERTY);
        let first = functions.next().map(is_property);
        match functions.find(|&func| Some(is_property(func)) != first) {
            Some(odd) => fail!(self, odd.span, "bad-property", "only some overloads of `{}` are `@property`", odd.name),
            None => Ok(()),
        }
    }
}

fn add(found: &mut SmallVec<[Candidate; 2]>, candidate: Candidate) {
    if candidate.level != Match::None && found.iter().all(|other| other.rank() <= candidate.rank()) {
        found.retain(|other| other.rank() == candidate.rank());
        found.push(candidate);
    }
}

/// A function that asks more of its callbacks is the more specialised.
fn scoped_callback_parameters(func: Func) -> usize {
    let callbacks = func.signature().params.iter().filter_map(|param| param.ty.signature());
    callbacks.flat_map(|callback| callback.params).filter(|param| param.storage.contains(Storage::SCOPE)).count()
}

fn types_of(values: &[Expr]) -> String {
    values.iter().map(|value| value.ty.to_string()).collect::<Vec<_>>().join(", ")
}
