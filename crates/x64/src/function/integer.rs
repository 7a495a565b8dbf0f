//! Arithmetic, comparisons and conversions of integers and pointers.

use martite_machine::{BinaryOp, Comparison, Conversion, Type, UnaryOp, Value};

use super::Compiler;
use super::values::Class;
use crate::encode::{Arithmetic, Condition, RAX, RCX, RDX, Register, Shift, Sign, Unary, Width};

pub(super) fn condition_of(comparison: Comparison) -> Condition {
    match comparison {
        Comparison::Equal => Condition::EQUAL,
        Comparison::NotEqual => Condition::EQUAL.not(),
        Comparison::Less => Condition::LESS,
        Comparison::LessOrEqual => Condition::GREATER.not(),
        Comparison::Greater => Condition::GREATER,
        Comparison::GreaterOrEqual => Condition::LESS.not(),
        Comparison::Below => Condition::BELOW,
        Comparison::BelowOrEqual => Condition::ABOVE.not(),
        Comparison::Above => Condition::ABOVE,
        Comparison::AboveOrEqual => Condition::BELOW.not(),
    }
}

/// How an operation needs narrow operands to be extended.
pub(super) fn sign_of(op: BinaryOp) -> Sign {
    match op {
        BinaryOp::Divide | BinaryOp::Remainder | BinaryOp::ShiftRight => Sign::Signed,
        _ => Sign::Unsigned,
    }
}

fn arithmetic_of(op: BinaryOp) -> Option<Arithmetic> {
    match op {
        BinaryOp::Add => Some(Arithmetic::Add),
        BinaryOp::Subtract => Some(Arithmetic::Subtract),
        BinaryOp::And => Some(Arithmetic::And),
        BinaryOp::Or => Some(Arithmetic::Or),
        BinaryOp::Xor => Some(Arithmetic::Xor),
        _ => None,
    }
}

fn shift_of(op: BinaryOp) -> Option<Shift> {
    match op {
        BinaryOp::ShiftLeft => Some(Shift::Left),
        BinaryOp::ShiftRight => Some(Shift::Right),
        BinaryOp::ShiftRightUnsigned => Some(Shift::RightUnsigned),
        _ => None,
    }
}

impl Compiler<'_> {
    /// A `Bool` is a byte that is 0 or 1.
    fn define_integer(&mut self, result: Value, register: Register) {
        if self.type_of(result) == Type::Bool {
            self.asm.arithmetic_immediate(Arithmetic::And, Width::Double, register, 1);
        }
        self.define(result, register);
    }

    pub(super) fn define_condition(&mut self, result: Value, condition: Condition) {
        let register = self.fresh(Class::General);
        self.asm.set_if(condition, register);
        self.define(result, register);
    }

    pub(super) fn integer_unary(&mut self, result: Value, op: UnaryOp, operand: Value) {
        let register = self.take(operand);
        self.asm.unary(if op == UnaryOp::Negate { Unary::Negate } else { Unary::Not }, Width::Quad, register);
        self.define_integer(result, register);
    }

    fn apply(
        &mut self,
        op: Arithmetic,
        width: Width,
        left: impl FnOnce(&mut Self) -> Register,
        right: Value,
    ) -> Register {
        if let Some(immediate) = self.immediate(right) {
            let left = left(self);
            self.asm.arithmetic_immediate(op, width, left, immediate);
            return left;
        }
        let (right, left) = (self.operand(right), left(self));
        self.asm.arithmetic(op, width, left, right);
        left
    }

    pub(super) fn integer_binary(&mut self, result: Value, op: BinaryOp, left: Value, right: Value) {
        let (exact, width) = (self.width(result), self.width(result).at_least_double());
        let power_of_two = self.constant(right).filter(|&it| it > 0 && it.count_ones() == 1).map(i64::trailing_zeros);
        let constant_shift = match op {
            BinaryOp::Multiply => power_of_two.map(|count| (Shift::Left, count)),
            BinaryOp::DivideUnsigned => power_of_two.map(|count| (Shift::RightUnsigned, count)),
            _ => shift_of(op).zip(self.constant(right).map(|count| count as u32)),
        };
        let register = if let Some(op) = arithmetic_of(op) {
            self.apply(op, width, |this| this.take(left), right)
        } else if let Some((shift, count)) = constant_shift {
            let register = self.take(left);
            self.asm.shift(shift, exact, register, count as u8);
            register
        } else if let (BinaryOp::RemainderUnsigned, Some(count @ 0..31)) = (op, power_of_two) {
            let register = self.take(left);
            self.asm.arithmetic_immediate(Arithmetic::And, width, register, (1 << count) - 1);
            register
        } else if op == BinaryOp::Multiply {
            let (right, register) = (self.operand(right), self.take(left));
            self.asm.multiply(width, register, right);
            register
        } else {
            self.extend_to(RAX, left, sign_of(op));
            self.extend_to(RCX, right, sign_of(op));
            let (outcome, register) = (self.operate_on_scratch(op, width), self.fresh(Class::General));
            self.asm.copy(register, outcome);
            register
        };
        self.define_integer(result, register);
    }

    /// Works on RAX and RCX, extended as `sign_of` says, and gives the register that has the outcome.
    pub(super) fn operate_on_scratch(&mut self, op: BinaryOp, width: Width) -> Register {
        match op {
            _ if let Some(op) = arithmetic_of(op) => self.asm.arithmetic(op, width, RAX, RCX),
            _ if let Some(shift) = shift_of(op) => self.asm.shift_by_cl(shift, width, RAX),
            BinaryOp::Multiply => self.asm.multiply(width, RAX, RCX),
            BinaryOp::Divide | BinaryOp::Remainder => {
                // cqo or cdq
                self.asm.raw(if width == Width::Quad { &[0x48, 0x99] } else { &[0x99] });
                self.asm.unary(Unary::Divide, width, RCX);
            }
            _ => {
                self.asm.load_immediate(RDX, 0);
                self.asm.unary(Unary::DivideUnsigned, width, RCX);
            }
        }
        if matches!(op, BinaryOp::Remainder | BinaryOp::RemainderUnsigned) { RDX } else { RAX }
    }

    pub(super) fn compare_integers(&mut self, comparison: Comparison, left: Value, right: Value) -> Condition {
        self.apply(Arithmetic::Compare, self.width(left), |this| this.read(left), right);
        condition_of(comparison)
    }

    pub(super) fn convert_integer(&mut self, result: Value, conversion: Conversion, operand: Value) {
        let (width, register) = (self.width(operand), self.take(operand));
        match conversion {
            Conversion::SignExtend if self.type_of(operand) == Type::Bool => {
                self.asm.load(width, Sign::Unsigned, register, register);
                self.asm.unary(Unary::Negate, Width::Quad, register);
            }
            _ if self.width(result) <= width => {}
            Conversion::SignExtend => self.asm.load(width, Sign::Signed, register, register),
            _ => self.asm.load(width, Sign::Unsigned, register, register),
        }
        self.define_integer(result, register);
    }

    /// Sets the flags so that the condition that it gives holds if the `Bool` does.
    pub(super) fn test_bool(&mut self, value: Value) -> Condition {
        let register = self.read(value);
        self.asm.test(Width::Byte, register);
        Condition::EQUAL.not()
    }

    pub(super) fn select_in_register(&mut self, result: Value, condition: Value, if_true: Value, if_false: Value) {
        self.read(condition);
        let (chosen, register) = (self.read(if_true), self.take(if_false));
        let condition = self.test_bool(condition);
        match register.is_sse() {
            true => self.asm.unless(condition.not(), |asm| asm.copy(register, chosen)),
            false => self.asm.move_if(condition, register, chosen),
        }
        self.define(result, register);
    }
}
