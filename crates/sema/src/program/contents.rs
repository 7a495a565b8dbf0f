//! What a root module puts into its object file unasked.

use crate::prelude::*;

pub(crate) fn is_startup(func: Func) -> bool {
    use FuncKind::*;
    matches!(
        func.kind,
        StaticConstructor | StaticDestructor | SharedStaticConstructor | SharedStaticDestructor | Unittest
    )
}

impl Sema {
    pub(crate) fn collect_contents(&mut self, module: Module) -> Checked<ModuleContents> {
        let state = self.module_state(module);
        if module.is_c.get() {
            return self.collect_c_contents(module);
        }
        let mut contents = ModuleContents { main: self.main_of(module)?, ..ModuleContents::default() };
        let mut symbols = Vec::new();
        self.collect_symbols(module.into(), &mut symbols)?;
        let locals = state.exposed_locals.borrow().clone();
        for local in locals {
            symbols.push(local);
            self.collect_symbols(local, &mut symbols)?;
        }
        for &symbol in &symbols {
            let is_defined = match symbol {
                Symbol::Func(func) => func.has_body && !func.has(Storage::DISABLE),
                Symbol::Var(var) => var.kind == VarKind::Global && !var.has(Storage::EXTERN),
                Symbol::Aggregate(aggregate) => !aggregate.is_opaque,
                _ => false,
            };
            contents.definitions.extend(is_defined.then_some(symbol));
            if let Symbol::Aggregate(class) = symbol
                && class.kind == AggregateKind::Class
                && is_defined
                && matches!(class.owner(), Some(Symbol::Module(_)))
            {
                contents.local_classes.push(class);
            }
        }
        let own = symbols.len();
        for instance in state.instances.borrow().clone() {
            self.collect_symbols(instance.into(), &mut symbols)?;
        }
        symbols.extend(state.local_startup.borrow().iter());
        let exported = symbols[own..].iter().filter(|&&symbol| self.acts_unasked(symbol));
        contents.definitions.extend(exported);
        let mut seen = FxHashSet::default();
        for func in symbols
            .iter()
            .filter_map(|symbol| symbol.as_func())
            .filter(|&func| is_startup(func) && func.has_body && seen.insert(func))
        {
            self.signature_type(func)?;
            if func.kind == FuncKind::Unittest {
                contents.unittests.push(func);
            } else if func.kind == FuncKind::SharedStaticConstructor
                && self.has_core_attribute(func.into(), "standalone")?
            {
                contents.standalone.push(func);
            }
        }
        self.plan_startup(module, &symbols, &mut contents)?;
        let imports = state.imports.borrow().clone();
        for imported in imports {
            contents.imports.push((imported, self.reaches_constructor(imported)?));
        }
        contents.libraries = state.libraries.borrow().clone();
        contents.omits_module_info = state.omits_module_info.get();
        Ok(contents)
    }

    /// C needs no runtime, so it has a ModuleInfo only to pass on the constructors of the D that it imports.
    fn collect_c_contents(&mut self, module: Module) -> Checked<ModuleContents> {
        let mut contents = ModuleContents { definitions: self.c_definitions(module)?, ..ModuleContents::default() };
        for imported in self.module_state(module).imports.borrow().clone() {
            contents.imports.push((imported, self.reaches_constructor(imported)?));
        }
        contents.omits_module_info = !contents.imports.iter().any(|import| import.1);
        Ok(contents)
    }

    /// Whether a member of an instance matters even if nothing refers to it.
    pub(crate) fn acts_unasked(&self, symbol: Symbol) -> bool {
        let Symbol::Func(func) = symbol else { return symbol.as_var().is_some_and(|var| var.is(VarFlags::DYNAMIC)) };
        let attrs = self.func_state(func).origin.attrs;
        let is_named_from_outside = func.visibility.get() == Visibility::Export
            || func.linkage.get() != Linkage::D
                && func.context.get() == Context::None
                && !Symbol::from(func).module().is_runtime.get()
            || attrs
                .rest
                .pragmas
                .iter()
                .any(|pragma| matches!(pragma.name.as_str(), "mangle" | "crt_constructor" | "crt_destructor"));
        func.has_body && (is_startup(func) || is_named_from_outside)
    }

    /// The members of `owner`, and theirs.
    pub(crate) fn collect_symbols(&mut self, owner: Symbol, out: &mut Vec<Symbol>) -> Checked<()> {
        for symbol in self.declared_members(owner)? {
            match symbol {
                Symbol::Var(var) if var.kind == VarKind::Global => match self.variable_elements(var)? {
                    Some(elements) => out.extend(
                        elements
                            .iter()
                            .filter_map(|element| if let Entity::Symbol(part) = element { Some(*part) } else { None }),
                    ),
                    None => out.push(symbol),
                },
                Symbol::Aggregate(aggregate) if !aggregate.is_opaque => {
                    out.push(symbol);
                    self.collect_symbols(symbol, out)?;
                    if Symbol::from(aggregate).module().is_root.get() && aggregate.instance().is_none() {
                        // Code built by other compilers expects these here.
                        let special = self.special_members(aggregate)?;
                        let generated = [
                            special.destructor,
                            special.field_destructor,
                            special.postblit,
                            special.field_postblit,
                            special.assign,
                            special.invariant,
                        ];
                        for func in generated.into_iter().flatten().filter(|func| func.kind == FuncKind::Generated) {
                            if !out.contains(&func.into()) && self.speculate(|sema| sema.function_body(func)).is_some()
                            {
                                out.push(func.into());
                            }
                        }
                    }
                }
                _ => out.push(symbol),
            }
        }
        Ok(())
    }

    fn reaches_constructor(&mut self, start: Module) -> Checked<bool> {
        let (mut seen, mut stack) = (FxHashSet::from_iter([start]), vec![start]);
        while let Some(module) = stack.pop() {
            let state = self.module_state(module);
            if module.is_runtime.get() || state.reaches_constructor.get() == Some(false) {
                continue;
            }
            if state.reaches_constructor.get() == Some(true) || self.has_constructor(module)? {
                self.module_state(start).reaches_constructor.set(Some(true));
                return Ok(true);
            }
            stack.extend(state.imports.borrow().iter().filter(|&&imported| seen.insert(imported)));
        }
        seen.into_iter().for_each(|module| self.module_state(module).reaches_constructor.set(Some(false)));
        Ok(false)
    }

    fn has_constructor(&mut self, module: Module) -> Checked<bool> {
        Ok(self.startup_candidates(module)?.into_iter().any(|symbol| self.is_ordered_startup(symbol)))
    }

    /// The members of a module, of its aggregates and of the instances that it has adopted.
    pub(crate) fn startup_candidates(&mut self, module: Module) -> Checked<Vec<Symbol>> {
        let state = self.module_state(module);
        let mut owners: Vec<Symbol> = state.instances.borrow().iter().map(|&instance| instance.into()).collect();
        owners.push(module.into());
        let mut symbols = state.local_startup.borrow().clone();
        while let Some(owner) = owners.pop() {
            let members = self.declared_members(owner)?;
            owners.extend(
                members.iter().filter(|member| matches!(member, Symbol::Aggregate(aggregate) if !aggregate.is_opaque)),
            );
            symbols.extend(members);
        }
        Ok(symbols)
    }
}
