//! `real`, on the x87. Its stack is empty between instructions.

use martite_machine::{BinaryOp, Conversion, Type, Value, ValueKind};

use super::values::{Class, SCRATCH, scratch, size_of};
use super::{Compiler, Outcome, Unsupported};
use crate::encode::{Arithmetic, Condition, RAX, RCX, Register, Sign, Width};

pub(super) const LOAD: (u16, u8) = (0xDB, 5);
pub(super) const STORE_AND_POP: (u16, u8) = (0xDB, 7);
const LOAD_INTEGER: (u16, u8) = (0xDF, 5);
const LOAD_CONTROL: (u16, u8) = (0xD9, 5);
const STORE_CONTROL: (u16, u8) = (0xD9, 7);
const ROUND_TOWARD_ZERO: i32 = 0xC00;

pub(super) const NEGATE: [u8; 2] = [0xD9, 0xE0];
pub(super) const ABSOLUTE: [u8; 2] = [0xD9, 0xE1];
pub(super) const SQUARE_ROOT: [u8; 2] = [0xD9, 0xFA];
const LOAD_ZERO: [u8; 2] = [0xD9, 0xEE];
const POP: [u8; 2] = [0xDD, 0xD8];
// These combine ST1, on the left, with ST0, and pop.
const ADD: [u8; 2] = [0xDE, 0xC1];
const MULTIPLY: [u8; 2] = [0xDE, 0xC9];
const SUBTRACT: [u8; 2] = [0xDE, 0xE9];
const DIVIDE: [u8; 2] = [0xDE, 0xF9];

const fn power_of_two(exponent: u128) -> u128 {
    (0x3FFF + exponent) << 64 | 1 << 63
}

/// The opcode that loads and stores a `float` or a `double`.
fn opcode_of(ty: Type) -> u16 {
    if ty == Type::F32 { 0xD9 } else { 0xDD }
}

impl Compiler<'_> {
    pub(super) fn push_x87(&mut self, value: Value) {
        let from = match self.function.kind_of(value) {
            ValueKind::Constant([0, 0]) | ValueKind::Undefined => return self.asm.raw(&LOAD_ZERO),
            ValueKind::Constant([low, high]) => self.pooled(u128::from(high) << 64 | u128::from(low)),
            _ => self.home_of(value),
        };
        self.asm.extended(LOAD, from);
    }

    pub(super) fn pop_x87(&mut self, result: Value) {
        if self.state(result).uses == 0 {
            return self.asm.raw(&POP);
        }
        let home = self.new_home(result);
        self.asm.extended(STORE_AND_POP, home);
    }

    pub(super) fn real_operation(&mut self, result: Value, instruction: [u8; 2], operands: &[Value]) {
        operands.iter().for_each(|&operand| self.push_x87(operand));
        self.asm.raw(&instruction);
        self.pop_x87(result);
    }

    pub(super) fn real_binary(&mut self, result: Value, op: BinaryOp, left: Value, right: Value) -> Outcome {
        let instruction = match op {
            BinaryOp::Add => ADD,
            BinaryOp::Subtract => SUBTRACT,
            BinaryOp::Multiply => MULTIPLY,
            BinaryOp::Divide => DIVIDE,
            BinaryOp::Remainder => return self.call_library("fmodl", &[left, right], &[result]),
            _ => return Err(Unsupported),
        };
        self.real_operation(result, instruction, &[left, right]);
        Ok(())
    }

    /// Sets the flags as comparing two `double`s does.
    pub(super) fn compare_reals(&mut self, left: Value, right: Value) {
        self.push_x87(right);
        self.push_x87(left);
        // fucomip st0, st1
        self.asm.raw(&[0xDF, 0xE9]);
        self.asm.raw(&POP);
    }

    pub(super) fn select_real(&mut self, result: Value, condition: Value, if_true: Value, if_false: Value) {
        self.test_bool(condition);
        self.push_x87(if_false);
        // fcmove st0, st1
        self.real_operation(result, [0xDA, 0xC9], &[if_true]);
        self.asm.raw(&POP);
    }

    pub(super) fn convert_real(&mut self, result: Value, conversion: Conversion, operand: Value) -> Outcome {
        let (from, to) = (self.type_of(operand), self.type_of(result));
        match conversion {
            Conversion::FloatExtend => {
                self.store_value(SCRATCH[0], operand);
                self.asm.extended((opcode_of(from), 0), SCRATCH[0]);
                self.pop_x87(result);
            }
            Conversion::FloatTruncate => {
                self.push_x87(operand);
                self.asm.extended((opcode_of(to), 3), SCRATCH[0]);
                let register = self.fresh(Class::Sse);
                self.asm.load_sse(size_of(to), register, SCRATCH[0]);
                self.define(result, register);
            }
            Conversion::SignedToFloat => self.integer_to_real(result, operand, Sign::Signed),
            Conversion::UnsignedToFloat => self.integer_to_real(result, operand, Sign::Unsigned),
            Conversion::FloatToSigned => self.real_to_integer(result, operand, Sign::Signed),
            Conversion::FloatToUnsigned => self.real_to_integer(result, operand, Sign::Unsigned),
            _ => return Err(Unsupported),
        }
        Ok(())
    }

    fn integer_to_real(&mut self, result: Value, operand: Value, sign: Sign) {
        self.extend_to(RAX, operand, sign);
        self.asm.store(Width::Quad, SCRATCH[0], RAX);
        self.asm.extended(LOAD_INTEGER, SCRATCH[0]);
        if sign == Sign::Unsigned && self.width(operand) == Width::Quad {
            let correction = self.pooled(power_of_two(64));
            self.asm.test(Width::Quad, RAX);
            self.asm.unless(Condition::SIGN.not(), |asm| {
                asm.extended(LOAD, correction);
                asm.raw(&ADD);
            });
        }
        self.pop_x87(result);
    }

    fn real_to_integer(&mut self, result: Value, operand: Value, sign: Sign) {
        let (usual, truncating) = (scratch(1, 0), scratch(1, 2));
        self.asm.extended(STORE_CONTROL, usual);
        self.asm.load(Width::Word, Sign::Unsigned, RAX, usual);
        self.asm.arithmetic_immediate(Arithmetic::Or, Width::Double, RAX, ROUND_TOWARD_ZERO);
        self.asm.store(Width::Word, truncating, RAX);
        self.asm.extended(LOAD_CONTROL, truncating);
        let exact = self.width(result);
        let width = match (exact, sign) {
            (Width::Byte, _) | (Width::Word, Sign::Signed) => Width::Word,
            (Width::Word, _) | (Width::Double, Sign::Signed) => Width::Double,
            _ => Width::Quad,
        };
        self.push_x87(operand);
        self.pop_integer(width, RAX);
        if sign == Sign::Unsigned && exact == Width::Quad {
            let limit = self.pooled(power_of_two(63));
            self.push_x87(operand);
            self.asm.extended(LOAD, limit);
            self.asm.raw(&SUBTRACT);
            self.pop_integer(width, RCX);
            self.join_unsigned_halves(RAX, RCX);
        }
        self.asm.extended(LOAD_CONTROL, usual);
        self.define_from(result, RAX);
    }

    fn pop_integer(&mut self, width: Width, to: Register) {
        let instruction = match width {
            Width::Byte | Width::Word => (0xDF, 3),
            Width::Double => (0xDB, 3),
            Width::Quad => (0xDF, 7),
        };
        self.asm.extended(instruction, SCRATCH[0]);
        self.asm.load(width, Sign::Signed, to, SCRATCH[0]);
    }
}
