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
    /// Static constructors, static destructors and unittests, in the order in which constructors run: the module's own,
    /// then those of the instances that it names. Those of instances need gates.
    pub startup: Vec<Func>,
    /// The constructors among `startup` that are `@standalone`.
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

/// The variables of a function that nested code uses.
#[derive(Clone, Default)]
pub struct Frame {
    /// In the order in which they were first captured, which is their order in memory.
    pub captured: Vec<Var>,
    /// Whether the frame can outlive the call.
    pub on_heap: bool,
}
