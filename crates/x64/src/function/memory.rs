//! Addresses, loads, stores, copies and atomic operations.

use martite_machine::{Access, Address, AtomicOp, Ordering, Symbol, Value};

use super::frame::LARGEST_OFFSET;
use super::values::{Class, SCRATCH, class_of, size_of};
use super::{Compiler, Outcome, Unsupported};
use crate::code::{Field, Target};
use crate::encode::{Arithmetic, Condition, Operand, RAX, RCX, RDX, Register, Sign, Unary, Width, XMM15};

pub(super) const LARGEST_INLINE_COPY: u64 = 160;
/// Small aggregates were mostly just written word by word, and a wider load would wait for those stores to finish.
const LARGEST_COPY_BY_WORDS: i32 = 48;

const EXCHANGE: u16 = 0x87;
const EXCHANGE_AND_ADD: u16 = 0x0FC1;
const COMPARE_AND_EXCHANGE: u16 = 0x0FB1;

fn small(offset: i64) -> Option<i32> {
    (offset.unsigned_abs() < LARGEST_OFFSET).then_some(offset as i32)
}

/// The offset and width of each move that covers the bytes from `start` to `end`.
fn pieces(mut start: i32, end: i32) -> impl Iterator<Item = (i32, Width)> {
    std::iter::from_fn(move || {
        let widths = [Width::Quad, Width::Double, Width::Word, Width::Byte];
        let width = widths.into_iter().find(|&width| width as i32 <= end - start)?;
        start += width as i32;
        Some((start - width as i32, width))
    })
}

impl Compiler<'_> {
    fn address(&mut self, address: Address) -> Operand {
        let Some(offset) = small(address.offset) else {
            self.asm.load_immediate(RDX, address.offset as u64);
            return Operand::Indexed(self.read(address.base), RDX, 0);
        };
        let (base, offset) = self.memory(address.base, offset);
        Operand::Memory(base, offset)
    }

    pub(super) fn load(&mut self, result: Value, address: Address) {
        let (ty, from) = (self.type_of(result), self.address(address));
        let class = class_of(ty);
        if class == Class::X87 {
            self.asm.extended(super::real::LOAD, from);
            return self.pop_x87(result);
        }
        let to = self.fresh(class);
        match class {
            Class::Sse => self.asm.load_sse(size_of(ty), to, from),
            _ => self.asm.load(self.width(result), Sign::Unsigned, to, from),
        }
        self.define(result, to);
    }

    pub(super) fn store(&mut self, value: Value, address: Address, access: Access) {
        let to = self.address(address);
        self.store_value(to, value);
        if access == Access::Atomic(Ordering::Sequential) {
            self.fence();
        }
    }

    pub(super) fn store_value(&mut self, to: Operand, value: Value) {
        let (ty, width) = (self.type_of(value), self.width(value));
        match class_of(ty) {
            _ if let Some(immediate) = self.immediate(value) => self.asm.store_immediate(width, to, immediate),
            Class::General => {
                let from = self.read(value);
                self.asm.store(width, to, from);
            }
            Class::Sse => {
                let from = self.read(value);
                self.asm.store_sse(size_of(ty), to, from);
            }
            Class::X87 => {
                self.push_x87(value);
                self.asm.extended(super::real::STORE_AND_POP, to);
            }
        }
    }

    pub(super) fn index(&mut self, result: Value, base: Value, index: Value, scale: u64) {
        if let Some(offset) = self.constant(index).and_then(|index| small(index.wrapping_mul(scale as i64))) {
            let (start, address) = (self.state(base).frame_address, self.state(base).frame_address + offset);
            if start != 0 && address != 0 && small(address.into()).is_some() {
                self.state(result).frame_address = address;
                return;
            }
            let register = self.take(base);
            self.asm.arithmetic_immediate(Arithmetic::Add, Width::Quad, register, offset);
            return self.define(result, register);
        }
        let (index, shift) = match scale {
            1 | 2 | 4 | 8 => (self.read(index), scale.trailing_zeros() as u8),
            _ => {
                let index = self.operand(index);
                self.asm.load_immediate(RAX, scale);
                self.asm.multiply(Width::Quad, RAX, index);
                (RAX, 0)
            }
        };
        let register = self.take(base);
        self.asm.load_address(register, Operand::Indexed(register, index, shift));
        self.define(result, register);
    }

    /// The linker rewrites these exact sequences when it knows more.
    pub(super) fn thread_local(&mut self, result: Value, symbol: Symbol) {
        if self.for_executable {
            // mov rax, fs:[0]
            self.asm.raw(&[0x64, 0x48, 0x8B, 0x04, 0x25, 0, 0, 0, 0]);
            self.asm.arithmetic(Arithmetic::Add, Width::Quad, RAX, Operand::Relocated);
            self.refer(Field::ThreadOffset, Target::Symbol(symbol));
        } else {
            self.save_registers(&[]);
            self.forget_registers();
            // lea rdi, descriptor; call __tls_get_addr
            self.asm.raw(&[0x66, 0x48, 0x8D, 0x3D, 0, 0, 0, 0]);
            self.refer(Field::ThreadDescriptor, Target::Symbol(symbol));
            self.asm.raw(&[0x66, 0x66, 0x48, 0xE8, 0, 0, 0, 0]);
            self.refer(Field::Call, Target::Library("__tls_get_addr"));
        }
        self.define_from(result, RAX);
    }

    fn inline_size(&self, size: Value) -> Option<i32> {
        self.immediate(size).filter(|size| (0..=LARGEST_INLINE_COPY as i32).contains(size))
    }

    pub(super) fn copy(&mut self, to: Value, from: Value, size: Value) -> Outcome {
        let Some(size) = self.inline_size(size) else { return self.call_library("memcpy", &[to, from, size], &[]) };
        let (to, from) = (self.memory(to, 0), self.memory(from, 0));
        self.copy_inline(to, from, size);
        Ok(())
    }

    pub(super) fn copy_inline(&mut self, to: (Register, i32), from: (Register, i32), size: i32) {
        let at = |(base, start), offset| Operand::Memory(base, start + offset);
        let by_vectors = if size > LARGEST_COPY_BY_WORDS { size & !15 } else { 0 };
        for offset in (0..by_vectors).step_by(16) {
            self.asm.load_sse(16, XMM15, at(from, offset));
            self.asm.store_sse(16, at(to, offset), XMM15);
        }
        for (offset, width) in pieces(by_vectors, size) {
            self.asm.load(width, Sign::Unsigned, RAX, at(from, offset));
            self.asm.store(width, at(to, offset), RAX);
        }
    }

    pub(super) fn fill(&mut self, to: Value, byte: Value, size: Value) -> Outcome {
        let (Some(size), Some(0)) = (self.inline_size(size), self.immediate(byte)) else {
            return self.call_library("memset", &[to, byte, size], &[]);
        };
        let (base, start) = self.memory(to, 0);
        if size >= 16 {
            self.asm.sse(0, 0x57, XMM15, XMM15);
        }
        for offset in (0..size & !15).step_by(16) {
            self.asm.store_sse(16, Operand::Memory(base, start + offset), XMM15);
        }
        for (offset, width) in pieces(size & !15, size) {
            self.asm.store_immediate(width, Operand::Memory(base, start + offset), 0);
        }
        Ok(())
    }

    /// Any locked instruction orders memory as `mfence` does, and takes less time.
    pub(super) fn fence(&mut self) {
        self.asm.lock();
        self.asm.arithmetic_immediate(Arithmetic::Or, Width::Double, SCRATCH[0], 0);
    }

    fn atomic_operands(&mut self, address: Value, operand: Value) -> Outcome<(Operand, Width, Register)> {
        if class_of(self.type_of(operand)) != Class::General {
            return Err(Unsupported);
        }
        Ok((self.address(address.into()), self.width(operand), self.read(operand)))
    }

    pub(super) fn atomic_update(&mut self, result: Value, op: AtomicOp, address: Value, operand: Value) -> Outcome {
        let (place, width, operand) = self.atomic_operands(address, operand)?;
        let asm = &mut self.asm;
        if let AtomicOp::Exchange | AtomicOp::Add | AtomicOp::Subtract = op {
            asm.copy(RAX, operand);
            if op == AtomicOp::Subtract {
                asm.unary(Unary::Negate, Width::Quad, RAX);
            }
            asm.lock();
            asm.integer(width, if op == AtomicOp::Exchange { EXCHANGE } else { EXCHANGE_AND_ADD }, RAX, place);
        } else {
            let again = asm.label();
            asm.load(width, Sign::Unsigned, RAX, place);
            asm.bind(again);
            asm.copy(RCX, operand);
            let (operation, keeps_old) = match op {
                AtomicOp::Or => (Arithmetic::Or, None),
                AtomicOp::Xor => (Arithmetic::Xor, None),
                AtomicOp::Max => (Arithmetic::Compare, Some(Condition::LESS)),
                AtomicOp::Min => (Arithmetic::Compare, Some(Condition::GREATER)),
                AtomicOp::MaxUnsigned => (Arithmetic::Compare, Some(Condition::BELOW)),
                AtomicOp::MinUnsigned => (Arithmetic::Compare, Some(Condition::ABOVE)),
                _ => (Arithmetic::And, None),
            };
            asm.arithmetic(operation, width, RCX, RAX);
            keeps_old.into_iter().for_each(|condition| asm.move_if(condition, RCX, RAX));
            if op == AtomicOp::Nand {
                asm.unary(Unary::Not, Width::Quad, RCX);
            }
            asm.lock();
            asm.integer(width, COMPARE_AND_EXCHANGE, RCX, place);
            asm.jump_if(Condition::EQUAL.not(), again);
        }
        self.define_from(result, RAX);
        Ok(())
    }

    pub(super) fn compare_exchange(
        &mut self,
        results: [Value; 2],
        address: Value,
        expected: Value,
        new: Value,
    ) -> Outcome {
        let (place, width, new) = self.atomic_operands(address, new)?;
        self.copy_to(RAX, expected);
        self.asm.lock();
        self.asm.integer(width, COMPARE_AND_EXCHANGE, new, place);
        self.define_from(results[0], RAX);
        self.define_condition(results[1], Condition::EQUAL);
        Ok(())
    }
}
