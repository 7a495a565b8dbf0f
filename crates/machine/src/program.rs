//! A whole compilation: definitions, their linkage, and the objects that they belong to.

use crate::{Callee, DebugInfo, Function, Instruction, Symbol, SymbolTable, ValueKind};

/// One of the object files that a program becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// The one definition, in its owner's object, for any other object to use.
    Strong,
    /// Like `Strong`, but a strong definition elsewhere replaces it, so its contents say nothing.
    Replaceable,
    /// Every object that needs it has an equivalent copy, and the linker keeps one.
    Mergeable,
    /// Unknown outside the object.
    Private,
    /// Private, read-only, and its address does not matter: it may be copied or merged freely.
    Literal,
    /// A copy, for inlining only, of what a library defines.
    Borrowed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mutability {
    ReadOnly,
    Writable,
}

/// A pointer-sized field that holds `target`'s address plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relocation {
    pub offset: u64,
    pub target: Symbol,
    pub addend: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Data {
    pub size: u64,
    pub align: u32,
    pub mutability: Mutability,
    /// The first bytes. The rest are zero.
    pub bytes: Vec<u8>,
    /// In order of offset.
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    Function(Box<Function>),
    Data(Data),
    /// A function that a [`CodeGenerator`] has taken. Only that knows what it uses.
    Taken(Ticket),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub u32);

/// A back end that compiles each function as soon as it is complete.
pub trait CodeGenerator {
    fn take(&mut self, symbol: Symbol, function: Box<Function>) -> Ticket;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    pub symbol: Symbol,
    pub linkage: Linkage,
    /// The object that holds it even if nothing there refers to it. With none, it goes wherever it is needed.
    pub owner: Option<ObjectId>,
    /// Not visible outside the executable or shared library.
    pub hidden: bool,
    /// Survives the linker's removal of unused sections.
    pub retained: bool,
    pub section: Option<Box<str>>,
    pub body: Body,
}

/// How a definition mentions a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Call,
    Address,
}

/// A function that the loader calls. Lower priorities construct earlier and destruct later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Startup {
    pub object: ObjectId,
    pub priority: u16,
    pub function: Symbol,
}

#[derive(Debug, Default)]
pub struct Program {
    /// A name for each object, which differs from that of any other object in the same link.
    pub objects: Vec<String>,
    pub definitions: Vec<Definition>,
    pub constructors: Vec<Startup>,
    pub destructors: Vec<Startup>,
    pub symbols: SymbolTable,
    pub debug: DebugInfo,
}

impl Definition {
    pub fn new(symbol: Symbol, linkage: Linkage, body: Body) -> Self {
        Definition { symbol, linkage, owner: None, hidden: false, retained: false, section: None, body }
    }

    /// If it is a function, gives its body away.
    pub fn hand_to(&mut self, generator: &mut dyn CodeGenerator) {
        self.body = match std::mem::replace(&mut self.body, Body::Taken(Ticket(0))) {
            Body::Function(function) => Body::Taken(generator.take(self.symbol, function)),
            other => other,
        };
    }

    /// Replaces a function's own symbol and each that it mentions.
    pub fn rename_symbols(&mut self, mut rename: impl FnMut(Symbol) -> Symbol) {
        let Body::Function(function) = &mut self.body else { return };
        let mut replace = |symbol: &mut Symbol| *symbol = rename(*symbol);
        function.personality.iter_mut().chain([&mut self.symbol]).for_each(&mut replace);
        for (_, kind) in &mut function.values {
            if let ValueKind::Symbol(symbol) = kind {
                replace(symbol);
            }
        }
        for (instruction, _) in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            match instruction {
                Instruction::Call(call) => {
                    if let Callee::Direct(symbol) = &mut call.callee {
                        replace(symbol);
                    }
                }
                Instruction::ThreadLocal { symbol, .. } | Instruction::Selector { symbol, .. } => replace(symbol),
                Instruction::Landing { catches, .. } => catches.iter_mut().for_each(&mut replace),
                _ => {}
            }
        }
    }

    /// Reports each mention of a symbol, in a fixed order.
    pub fn for_each_use(&self, mut report: impl FnMut(Symbol, Use)) {
        let function = match &self.body {
            Body::Data(data) => return data.relocations.iter().for_each(|it| report(it.target, Use::Address)),
            Body::Function(function) => function,
            Body::Taken(_) => return,
        };
        if let Some(personality) = function.personality {
            report(personality, Use::Address);
        }
        for (_, kind) in &function.values {
            if let ValueKind::Symbol(symbol) = *kind {
                report(symbol, Use::Address);
            }
        }
        for instruction in function.instructions() {
            match instruction {
                Instruction::Call(call) => {
                    if let Callee::Direct(symbol) = call.callee {
                        report(symbol, Use::Call);
                    }
                }
                Instruction::ThreadLocal { symbol, .. } | Instruction::Selector { symbol, .. } => {
                    report(*symbol, Use::Address);
                }
                Instruction::Landing { catches, .. } => catches.iter().for_each(|&it| report(it, Use::Address)),
                _ => {}
            }
        }
    }
}
