//! `float` and `double`, alone or in vectors, in the SSE registers.

use martite_machine::{BinaryOp, Comparison, Conversion, Type, Value};

use super::values::{Class, size_of};
use super::{Compiler, Outcome, Unsupported};
use crate::encode::{Arithmetic, Condition, RAX, RCX, RDX, Register, Shift, Sign, Width, XMM14, XMM15};

pub(super) const SQUARE_ROOT: u8 = 0x51;
pub(super) const AND: u8 = 0x54;
pub(super) const XOR: u8 = 0x57;
const ADD: u8 = 0x58;
const MULTIPLY: u8 = 0x59;
const CHANGE_PRECISION: u8 = 0x5A;
const SUBTRACT: u8 = 0x5C;
const DIVIDE: u8 = 0x5E;
const FROM_INTEGER: u8 = 0x2A;
const TO_INTEGER: u8 = 0x2C;
const COMPARE: u8 = 0x2E;

/// What chooses an arithmetic instruction's form for the type.
pub(super) fn prefix_of(ty: Type) -> u8 {
    match ty {
        Type::F32 => 0xF3,
        Type::F64 => 0xF2,
        _ if ty.element() == Type::F32 => 0,
        _ => 0x66,
    }
}

pub(super) fn sign_bit(ty: Type) -> u64 {
    1 << (size_of(ty.element()) * 8 - 1)
}

/// Whether the operands must be swapped, so that the comparison is one that a NaN fails.
pub(super) fn is_swapped(comparison: Comparison) -> bool {
    matches!(comparison, Comparison::Less | Comparison::LessOrEqual)
}

impl Compiler<'_> {
    /// Applies a bitwise instruction with the same bits in each lane.
    pub(super) fn mask(&mut self, result: Value, opcode: u8, operand: Value, bits: u64) {
        let (register, mask) = (self.take(operand), self.splat(self.type_of(result).element(), bits));
        self.asm.sse(0, opcode, register, mask);
        self.define(result, register);
    }

    pub(super) fn sse_binary(&mut self, result: Value, prefix: u8, opcode: u8, left: Value, right: Value) {
        let (right, register) = (self.read(right), self.take(left));
        self.asm.sse(prefix, opcode, register, right);
        self.define(result, register);
    }

    pub(super) fn float_binary(&mut self, result: Value, op: BinaryOp, left: Value, right: Value) -> Outcome {
        let ty = self.type_of(result);
        let opcode = match (op, ty) {
            (BinaryOp::Add, _) => ADD,
            (BinaryOp::Subtract, _) => SUBTRACT,
            (BinaryOp::Multiply, _) => MULTIPLY,
            (BinaryOp::Divide, _) => DIVIDE,
            (BinaryOp::Remainder, Type::F32) => return self.call_library("fmodf", &[left, right], &[result]),
            (BinaryOp::Remainder, Type::F64) => return self.call_library("fmod", &[left, right], &[result]),
            _ => return Err(Unsupported),
        };
        self.sse_binary(result, prefix_of(ty), opcode, left, right);
        Ok(())
    }

    pub(super) fn compare_floats(&mut self, comparison: Comparison, left: Value, right: Value) -> Condition {
        let (left, right) = if is_swapped(comparison) { (right, left) } else { (left, right) };
        if self.type_of(left) == Type::F80 {
            self.compare_reals(left, right);
        } else {
            let prefix = if self.type_of(left) == Type::F64 { 0x66 } else { 0 };
            let (left, right) = (self.read(left), self.read(right));
            self.asm.sse(prefix, COMPARE, left, right);
        }
        // A NaN sets the zero, parity and carry flags.
        match comparison {
            Comparison::Less | Comparison::Greater => Condition::ABOVE,
            Comparison::LessOrEqual | Comparison::GreaterOrEqual => Condition::BELOW.not(),
            _ => {
                self.asm.set_if(Condition::EQUAL.not(), RAX);
                self.asm.set_if(Condition::PARITY, RCX);
                self.asm.arithmetic(Arithmetic::Or, Width::Byte, RAX, RCX);
                if comparison == Comparison::Equal { Condition::EQUAL } else { Condition::EQUAL.not() }
            }
        }
    }

    pub(super) fn convert_float(&mut self, result: Value, conversion: Conversion, operand: Value) {
        let (from, to) = (self.type_of(operand), self.type_of(result));
        match conversion {
            Conversion::FloatExtend | Conversion::FloatTruncate => {
                let register = self.take(operand);
                self.asm.sse(prefix_of(from), CHANGE_PRECISION, register, register);
                self.define(result, register);
            }
            Conversion::SignedToFloat => self.integer_to_float(result, operand, Sign::Signed),
            Conversion::UnsignedToFloat => self.integer_to_float(result, operand, Sign::Unsigned),
            Conversion::FloatToSigned => self.float_to_integer(result, operand, Sign::Signed),
            Conversion::FloatToUnsigned => self.float_to_integer(result, operand, Sign::Unsigned),
            // The same bits, in the other class of register.
            _ => {
                let (source, register) = (self.read(operand), self.fresh(super::values::class_of(to)));
                match register.is_sse() {
                    true => self.asm.sse_with_integer(0x66, 0x6E, self.width(operand), register, source),
                    false => self.asm.sse_with_integer(0x66, 0x7E, self.width(result), source, register),
                }
                self.define(result, register);
            }
        }
    }

    fn integer_to_float(&mut self, result: Value, operand: Value, sign: Sign) {
        let (prefix, register) = (prefix_of(self.type_of(result)), self.fresh(Class::Sse));
        self.extend_to(RAX, operand, sign);
        // The conversion keeps the register's upper lanes, so it would wait for whatever wrote them.
        self.asm.sse(0, XOR, register, register);
        self.asm.sse_with_integer(prefix, FROM_INTEGER, Width::Quad, register, RAX);
        if sign == Sign::Unsigned && self.width(operand) == Width::Quad {
            self.asm.test(Width::Quad, RAX);
            // Convert half of it, keeping the lost bit for the rounding, and double that.
            self.asm.unless(Condition::SIGN.not(), |asm| {
                asm.copy(RCX, RAX);
                asm.shift(Shift::RightUnsigned, Width::Quad, RAX, 1);
                asm.arithmetic_immediate(Arithmetic::And, Width::Double, RCX, 1);
                asm.arithmetic(Arithmetic::Or, Width::Quad, RAX, RCX);
                asm.sse_with_integer(prefix, FROM_INTEGER, Width::Quad, register, RAX);
                asm.sse(prefix, ADD, register, register);
            });
        }
        self.define(result, register);
    }

    fn float_to_integer(&mut self, result: Value, operand: Value, sign: Sign) {
        let (ty, source, exact) = (self.type_of(operand), self.read(operand), self.width(result));
        let width =
            if sign == Sign::Unsigned && exact == Width::Double { Width::Quad } else { exact.at_least_double() };
        self.asm.sse_with_integer(prefix_of(ty), TO_INTEGER, width, RAX, source);
        if sign == Sign::Unsigned && exact == Width::Quad {
            let limit = 2f64.powi(63);
            let limit = self.splat(ty, if ty == Type::F64 { limit.to_bits() } else { (limit as f32).to_bits().into() });
            self.asm.copy(XMM15, source);
            self.asm.load_sse(16, XMM14, limit);
            self.asm.sse(prefix_of(ty), SUBTRACT, XMM15, XMM14);
            self.asm.sse_with_integer(prefix_of(ty), TO_INTEGER, width, RCX, XMM15);
            self.join_unsigned_halves(RAX, RCX);
        }
        self.define_from(result, RAX);
    }

    /// `whole` is a signed conversion of a number, which overflows to 2^63, and `excess` one of the number less 2^63.
    pub(super) fn join_unsigned_halves(&mut self, whole: Register, excess: Register) {
        self.asm.copy(RDX, whole);
        self.asm.shift(Shift::Right, Width::Quad, RDX, 63);
        self.asm.arithmetic(Arithmetic::And, Width::Quad, excess, RDX);
        self.asm.arithmetic(Arithmetic::Or, Width::Quad, whole, excess);
    }
}
