//! Constraints, and making and checking instances.

use super::Verdict;
use crate::decl::members::{Item, visit_possible};
use crate::prelude::*;
use crate::program::contents::is_startup;
use crate::program::full_check::Thoroughness;
use crate::scope::ParameterNames;

pub(super) fn values_of(arguments: Scope) -> &'static [Cell<Option<Entity>>] {
    match arguments.kind {
        ScopeKind::Arguments(bound) => bound.values,
        _ => unreachable!("the scope binds a template's parameters"),
    }
}

/// Whether `inner` is `outer`, or stands somewhere inside it.
fn is_within(inner: Symbol, outer: Symbol) -> bool {
    std::iter::successors(Some(inner), |symbol| symbol.owner()).any(|symbol| symbol == outer)
}

impl Sema {
    /// The arguments as they were given, before constants were replaced by their values.
    pub(crate) fn bound_arguments(&self, instance: Instance) -> &'static [Cell<Option<Entity>>] {
        values_of(self.instance_state(instance).arguments)
    }

    /// The instance for the parameters that `arguments` binds, or `None` if the constraint refuses them.
    pub(super) fn instance_for(
        &mut self,
        site: Span,
        template: Template,
        arguments: Scope,
        by_reference: u64,
    ) -> Checked<Option<Instance>> {
        let key = self.identity_of(arguments);
        match self.instances.verdict_for(template, &key, by_reference) {
            Some(Verdict::Accepted(instance)) => return Ok(Some(instance)),
            Some(Verdict::Rejected) if self.log.is_questioned(template) => {}
            Some(Verdict::Rejected) => return Ok(None),
            Some(Verdict::Pending(depth)) => {
                self.log.cycle_depth = self.log.cycle_depth.min(depth);
                self.instances.provisional_answers += 1;
                return Ok(None);
            }
            None => {}
        }
        let key = (template, self.m.slice(&key), by_reference);
        if self.template_state(template).syntax.constraint.is_some() {
            self.instances.verdicts.insert(key, Verdict::Pending(self.log.depth));
            let (provisional, cycle_depth) =
                (self.instances.provisional_answers, std::mem::replace(&mut self.log.cycle_depth, u32::MAX));
            let mark = self.log.mark();
            let mut holds = self.constraint_holds(site, template, arguments, by_reference);
            // A constraint that needs the answer being speculated on does not hold, and leaves the other overloads free.
            if holds.is_err() && self.log.cycle_depth <= self.log.depth && self.is_speculating() {
                self.log.discard(mark);
                holds = Ok(false);
            }
            let is_final = provisional == self.instances.provisional_answers && self.log.cycle_depth > self.log.depth;
            self.log.cycle_depth = self.log.cycle_depth.min(cycle_depth);
            if holds != Ok(true) {
                if holds.is_ok() && is_final {
                    self.instances.verdicts.insert(key, Verdict::Rejected)
                } else {
                    self.instances.verdicts.remove(&key)
                };
                return holds.map(|_| None);
            }
        }
        let head = Head::new(self.m, template.name, template.span, template.parent);
        head.visibility.set(template.visibility.get());
        head.local_number.set(template.local_number.get());
        let instance = self.new_instance(head, site, template, key.1, arguments, by_reference);
        self.instances.verdicts.insert(key, Verdict::Accepted(instance));
        Ok(Some(instance))
    }

    /// In a sequence, a constant counts as its value, unless something could tell it from another of that value.
    pub(super) fn identity_of(&mut self, arguments: Scope) -> SmallVec<[Entity; 4]> {
        let is_plain_constant = |sema: &Self, entity: &Entity| match *entity {
            Entity::Symbol(symbol @ Symbol::Var(var)) => {
                var.kind == VarKind::Constant
                    && !var.is_enum_member()
                    && sema.origin(symbol).is_some_and(|origin| origin.attrs.rest.user.is_empty())
            }
            _ => false,
        };
        let mut identity = SmallVec::<[Entity; 4]>::new();
        for value in values_of(arguments) {
            identity.push(match value.get().expect("every parameter is bound") {
                Entity::Sequence(elements) if elements.iter().any(|element| is_plain_constant(self, element)) => {
                    let values: Vec<Entity> = elements
                        .iter()
                        .map(
                            |element| {
                                if is_plain_constant(self, element) { self.constant_for(*element) } else { *element }
                            },
                        )
                        .collect();
                    Entity::Sequence(self.m.slice(&values))
                }
                other => other,
            });
        }
        if let ScopeKind::Arguments(bound) = arguments.kind {
            bound.wholes.get().iter().for_each(|&(index, whole)| identity[index] = Entity::Type(whole));
        }
        identity
    }

    pub(super) fn constraint_holds(
        &mut self,
        site: Span,
        template: Template,
        arguments: Scope,
        by_reference: u64,
    ) -> Checked<bool> {
        let state = self.template_state(template);
        let Some(constraint) = state.syntax.constraint else { return Ok(true) };
        let scope = match self.eponymous_functions(template).first() {
            Some(function) => {
                let qualifiers = qualifiers_of(function.signature.attrs.storage | state.origin.attrs.storage);
                let this = template
                    .parent
                    .map(crate::decl::lexical_owner)
                    .and_then(Symbol::as_aggregate)
                    .filter(|_| !template.has(Storage::STATIC))
                    .map(|aggregate| self.m.qualify(aggregate.ty(), qualifiers));
                self.parameter_scope(
                    arguments,
                    ParameterNames { params: function.signature.params, by_reference, this },
                )
            }
            None => arguments.child(self.m, ScopeKind::Local),
        };
        let scope = if template.has(Storage::DEPRECATED) { scope.with(ScopeFlags::DEPRECATED) } else { scope };
        let mark = self.pending.len();
        let holds = self.nested(site, |sema| sema.evaluate_bool(scope.with(ScopeFlags::CONDITION), constraint));
        if holds == Ok(false) && self.log.is_questioned(template) {
            self.log.questioned = None;
            let notes = self.explain_constraint(scope.with(ScopeFlags::CONDITION), site, constraint);
            self.log.questioned = Some((template, notes));
        }
        self.pending.truncate(mark);
        holds
    }

    pub(super) fn new_instance(
        &mut self,
        head: Head,
        site: Span,
        template: Template,
        identity: &'static [Entity],
        arguments: Scope,
        by_reference: u64,
    ) -> Instance {
        let params = self.template_state(template).syntax.params;
        let specialized: &[bool] = match params.iter().any(|param| param.specialization.is_some()) || params.len() > 16
        {
            true => self.m.collect(params.iter().map(|param| param.specialization.is_some())),
            false => &[false; 16][..params.len()],
        };
        let is_mixin = head.name != template.name || head.parent != template.parent || head.span != template.span;
        let enclosing = if is_mixin {
            None
        } else {
            self.enclosing_of(identity)
                .filter(|&enclosing| !template.owner().is_some_and(|owner| is_within(owner, enclosing)))
        };
        if let Some(Symbol::Func(func)) = enclosing.or(template.owner()) {
            self.note_nested_instance(func);
        }
        let instance = Instance(self.m.alloc(InstanceData {
            head,
            template,
            arguments: identity,
            specialized,
            enclosing: Cell::new(enclosing),
            is_mixin,
        }));
        let namer = self
            .log
            .running
            .last()
            .and_then(|&symbol| if let Symbol::Instance(own) = symbol { Some(own) } else { symbol.instance() });
        let generation = namer.map_or(0, |namer| self.instance_state(namer).generation + 1);
        let (scope, expanded, verified, is_adopted) = Default::default();
        self.set_state(
            instance,
            State::Instance(self.m.alloc(InstanceState {
                site,
                generation,
                arguments,
                by_reference,
                scope,
                expanded,
                verified,
                is_adopted,
            })),
        );
        instance
    }

    /// The innermost function or aggregate in which one of `arguments` lives.
    fn enclosing_of(&self, arguments: &[Entity]) -> Option<Symbol> {
        let homes = arguments.iter().filter_map(|&argument| match argument {
            Entity::Sequence(elements) => self.enclosing_of(elements),
            Entity::Symbol(symbol) => self.home_of(symbol),
            Entity::Type(_) | Entity::Value(_) => None,
        });
        homes.reduce(|known, home| {
            if is_within(home, known) || matches!((known, home), (Symbol::Aggregate(_), Symbol::Func(_))) {
                home
            } else {
                known
            }
        })
    }

    fn home_of(&self, symbol: Symbol) -> Option<Symbol> {
        let function = || symbol.owner().filter(|owner| matches!(owner, Symbol::Func(_)));
        match symbol {
            Symbol::Var(var) if var.is_automatic() => function(),
            Symbol::Var(var) if var.kind == VarKind::Field => symbol.owner(),
            Symbol::Func(func) => {
                if let Context::Frame(outer) = func.context.get() {
                    Some(outer.into())
                } else {
                    None
                }
            }
            Symbol::Template(template) if !template.has(Storage::STATIC) || template.is_literal => function(),
            Symbol::Alias(_) => function(),
            Symbol::Instance(instance) => instance.enclosing.get(),
            Symbol::Overloads(set) => set.members.iter().find_map(|&member| self.home_of(member)),
            _ => None,
        }
    }

    /// The scope of the instance's members, with its conditions decided and its `static assert`s checked.
    pub(super) fn expanded_instance(&mut self, instance: Instance) -> Checked<Scope> {
        let state = self.instance_state(instance);
        if !state.expanded.is_running() {
            self.compute(&state.expanded, instance, "members", |sema| {
                sema.nested(state.site, |sema| sema.expand_instance(instance, state))
            })?;
        }
        Ok(state.scope.get().expect("expansion starts by making the scope"))
    }

    fn expand_instance(&mut self, instance: Instance, state: &'static InstanceState) -> Checked<()> {
        self.check_nesting(state.site, state.generation)?;
        let template = self.template_state(instance.template);
        let scope = state.arguments.enter_members(self.m, instance.into());
        state.scope.set(Some(scope));
        self.declare_members(scope, template.origin.attrs.for_instance(self.m), template.syntax.members);
        if template.origin.attrs.rest.pragmas.iter().any(|pragma| pragma.name.as_str() == "LDC_inline_ir")
            && let Some(&Entity::Sequence(operands)) = instance.arguments.last()
            && operands.iter().any(|operand| operand.as_type().is_none())
        {
            fail!(self, state.site, "bad-pragma", "after its text, inline IR takes only types");
        }
        if template.syntax.form == ast::TemplateForm::Short {
            let is_function_or_value = !matches!(template.syntax.members[0].kind, ast::DeclKind::Aggregate(_));
            state.is_adopted.set(
                is_function_or_value
                    && template.origin.attrs.rest.pragmas.is_empty()
                    && template.origin.attrs.rest.linkage == Linkage::D,
            );
            return Ok(());
        }
        self.expand_all(scope)?;
        let mut has_code = !scope.module.is_runtime.get();
        for item in self.items_of(scope) {
            match item {
                Item::StaticAssert(_) | Item::Pragma(_) => self.check_item(item, Thoroughness::Outline)?,
                Item::Symbol(Symbol::Aggregate(_) | Symbol::Func(_) | Symbol::Instance(_)) => has_code = true,
                _ => {}
            }
        }
        state.is_adopted.set(!has_code);
        Ok(())
    }

    /// What naming the instance gives: its eponymous member, or itself.
    pub(crate) fn instance_entity(&mut self, instance: Instance) -> Checked<Entity> {
        let start = self.m.timeline.start();
        let entity = self.eponymous_entity(instance);
        self.m.timeline.end(start, "Instantiate", instance.template.span, || Symbol::Instance(instance).to_string());
        entity
    }

    fn eponymous_entity(&mut self, instance: Instance) -> Checked<Entity> {
        let scope = self.expanded_instance(instance)?;
        self.need_instance(instance);
        let member = self.own_member(scope, instance.name, false)?;
        if self.is_still_asked(instance, member) {
            return self.ask_again(instance);
        }
        let Some(Entity::Symbol(member)) = member else { return Ok(Entity::Symbol(instance.into())) };
        let site = self.instance_state(instance).site;
        self.nested(site, |sema| {
            let entity = sema.resolve_symbol(member)?;
            if let (Symbol::Var(var), Entity::Symbol(_)) = (member, entity)
                && sema.var_state(var).is_some_and(|state| {
                    var.kind == VarKind::Constant && !state.initializer.is_running() && !state.ty.is_running()
                })
            {
                sema.value_of_variable(var)?;
            }
            Ok(entity)
        })
    }

    /// Whether the instance only computes a value or an alias, and is in the middle of that.
    fn is_still_asked(&self, instance: Instance, member: Option<Entity>) -> bool {
        let is_running = match member
            .map(|member| if let Entity::Symbol(symbol) = member { self.state(symbol) } else { State::None })
        {
            None => self.instance_state(instance).expanded.is_running() && !self.is_asked_by_its_call(instance),
            Some(State::Var(state)) => state.ty.is_running() || state.initializer.is_running(),
            // It may yet be reassigned.
            Some(State::Alias(state)) => {
                state.target.is_running() || self.instance_state(instance).expanded.is_running()
            }
            Some(_) => false,
        };
        if !is_running || self.instances.asked_again.contains(&(instance.template, instance.arguments)) {
            return false;
        }
        let (mut is_eponymous, mut has_identity) = (false, false);
        for decl in self.template_state(instance.template).syntax.members {
            visit_possible(decl, &mut |decl| match decl.kind {
                ast::DeclKind::Alias(alias) => is_eponymous |= alias.name == instance.name,
                ast::DeclKind::Variable(variable) if decl.attrs.storage.contains(ast::StorageClasses::MANIFEST) => {
                    is_eponymous |= variable.name == Some(instance.name);
                }
                ast::DeclKind::AliasAssign(_)
                | ast::DeclKind::Import(_)
                | ast::DeclKind::StaticAssert(_)
                | ast::DeclKind::Template(_) => {}
                _ => has_identity = true,
            });
        }
        is_eponymous && !has_identity
    }

    /// Whether a condition of the instance has called a function template, whose body is now being checked. If that body
    /// needs the condition's answer, the call is invalid: so `format` finds that a `toString` which formats `this` is no use.
    fn is_asked_by_its_call(&self, instance: Instance) -> bool {
        let inside = self.log.running.iter().skip_while(|&&outer| outer != instance.into());
        let first =
            inside.copied().find(|inner| !inner.ancestors().chain([*inner]).any(|outer| outer == instance.into()));
        matches!(first, Some(symbol @ Symbol::Func(_)) if self.instance_of(Entity::Symbol(symbol)).is_some())
    }

    /// Whether a type is a range may depend on a body which asks just that. The second asking takes the bodies that are
    /// in progress as valid, and so ends. A third is a true cycle.
    fn ask_again(&mut self, instance: Instance) -> Checked<Entity> {
        let (state, template) = (self.instance_state(instance), instance.template);
        let head = Head::new(self.m, template.name, template.span, template.parent);
        let twin = self.new_instance(head, state.site, template, instance.arguments, state.arguments, 0);
        self.instances.asked_again.push((template, instance.arguments));
        let entity = self.instance_entity(twin);
        self.instances.asked_again.pop();
        entity
    }

    pub(crate) fn need_instance(&mut self, instance: Instance) {
        if !self.instance_state(instance).is_adopted.get() && !instance.is_mixin {
            self.pending.push(Need::Instance(instance));
        }
    }

    pub(crate) fn verify_instance(&mut self, instance: Instance) -> Checked<()> {
        let state = self.instance_state(instance);
        if state.is_adopted.get() || state.verified.is_running() || state.expanded.is_running() {
            return Ok(());
        }
        let scope = self.expanded_instance(instance)?;
        let is_incomplete =
            |item: &Item| matches!(*item, Item::Symbol(Symbol::Aggregate(member)) if self.is_incomplete(member));
        if self.is_speculating() && scope.members().is_some_and(|members| members.items().iter().any(is_incomplete)) {
            // A question asked among its own members.
            return Ok(());
        }
        // Only the runtime is known to be valid, and even there the unused members of a nested instance can capture.
        let is_lazy = scope.module.is_runtime.get() && !matches!(instance.enclosing.get(), Some(Symbol::Func(_)));
        let thoroughness = if is_lazy { Thoroughness::Outline } else { Thoroughness::Full };
        self.unless_circular(|sema| {
            sema.compute(&state.verified, instance, "members", |sema| sema.check_members(scope, thoroughness))
        })?;
        if self.is_speculating() { Ok(()) } else { self.adopt(instance) }
    }

    /// Gives the members that act unasked to a root module. The choice orders static constructors, and can close a cycle
    /// of them, so it is ldc2's: the template's module if that is a root, and otherwise the one that names the instance.
    fn adopt(&mut self, instance: Instance) -> Checked<()> {
        self.instance_state(instance).is_adopted.set(true);
        let mut symbols = Vec::new();
        self.collect_symbols(instance.into(), &mut symbols)?;
        symbols.retain(|&symbol| self.acts_unasked(symbol));
        let user = self.modules.needed_by.or(self.modules.current_root);
        // A module that is compiled elsewhere runs the constructors of its instances itself.
        let is_run_elsewhere = user.is_some_and(|user| !user.is_root.get())
            && symbols.iter().all(|symbol| symbol.as_func().is_some_and(is_startup));
        let mut homes =
            [Some(Symbol::from(instance.template).module()), user, self.modules.current_root].into_iter().flatten();
        if let Some(root) = homes.find(|home| home.is_root.get()).filter(|_| !is_run_elsewhere && !symbols.is_empty()) {
            self.module_state(root).instances.borrow_mut().push(instance);
            self.pending.extend(symbols.into_iter().filter_map(Symbol::as_func).map(Need::Body));
        }
        Ok(())
    }

    /// Templates from different imports or mixins do not overload, so that one cannot hijack another's uses.
    pub(super) fn check_one_source(
        &mut self,
        scope: Scope,
        span: Span,
        set: Overloads,
        arguments: &[Entity],
    ) -> Checked<()> {
        let mut found = SmallVec::<[Symbol; 2]>::new();
        for &member in set.members {
            let templates = self.attempt(|sema| sema.templates_of(span, member)).unwrap_or_default();
            found.extend(
                self.best_instance(scope, span, &templates, arguments)?.map(|instance| Symbol::from(instance.template)),
            );
        }
        self.refuse_hijacking(span, &found)
    }
}
