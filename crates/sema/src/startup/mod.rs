//! Start-up and teardown: what a module runs for the process and for each thread, and in what order.

mod dynamic;

pub(crate) use dynamic::Dynamic;

use crate::prelude::*;

/// For whom something is built and destroyed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifetime {
    Process,
    Thread,
}

impl Lifetime {
    fn of(var: Var) -> Lifetime {
        if var.is_thread_local() { Lifetime::Thread } else { Lifetime::Process }
    }

    fn kinds(self) -> [FuncKind; 2] {
        match self {
            Lifetime::Process => [FuncKind::SharedStaticConstructor, FuncKind::SharedStaticDestructor],
            Lifetime::Thread => [FuncKind::StaticConstructor, FuncKind::StaticDestructor],
        }
    }
}

impl Sema {
    /// Whether druntime runs the constructors. If not, the loader does.
    fn has_module_info(&mut self) -> Checked<bool> {
        Ok(!self.m.options.better_c && self.runtime_declares("ModuleInfo")?)
    }

    /// Whether the target's C library has what `support.d` uses.
    fn has_startup_support(&self) -> bool {
        ["linux", "freebsd"].iter().any(|system| self.m.options.target.triple.contains(system))
    }

    fn need_startup_support(&mut self, span: Span, purpose: &'static str) -> Checked<()> {
        if !self.has_startup_support() {
            let triple = &self.m.options.target.triple;
            fail!(self, span, "unsupported-on-target", "`{triple}` has no means to {purpose}");
        }
        Ok(())
    }

    /// A function of `support.d`. Those that differ between threads and the process take the `lifetime`.
    fn support(&mut self, span: Span, name: &str, lifetime: Option<Lifetime>) -> Checked<Func> {
        let module = self.embedded_module("__martite_startup", include_str!("support.d"))?;
        let (scope, name) = (self.module_scope(module)?, self.name(name));
        let per_thread = lifetime.map(|lifetime| Entity::value(self.bool_expr(span, lifetime == Lifetime::Thread)));
        let Some(Entity::Symbol(template)) = self.own_member(scope, name, false)? else {
            unreachable!("`support.d` declares it")
        };
        let Entity::Symbol(Symbol::Func(func)) =
            self.instantiate_explicitly(scope, span, template, per_thread.as_slice())?
        else {
            unreachable!("it is a function template")
        };
        self.use_function(scope, span, func).map(|_| func)
    }

    /// What registers a callback to run at the end of `lifetime`.
    fn exit_registrar(&mut self, span: Span, lifetime: Lifetime) -> Checked<Func> {
        self.need_startup_support(span, "run a destructor at exit")?;
        if lifetime == Lifetime::Thread && self.m.options.target.triple.contains("musl") && !self.has_module_info()? {
            fail!(self, span, "unsupported-on-target", "musl has no means to run a destructor when a thread ends");
        }
        self.support(span, "atExit", Some(lifetime))
    }

    /// Whether a member makes its module one that has to be ordered after its imports.
    pub(crate) fn is_ordered_startup(&mut self, symbol: Symbol) -> bool {
        [Lifetime::Process, Lifetime::Thread].into_iter().any(|lifetime| self.runs_in(symbol, lifetime))
    }

    fn runs_in(&mut self, symbol: Symbol, lifetime: Lifetime) -> bool {
        match symbol {
            Symbol::Func(func) => lifetime.kinds().contains(&func.kind),
            Symbol::Var(var) if var.is(VarFlags::DYNAMIC) => {
                self.type_of_variable(var).is_ok()
                    && Lifetime::of(var) == lifetime
                    && (lifetime == Lifetime::Thread || var.extras().priority.is_none())
            }
            _ => false,
        }
    }

    /// Fills in the stages of a root module, which holds `symbols`.
    pub(crate) fn plan_startup(
        &mut self,
        module: Module,
        symbols: &[Symbol],
        contents: &mut ModuleContents,
    ) -> Checked<()> {
        let mut seen = FxHashSet::default();
        let is_standalone = |symbol: Symbol| symbol.as_func().is_some_and(|func| contents.standalone.contains(&func));
        let is_startup = |symbol: Symbol| match symbol {
            Symbol::Func(func) => func.has_body && !matches!(func.kind, FuncKind::Plain | FuncKind::Unittest),
            other => other.as_var().is_some_and(|var| var.is(VarFlags::DYNAMIC)),
        };
        let members: Vec<Symbol> =
            symbols.iter().copied().filter(|&it| is_startup(it) && !is_standalone(it) && seen.insert(it)).collect();
        for var in members.iter().filter_map(|member| member.as_var()) {
            if !self.is_ordered_startup(var.into()) {
                contents.definitions.push(self.loader_function(var)?.into());
            }
        }
        (contents.process, contents.thread) =
            (self.stage(&members, Lifetime::Process)?, self.stage(&members, Lifetime::Thread)?);
        for (stage, lifetime) in [(&mut contents.process, Lifetime::Process), (&mut contents.thread, Lifetime::Thread)]
        {
            if !stage.is_empty() && !self.has_module_info()? {
                stage.predecessors = self.predecessors(module, lifetime)?;
                self.refuse_cycle(module, stage, lifetime)?;
            }
        }
        Ok(())
    }

    /// Variables come before constructors, and are destroyed after destructors.
    fn stage(&mut self, members: &[Symbol], lifetime: Lifetime) -> Checked<Stage> {
        let members: Vec<Symbol> = members.iter().copied().filter(|&member| self.runs_in(member, lifetime)).collect();
        let Some(span) = members.first().map(|first| first.span) else { return Ok(Stage::default()) };
        let mut variables: Vec<Var> = members.iter().filter_map(|member| member.as_var()).collect();
        variables.sort_by_key(|var| var.extras().priority.unwrap_or(u16::MAX));
        let mut stage = Stage::default();
        let marks = !variables.is_empty() && self.has_module_info()? && self.has_startup_support();
        if marks {
            stage.constructors.push(self.support(span, "mark", Some(lifetime))?);
        }
        for var in variables {
            stage.constructors.push(self.initializing_function(var)?);
        }
        let of_kind = |kind| members.iter().filter_map(|member| member.as_func()).filter(move |func| func.kind == kind);
        let [constructor, destructor] = lifetime.kinds();
        stage.constructors.extend(of_kind(constructor));
        stage.destructors.extend(of_kind(destructor).rev());
        if marks {
            stage.destructors.push(self.support(span, "destroyToMark", Some(lifetime))?);
        }
        if let Some(&last) = stage.destructors.first()
            && !self.has_module_info()?
        {
            stage.registrar = Some(self.exit_registrar(last.span, lifetime)?);
        }
        Ok(stage)
    }

    fn has_stage(&mut self, module: Module, lifetime: Lifetime) -> Checked<bool> {
        let known = &self.module_state(module).has_stage[lifetime as usize];
        if known.get().is_none() && !module.is_runtime.get() {
            known.set(Some(self.startup_candidates(module)?.into_iter().any(|it| self.runs_in(it, lifetime))));
        }
        Ok(known.get() == Some(true))
    }

    /// The nearest modules with such a stage that `module` imports, directly or through modules that have none.
    fn predecessors(&mut self, module: Module, lifetime: Lifetime) -> Checked<Vec<Module>> {
        let (mut seen, mut found) = (FxHashSet::from_iter([module]), Vec::new());
        let mut stack: Vec<Module> = self.module_state(module).imports.borrow().iter().rev().copied().collect();
        while let Some(imported) = stack.pop() {
            if imported.is_runtime.get() || !seen.insert(imported) {
                continue;
            }
            if self.has_stage(imported, lifetime)? {
                found.push(imported);
            } else {
                stack.extend(self.module_state(imported).imports.borrow().iter().rev());
            }
        }
        Ok(found)
    }

    /// druntime refuses such a cycle when the program starts. Without it, no one else would.
    fn refuse_cycle(&mut self, module: Module, stage: &Stage, lifetime: Lifetime) -> Checked<()> {
        let mut seen = FxHashSet::default();
        for &first in &stage.predecessors {
            let mut stack = vec![first];
            while let Some(next) = stack.pop() {
                if next == module {
                    let span = stage
                        .constructors
                        .iter()
                        .chain(&stage.destructors)
                        .next()
                        .map_or(module.span, |func| func.span);
                    let what = if lifetime == Lifetime::Thread { "thread-local" } else { "shared" };
                    let names = [module, first].map(Module::qualified_name);
                    fail!(
                        self,
                        span,
                        "constructor-cycle",
                        "`{}` and `{}` import each other and both have {what} constructors or destructors, so neither can start first",
                        names[0],
                        names[1]
                    );
                }
                if !next.is_runtime.get() && seen.insert(next) {
                    stack.extend(self.module_state(next).imports.borrow().iter());
                }
            }
        }
        Ok(())
    }

    /// What a thread must have run before it uses the thread-local `var`.
    pub(crate) fn work_before_use(&mut self, var: Var) -> Checked<FirstUse> {
        let mut first_use = FirstUse::default();
        if var.is(VarFlags::DYNAMIC) && !dynamic::is_function_static(var) {
            first_use.initializer = Some(self.initializing_function(var)?);
        }
        if var.has(Storage::EXTERN) || self.has_module_info()? {
            return Ok(first_use);
        }
        let module = Symbol::from(var).module();
        if var.instance().is_none() && self.has_stage(module, Lifetime::Thread)? {
            first_use.module = Some(module);
        }
        for instance in std::iter::successors(var.instance(), |instance| instance.instance()) {
            let mut members = Vec::new();
            self.collect_symbols(instance.into(), &mut members)?;
            let stage = self.stage(&members, Lifetime::Thread)?;
            first_use.instances.extend((!stage.is_empty()).then_some((instance, stage)));
        }
        Ok(first_use)
    }
}
