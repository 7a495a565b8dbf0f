//! The machine's instructions, and the registers that they work on.

use std::cell::Cell;

use martite_ir::{self as ir, Form};
use martite_model::{Basic, BinaryOp, Comparison, Func, Span, Var};

use crate::builtin::Builtin;

/// An offset into a call's registers. An integer fills eight bytes, extended as its sign says, and a `float` is a `uint`.
pub(crate) type Register = u32;

/// A call's registers start with its inputs: the result's address, the context, then the arguments.
pub(crate) const RESULT_ADDRESS: Register = 0;
pub(crate) const CONTEXT: Register = 8;
pub(crate) const FIRST_ARGUMENT: Register = 16;

pub(crate) fn register_size(form: Form) -> u32 {
    match form {
        Form::Number(Basic::Real) | Form::Slice | Form::Delegate => 16,
        Form::Number(_) | Form::Pointer | Form::Exception => 8,
        Form::Vector(lane, count) => (lane_size(lane) * count).next_multiple_of(8),
    }
}

pub(crate) fn lane_size(lane: Basic) -> u32 {
    if lane == Basic::Float { 4 } else { lane.bits() / 8 }
}

/// The width and sign of an integer.
#[derive(Clone, Copy)]
pub(crate) struct Width {
    unused_bits: u8,
    is_signed: bool,
}

impl Width {
    pub fn of(basic: Basic) -> Width {
        Width { unused_bits: (64 - 8 * lane_size(basic)) as u8, is_signed: basic.is_signed_integer() }
    }

    #[inline(always)]
    pub fn wrap(self, bits: u64) -> u64 {
        let at_top = bits.wrapping_shl(self.unused_bits.into());
        let signed = (at_top as i64).wrapping_shr(self.unused_bits.into()) as u64;
        if self.is_signed { signed } else { at_top.wrapping_shr(self.unused_bits.into()) }
    }
}

/// Every operand is read before the result is written. `target`s count instructions, and `site`s index the code's tables.
#[derive(Clone, Copy)]
pub(crate) enum Op {
    Move {
        to: Register,
        from: Register,
    },
    Move16 {
        to: Register,
        from: Register,
    },
    MoveBytes {
        to: Register,
        from: Register,
        size: u32,
    },
    Pair {
        to: Register,
        first: Register,
        second: Register,
    },
    /// Also reads a narrow integer from a slot.
    Wrap {
        width: Width,
        to: Register,
        from: Register,
    },

    Load1 {
        to: Register,
        base: Register,
        offset: i32,
    },
    Load2 {
        width: Width,
        to: Register,
        base: Register,
        offset: i32,
    },
    Load4 {
        width: Width,
        to: Register,
        base: Register,
        offset: i32,
    },
    Load8 {
        to: Register,
        base: Register,
        offset: i32,
    },
    Load16 {
        to: Register,
        base: Register,
        offset: i32,
    },
    Store1 {
        from: Register,
        base: Register,
        offset: i32,
    },
    Store2 {
        from: Register,
        base: Register,
        offset: i32,
    },
    Store4 {
        from: Register,
        base: Register,
        offset: i32,
    },
    Store8 {
        from: Register,
        base: Register,
        offset: i32,
    },
    Store16 {
        from: Register,
        base: Register,
        offset: i32,
    },
    Copy {
        to: Register,
        from: Register,
        size: Register,
    },
    Index {
        scale: u16,
        to: Register,
        base: Register,
        index: Register,
    },

    Add {
        width: Width,
        to: Register,
        left: Register,
        right: Register,
    },
    Subtract {
        width: Width,
        to: Register,
        left: Register,
        right: Register,
    },
    Multiply {
        width: Width,
        to: Register,
        left: Register,
        right: Register,
    },
    And {
        to: Register,
        left: Register,
        right: Register,
    },
    Or {
        to: Register,
        left: Register,
        right: Register,
    },
    Xor {
        to: Register,
        left: Register,
        right: Register,
    },
    /// Division and shifts, which can fail.
    Integer {
        op: BinaryOp,
        basic: Basic,
        to: Register,
        left: Register,
        right: Register,
    },
    Floating {
        op: BinaryOp,
        basic: Basic,
        to: Register,
        left: Register,
        right: Register,
    },
    Compare {
        comparison: Comparison,
        basic: Basic,
        to: Register,
        left: Register,
        right: Register,
    },
    CheckIndex {
        index: Register,
        length: Register,
    },
    CheckSlice {
        lower: Register,
        upper: Register,
        length: Register,
    },

    Jump {
        target: u32,
    },
    JumpIfEqual {
        left: Register,
        right: Register,
        target: u32,
    },
    JumpIfNotEqual {
        left: Register,
        right: Register,
        target: u32,
    },
    JumpIfLess {
        left: Register,
        right: Register,
        target: u32,
    },
    JumpIfNotLess {
        left: Register,
        right: Register,
        target: u32,
    },
    JumpIfBelow {
        left: Register,
        right: Register,
        target: u32,
    },
    JumpIfNotBelow {
        left: Register,
        right: Register,
        target: u32,
    },
    Switch {
        value: Register,
        site: u32,
    },
    Call {
        site: u32,
    },
    Return {
        from: Register,
        size: u32,
    },
    Resume {
        exception: Register,
    },
    Halt,
    /// Fails, because a variable is read before it has a value.
    ReadVoid,

    Captured {
        to: Register,
        frame: Register,
        site: u32,
    },
    /// Anything rarer is run from its IR.
    Other {
        site: u32,
    },
}

const _: () = assert!(size_of::<Op>() == 16);

#[derive(Clone, Copy)]
pub(crate) enum Callee {
    Code(&'static Code),
    Builtin(Builtin, Func),
}

pub(crate) struct CallSite {
    pub callee: Register,
    /// The last function pointer that was called here, and where it led.
    pub last: Cell<Option<(u64, Callee)>>,
    /// Where each eight bytes of the callee's inputs come from.
    pub inputs: Box<[Register]>,
    pub result: Register,
    pub result_size: u32,
}

pub(crate) struct SwitchSite {
    /// Sorted.
    pub cases: Box<[(u64, u32)]>,
    pub default: u32,
}

pub(crate) struct CaptureSite {
    pub var: Var,
    pub place: Cell<Option<Capture>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Capture {
    pub offset: u32,
    /// Whether the frame holds only the variable's address.
    pub is_indirect: bool,
}

/// An instruction of the IR, and where its values are.
pub(crate) struct OtherSite {
    pub op: ir::Op,
    pub result: Option<(Register, Form)>,
    pub operands: smallvec::SmallVec<[(ir::Value, Register, Form); 2]>,
}

/// A slot whose address is used, and so needs a pointer.
#[derive(Clone, Copy)]
pub(crate) struct AddressedSlot {
    pub pointer: Register,
    pub data: Register,
    pub size: u32,
}

/// Registers are laid out as inputs, slots, the pointers to slots and computed values; constants are at the far end.
#[derive(Default)]
pub(crate) struct Code {
    pub ops: Vec<Op>,
    pub spans: Vec<Span>,
    /// From an instruction to its landing, sorted.
    pub landings: Vec<(u32, u32)>,
    pub calls: Vec<CallSite>,
    pub switches: Vec<SwitchSite>,
    pub captures: Vec<CaptureSite>,
    pub others: Vec<OtherSite>,
    pub slots: std::ops::Range<Register>,
    pub addressed_slots: Vec<AddressedSlot>,
    /// Arrays that each call allocates: the register for the pointer, the element type and the size.
    pub heap_slots: Vec<(Register, martite_model::Type, u64)>,
    pub first_constant: Register,
    pub constants: Vec<u64>,
    /// Where its captured variables are. The frame starts with the pointer to the enclosing one.
    pub frame: &'static [(Var, Capture)],
    pub frame_size: u32,
    pub func: Option<martite_model::Func>,
}

impl Code {
    #[inline]
    pub fn register_bytes(&self) -> usize {
        self.first_constant as usize + 8 * self.constants.len()
    }
}

/// The registers of one call.
#[derive(Clone, Copy)]
pub(crate) struct Registers(pub *mut u8);

// SAFETY (all of these): a call is given `Code::register_bytes` of the stack, with slack beyond, and the translator makes
// no register outside them.
impl Registers {
    #[inline(always)]
    pub fn at(self, register: Register) -> *mut u8 {
        self.0.wrapping_add(register as usize)
    }

    #[inline(always)]
    pub fn read<T: Copy>(self, register: Register) -> T {
        unsafe { self.at(register).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn write<T: Copy>(self, register: Register, value: T) {
        unsafe { self.at(register).cast::<T>().write_unaligned(value) }
    }

    #[inline(always)]
    pub fn get(self, register: Register) -> u64 {
        self.read(register)
    }

    #[inline(always)]
    pub fn set(self, register: Register, value: u64) {
        self.write(register, value);
    }

    #[inline(always)]
    pub fn copy_from(self, register: Register, from: *const u8, size: usize) {
        unsafe { self.at(register).copy_from(from, size) }
    }

    pub fn clear(self, range: &std::ops::Range<Register>) {
        unsafe { self.at(range.start).write_bytes(0, range.len()) }
    }

    /// A value of any form but a vector.
    pub fn value(self, register: Register, form: Form) -> u128 {
        if register_size(form) == 8 { self.get(register).into() } else { self.read(register) }
    }

    pub fn set_value(self, register: Register, form: Form, value: u128) {
        if register_size(form) == 8 { self.set(register, value as u64) } else { self.write(register, value) }
    }
}

/// A slice or a delegate as one value.
pub(crate) fn pair(first: u64, second: u64) -> u128 {
    u128::from(first) | u128::from(second) << 64
}

pub(crate) fn unpair(value: u128) -> (u64, u64) {
    (value as u64, (value >> 64) as u64)
}
