//! Vectors of 128 bits. What SSE2 has no instruction for is done lane by lane.

use martite_machine::{BinaryOp, Comparison, Conversion, Lane, Type, UnaryOp, Value};

use super::float::{XOR, prefix_of};
use super::integer::{condition_of, sign_of};
use super::values::{Class, SCRATCH, class_of, scratch, size_of, width_of};
use super::{Compiler, Outcome, Unsupported};
use crate::encode::{Arithmetic, RAX, RCX, Register, Sign, Unary, Width};

/// The byte after `66 0F`.
fn opcode_of(op: BinaryOp, lane: Width) -> Option<u8> {
    let by_lane = |opcodes: [u8; 4]| Some(opcodes[(lane as u8).ilog2() as usize]);
    match op {
        BinaryOp::Add => by_lane([0xFC, 0xFD, 0xFE, 0xD4]),
        BinaryOp::Subtract => by_lane([0xF8, 0xF9, 0xFA, 0xFB]),
        BinaryOp::Multiply if lane == Width::Word => Some(0xD5),
        BinaryOp::And => Some(0xDB),
        BinaryOp::Or => Some(0xEB),
        BinaryOp::Xor => Some(0xEF),
        _ => None,
    }
}

fn is_mask(ty: Type) -> bool {
    matches!(ty, Type::Vector(Lane::Bool, _))
}

impl Compiler<'_> {
    fn lane_of(&self, vector: Value) -> Outcome<Width> {
        let ty = self.type_of(vector);
        if is_mask(ty) { Err(Unsupported) } else { Ok(width_of(ty.element())) }
    }

    pub(super) fn vector_unary(&mut self, result: Value, op: UnaryOp, operand: Value) -> Outcome {
        let lane = self.lane_of(operand)?;
        match op {
            UnaryOp::Complement => self.mask(result, XOR, operand, u64::MAX >> (64 - lane.bits())),
            UnaryOp::Negate => {
                let (operand, register) = (self.read(operand), self.fresh(Class::Sse));
                self.asm.sse(0, XOR, register, register);
                self.asm.sse(0x66, opcode_of(BinaryOp::Subtract, lane).ok_or(Unsupported)?, register, operand);
                self.define(result, register);
            }
        }
        Ok(())
    }

    pub(super) fn vector_binary(&mut self, result: Value, op: BinaryOp, left: Value, right: Value) -> Outcome {
        let lane = self.lane_of(left)?;
        match opcode_of(op, lane) {
            Some(opcode) => self.sse_binary(result, 0x66, opcode, left, right),
            None => self.by_lanes(result, [left, right], sign_of(op), |this| {
                this.operate_on_scratch(op, lane.at_least_double())
            }),
        }
        Ok(())
    }

    /// `operate` takes each pair of lanes in RAX and RCX.
    fn by_lanes(&mut self, result: Value, operands: [Value; 2], sign: Sign, operate: impl Fn(&mut Self) -> Register) {
        let lane = width_of(self.type_of(operands[0]).element());
        operands.into_iter().zip(SCRATCH).for_each(|(operand, place)| self.store_value(place, operand));
        for offset in (0..16).step_by(lane as usize) {
            self.asm.load(lane, sign, RAX, scratch(0, offset));
            self.asm.load(lane, sign, RCX, scratch(1, offset));
            let outcome = operate(self);
            self.asm.store(lane, scratch(0, offset), outcome);
        }
        self.define_from_scratch(result);
    }

    fn define_from_scratch(&mut self, result: Value) {
        let register = self.fresh(Class::Sse);
        self.asm.load_sse(16, register, SCRATCH[0]);
        self.define(result, register);
    }

    pub(super) fn compare_vectors(
        &mut self,
        result: Value,
        comparison: Comparison,
        left: Value,
        right: Value,
    ) -> Outcome {
        let (ty, lane) = (self.type_of(left), self.lane_of(left)?);
        if size_of(ty) != 16 {
            return Err(Unsupported);
        }
        if !ty.is_float() {
            self.by_lanes(result, [left, right], Sign::Unsigned, |this| {
                this.asm.arithmetic(Arithmetic::Compare, lane, RAX, RCX);
                this.asm.load_immediate(RAX, 0);
                this.asm.set_if(condition_of(comparison), RAX);
                this.asm.unary(Unary::Negate, Width::Quad, RAX);
                RAX
            });
            return Ok(());
        }
        let (predicate, left, right) = match comparison {
            Comparison::Equal => (0, left, right),
            Comparison::Less => (1, left, right),
            Comparison::Greater => (1, right, left),
            Comparison::LessOrEqual => (2, left, right),
            Comparison::GreaterOrEqual => (2, right, left),
            _ => (4, left, right),
        };
        let (right, register) = (self.read(right), self.take(left));
        self.asm.sse(prefix_of(ty), 0xC2, register, right);
        self.asm.raw(&[predicate]);
        self.define(result, register);
        Ok(())
    }

    pub(super) fn convert_vector(&mut self, result: Value, conversion: Conversion, operand: Value) -> Outcome {
        let (from, to) = (self.type_of(operand), self.type_of(result));
        let keeps_bits = match conversion {
            _ if is_mask(to) || class_of(to) != Class::Sse => false,
            Conversion::Splat => {
                for offset in (0..16).step_by(size_of(from) as usize) {
                    self.store_value(scratch(0, offset), operand);
                    self.unpin();
                }
                self.define_from_scratch(result);
                return Ok(());
            }
            Conversion::SignExtend => is_mask(from),
            Conversion::Reinterpret => !is_mask(from) && class_of(from) == Class::Sse,
            _ => false,
        };
        if !keeps_bits {
            return Err(Unsupported);
        }
        let register = self.take(operand);
        self.define(result, register);
        Ok(())
    }
}
