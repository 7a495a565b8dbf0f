//! A compiled function, before it has a place in an object.

use martite_machine::Symbol;

use crate::dwarf::FunctionDescription;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Symbol(Symbol),
    /// A function of the C library or the unwinder. Workers cannot make symbols.
    Library(&'static str),
}

/// What a 32-bit field holds. All are relative to the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Call,
    /// The operand of a `mov` from the global offset table, which becomes a `lea` if the target is at hand.
    Address,
    /// Where the target's offset from the thread pointer is kept.
    ThreadOffset,
    /// The argument of `__tls_get_addr`.
    ThreadDescriptor,
    /// In a table: where a pointer to the target is kept.
    Indirect,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    pub offset: u32,
    pub field: Field,
    pub target: Target,
}

impl Reference {
    pub fn symbol(&self) -> Symbol {
        let Target::Symbol(symbol) = self.target else {
            unreachable!("library functions get symbols before objects are made")
        };
        symbol
    }
}

/// What the unwinder needs to stop in a function.
#[derive(Clone, Copy)]
pub(crate) struct Handlers {
    pub personality: Symbol,
    /// The offset of the table of call sites.
    pub table: u32,
}

pub(crate) struct Code {
    /// The instructions, then their constants and tables, so that one section holds all and is dropped as one.
    pub bytes: Box<[u8]>,
    /// Of the instructions alone.
    pub size: u32,
    pub references: Box<[Reference]>,
    /// The offset of each `ret`, where the frame is already gone.
    pub returns: Box<[u32]>,
    pub handlers: Option<Handlers>,
    pub description: Option<FunctionDescription>,
}
