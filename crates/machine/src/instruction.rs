//! Instructions and terminators, each with its contract.

use smallvec::SmallVec;

use crate::{BlockId, Signature, Symbol, Value};

/// A pointer and a constant number of bytes, within one allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Value,
    pub offset: i64,
}

impl Address {
    pub fn plus(self, bytes: u64) -> Address {
        Address { base: self.base, offset: self.offset.wrapping_add(bytes as i64) }
    }
}

impl From<Value> for Address {
    fn from(base: Value) -> Self {
        Address { base, offset: 0 }
    }
}

/// The orderings of the C++ memory model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    Unordered,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Plain,
    /// A load from memory that no longer changes.
    Invariant,
    Volatile,
    Atomic(Ordering),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Of an integer or a float.
    Negate,
    Complement,
}

/// Integer arithmetic wraps. Dividing by zero, or shifting by the width or more, is undefined.
/// Floats take the first three and the signed forms of division.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideUnsigned,
    Remainder,
    RemainderUnsigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

/// Floats take the signed forms; with a NaN only `NotEqual` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Below,
    BelowOrEqual,
    Above,
    AboveOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    Truncate,
    ZeroExtend,
    SignExtend,
    FloatTruncate,
    FloatExtend,
    FloatToSigned,
    FloatToUnsigned,
    SignedToFloat,
    UnsignedToFloat,
    PointerToInteger,
    IntegerToPointer,
    /// The same bits as another type of the same width.
    Reinterpret,
    /// A vector with the operand in every lane.
    Splat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Exchange,
    Add,
    Subtract,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    MaxUnsigned,
    MinUnsigned,
}

/// Assembly text and its constraints, both in LLVM's notation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAssembly {
    pub template: String,
    pub constraints: String,
    pub is_intel_syntax: bool,
}

/// The body of a function in LLVM's IR, whose parameters are `%0`, `%1` and so on, and module-level text around it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineLlvm {
    /// `file:line:column`, for LLVM's complaints.
    pub place: String,
    /// Each is written once, however many bodies need it.
    pub globals: Vec<String>,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(Symbol),
    Indirect(Value),
    /// An operation under its full LLVM name, such as `llvm.ctpop.i32`. It never unwinds.
    Intrinsic(Box<str>),
    Assembly(Box<InlineAssembly>),
    Llvm(Box<InlineLlvm>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub callee: Callee,
    pub signature: Signature,
    pub arguments: SmallVec<[Value; 6]>,
    pub results: SmallVec<[Value; 2]>,
    /// The landing pad. Without one, an exception leaves the function.
    pub unwind: Option<BlockId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    Load {
        result: Value,
        address: Address,
        align: u32,
        access: Access,
    },
    Store {
        value: Value,
        address: Address,
        align: u32,
        access: Access,
    },
    /// The ranges are equal or do not overlap.
    Copy {
        to: Value,
        from: Value,
        size: Value,
        align: u32,
    },
    Fill {
        to: Value,
        byte: Value,
        size: Value,
        align: u32,
    },
    /// `base + index * scale`, within one allocation. The index is a signed integer as wide as a pointer.
    Index {
        result: Value,
        base: Value,
        index: Value,
        scale: u64,
    },
    /// The address of the running thread's copy.
    ThreadLocal {
        result: Value,
        symbol: Symbol,
    },
    /// Frame memory of a size known only at run time, aligned to 16, which lasts until the function returns.
    Allocate {
        result: Value,
        size: Value,
    },
    Unary {
        result: Value,
        op: UnaryOp,
        operand: Value,
    },
    Binary {
        result: Value,
        op: BinaryOp,
        left: Value,
        right: Value,
    },
    Compare {
        result: Value,
        comparison: Comparison,
        left: Value,
        right: Value,
    },
    Convert {
        result: Value,
        conversion: Conversion,
        operand: Value,
    },
    Select {
        result: Value,
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    Call(Box<Call>),
    /// Gives the previous contents.
    AtomicUpdate {
        result: Value,
        op: AtomicOp,
        address: Value,
        operand: Value,
        ordering: Ordering,
    },
    /// Gives the previous contents and whether they were replaced. `orderings` are for success and for failure.
    CompareExchange {
        results: [Value; 2],
        address: Value,
        expected: Value,
        replacement: Value,
        orderings: [Ordering; 2],
        weak: bool,
    },
    Fence {
        ordering: Ordering,
        single_thread: bool,
    },
    /// Fills the target's `va_list` record, in a variadic function.
    StartVariadic {
        record: Value,
    },
    /// Opens each block that calls unwind to, and no other. It gives the unwinder's header and a selector that says
    /// which of `catches` matched first. An exception that matches none lands too, as druntime has it.
    Landing {
        results: [Value; 2],
        catches: Box<[Symbol]>,
    },
    /// The selector that landing pads in this function give for `symbol`.
    Selector {
        result: Value,
        symbol: Symbol,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Terminator {
    Jump(BlockId),
    Branch {
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// Cases are distinct constants of the value's type.
    Switch {
        value: Value,
        cases: Vec<(Value, BlockId)>,
        default: BlockId,
    },
    Return(SmallVec<[Value; 2]>),
    /// Goes on unwinding with what a landing pad gave.
    Resume([Value; 2]),
    /// Stops the program.
    Trap,
    Unreachable,
}

impl Instruction {
    pub fn results(&self) -> &[Value] {
        use Instruction::*;
        match self {
            Load { result, .. }
            | Index { result, .. }
            | ThreadLocal { result, .. }
            | Allocate { result, .. }
            | Unary { result, .. }
            | Binary { result, .. }
            | Compare { result, .. }
            | Convert { result, .. }
            | Select { result, .. }
            | AtomicUpdate { result, .. }
            | Selector { result, .. } => std::slice::from_ref(result),
            CompareExchange { results, .. } | Landing { results, .. } => results,
            Call(call) => &call.results,
            Store { .. } | Copy { .. } | Fill { .. } | Fence { .. } | StartVariadic { .. } => &[],
        }
    }

    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        use Instruction::*;
        let values: &[Value] = match *self {
            Load { address, .. } => &[address.base],
            Store { value, address, .. } => &[value, address.base],
            Copy { to, from, size, .. } => &[to, from, size],
            Fill { to, byte, size, .. } => &[to, byte, size],
            Index { base, index, .. } => &[base, index],
            Allocate { size, .. } => &[size],
            Unary { operand, .. } | Convert { operand, .. } => &[operand],
            Binary { left, right, .. } | Compare { left, right, .. } => &[left, right],
            Select { condition, if_true, if_false, .. } => &[condition, if_true, if_false],
            AtomicUpdate { address, operand, .. } => &[address, operand],
            CompareExchange { address, expected, replacement, .. } => &[address, expected, replacement],
            StartVariadic { record } => &[record],
            ThreadLocal { .. } | Fence { .. } | Landing { .. } | Selector { .. } => &[],
            Call(ref call) => {
                if let Callee::Indirect(pointer) = call.callee {
                    visit(pointer);
                }
                &call.arguments
            }
        };
        values.iter().copied().for_each(visit);
    }

    pub fn operands(&self) -> SmallVec<[Value; 6]> {
        let mut operands = SmallVec::new();
        self.for_each_operand(|value| operands.push(value));
        operands
    }

    pub fn unwind(&self) -> Option<BlockId> {
        match self {
            Instruction::Call(call) => call.unwind,
            _ => None,
        }
    }
}

impl Terminator {
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch { condition: value, .. } | Terminator::Switch { value, .. } => {
                std::slice::from_ref(value)
            }
            Terminator::Return(values) => values,
            Terminator::Resume(values) => values,
            Terminator::Jump(_) | Terminator::Trap | Terminator::Unreachable => &[],
        }
    }

    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match *self {
            Terminator::Jump(target) => SmallVec::from_slice(&[target]),
            Terminator::Branch { if_true, if_false, .. } => SmallVec::from_slice(&[if_true, if_false]),
            Terminator::Switch { ref cases, default, .. } => {
                cases.iter().map(|&(_, target)| target).chain([default]).collect()
            }
            Terminator::Return(_) | Terminator::Resume(_) | Terminator::Trap | Terminator::Unreachable => {
                SmallVec::new()
            }
        }
    }
}
