//! Where each value is: in a register, in the frame, or made afresh at each use.
//!
//! Only registers that calls destroy are used, so a prologue saves none. RAX, RCX, RDX, XMM14 and XMM15 never hold a
//! value from one instruction to the next. The bits of a register above an integer's width mean nothing.

use martite_machine::{Type, Value, ValueKind};

use super::Compiler;
use crate::code::{Field, Target};
use crate::encode::{Operand, R8, R9, R10, R11, RBP, RDI, RSI, RSP, Register, Sign, Width};

const GENERAL: u32 = 1 << RSI.0 | 1 << RDI.0 | 1 << R8.0 | 1 << R9.0 | 1 << R10.0 | 1 << R11.0;
const SSE: u32 = 0x3FFF << 16;

/// Two places of 16 bytes in the red zone, for use within one instruction.
pub(super) const SCRATCH: [Operand; 2] = [scratch(0, 0), scratch(1, 0)];

pub(super) const fn scratch(which: i32, offset: i32) -> Operand {
    Operand::Memory(RSP, -16 * (which + 1) + offset)
}

#[derive(Clone, Copy, Default)]
pub(super) struct State {
    /// Those still to be compiled.
    pub uses: u32,
    /// Where it is stored, relative to RBP, or 0.
    pub home: i32,
    /// If not 0, the value is RBP plus this.
    pub frame_address: i32,
    pub register: Option<Register>,
    pub leaves_trace: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    General,
    Sse,
    /// Always in the frame, between instructions.
    X87,
}

pub(super) fn class_of(ty: Type) -> Class {
    match ty {
        Type::F32 | Type::F64 | Type::Vector(..) => Class::Sse,
        Type::F80 => Class::X87,
        _ => Class::General,
    }
}

/// In bytes. A vector of `Bool` is held as a mask with the lanes of what was compared.
pub(super) fn size_of(ty: Type) -> u32 {
    match ty {
        Type::Bool | Type::I8 => 1,
        Type::I16 => 2,
        Type::I32 | Type::F32 => 4,
        Type::I64 | Type::Pointer | Type::F64 => 8,
        Type::Vector(..) if ty.is_float() && ty.bits() == Some(64) => 8,
        Type::I128 | Type::F80 | Type::Vector(..) => 16,
    }
}

pub(super) fn width_of(ty: Type) -> Width {
    match size_of(ty) {
        1 => Width::Byte,
        2 => Width::Word,
        4 => Width::Double,
        _ => Width::Quad,
    }
}

pub(super) struct Registers {
    holders: [Value; 32],
    occupied: u32,
    /// Those that the current instruction is using.
    pinned: u32,
}

impl Default for Registers {
    fn default() -> Self {
        Registers { holders: [Value(0); 32], occupied: 0, pinned: 0 }
    }
}

fn each_register(mut set: u32) -> impl Iterator<Item = Register> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| Register(set.trailing_zeros() as u8));
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Compiler<'_> {
    pub(super) fn state(&mut self, value: Value) -> &mut State {
        &mut self.states[value.0 as usize]
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.function.type_of(value)
    }

    pub(super) fn width(&self, value: Value) -> Width {
        width_of(self.type_of(value))
    }

    /// A scalar constant, extended by its sign.
    pub(super) fn constant(&self, value: Value) -> Option<i64> {
        let (ty, ValueKind::Constant([bits, _])) = self.function.values[value.0 as usize] else { return None };
        let unused = 64 - width_of(ty).bits();
        (class_of(ty) == Class::General).then_some((bits << unused) as i64 >> unused)
    }

    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        self.constant(value)?.try_into().ok()
    }

    /// A register that is the current instruction's to overwrite.
    pub(super) fn fresh(&mut self, class: Class) -> Register {
        let candidates = if class == Class::Sse { SSE } else { GENERAL } & !self.registers.pinned;
        let register = each_register(candidates & !self.registers.occupied).next().unwrap_or_else(|| {
            // The oldest value tends to be needed last, and one that is already stored leaves for free.
            let cost = |register: &Register| {
                let holder = self.registers.holders[register.0 as usize];
                (self.states[holder.0 as usize].home == 0, holder.0)
            };
            let victim = each_register(candidates).min_by_key(cost).expect("no instruction needs every register");
            let holder = self.registers.holders[victim.0 as usize];
            self.save(holder);
            self.unbind(holder);
            victim
        });
        self.registers.pinned |= register.bit();
        register
    }

    pub(super) fn bind(&mut self, value: Value, register: Register) {
        self.state(value).register = Some(register);
        self.registers.holders[register.0 as usize] = value;
        self.registers.occupied |= register.bit();
    }

    fn unbind(&mut self, value: Value) {
        if let Some(register) = self.state(value).register.take() {
            self.registers.occupied &= !register.bit();
        }
    }

    /// Gives the value a place in the frame, for the caller to fill.
    pub(super) fn new_home(&mut self, value: Value) -> Operand {
        let size = size_of(self.type_of(value));
        let home =
            if self.state(value).leaves_trace { self.frame.reserve_home(size) } else { self.frame.borrow_home(size) };
        self.state(value).home = home;
        Operand::Memory(RBP, home)
    }

    /// Makes sure that a value in a register is in the frame too.
    fn save(&mut self, value: Value) {
        if let State { home: 0, register: Some(register), .. } = *self.state(value) {
            let (home, size) = (self.new_home(value), size_of(self.type_of(value)));
            match register.is_sse() {
                true => self.asm.store_sse(size, home, register),
                false => self.asm.store(Width::Quad, home, register),
            }
        }
    }

    /// Says that a register, which must be free, now holds an instruction's result.
    pub(super) fn define(&mut self, value: Value, register: Register) {
        let State { uses, leaves_trace, .. } = *self.state(value);
        if uses != 0 {
            self.bind(value, register);
            if leaves_trace {
                self.save(value);
            }
        }
    }

    /// Takes a result out of a scratch register.
    pub(super) fn define_from(&mut self, value: Value, scratch: Register) {
        if self.state(value).uses != 0 {
            let register = self.fresh(if scratch.is_sse() { Class::Sse } else { Class::General });
            self.asm.copy(register, scratch);
            self.define(value, register);
        }
    }

    /// Counts one use as compiled.
    pub(super) fn release(&mut self, value: Value) {
        let state = self.state(value);
        state.uses -= 1;
        if let State { uses: 0, home, leaves_trace, .. } = *state {
            self.unbind(value);
            if home < 0 && !leaves_trace {
                self.frame.return_home(size_of(self.type_of(value)), home);
            }
        }
    }

    pub(super) fn unpin(&mut self) {
        self.registers.pinned = 0;
    }

    /// Stores what the registers hold, but for values that are used only as `consumed`.
    pub(super) fn save_registers(&mut self, consumed: &[Value]) {
        for register in each_register(self.registers.occupied) {
            let holder = self.registers.holders[register.0 as usize];
            if self.state(holder).uses as usize > consumed.iter().filter(|&&it| it == holder).count() {
                self.save(holder);
            }
        }
    }

    pub(super) fn forget_registers(&mut self) {
        for register in each_register(self.registers.occupied) {
            self.unbind(self.registers.holders[register.0 as usize]);
        }
        self.unpin();
    }

    /// Copies the value into a register of its class. No other register changes, nor do the flags.
    pub(super) fn copy_to(&mut self, to: Register, value: Value) {
        let (state, (ty, kind)) = (*self.state(value), self.function.values[value.0 as usize]);
        match kind {
            _ if let Some(register) = state.register => self.asm.copy(to, register),
            _ if state.frame_address != 0 => self.asm.load_address(to, Operand::Memory(RBP, state.frame_address)),
            ValueKind::Constant([0, 0]) | ValueKind::Undefined if to.is_sse() => self.asm.sse(0, 0x57, to, to),
            ValueKind::Constant([bits, _]) if to.is_sse() => {
                let constant = self.splat(ty.element(), bits);
                self.asm.load_sse(size_of(ty), to, constant);
            }
            ValueKind::Constant([bits, _]) => self.asm.load_immediate(to, bits),
            ValueKind::Undefined => self.asm.load_immediate(to, 0),
            ValueKind::Symbol(symbol) => {
                self.asm.load_word(to, Operand::Relocated);
                self.refer(Field::Address, Target::Symbol(symbol));
            }
            _ if to.is_sse() => self.asm.load_sse(size_of(ty), to, self.home_of(value)),
            _ => self.asm.load_word(to, self.home_of(value)),
        }
    }

    pub(super) fn home_of(&self, value: Value) -> Operand {
        let home = self.states[value.0 as usize].home;
        assert!(home != 0, "a value is used where it has not been computed");
        Operand::Memory(RBP, home)
    }

    /// Copies an integer into a register, and extends it to fill it.
    pub(super) fn extend_to(&mut self, to: Register, value: Value, sign: Sign) {
        let (state, width) = (*self.state(value), self.width(value));
        match state.register {
            Some(register) if width != Width::Quad => self.asm.load(width, sign, to, register),
            None if state.home != 0 => self.asm.load(width, sign, to, self.home_of(value)),
            _ if let (Some(constant), Sign::Signed) = (self.constant(value), sign) => {
                self.asm.load_immediate(to, constant as u64)
            }
            _ => self.copy_to(to, value),
        }
    }

    /// A register that holds the value, and must go on doing so.
    pub(super) fn read(&mut self, value: Value) -> Register {
        if let Some(register) = self.state(value).register {
            self.registers.pinned |= register.bit();
            return register;
        }
        let register = self.fresh(class_of(self.type_of(value)));
        self.copy_to(register, value);
        if self.state(value).home != 0 {
            self.bind(value, register);
        }
        register
    }

    /// An integer as an instruction's operand, straight from the frame if it is there.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        match *self.state(value) {
            State { register: None, home, .. } if home != 0 => Operand::Memory(RBP, home),
            _ => self.read(value).into(),
        }
    }

    /// A register that holds the value, and may be overwritten. The instruction must not ask for the value again.
    pub(super) fn take(&mut self, value: Value) -> Register {
        if let State { uses: 1, register: Some(register), .. } = *self.state(value) {
            self.unbind(value);
            self.registers.pinned |= register.bit();
            return register;
        }
        let register = self.fresh(class_of(self.type_of(value)));
        self.copy_to(register, value);
        register
    }

    /// The memory at a pointer plus an offset, which the caller knows to be small.
    pub(super) fn memory(&mut self, pointer: Value, offset: i32) -> (Register, i32) {
        match self.state(pointer).frame_address {
            0 => (self.read(pointer), offset),
            address => (RBP, address + offset),
        }
    }

    /// A constant of 16 bytes with these bits in each lane.
    pub(super) fn splat(&mut self, lane: Type, bits: u64) -> Operand {
        let size = size_of(lane);
        self.pooled((0..16 / size).fold(0, |all, index| all | u128::from(bits) << (index * size * 8)))
    }

    pub(super) fn pooled(&mut self, bits: u128) -> Operand {
        let label = self.asm.label();
        self.constants.push((label, bits));
        Operand::At(label)
    }
}
