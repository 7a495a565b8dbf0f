//! The bytecode for each instruction of the IR.

use std::cell::Cell;

use martite_ir::{self as ir, Address, Form, Instruction, Value};
use martite_model::{Basic, BinaryOp, UnaryOp};

use super::plan::{Fate, Route, plain_size};
use super::{Translator, literal_text};
use crate::bytecode::{CallSite, CaptureSite, Op, OtherSite, Register, Width, lane_size, register_size};

impl Translator<'_, '_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction) {
        let op = match instruction.result {
            Some(result) => match self.plan.fates[result.0 as usize] {
                Fate::Unused | Fate::Fused => return,
                Fate::Within(whole, offset) => {
                    self.registers[result.0 as usize] = self.register(whole) + offset;
                    return;
                }
                Fate::OwnRegister | Fate::InSlot { .. } => self.computation(&instruction.op, result),
            },
            None => self.action(&instruction.op),
        };
        match op {
            Some(Op::Move { to, from } | Op::Move16 { to, from } | Op::MoveBytes { to, from, .. }) if to == from => {}
            Some(op) => self.emit(op),
            None => self.other(instruction),
        }
    }

    fn other(&mut self, instruction: &Instruction) {
        let mut operands = smallvec::SmallVec::new();
        instruction
            .op
            .for_each_operand(|value| operands.push((value, self.register(value), self.function.form(value))));
        let result = instruction.result.map(|result| (self.register(result), self.function.form(result)));
        self.code.others.push(OtherSite { op: instruction.op.clone(), result, operands });
        self.emit(Op::Other { site: self.code.others.len() as u32 - 1 });
    }

    /// `None` leaves the instruction to [`Op::Other`].
    fn action(&mut self, op: &ir::Op) -> Option<Op> {
        Some(match *op {
            ir::Op::Store(address, value) => return self.store(address, value),
            ir::Op::Copy { to, from, size } => {
                Op::Copy { to: self.pointer(to, 0), from: self.pointer(from, 1), size: self.register(size) }
            }
            ir::Op::CheckIndex { index, length } => {
                Op::CheckIndex { index: self.register(index), length: self.register(length) }
            }
            ir::Op::CheckSlice { lower, upper, length } => {
                let length = self.register(length.unwrap_or(upper));
                Op::CheckSlice { lower: self.register(lower), upper: self.register(upper), length }
            }
            ir::Op::Call(ref call) => self.call(call, 0, 0),
            _ => return None,
        })
    }

    fn computation(&mut self, op: &ir::Op, result: Value) -> Option<Op> {
        let form = self.function.form(result);
        if let (ir::Op::Constant(literal), Some(bytes)) = (op, literal_text(op)) {
            let value = self.machine.text_value(literal.ty, bytes);
            let register = self.wide_constant(value, form);
            self.registers[result.0 as usize] = register;
            return Some(Op::Move { to: register, from: register });
        }
        let to = self.register(result);
        Some(match (op, form) {
            (&ir::Op::Load(address), _) => return self.load(address, form, to),
            (&ir::Op::Offset(address), _) => self.offset(to, address),
            (&ir::Op::Index { base, index, scale }, _) => {
                Op::Index { scale: scale.try_into().ok()?, to, base: self.register(base), index: self.register(index) }
            }
            (&ir::Op::Pair(first, second), _) => {
                Op::Pair { to, first: self.register(first), second: self.register(second) }
            }
            (&ir::Op::Binary(op, left, right), Form::Number(basic)) => {
                arithmetic(op, basic, to, self.register(left), self.register(right))
            }
            (&ir::Op::Unary(op, operand), Form::Number(basic)) if basic.is_integral() => {
                let (op, left) = match op {
                    UnaryOp::Negate => (BinaryOp::Subtract, 0),
                    _ => (BinaryOp::Xor, basic.wrap(u64::MAX)),
                };
                arithmetic(op, basic, to, self.constant(left), self.register(operand))
            }
            (&ir::Op::Compare(comparison, left, right), Form::BOOL) => {
                let basic = if let Form::Number(basic) = self.function.form(left) { basic } else { Basic::Ulong };
                Op::Compare { comparison, basic, to, left: self.register(left), right: self.register(right) }
            }
            (&ir::Op::Convert(operand), Form::Number(basic))
                if basic.is_integral() && self.function.form(operand).is_integer() =>
            {
                Op::Wrap { width: Width::of(basic), to, from: self.register(operand) }
            }
            (ir::Op::Call(call), _) => self.call(call, to, register_size(form)),
            (&ir::Op::Captured { frame, var, .. }, _) => {
                self.code.captures.push(CaptureSite { var, place: Cell::new(None) });
                Op::Captured { to, frame: self.register(frame), site: self.code.captures.len() as u32 - 1 }
            }
            _ => return None,
        })
    }

    fn offset(&mut self, to: Register, address: Address) -> Op {
        Op::Index { scale: 1, to, base: self.register(address.base), index: self.constant(address.offset) }
    }

    /// A register that holds the address, worked out in a scratch register if need be.
    fn pointer(&mut self, address: Address, scratch: u32) -> Register {
        if address.offset == 0 {
            return self.register(address.base);
        }
        let register = self.scratch + 8 * scratch;
        let op = self.offset(register, address);
        self.emit(op);
        register
    }

    fn load(&mut self, address: Address, form: Form, to: Register) -> Option<Op> {
        match self.plan.route(address, form) {
            Route::Register { slot, offset } => Some(move_of(register_size(form), to, self.slot_data[slot] + offset)),
            Route::Narrow { slot, offset, basic } => {
                Some(Op::Wrap { width: Width::of(basic), to, from: self.slot_data[slot] + offset })
            }
            Route::Pointer => {
                let (base, offset) = (self.register(address.base), (address.offset as i64).try_into().ok()?);
                Some(match (plain_size(form, self.machine.sizes())?, form) {
                    (1, Form::Number(Basic::Bool | Basic::Ubyte)) => Op::Load1 { to, base, offset },
                    (2, Form::Number(basic)) => Op::Load2 { width: Width::of(basic), to, base, offset },
                    (4, Form::Number(basic)) => Op::Load4 { width: Width::of(basic), to, base, offset },
                    (8, _) => Op::Load8 { to, base, offset },
                    (16, _) => Op::Load16 { to, base, offset },
                    _ => return None,
                })
            }
        }
    }

    fn store(&mut self, address: Address, value: Value) -> Option<Op> {
        let (form, from) = (self.function.form(value), self.register(value));
        match self.plan.route(address, form) {
            Route::Register { slot, offset } => Some(move_of(register_size(form), self.slot_data[slot] + offset, from)),
            Route::Narrow { slot, offset, basic } => {
                Some(move_of(lane_size(basic), self.slot_data[slot] + offset, from))
            }
            Route::Pointer => {
                let (base, offset) = (self.register(address.base), (address.offset as i64).try_into().ok()?);
                Some(match plain_size(form, self.machine.sizes())? {
                    1 => Op::Store1 { from, base, offset },
                    2 => Op::Store2 { from, base, offset },
                    4 => Op::Store4 { from, base, offset },
                    8 => Op::Store8 { from, base, offset },
                    16 => Op::Store16 { from, base, offset },
                    _ => return None,
                })
            }
        }
    }

    fn call(&mut self, call: &ir::Call, result: Register, result_size: u32) -> Op {
        let mut inputs = Vec::with_capacity(2 + 2 * call.arguments.len());
        for hidden in [call.result_address, call.context] {
            inputs.push(match hidden {
                Some(value) => self.register(value),
                None => self.constant(0),
            });
        }
        for value in call.arguments.iter().filter_map(|argument| argument.value) {
            let first = self.register(value);
            inputs.extend((first..first + register_size(self.function.form(value))).step_by(8));
        }
        let callee = self.register(call.callee);
        self.code.calls.push(CallSite { callee, last: Cell::new(None), inputs: inputs.into(), result, result_size });
        Op::Call { site: self.code.calls.len() as u32 - 1 }
    }
}

fn move_of(size: u32, to: Register, from: Register) -> Op {
    match size {
        8 => Op::Move { to, from },
        16 => Op::Move16 { to, from },
        _ => Op::MoveBytes { to, from, size },
    }
}

fn arithmetic(op: BinaryOp, basic: Basic, to: Register, left: Register, right: Register) -> Op {
    if basic.is_floating() {
        return Op::Floating { op, basic, to, left, right };
    }
    let width = Width::of(basic);
    match op {
        BinaryOp::Add => Op::Add { width, to, left, right },
        BinaryOp::Subtract => Op::Subtract { width, to, left, right },
        BinaryOp::Multiply => Op::Multiply { width, to, left, right },
        BinaryOp::And => Op::And { to, left, right },
        BinaryOp::Or => Op::Or { to, left, right },
        BinaryOp::Xor => Op::Xor { to, left, right },
        _ => Op::Integer { op, basic, to, left, right },
    }
}
