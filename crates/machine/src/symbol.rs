//! Names that the linker sees.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

/// What a symbol's address points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Data,
    ThreadLocal,
}

#[derive(Debug)]
struct SymbolData {
    name: &'static str,
    index: u32,
    kind: SymbolKind,
    optional: AtomicBool,
}

/// An interned linker name, defined in the program or elsewhere.
#[derive(Clone, Copy, Debug)]
pub struct Symbol(&'static SymbolData);

impl Symbol {
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// A dense number, in order of creation.
    pub fn index(self) -> usize {
        self.0.index as usize
    }

    pub fn kind(self) -> SymbolKind {
        self.0.kind
    }

    /// Whether the address is null, rather than a link error, when nothing defines it.
    pub fn is_optional(self) -> bool {
        self.0.optional.load(Ordering::Relaxed)
    }

    /// Whether it is one of the C library's functions that return a second time, with the registers of the first.
    pub fn returns_twice(self) -> bool {
        matches!(self.name().trim_start_matches('_'), "setjmp" | "sigsetjmp" | "vfork" | "getcontext")
    }

    pub fn make_optional(self) {
        self.0.optional.store(true, Ordering::Relaxed);
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Symbol {}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.index.hash(state);
    }
}

/// Gives each name one [`Symbol`]. Symbols last for the whole run.
#[derive(Debug, Default)]
pub struct SymbolTable {
    by_name: FxHashMap<&'static str, Symbol>,
}

impl SymbolTable {
    /// The symbol called `name`. Its first mention decides its kind.
    pub fn intern(&mut self, name: &str, kind: SymbolKind) -> Symbol {
        if let Some(&symbol) = self.by_name.get(name) {
            return symbol;
        }
        let name: &'static str = Box::leak(name.into());
        let index = self.by_name.len() as u32;
        let symbol = Symbol(Box::leak(Box::new(SymbolData { name, index, kind, optional: AtomicBool::new(false) })));
        self.by_name.insert(name, symbol);
        symbol
    }

    /// Every symbol's index is below this.
    pub fn count(&self) -> usize {
        self.by_name.len()
    }

    /// A new symbol whose name is `stem` and a number.
    pub fn fresh(&mut self, stem: &str, kind: SymbolKind) -> Symbol {
        self.intern(&format!("{stem}.{}", self.by_name.len()), kind)
    }
}
