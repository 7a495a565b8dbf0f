//! Running constructors where druntime does not: from the loader, and before a thread first uses a variable.

use martite_machine::{
    self as machine, Body, Callee, Comparison, Definition, FunctionBuilder, Linkage, Mutability, Parameter, Signature,
    Startup, SymbolKind, Type,
};
use martite_model::{self as model, Checked, Func, Module, ModuleContents, Stage, Storage, Var, VarFlags};

use crate::abi::Extent;
use crate::emitter::Emitter;
use crate::function::{count_at_gate, has_gate};
use crate::item::Item;

/// The names of the functions of a stage, and what its flag is.
#[derive(Clone, Copy)]
pub(crate) struct StageNames {
    start: &'static str,
    pub constructors: &'static str,
    pub destructors: &'static str,
    flag: SymbolKind,
}

pub(crate) const PROCESS: StageNames = StageNames {
    start: "__start",
    constructors: "__shared_ctor",
    destructors: "__shared_dtor",
    flag: SymbolKind::Data,
};
pub(crate) const THREAD: StageNames = StageNames {
    start: "__thread_start",
    constructors: "__ctor",
    destructors: "__dtor",
    flag: SymbolKind::ThreadLocal,
};

pub(crate) const UNLOADING: StageNames = StageNames { start: "__end", ..PROCESS };

/// Calls a `void()`, unless it is optional and missing.
pub(crate) fn call_if_present(builder: &mut FunctionBuilder, function: machine::Symbol) {
    let rest = function.is_optional().then(|| {
        let (address, null) = (builder.address_of(function), builder.null());
        let (is_present, call, rest) =
            (builder.compare(Comparison::NotEqual, address, null), builder.new_block(), builder.new_block());
        builder.branch(is_present, call, rest);
        builder.switch_to(call);
        rest
    });
    builder.call(Callee::Direct(function), Signature::default(), &[], None);
    if let Some(rest) = rest {
        builder.jump(rest);
        builder.switch_to(rest);
    }
}

impl Emitter<'_> {
    /// A symbol that the compiler adds to a module or an instance.
    pub fn added_symbol(&mut self, owner: model::Symbol, suffix: &str, kind: SymbolKind) -> Checked<machine::Symbol> {
        let name = self.member_name(owner, &format!("{}{suffix}Z", suffix.len()))?;
        Ok(self.symbols.intern(&name, kind))
    }

    /// One function that calls `first` and all of `functions`, then opens the gates of `destructors`.
    pub fn chain(
        &mut self,
        owner: model::Symbol,
        name: &str,
        first: Option<machine::Symbol>,
        functions: &[Func],
        destructors: &[Func],
    ) -> Checked<Option<machine::Symbol>> {
        let gated: Vec<Func> = destructors.iter().copied().filter(|&func| has_gate(func)).collect();
        let mut calls = Vec::from_iter(first);
        for &func in functions {
            calls.push(self.symbol(Item::Function(func))?);
        }
        if gated.is_empty() && calls.len() <= 1 {
            return Ok(calls.pop());
        }
        let mut builder = FunctionBuilder::new(Signature::default(), self.target.word);
        for function in calls {
            builder.call(Callee::Direct(function), Signature::default(), &[], None);
        }
        for destructor in gated {
            count_at_gate(&mut builder, self.symbol(Item::Gate(destructor))?, 1);
        }
        builder.return_values(&[]);
        let symbol = self.added_symbol(owner, name, SymbolKind::Function)?;
        self.define(Definition::new(symbol, Linkage::Private, Body::Function(Box::new(builder.finish()))))?;
        Ok(Some(symbol))
    }

    /// What stands in for a ModuleInfo. A module with nothing to run gets nothing.
    pub fn add_start_functions(&mut self, module: Module, contents: &ModuleContents) -> Checked<()> {
        let object = self.objects[&module];
        for &func in &contents.standalone {
            let function = self.symbol(Item::Function(func))?;
            self.program.constructors.push(Startup { object, priority: u16::MAX - 1, function });
        }
        if !contents.process.is_empty() {
            let function = self.start_function(module.into(), &contents.process, PROCESS)?;
            self.program.constructors.push(Startup { object, priority: u16::MAX, function });
        }
        if !contents.thread.is_empty() {
            self.start_function(module.into(), &contents.thread, THREAD)?;
        }
        Ok(())
    }

    /// What the loader calls for `func`. Every object that holds an instance lists it, so only the first call goes through.
    pub fn loader_function(&mut self, func: Func, names: StageNames) -> Checked<machine::Symbol> {
        if func.instance().is_none() || !func.signature().params.is_empty() {
            return self.symbol(Item::Function(func));
        }
        self.start_function(func.into(), &Stage { constructors: vec![func], ..Stage::default() }, names)
    }

    /// That of a module which may have been built by another compiler, or not be linked at all.
    fn optional_start(&mut self, module: Module, names: StageNames) -> Checked<machine::Symbol> {
        let symbol = self.added_symbol(module.into(), names.start, SymbolKind::Function)?;
        if !module.is_root.get() {
            symbol.make_optional();
        }
        Ok(symbol)
    }

    /// The first time that it is called, it starts the predecessors, runs the constructors and registers the destructors.
    fn start_function(&mut self, owner: model::Symbol, stage: &Stage, names: StageNames) -> Checked<machine::Symbol> {
        let (linkage, object) = match owner {
            model::Symbol::Module(module) => (Linkage::Strong, Some(self.objects[&module])),
            _ => (Linkage::Mergeable, None),
        };
        let flag = self.added_symbol(owner, &format!("{}ed", names.start), names.flag)?;
        let data = self.image(Extent { size: 1, align: 1 }).into_data(Mutability::Writable);
        self.define(Definition { owner: object, ..Definition::new(flag, linkage, Body::Data(data)) })?;

        let mut builder = FunctionBuilder::new(Signature::default(), self.target.word);
        let (flag, zero, one) =
            (builder.address_of(flag).into(), builder.constant(Type::I8, 0), builder.constant(Type::I8, 1));
        let state = builder.load(Type::I8, flag, 1);
        let (is_first, run, done) =
            (builder.compare(Comparison::Equal, state, zero), builder.new_block(), builder.new_block());
        builder.branch(is_first, run, done);
        builder.switch_to(run);
        builder.store(one, flag, 1);
        for &module in &stage.predecessors {
            call_if_present(&mut builder, self.optional_start(module, names)?);
        }
        if let Some(constructors) =
            self.chain(owner, names.constructors, None, &stage.constructors, &stage.destructors)?
        {
            call_if_present(&mut builder, constructors);
        }
        if let Some((registrar, destructors)) =
            stage.registrar.zip(self.chain(owner, names.destructors, None, &stage.destructors, &[])?)
        {
            let (mut signature, callback) = (Signature::default(), builder.address_of(destructors));
            signature.parameters.push(Parameter::plain(Type::Pointer));
            builder.call(Callee::Direct(self.symbol(Item::Function(registrar))?), signature, &[callback], None);
        }
        builder.jump(done);
        builder.switch_to(done);
        builder.return_values(&[]);
        let symbol = self.added_symbol(owner, names.start, SymbolKind::Function)?;
        self.define(Definition {
            owner: object,
            ..Definition::new(symbol, linkage, Body::Function(Box::new(builder.finish())))
        })?;
        Ok(symbol)
    }

    /// The functions that `user` calls before it takes the address of the thread-local `var`.
    pub fn before_use(&mut self, user: Func, var: Var) -> Checked<Vec<machine::Symbol>> {
        if var.has(Storage::EXTERN) && var.linkage.get() == model::Linkage::Cpp {
            return self.cpp_thread_initializer(var).map(|initializer| vec![initializer]);
        }
        if !var.is(VarFlags::DYNAMIC) && self.has_module_info()? {
            return Ok(Vec::new());
        }
        if !self.memo.first_uses.contains_key(&var) {
            let first_use = self.checker.first_use(var)?;
            let mut starts =
                Vec::from_iter(first_use.module.map(|module| self.optional_start(module, THREAD)).transpose()?);
            for (instance, stage) in first_use.instances.iter().rev() {
                starts.push(self.start_function((*instance).into(), stage, THREAD)?);
            }
            self.memo.first_uses.insert(var, (starts, first_use.initializer));
        }
        let (mut calls, initializer) = self.memo.first_uses[&var].clone();
        if let Some(initializer) = initializer.filter(|&initializer| initializer != user) {
            calls.push(self.symbol(Item::Function(initializer))?);
        }
        Ok(calls)
    }

    /// The Itanium ABI's `_ZTH` function, which exists only if the variable has work to do for each thread.
    fn cpp_thread_initializer(&mut self, var: Var) -> Checked<machine::Symbol> {
        let name = self.symbol(Item::Global(var))?.name();
        let encoding = name.strip_prefix("_Z").map_or_else(|| format!("{}{name}", name.len()), String::from);
        let initializer = self.external_function(&format!("_ZTH{encoding}"));
        initializer.make_optional();
        Ok(initializer)
    }

    /// Whether it is `immutable`, and gets its value from a constructor or a dynamic initialiser before `main`. The runtime's
    /// constructors may call this program's copies of its instances, so its globals do not count.
    pub fn is_set_at_startup(&mut self, var: Var) -> bool {
        let symbol = model::Symbol::from(var);
        var.ty().qualifiers.contains(model::Qualifiers::IMMUTABLE)
            && !var.has(Storage::EXTERN)
            && !symbol.module().is_runtime.get()
            && !symbol.ancestors().any(|outer| outer.as_func().is_some())
            && !self.checker.is_readable_at_compile_time(var)
    }

    pub fn has_module_info(&mut self) -> Checked<bool> {
        let known = self.memo.has_module_info.map_or_else(|| self.runtime_has("ModuleInfo"), Ok)?;
        Ok(*self.memo.has_module_info.insert(known))
    }
}
