//! Templates: matching arguments to parameters, choosing among overloads, and making instances.

mod arguments;
mod deduce;
mod deduce_named;
mod function;
mod instantiate;
mod mixin;
mod ordering;

pub(crate) use function::TemplateCall;

use crate::prelude::*;

/// How deep instances and mixins may nest.
const DEFAULT_NESTING: usize = 2_000;
/// Recursion over a sequence names its tails many times. From this length, each is kept only once.
const LONG_SEQUENCE: usize = 16;

#[derive(Clone, Copy)]
enum Verdict {
    /// Its constraint is being evaluated, from this depth of the log.
    Pending(u32),
    Rejected,
    Accepted(Instance),
}

/// A literal that is a default argument: its syntax, the owner of its template, and the arguments before it.
type DefaultLiteral = (*const ast::Function, Symbol, Vec<Option<Entity>>);

#[derive(Default)]
pub(crate) struct Instances {
    /// By template, arguments, and what `auto ref` made of the function's parameters.
    verdicts: FxHashMap<(Template, &'static [Entity], u64), Verdict>,
    /// By a template or a set of them, and the arguments as they were written.
    chosen: FxHashMap<(Symbol, &'static [Entity]), Instance>,
    /// The templates that stand for literals with untyped parameters, by the literal's syntax.
    pub literals: FxHashMap<*const ast::Function, &'static ast::Template>,
    default_literals: FxHashMap<DefaultLiteral, Entity>,
    long_sequences: FxHashSet<&'static [Entity]>,
    /// Which of two templates is the more specialised.
    orderings: FxHashMap<(Template, Template), std::cmp::Ordering>,
    nesting: u32,
    /// The parameters whose defaults are being bound, each with the arguments before it.
    open_defaults: Vec<(*const ast::TemplateParameter, &'static [Cell<Option<Entity>>])>,
    /// The instances that are being worked out a second time, from inside the first.
    asked_again: Vec<(Template, &'static [Entity])>,
    /// Counts uses of `__LINE__` and its kin as defaults. An answer that used one holds for one place only.
    pub call_site_uses: u32,
    /// Counts questions about an aggregate whose members were still being expanded. A "no" that rests on one may change.
    pub provisional_answers: u32,
}

impl Sema {
    pub(crate) fn new_template(
        &mut self,
        origin: Origin,
        syntax: &'static ast::Template,
        is_literal: bool,
    ) -> Template {
        let name =
            if is_literal { self.positional_name(origin.scope.owner, syntax.name, syntax.span) } else { syntax.name };
        let template =
            Template(self.m.alloc(TemplateData {
                head: self.new_head(origin.scope, origin.attrs, name, syntax.span),
                is_literal,
            }));
        self.set_state(template, State::Template(self.m.alloc(TemplateState { origin, syntax })));
        template
    }

    fn shared_sequence(&mut self, elements: &[Entity]) -> &'static [Entity] {
        // Equal function types may still differ in their parameters' names.
        let is_plain =
            |element: &Entity| !matches!(element, Entity::Type(ty) if !std::ptr::eq(&*ty.canonical(), &**ty));
        if elements.len() < LONG_SEQUENCE || !elements.iter().all(is_plain) {
            return self.m.slice(elements);
        }
        self.instances.long_sequences.get(elements).copied().unwrap_or_else(|| {
            let kept = self.m.slice(elements);
            self.instances.long_sequences.insert(kept);
            kept
        })
    }

    /// Runs one level of something that can recur without end.
    pub(crate) fn nested<T>(&mut self, span: Span, run: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.check_nesting(span, self.instances.nesting)?;
        self.instances.nesting += 1;
        let result = run(self);
        self.instances.nesting -= 1;
        result
    }

    fn check_nesting(&mut self, span: Span, depth: u32) -> Checked<()> {
        let limit = self.m.options.template_depth.unwrap_or(0).max(DEFAULT_NESTING);
        if depth as usize >= limit {
            return Err(self.exceed_limit(
                span,
                format!("templates and mixins nest more than {limit} deep here; -template-depth raises the limit"),
            ));
        }
        self.within_limits()
    }

    /// The functions of the template's own name, if they are all that it declares under that name.
    pub(crate) fn eponymous_functions(&self, template: Template) -> SmallVec<[&'static ast::Function; 1]> {
        fn collect(decls: &'static [ast::Decl], name: Name, out: &mut SmallVec<[&'static ast::Function; 1]>) {
            for decl in decls {
                match decl.kind {
                    ast::DeclKind::Function(function) if function.name == name => out.push(function),
                    ast::DeclKind::Block(inner) => collect(inner, name, out),
                    _ => {}
                }
            }
        }
        let syntax = self.template_state(template).syntax;
        let mut functions = SmallVec::new();
        if syntax.form != ast::TemplateForm::Mixin {
            collect(syntax.members, syntax.name, &mut functions);
        }
        if syntax.form == ast::TemplateForm::Plain && !functions.is_empty() {
            let mut count = 0;
            let mut note = |decl: &ast::Decl| match decl.kind {
                ast::DeclKind::Function(&ast::Function { name, .. })
                | ast::DeclKind::Template(&ast::Template { name, .. })
                | ast::DeclKind::Alias(&ast::Alias { name, .. }) => count += usize::from(name == syntax.name),
                _ => {}
            };
            syntax.members.iter().for_each(|decl| crate::decl::members::visit_possible(decl, &mut note));
            functions.truncate(if count == functions.len() { count } else { 0 });
        }
        functions
    }

    /// `operand!(arguments)`. A function template waits for its call.
    pub(crate) fn with_template_arguments(
        &mut self,
        scope: Scope,
        span: Span,
        operand: Operand,
        arguments: &[Entity],
    ) -> Checked<Operand> {
        let Some(callable) =
            operand.callable().filter(|callable| callable.explicit.is_none()).or_else(|| self.template_behind(operand))
        else {
            let entity = self.to_entity(scope, span, operand)?;
            fail!(self, span, "not-a-template", "`{entity}` is not a template");
        };
        let symbol = match callable.symbol {
            Symbol::Func(func) => {
                self.template_behind(Operand::Symbol(func.into())).map_or(callable.symbol, |template| template.symbol)
            }
            symbol => symbol,
        };
        if let Symbol::Template(template) = symbol
            && let Some(target) = self.passed_through(template, arguments)
        {
            return Ok(self.entity_operand(target));
        }
        if let Symbol::Overloads(set) = symbol
            && set.across_imports
            && !scope.module.is_runtime.get()
            && set.members.iter().all(|&member| {
                matches!(member, Symbol::Template(it) if self.eponymous_functions(it).is_empty())
                    || matches!(member, Symbol::Overloads(_))
            })
        {
            self.check_one_source(scope, span, set, arguments)?;
        }
        let instance = match self.instances.chosen_for(symbol, arguments) {
            Some(instance) => Some(instance),
            None => self.choose_unless_called(scope, span, symbol, arguments)?,
        };
        let Some(instance) = instance else {
            return Ok(self.callable_operand(Callable { symbol, explicit: Some(self.m.slice(arguments)), ..callable }));
        };
        self.check_template_use(scope, span, instance.template)?;
        let entity = self.instance_entity(instance)?;
        if let Entity::Symbol(constant @ Symbol::Var(_)) = entity
            && constant.parent == Some(instance.into())
        {
            self.check_usable(scope, span, constant)?;
        }
        self.bind_member(scope, span, callable.receiver, entity)
    }

    pub(crate) fn check_template_use(&mut self, scope: Scope, span: Span, template: Template) -> Checked<()> {
        self.check_usable(scope, span, template.into())
    }

    /// The template whose instance gave the operand, for an alias that stands for the eponymous member.
    fn template_behind(&self, operand: Operand) -> Option<Callable> {
        let symbol = match operand {
            Operand::Symbol(symbol) => symbol,
            Operand::Type(ty) => ty.aggregate()?.into(),
            _ => return None,
        };
        let instance = self.instance_of(Entity::Symbol(symbol)).filter(|instance| Symbol::from(*instance) != symbol)?;
        let template = instance.template;
        let overloads = match self.template_state(template).origin.scope.table.borrow().get(self.m, template.name) {
            Some(Entity::Symbol(all @ Symbol::Overloads(set))) if set.members.contains(&template.into()) => all,
            _ => template.into(),
        };
        Some(Callable::of(overloads))
    }

    /// What `alias T(Args...) = Args;` gives, without the cost of an instance.
    fn passed_through(&mut self, template: Template, arguments: &[Entity]) -> Option<Entity> {
        self.is_pass_through(template).then(|| Entity::Sequence(self.shared_sequence(arguments)))
    }

    pub(crate) fn is_pass_through(&self, template: Template) -> bool {
        let syntax = self.template_state(template).syntax;
        let ([param], [ast::Decl { kind: ast::DeclKind::Alias(alias), attrs, .. }], None) =
            (syntax.params, syntax.members, syntax.constraint)
        else {
            return false;
        };
        let ast::TypeOrExpr::Type(target) = alias.target else { return false };
        let is_identity = matches!(param.kind, ast::TemplateParameterKind::Sequence)
            && alias.name == syntax.name
            && target.as_identifier() == Some(param.name);
        is_identity && attrs.is_empty() && !template.has(Storage::DEPRECATED)
    }

    /// The instance that the arguments choose, or `None` if the choice must wait for a call.
    fn choose_unless_called(
        &mut self,
        scope: Scope,
        span: Span,
        symbol: Symbol,
        arguments: &[Entity],
    ) -> Checked<Option<Instance>> {
        let templates = self.templates_of(span, symbol)?;
        let others: SmallVec<[Template; 4]> =
            templates.iter().copied().filter(|&template| self.eponymous_functions(template).is_empty()).collect();
        if others.len() < templates.len() {
            let instance = self.best_instance(scope, span, &others, arguments)?;
            let is_called = |sema: &mut Self, instance| {
                sema.instance_entity(instance).map(|entity| sema.entity_operand(entity).callable().is_some())
            };
            return Ok(match instance {
                Some(instance) if !is_called(self, instance)? => Some(instance),
                _ => None,
            });
        }
        if matches!(symbol, Symbol::Overloads(set) if set.across_imports) && templates.len() > 1 {
            // If several modules have one, a call may still tell them apart.
            return Ok(self.attempt(|sema| sema.best_instance(scope, span, &templates, arguments)).flatten());
        }
        let before = (self.instances.call_site_uses, self.instances.provisional_answers);
        let Some(instance) = self.best_instance(scope, span, &templates, arguments)? else {
            // `template f(T) { void f(U)(T t, U u) }` and the like cannot be deduced, so there is nothing to wait for.
            return Err(self.no_template_matches(scope, span, symbol, &templates, arguments));
        };
        if before == (self.instances.call_site_uses, self.instances.provisional_answers)
            && arguments.len() < LONG_SEQUENCE
        {
            let key = if instance.arguments == arguments { instance.arguments } else { self.m.slice(arguments) };
            self.instances.chosen.insert((symbol, key), instance);
        }
        Ok(Some(instance))
    }

    /// As [`Self::instantiate_explicitly`], for an instance that the source names and does not call.
    pub(crate) fn instantiate_uncalled(
        &mut self,
        scope: Scope,
        span: Span,
        symbol: Symbol,
        arguments: &[Entity],
    ) -> Checked<Entity> {
        let entity = self.instantiate_explicitly(scope, span, symbol, arguments)?;
        if let Entity::Symbol(Symbol::Func(func)) = entity
            && self.instance_of(entity).is_some()
            && func.name != self.names.op_dispatch
            && let Some(param) = self.func_state(func).syntax.and_then(|syntax| {
                syntax.signature.params.iter().find(|param| param.attrs.storage.contains(ast::StorageClasses::AUTO))
            })
            && !self.declared_signature(func)?.params.is_empty()
        {
            return Err(self.report_lazily(move || {
                martite_diagnostics::Diagnostic::error(
                    span,
                    "cannot-infer",
                    format!("only a call of `{}` can say how its parameters are passed", func.name),
                )
                .with_note(param.span, "this one is `auto`")
            }));
        }
        Ok(entity)
    }

    /// `symbol!(arguments)` with no call to help.
    pub(crate) fn instantiate_explicitly(
        &mut self,
        scope: Scope,
        span: Span,
        symbol: Symbol,
        arguments: &[Entity],
    ) -> Checked<Entity> {
        if let Symbol::Overloads(set) = symbol
            && set.across_imports
            && !scope.module.is_runtime.get()
        {
            self.check_one_source(scope, span, set, arguments)?;
        }
        let templates = self.templates_of(span, symbol)?;
        let Some(instance) = self.best_instance(scope, span, &templates, arguments)? else {
            return Err(self.no_template_matches(scope, span, symbol, &templates, arguments));
        };
        let entity = self.instance_entity(instance)?;
        if let Entity::Symbol(Symbol::Func(func)) = entity {
            self.pending.push(Need::Body(func));
        }
        Ok(entity)
    }

    fn templates_of(&mut self, span: Span, symbol: Symbol) -> Checked<SmallVec<[Template; 4]>> {
        if let Symbol::Template(template) = symbol {
            return Ok(SmallVec::from_slice(&[template]));
        }
        let templates: SmallVec<_> = self
            .overloads(symbol)?
            .into_iter()
            .filter_map(|member| if let Symbol::Template(template) = member { Some(template) } else { None })
            .collect();
        if templates.is_empty() {
            fail!(self, span, "not-a-template", "`{symbol}` is not a template");
        }
        Ok(templates)
    }

    fn no_template_matches(
        &mut self,
        scope: Scope,
        span: Span,
        symbol: Symbol,
        templates: &[Template],
        arguments: &[Entity],
    ) -> Reported {
        let mut notes = Vec::new();
        for &template in templates.iter().take(if self.is_speculating() { 0 } else { 6 }) {
            let (_, reasons) =
                self.explaining(template, |sema| sema.best_instance(scope, span, &[template], arguments));
            notes.extend(
                reasons
                    .is_empty()
                    .then(|| (template.span, "the parameters of this one do not take them".into()))
                    .into_iter()
                    .chain(reasons),
            );
        }
        let arguments = arguments.to_vec();
        self.report_lazily(move || {
            let arguments = arguments.iter().map(Entity::to_string).collect::<Vec<_>>().join(", ");
            let error = Diagnostic::error(
                span,
                "no-matching-template",
                format!("no template `{}` accepts `({arguments})`", symbol.name),
            );
            notes.iter().fold(error, |error, (span, text)| error.with_note(*span, text.clone()))
        })
    }

    /// The instance for exactly these arguments, if the template accepts them, and how well they fit.
    pub(crate) fn try_instance(
        &mut self,
        scope: Scope,
        span: Span,
        template: Template,
        arguments: &[Entity],
    ) -> Checked<Option<(Match, Instance)>> {
        let Some((level, bound)) = self.match_explicit(scope, span, template, arguments)? else { return Ok(None) };
        Ok(self.instance_for(span, template, bound, 0)?.map(|instance| (level, instance)))
    }

    fn best_instance(
        &mut self,
        scope: Scope,
        span: Span,
        templates: &[Template],
        arguments: &[Entity],
    ) -> Checked<Option<Instance>> {
        let mut matches = SmallVec::<[(Match, Instance); 2]>::new();
        for &template in templates {
            if let Some((level, bound)) = self.match_explicit(scope, span, template, arguments)?
                && matches.iter().all(|other| other.0 <= level)
                && let Some(instance) = self.instance_for(span, template, bound, 0)?
            {
                matches.retain(|other| other.0 == level);
                matches.push((level, instance));
            }
        }
        let templates: SmallVec<[Template; 2]> = matches.iter().map(|found| found.1.template).collect();
        Ok(self.most_specialized(span, &templates)?.map(|index| matches[index].1))
    }

    /// The instance that an entity is, or is the eponymous member of.
    pub(crate) fn instance_of(&self, entity: Entity) -> Option<Instance> {
        let symbol = match entity {
            Entity::Symbol(Symbol::Instance(instance)) => return Some(instance),
            Entity::Symbol(symbol) => symbol,
            Entity::Type(ty) => match ty.kind {
                TypeKind::Struct(aggregate) | TypeKind::Class(aggregate) => aggregate.into(),
                TypeKind::Enum(declaration) => declaration.into(),
                _ => return None,
            },
            _ => return None,
        };
        match symbol.parent? {
            Symbol::Instance(instance) if instance.name == symbol.name && !instance.is_mixin => Some(instance),
            _ => None,
        }
    }
}

impl Instances {
    fn chosen_for(&self, symbol: Symbol, arguments: &[Entity]) -> Option<Instance> {
        let chosen: &FxHashMap<(Symbol, &[Entity]), Instance> = &self.chosen;
        chosen.get(&(symbol, arguments)).copied()
    }

    fn verdict_for(&self, template: Template, arguments: &[Entity], by_reference: u64) -> Option<Verdict> {
        let verdicts: &FxHashMap<(Template, &[Entity], u64), Verdict> = &self.verdicts;
        verdicts.get(&(template, arguments, by_reference)).copied()
    }
}
