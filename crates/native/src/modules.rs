//! What each root module contributes: its definitions, its ModuleInfo, and its start-up code.

use martite_machine::{
    self as machine, Address, Body, Definition, FunctionBuilder, Linkage, Mutability, ObjectId, Signature, Startup,
    SymbolKind,
};
use martite_model::{self as model, Checked, Func, Module, ModuleContents, Storage, Symbol};

use crate::Output;
use crate::abi::Extent;
use crate::data::Pointer;
use crate::emitter::Emitter;

use crate::item::{Item, is_exported, is_made_on_demand};
use crate::startup::{PROCESS, THREAD, UNLOADING};
use crate::target::System;

/// The flags of a ModuleInfo, most of which say that a field is present.
mod flag {
    pub const STANDALONE: u32 = 0x4;
    pub const THREAD_CONSTRUCTOR: u32 = 0x8;
    pub const THREAD_DESTRUCTOR: u32 = 0x10;
    pub const CONSTRUCTOR: u32 = 0x20;
    pub const DESTRUCTOR: u32 = 0x40;
    pub const INDEPENDENT_CONSTRUCTOR: u32 = 0x100;
    pub const UNITTEST: u32 = 0x200;
    pub const IMPORTS: u32 = 0x400;
    pub const CLASSES: u32 = 0x800;
    pub const CURRENT_LAYOUT: u32 = 0x8000_0000;
}

/// The modules of the prebuilt runtime that have a static constructor or import one that has.
const RUNTIME_MODULES_WITH_CONSTRUCTORS: &[&str] = &[
    "core.runtime",
    "core.thread",
    "core.thread.fiber",
    "core.thread.fiber.base",
    "core.thread.osthread",
    "core.thread.threadbase",
    "core.thread.threadgroup",
    "core.thread.types",
    "etc.c.curl",
    "std",
    "std.concurrency",
    "std.experimental.logger",
    "std.logger",
    "std.logger.core",
    "std.logger.filelogger",
    "std.logger.multilogger",
    "std.logger.nulllogger",
    "std.net.curl",
    "std.parallelism",
    "std.process",
    "std.socket",
];

/// The runtime's libraries may refer to anything in these packages.
const RUNTIME_PACKAGES: [&str; 6] = ["core", "etc", "ldc", "object", "rt", "std"];

impl Emitter<'_> {
    pub fn emit_modules(mut self) -> Checked<Output> {
        let roots = self.checker.root_modules();
        for &module in &roots {
            if !self.settings.single_object || self.program.objects.is_empty() {
                self.program.objects.push(self.model.options.debug_path(module.path.get().unwrap_or_default()));
            }
            self.objects.insert(module, ObjectId(self.program.objects.len() as u32 - 1));
        }
        self.start_coverage(&roots)?;
        let contents = self.contents_of(&roots)?;
        let mut libraries = Vec::new();
        for library in contents.iter().flat_map(|contents| &contents.libraries) {
            libraries.extend((!libraries.contains(library)).then_some(*library));
        }
        self.settings.is_whole_program &= libraries.is_empty();
        self.add_definitions(&roots, &contents)?;
        self.drain()?;

        // The bodies that were just checked may have named more instances, whose constructors then have to run.
        let contents = self.contents_of(&roots)?;
        self.add_definitions(&roots, &contents)?;
        for (&module, contents) in roots.iter().zip(&contents) {
            self.span = module.span;
            self.add_loader_calls(self.objects[&module], contents)?;
            if !self.has_module_info()? {
                self.add_start_functions(module, contents)?;
            } else if !contents.omits_module_info {
                self.add_module_info(module, contents)?;
            }
        }
        self.drain()?;
        self.finish_coverage(&roots)?;
        let (settled, is_closed) = (std::mem::take(&mut self.memo.settled_globals), self.settings.is_whole_program);
        let main = contents
            .iter()
            .find_map(|contents| contents.main)
            .filter(|_| self.settings.optimizes && !settled.is_empty());
        let main = main.map(|main| self.symbol(Item::Function(main))).transpose()?;
        let mut program = self.finish();
        if let Some(main) = main {
            machine::mark_settled_loads(&mut program, main, &settled, is_closed);
        }
        Ok(Output { program, libraries })
    }

    fn contents_of(&mut self, roots: &[Module]) -> Checked<Vec<ModuleContents>> {
        roots.iter().map(|&module| self.checker.module_contents(module)).collect()
    }

    /// Everything that may be left out is offered before anything is required, so no use of its symbol goes unseen.
    fn add_definitions(&mut self, roots: &[Module], contents: &[ModuleContents]) -> Checked<()> {
        let mut required = Vec::new();
        for (module, contents) in roots.iter().zip(contents) {
            let name = module.qualified_name();
            let is_private = self.settings.is_whole_program
                && !RUNTIME_PACKAGES.iter().any(|&package| name.split('.').next() == Some(package));
            for &symbol in contents.definitions.iter() {
                self.span = symbol.span;
                let may_be_left_out = is_private && self.is_only_used_by_name(symbol)?;
                for item in self.items_of(symbol)? {
                    match item {
                        _ if may_be_left_out && is_made_on_demand(symbol) => {}
                        Item::Function(_) if may_be_left_out => self.offer(item)?,
                        _ if may_be_left_out => {}
                        _ => required.push((item, self.objects[module])),
                    }
                }
            }
            required.extend(contents.main.map(|main| (Item::Function(main), self.objects[module])));
        }
        required.into_iter().try_for_each(|(item, object)| self.require(item, object))
    }

    /// Whether only D code that names the declaration can need it.
    fn is_only_used_by_name(&mut self, symbol: Symbol) -> Checked<bool> {
        let is_exported = is_exported(symbol);
        Ok(match symbol {
            Symbol::Aggregate(_) => !is_exported,
            Symbol::Func(func) if !func.is_d_main() => {
                func.linkage.get() == model::Linkage::D
                    && !is_exported
                    && func.extras().mangled_name.is_none()
                    && !self.attributes_of(symbol)?.iter().any(|attribute| attribute.pins_definition())
            }
            _ => false,
        })
    }

    fn items_of(&mut self, symbol: Symbol) -> Checked<Vec<Item>> {
        Ok(match symbol {
            Symbol::Func(func) if func.has_body => vec![Item::Function(func)],
            Symbol::Var(var) if !var.has(Storage::EXTERN) => vec![Item::Global(var)],
            Symbol::Aggregate(aggregate) if aggregate.is_opaque => Vec::new(),
            Symbol::Aggregate(class) if class.is_reference() => {
                let instances =
                    [Item::Initializer(class), Item::Vtable(class)].into_iter().filter(|_| !class.is_interface());
                instances.chain(self.runtime_has("TypeInfo_Class")?.then_some(Item::ClassInfo(class))).collect()
            }
            Symbol::Aggregate(aggregate) if !self.checker.is_zero_initialized(aggregate.ty())? => {
                vec![Item::Initializer(aggregate)]
            }
            _ => Vec::new(),
        })
    }

    /// `pragma(crt_constructor)` and `pragma(crt_destructor)`.
    fn add_loader_calls(&mut self, object: ObjectId, contents: &ModuleContents) -> Checked<()> {
        for func in contents.definitions.iter().filter_map(|symbol| symbol.as_func()) {
            let extras = func.extras();
            if let Some(priority) = extras.crt_constructor {
                let function = self.loader_function(func, PROCESS)?;
                self.program.constructors.push(Startup { object, priority, function });
            }
            if let Some(priority) = extras.crt_destructor {
                let function = self.loader_function(func, UNLOADING)?;
                self.program.destructors.push(Startup { object, priority, function });
            }
        }
        Ok(())
    }

    /// The functions of a ModuleInfo, each with its flag, in the order of their fields.
    fn startup_functions(&mut self, module: Module, contents: &ModuleContents) -> Checked<Vec<(u32, machine::Symbol)>> {
        let ModuleContents { process, thread, .. } = contents;
        let chains: [(u32, &str, &[Func], &[Func]); 6] = [
            (flag::THREAD_CONSTRUCTOR, THREAD.constructors, &thread.constructors, &thread.destructors),
            (flag::THREAD_DESTRUCTOR, THREAD.destructors, &thread.destructors, &[]),
            (flag::CONSTRUCTOR, PROCESS.constructors, &process.constructors, &process.destructors),
            (flag::DESTRUCTOR, PROCESS.destructors, &process.destructors, &[]),
            (flag::INDEPENDENT_CONSTRUCTOR, "__standalone_ctor", &contents.standalone, &[]),
            (flag::UNITTEST, "__unittest", &contents.unittests, &[]),
        ];
        let mut found = Vec::new();
        for (flag, name, functions, destructors) in chains {
            let first = if flag == flag::INDEPENDENT_CONSTRUCTOR { self.coverage_registration(module)? } else { None };
            found.extend(self.chain(module.into(), name, first, functions, destructors)?.map(|symbol| (flag, symbol)));
        }
        Ok(found)
    }

    fn add_module_info(&mut self, module: Module, contents: &ModuleContents) -> Checked<()> {
        let mut flags = flag::CURRENT_LAYOUT;
        let mut words: Vec<Pointer> = Vec::new();
        for (flag, function) in self.startup_functions(module, contents)? {
            flags |= flag;
            words.push(function.into());
        }
        let mut imports = Vec::new();
        for &(import, has_constructors) in &contents.imports {
            let is_prebuilt = import.is_runtime.get() && !import.is_root.get();
            if has_constructors || is_prebuilt && RUNTIME_MODULES_WITH_CONSTRUCTORS.contains(&&*import.qualified_name())
            {
                let symbol = self.added_symbol(import.into(), "__ModuleInfo", SymbolKind::Data)?;
                imports.extend((import != module && !imports.contains(&symbol)).then_some(symbol));
            }
        }
        if imports.is_empty() && flags & !(flag::UNITTEST | flag::INDEPENDENT_CONSTRUCTOR) == flag::CURRENT_LAYOUT {
            flags |= flag::STANDALONE;
        }
        let listed = if self.runtime_has("TypeInfo_Class")? { &contents.local_classes[..] } else { &[] };
        let classes = listed.iter().map(|&class| self.symbol(Item::ClassInfo(class))).collect::<Checked<_>>()?;
        for (flag, list) in [(flag::IMPORTS, imports), (flag::CLASSES, classes)] {
            if !list.is_empty() {
                flags |= flag;
                words.push(Pointer::NULL.plus(list.len() as u64));
                words.extend(list.into_iter().map(Pointer::from));
            }
        }

        // The flags and an index of 32 bits each, the words, then the name and its terminator.
        let (name, word) = (module.qualified_name(), self.target.word_size);
        let name_offset = 8 + words.len() as u64 * word;
        let mut image = self.image(Extent { size: name_offset + name.len() as u64 + 1, align: word as u32 });
        image.write_bits(0, 4, flags.into());
        words.into_iter().zip(0..).for_each(|(pointer, index)| image.write_pointer(8 + index * word, pointer));
        image.write_bytes(name_offset, name.as_bytes());
        let info = self.added_symbol(module.into(), "__ModuleInfo", SymbolKind::Data)?;
        let definition = Definition::new(info, Linkage::Strong, Body::Data(image.into_data(Mutability::Writable)));
        self.define(Definition { owner: Some(self.objects[&module]), ..definition })?;
        match self.target.system {
            System::Elf => self.register_by_section(module, info, "__minfo"),
            System::Apple => self.register_by_section(module, info, "__DATA,.minfo"),
            System::Windows => self.register_by_section(module, info, ".minfo"),
            System::Bare => self.register_by_list(module, info),
        }
    }

    fn register_by_section(&mut self, module: Module, info: machine::Symbol, section: &str) -> Checked<()> {
        let mut image = self.table(1);
        image.write_entry(0, info);
        let reference = self.added_symbol(module.into(), "__moduleRef", SymbolKind::Data)?;
        let definition =
            Definition::new(reference, Linkage::Mergeable, Body::Data(image.into_data(Mutability::Writable)));
        let (owner, section) = (Some(self.objects[&module]), Some(section.into()));
        self.define(Definition { owner, section, hidden: true, retained: true, ..definition })
    }

    /// A constructor pushes a `{next, info}` node onto the list that starts at `_Dmodule_ref`.
    fn register_by_list(&mut self, module: Module, info: machine::Symbol) -> Checked<()> {
        let mut image = self.table(2);
        image.write_entry(1, info);
        let node = self.added_symbol(module.into(), "__moduleRef", SymbolKind::Data)?;
        self.define(Definition::new(node, Linkage::Private, Body::Data(image.into_data(Mutability::Writable))))?;

        let align = self.target.word_size as u32;
        let mut builder = FunctionBuilder::new(Signature::default(), self.target.word);
        let head = Address::from(builder.address_of(self.symbols.intern("_Dmodule_ref", SymbolKind::Data)));
        let (node, next) = (builder.address_of(node), builder.load(machine::Type::Pointer, head, align));
        builder.store(next, node.into(), align);
        builder.store(node, head, align);
        builder.return_values(&[]);
        let function = self.added_symbol(module.into(), "__moduleinfoCtor", SymbolKind::Function)?;
        self.program.constructors.push(Startup { object: self.objects[&module], priority: u16::MAX, function });
        self.define(Definition::new(function, Linkage::Private, Body::Function(Box::new(builder.finish()))))
    }
}
