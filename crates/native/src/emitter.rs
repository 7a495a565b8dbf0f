//! The state of emission, and the worklist through which everything reachable gets defined.

use std::collections::VecDeque;
use std::rc::Rc;

use martite_machine::{Body, CodeGenerator, Definition, Linkage, ObjectId, Program, Symbol, SymbolKind, SymbolTable};
use martite_model::{
    Aggregate, Checked, Checker, Diagnostic, Evaluator, Func, Model, Module, Reported, Span, Type, TypeKind, Var,
};
use rustc_hash::FxHashMap;

use crate::abi::Shape;
use crate::data::Pointer;
use crate::debug::Descriptions;
use crate::function::FrameLayout;
use crate::item::{Home, Identity, Item, is_exported};
use crate::target::Target;
use crate::{DebugInfo, Settings};

/// An item that is waiting to be defined.
#[derive(Clone, Copy)]
pub(crate) struct Job {
    item: Item,
    symbol: Symbol,
    home: Home,
    /// Where it was first needed.
    span: Span,
}

/// What is worked out once.
#[derive(Default)]
pub(crate) struct Memo {
    pub shapes: FxHashMap<Type, Shape>,
    pub frames: FxHashMap<Func, Rc<FrameLayout>>,
    /// By their code units and the size of one.
    pub strings: FxHashMap<(&'static [u8], u64), Symbol>,
    /// Read-only copies of structs' initialisers.
    pub initializers: FxHashMap<Aggregate, Symbol>,
    pub has_module_info: Option<bool>,
    /// For a thread-local variable, the start functions and the initialiser that come before any use.
    pub first_uses: FxHashMap<Var, (Vec<Symbol>, Option<Func>)>,
    /// The `immutable` globals that start-up sets.
    pub settled_globals: rustc_hash::FxHashSet<Symbol>,
    pub associative_arrays: FxHashMap<Identity<martite_model::ExprData>, Pointer>,
    /// Instances of druntime's hooks, by name and by the types that they were chosen for.
    pub hooks: FxHashMap<(&'static str, Vec<Type>), Func>,
    pub runtime_classes: FxHashMap<&'static str, Aggregate>,
    pub descriptions: Descriptions,
}

pub(crate) struct Emitter<'a> {
    pub checker: &'a mut dyn Checker,
    pub evaluator: &'a dyn Evaluator,
    pub model: &'static Model,
    pub settings: Settings,
    pub target: Target,
    pub symbols: SymbolTable,
    pub program: Program,
    /// The root modules.
    pub objects: FxHashMap<Module, ObjectId>,
    pub memo: Memo,
    pub covered: FxHashMap<Module, crate::coverage::CoveredModule>,
    /// The construct being translated, at which errors point.
    pub span: Span,
    generator: Option<&'a mut dyn CodeGenerator>,
    named: FxHashMap<Item, Symbol>,
    queue: VecDeque<Job>,
    /// Definitions that wait until something refers to their symbol, under whatever declaration.
    dormant: FxHashMap<Symbol, Job>,
    /// Each defined symbol's place among the program's definitions.
    defined: FxHashMap<Symbol, usize>,
    /// Symbols that an object must hold even if nothing there uses them.
    owners: Vec<(Symbol, ObjectId)>,
    has_failed: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(
        checker: &'a mut dyn Checker,
        evaluator: &'a dyn Evaluator,
        settings: Settings,
        generator: Option<&'a mut dyn CodeGenerator>,
    ) -> Self {
        let model = checker.model();
        Emitter {
            checker,
            evaluator,
            model,
            settings,
            target: Target::new(&model.options.target),
            symbols: SymbolTable::default(),
            program: Program::default(),
            objects: FxHashMap::default(),
            memo: Memo::default(),
            covered: FxHashMap::default(),
            span: Span::NONE,
            generator,
            named: FxHashMap::default(),
            queue: VecDeque::new(),
            dormant: FxHashMap::default(),
            defined: FxHashMap::default(),
            owners: Vec::new(),
            has_failed: false,
        }
    }

    pub fn error(&mut self, name: &'static str, message: impl Into<String>) -> Reported {
        self.checker.report(Diagnostic::error(self.span, name, message))
    }

    /// The item's symbol. It will be defined too, unless that is a library's job.
    pub fn symbol(&mut self, item: Item) -> Checked<Symbol> {
        if let Some(&symbol) = self.named.get(&item) {
            return Ok(symbol);
        }
        let (symbol, home) = self.name_item(item)?;
        self.named.insert(item, symbol);
        if let Item::Global(var) = item {
            self.offer_initializers(var)?;
            if self.settings.optimizes && self.is_set_at_startup(var) {
                self.memo.settled_globals.insert(symbol);
            }
        }
        let job = Job { item, symbol, home, span: self.span };
        match self.dormant.remove(&symbol) {
            Some(dormant) => self.queue.push_back(dormant),
            None if home != Home::Elsewhere || self.is_worth_borrowing(item) => self.queue.push_back(job),
            None => {}
        }
        if let Some(declaration) = item.declaration()
            && declaration.extras().is_weak()
        {
            symbol.make_optional();
        }
        Ok(symbol)
    }

    /// A library's `pragma(inline, true)` functions are inlined as its own code's are. So are the runtime's short ones,
    /// where the build leaves out the checks that the runtime's did.
    fn is_worth_borrowing(&mut self, item: Item) -> bool {
        let (Item::Function(func), checks) = (item, self.model.options.checks) else { return false };
        let is_release = self.settings.optimizes
            && !(checks.asserts || checks.preconditions || checks.postconditions || checks.invariants);
        func.has_body && func.extras().inline.unwrap_or_else(|| is_release && self.checker.is_worth_inlining(func))
    }

    /// A template may reach its argument's initialiser by declaring an `extern` variable with that symbol's name.
    fn offer_initializers(&mut self, var: Var) -> Checked<()> {
        let Some(instance) = var.instance().filter(|_| var.extras().mangled_name.is_some()) else { return Ok(()) };
        let aggregates = instance.arguments.iter().filter_map(|argument| argument.as_type()?.aggregate());
        for aggregate in aggregates.filter(|it| !it.is_opaque && !it.is_interface()) {
            if self.home_of(aggregate.into()) != Home::Elsewhere {
                self.offer(Item::Initializer(aggregate))?;
            }
        }
        Ok(())
    }

    /// A function of the C library or of druntime.
    pub fn external_function(&mut self, name: &str) -> Symbol {
        self.symbols.intern(name, SymbolKind::Function)
    }

    /// Has `object` hold the item, used or not.
    pub fn require(&mut self, item: Item, object: ObjectId) -> Checked<()> {
        let symbol = self.symbol(item)?;
        self.owners.push((symbol, object));
        Ok(())
    }

    /// Has the item defined if its symbol is ever used, and then only for this program's own use.
    pub fn offer(&mut self, item: Item) -> Checked<()> {
        if !self.named.contains_key(&item) {
            let (symbol, _) = self.name_item(item)?;
            self.dormant.insert(symbol, Job { item, symbol, home: Home::Everywhere, span: self.span });
        }
        Ok(())
    }

    /// Defines whatever has been referred to, and so on. An error in one definition does not hide those in others.
    pub fn drain(&mut self) -> Checked<()> {
        while let Some(job) = self.queue.pop_front() {
            self.span = job.item.declaration().map_or(job.span, |declaration| declaration.span);
            self.model.focus.set(self.span);
            self.has_failed |= self.run(job).is_err();
        }
        if self.has_failed { Err(Reported) } else { Ok(()) }
    }

    fn run(&mut self, Job { item, symbol, home, .. }: Job) -> Checked<()> {
        let body = match item {
            Item::Function(func) => self.function_body(func, home)?,
            Item::Thunk(func, offset, shift) => Some(self.thunk_body(func, offset, shift)?),
            data => self.data_body(data)?.map(Body::Data),
        };
        let Some(body) = body else { return Ok(()) };
        if matches!(body, Body::Function(_)) != (symbol.kind() == SymbolKind::Function) {
            return Err(self.error("symbol-conflict", format!("`{}` names both a function and data", symbol.name())));
        }
        let mut definition = Definition::new(symbol, home.linkage(), body);
        if let Home::Module(object) = home {
            definition.owner = Some(object);
        }
        if let Item::Function(_) | Item::Global(_) = item
            && let Some(declaration) = item.declaration()
        {
            self.apply_attributes(declaration, &mut definition)?;
        }
        if self.settings.hides_symbols && home != Home::Elsewhere {
            definition.hidden |= item.declaration().is_some_and(|declaration| !is_exported(declaration));
        }
        if let (Item::Global(var), Some(DebugInfo::Full)) = (item, self.settings.debug_info) {
            self.describe_global(var, symbol)?;
        }
        self.define(definition)
    }

    /// Of two definitions of one symbol, the stronger stays.
    pub fn define(&mut self, mut definition: Definition) -> Checked<()> {
        if let Some(generator) = &mut self.generator {
            definition.hand_to(*generator);
        }
        let definitions = &mut self.program.definitions;
        let index = *self.defined.entry(definition.symbol).or_insert(definitions.len());
        match (definitions.get(index).map(|earlier| earlier.linkage), definition.linkage) {
            (None, _) => definitions.push(definition),
            (Some(Linkage::Strong), Linkage::Strong) => {
                let message = format!("the symbol `{}` is already defined", definition.symbol.name());
                return Err(self.error("symbol-conflict", message));
            }
            (Some(Linkage::Borrowed), _) | (_, Linkage::Strong) => definitions[index] = definition,
            _ => {}
        }
        Ok(())
    }

    pub fn finish(mut self) -> Program {
        for (symbol, object) in self.owners {
            if let Some(&index) = self.defined.get(&symbol) {
                self.program.definitions[index].owner.get_or_insert(object);
            }
        }
        self.program.debug.types = self.memo.descriptions.types.into();
        Program { symbols: self.symbols, ..self.program }
    }

    /// Whether the runtime has a use for `ModuleInfo` or `TypeInfo_Class`.
    pub fn runtime_has(&mut self, name: &str) -> Checked<bool> {
        Ok(!self.model.options.better_c && self.checker.runtime_declares(name)?)
    }

    pub fn runtime_class(&mut self, name: &'static str) -> Checked<Aggregate> {
        if let Some(&class) = self.memo.runtime_classes.get(name) {
            return Ok(class);
        }
        let class = self.checker.runtime_class(name, self.span)?;
        self.memo.runtime_classes.insert(name, class);
        Ok(class)
    }

    pub fn type_info(&mut self, ty: Type) -> Checked<Symbol> {
        if self.model.options.better_c {
            return Err(self.error("needs-type-info", format!("-betterC has no `TypeInfo`, but `{ty}` needs one here")));
        }
        match ty.kind {
            TypeKind::Class(class) if ty.qualifiers.is_empty() && !class.is_interface() => {
                self.symbol(Item::ClassInfo(class))
            }
            // Like its hooks, an associative array's TypeInfo pays no heed to the outermost qualifiers.
            TypeKind::Assoc { key, value } => {
                let model = self.model;
                self.symbol(Item::TypeInfo(model.assoc_of(model.unqualified(key), model.unqualified(value))))
            }
            _ => self.symbol(Item::TypeInfo(ty)),
        }
    }
}
