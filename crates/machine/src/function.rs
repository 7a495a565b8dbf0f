//! Functions: blocks of instructions over a table of values.

use crate::{Call, Instruction, Position, Signature, Source, Symbol, Terminator, Type};

/// An entry in a function's table of values. The parameters come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub u32);

/// The first block is the entry, and nothing jumps to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

/// Where a value comes from. All but `Computed` are available everywhere in the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueKind {
    Parameter,
    /// The result of an instruction, which dominates every use.
    Computed,
    /// The bits of an integer, a pointer or a float, low word first. Every lane of a vector has these bits.
    Constant([u64; 2]),
    /// The address of memory in the function's frame.
    Slot {
        size: u64,
        align: u32,
    },
    /// The address of a symbol that is not thread-local.
    Symbol(Symbol),
    Undefined,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Inlining {
    #[default]
    Allowed,
    Always,
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FunctionAttributes {
    pub inlining: Inlining,
    pub cold: bool,
    /// No prologue or epilogue: the body is assembly.
    pub naked: bool,
    pub never_optimize: bool,
    /// Its assembly may move the stack pointer, and has labels that must appear once.
    pub has_raw_assembly: bool,
    /// Floating-point operations may be reordered and may ignore NaN, infinities and the sign of zero.
    pub fast_math: bool,
    /// Further attributes in LLVM's own terms, as keys and values.
    pub llvm: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub instructions: Vec<(Instruction, Position)>,
    pub terminator: (Terminator, Position),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub signature: Signature,
    pub attributes: FunctionAttributes,
    /// The unwinder's callback, which a function with landing pads needs.
    pub personality: Option<Symbol>,
    pub source: Option<Source>,
    /// Names that make printed parameters readable.
    pub value_names: Vec<(Value, String)>,
    pub values: Vec<(Type, ValueKind)>,
    pub blocks: Vec<Block>,
}

impl Function {
    pub fn type_of(&self, value: Value) -> Type {
        self.values[value.0 as usize].0
    }

    pub fn kind_of(&self, value: Value) -> ValueKind {
        self.values[value.0 as usize].1
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| block.instructions.iter().map(|(instruction, _)| instruction))
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.instructions()
            .filter_map(|instruction| if let Instruction::Call(call) = instruction { Some(&**call) } else { None })
    }

    /// The number of instructions and terminators.
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.instructions.len() + 1).sum()
    }
}
