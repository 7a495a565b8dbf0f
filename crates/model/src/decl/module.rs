//! Modules and packages.

use std::cell::Cell;

use crate::{Aggregate, Func, Head, Module, Symbol, Var};

/// A module, a package, or both (`package.d`). Its parent is its package.
pub struct ModuleData {
    pub head: Head,
    /// As messages and `__FILE__` spell it. A package with no source has none.
    pub path: Cell<Option<&'static str>>,
    /// Whether this run emits its definitions.
    pub is_root: Cell<bool>,
    /// Whether its source is C.
    pub is_c: Cell<bool>,
    /// Whether it is part of the prebuilt druntime or Phobos.
    pub is_runtime: Cell<bool>,
}

impl Module {
    pub fn qualified_name(self) -> String {
        match self.parent {
            Some(Symbol::Module(package)) => format!("{}.{}", package.qualified_name(), self.name),
            _ => self.name.to_string(),
        }
    }
}

/// What a root module contributes to its object file.
#[derive(Default)]
pub struct ModuleContents {
    /// The functions, globals and aggregates to emit whether or not anything refers to them, in source order. Members
    /// and locals are listed one by one; an aggregate stands for its initialiser, vtables and ClassInfo.
    pub definitions: Vec<Symbol>,
    pub process: Stage,
    pub thread: Stage,
    /// The module's own, then those of the instances that it names.
    pub unittests: Vec<Func>,
    /// The constructors that are `@standalone`, and so in no stage.
    pub standalone: Vec<Func>,
    /// What it imports, function-local imports and those of its instances included. `true` says that the module, or one
    /// that it imports, has a constructor or destructor. Modules of the runtime are not loaded to find out: they all
    /// come with `false`, and the prebuilt ModuleInfos say.
    pub imports: Vec<(Module, bool)>,
    pub local_classes: Vec<Aggregate>,
    /// The D `main`, if it is here.
    pub main: Option<Func>,
    /// `pragma(lib)`.
    pub libraries: Vec<&'static str>,
    /// `pragma(LDC_no_moduleinfo)`.
    pub omits_module_info: bool,
}

/// What a module or an instance runs when the process, or a thread, starts and ends. Each list is in the order of its
/// calls. The static constructors and destructors of instances need gates.
#[derive(Default)]
pub struct Stage {
    pub constructors: Vec<Func>,
    pub destructors: Vec<Func>,
    /// Where there is no ModuleInfo: the modules whose same stage starts first.
    pub predecessors: Vec<Module>,
    /// Where there is no ModuleInfo: the function that takes a `void function()` to call at the end.
    pub registrar: Option<Func>,
}

impl Stage {
    pub fn is_empty(&self) -> bool {
        self.constructors.is_empty() && self.destructors.is_empty()
    }
}

/// What a thread runs before it uses a thread-local variable. All of it may be called again and again.
#[derive(Default)]
pub struct FirstUse {
    /// Where there is no ModuleInfo: the module, or the instances from the innermost, whose stage for threads must start.
    pub module: Option<Module>,
    pub instances: Vec<(crate::Instance, Stage)>,
    /// That of `pragma(Martite_dynamic_init)`.
    pub initializer: Option<Func>,
}

/// The variables of a function that nested code uses.
#[derive(Clone, Default)]
pub struct Frame {
    /// In the order in which they were first captured, which is their order in memory.
    pub captured: Vec<Var>,
    /// Whether the frame can outlive the call.
    pub on_heap: bool,
}
