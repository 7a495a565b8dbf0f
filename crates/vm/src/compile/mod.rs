//! From the IR to bytecode.

mod instruction;
mod plan;
mod void;

use martite_ir::{self as ir, BlockId, Form, Function, Origin, Terminator, Value, storage_type};
use martite_model::{Comparison, ExprKind, Span};
use rustc_hash::FxHashMap;

use crate::bytecode::{
    AddressedSlot, CONTEXT, Capture, Code, FIRST_ARGUMENT, Op, RESULT_ADDRESS, Register, SwitchSite, register_size,
    unpair,
};
use crate::fault::{Outcome, fault};
use crate::machine::Machine;
use crate::number;
use plan::{Fate, Plan, SlotUse};

const LARGEST_FRAME: usize = 256 << 20;

const UNASSIGNED: Register = Register::MAX;
/// How many addresses one instruction may have to work out.
const SCRATCH_REGISTERS: u32 = 2;

struct Translator<'a, 'm> {
    machine: &'a mut Machine<'m>,
    function: &'a Function,
    plan: Plan<'a>,
    code: Code,
    span: Span,
    registers: Vec<Register>,
    slot_data: Vec<Register>,
    slot_pointers: Vec<Register>,
    scratch: Register,
    known_constants: FxHashMap<u64, Register>,
    void_reads: Vec<Value>,
}

impl Machine<'_> {
    pub(crate) fn translate(&mut self, function: &Function) -> Outcome<Code> {
        let order = function.live_blocks(|_| Some(true));
        let mut code = Code { func: function.func, ..Code::default() };
        self.lay_out_frame(function, &mut code)?;
        let mut translator = Translator {
            plan: Plan::new(function, &order, self.sizes()),
            machine: self,
            function,
            code,
            span: Span::NONE,
            registers: vec![UNASSIGNED; function.values.len()],
            slot_data: Vec::new(),
            slot_pointers: Vec::new(),
            scratch: 0,
            known_constants: FxHashMap::default(),
            void_reads: Vec::new(),
        };
        translator.void_reads = void::void_reads(function, &order, &translator.plan.slots);
        translator.assign_registers(&order)?;
        let mut starts = vec![0; function.blocks.len()];
        for (index, &id) in order.iter().enumerate() {
            starts[id.0 as usize] = translator.code.ops.len() as u32;
            translator.block(function.block(id), order.get(index + 1).copied());
        }
        let mut code = translator.code;
        resolve_targets(&mut code, &starts);
        Ok(code)
    }

    fn lay_out_frame(&mut self, function: &Function, code: &mut Code) -> Outcome<()> {
        let (mut size, mut places) = (8, Vec::new());
        let result = function.blocks[0].instructions.iter().find_map(|instruction| match instruction.op {
            ir::Op::OpenFrame { result, .. } => result.map(|it| it.0),
            _ => None,
        });
        for &var in &function.captured {
            let is_indirect = Some(var) == result;
            places.push((var, Capture { offset: size as u32, is_indirect }));
            size += if is_indirect { 8 } else { self.size_of(storage_type(self.model, var))?.next_multiple_of(8) };
        }
        code.frame = self.model.slice(&places);
        code.frame_size = size.try_into().unwrap_or(u32::MAX);
        Ok(())
    }
}

impl Translator<'_, '_> {
    fn assign_registers(&mut self, order: &[BlockId]) -> Outcome<()> {
        let function = self.function;
        let mut end = u64::from(FIRST_ARGUMENT);
        let mut take = |size: u64| {
            let start = end.min(LARGEST_FRAME as u64) as Register;
            end = end.saturating_add(size.min(LARGEST_FRAME as u64).next_multiple_of(8));
            start
        };
        for (input, register) in [(function.result_address, RESULT_ADDRESS), (function.context, CONTEXT)] {
            input.into_iter().for_each(|input| self.registers[input.0 as usize] = register);
        }
        for input in function.type_list.iter().chain(function.params.iter().flatten()) {
            self.registers[input.0 as usize] = take(register_size(function.form(*input)).into());
        }
        let first_slot = take(0);
        for (slot, usage) in function.slots.iter().zip(&self.plan.slots) {
            self.slot_data.push(take(match *usage {
                SlotUse::Unused | SlotUse::OnHeap(_) => 0,
                SlotUse::Uniform(form) => register_size(form).into(),
                SlotUse::Piecewise | SlotUse::Addressed => slot.size,
            }));
        }
        self.code.slots = first_slot..take(0);
        for ((slot, usage), &data) in function.slots.iter().zip(&self.plan.slots).zip(&self.slot_data) {
            let pointer = if matches!(usage, SlotUse::Addressed | SlotUse::OnHeap(_)) { take(8) } else { UNASSIGNED };
            self.slot_pointers.push(pointer);
            match *usage {
                SlotUse::Addressed => {
                    self.code.addressed_slots.push(AddressedSlot { pointer, data, size: slot.size as u32 })
                }
                SlotUse::OnHeap(element) => self.code.heap_slots.push((pointer, element, slot.size)),
                _ => {}
            }
        }
        self.scratch = take((8 * SCRATCH_REGISTERS).into());
        for instruction in order.iter().flat_map(|&id| &function.block(id).instructions) {
            let Some(result) = instruction.result.filter(|_| literal_text(&instruction.op).is_none()) else { continue };
            match self.plan.fates[result.0 as usize] {
                Fate::OwnRegister => {
                    self.registers[result.0 as usize] = take(register_size(function.form(result)).into())
                }
                Fate::InSlot { slot, offset } => self.registers[result.0 as usize] = self.slot_data[slot] + offset,
                Fate::Unused | Fate::Within(..) | Fate::Fused => {}
            }
        }
        self.code.first_constant = take(0);
        if self.code.first_constant as usize >= LARGEST_FRAME {
            return fault("ctfe-limit", "the function's variables are too large to evaluate at compile time");
        }
        Ok(())
    }

    fn register(&mut self, value: Value) -> Register {
        if self.registers[value.0 as usize] == UNASSIGNED {
            let form = self.function.form(value);
            self.registers[value.0 as usize] = match (self.function.origin(value), form) {
                (Origin::Int(bits), _) => self.constant(bits),
                (Origin::Float(real), Form::Number(basic)) => self.wide_constant(number::from_real(real, basic), form),
                (Origin::Slot(slot), _) => self.slot_pointers[slot.0 as usize],
                (Origin::Function(func), _) => {
                    let pointer = self.machine.function_pointer(func);
                    self.constant(pointer)
                }
                _ => self.wide_constant(0, form),
            };
        }
        self.registers[value.0 as usize]
    }

    fn constant(&mut self, bits: u64) -> Register {
        *self.known_constants.entry(bits).or_insert_with(|| {
            self.code.constants.push(bits);
            self.code.register_bytes() as Register - 8
        })
    }

    fn wide_constant(&mut self, bits: u128, form: Form) -> Register {
        let (low, high) = unpair(bits);
        if register_size(form) == 8 {
            return self.constant(low);
        }
        let register = self.code.register_bytes() as Register;
        let words = [low, high].into_iter().chain(std::iter::repeat(0));
        self.code.constants.extend(words.take(register_size(form) as usize / 8));
        register
    }

    fn emit(&mut self, op: Op) {
        self.code.ops.push(op);
        self.code.spans.push(self.span);
    }

    /// Targets are block numbers until [`resolve_targets`].
    fn block(&mut self, block: &ir::Block, next: Option<BlockId>) {
        for instruction in &block.instructions {
            self.span = instruction.span;
            if instruction.result.is_some_and(|result| self.void_reads.contains(&result)) {
                self.emit(Op::ReadVoid);
            }
            self.instruction(instruction);
            if let Some(landing) = instruction.unwind {
                self.code.landings.push((self.code.ops.len() as u32 - 1, landing.0));
            }
        }
        self.span = block.span;
        let op = match block.terminator {
            Terminator::Jump(target) | Terminator::Gate { open: target, .. } => return self.jump(target, next),
            Terminator::Branch { condition, if_true, if_false } => {
                let is_inverted = next == Some(if_true);
                let (taken, other) = if is_inverted { (if_false, if_true) } else { (if_true, if_false) };
                self.conditional_jump(block, condition, is_inverted, taken.0);
                return self.jump(other, next);
            }
            Terminator::Switch { value, ref cases, default } => {
                let mut cases: Box<[_]> = cases.iter().map(|&(case, target)| (case, target.0)).collect();
                cases.sort_unstable();
                self.code.switches.push(SwitchSite { cases, default: default.0 });
                Op::Switch { value: self.register(value), site: self.code.switches.len() as u32 - 1 }
            }
            Terminator::Return(None) => Op::Return { from: 0, size: 0 },
            Terminator::Return(Some(value)) => {
                Op::Return { from: self.register(value), size: register_size(self.function.form(value)) }
            }
            Terminator::Resume(exception) => Op::Resume { exception: self.register(exception) },
            Terminator::Halt | Terminator::Unreachable => Op::Halt,
        };
        self.emit(op);
    }

    fn jump(&mut self, target: BlockId, next: Option<BlockId>) {
        if next != Some(target) {
            self.emit(Op::Jump { target: target.0 });
        }
    }

    fn conditional_jump(&mut self, block: &ir::Block, condition: Value, is_inverted: bool, target: u32) {
        use Comparison::*;
        let (comparison, left, right, is_signed) = match block.instructions.last().map(|last| &last.op) {
            Some(&ir::Op::Compare(comparison, left, right)) if self.plan.fates[condition.0 as usize] == Fate::Fused => {
                let is_signed = matches!(self.function.form(left), Form::Number(basic) if basic.is_signed_integer());
                (comparison, self.register(left), self.register(right), is_signed)
            }
            _ => (NotEqual, self.register(condition), self.constant(0), false),
        };
        let (left, right) = if matches!(comparison, Greater | LessOrEqual) { (right, left) } else { (left, right) };
        let is_positive = matches!(comparison, Equal | Identical | Less | Greater) != is_inverted;
        let is_equality = matches!(comparison, Equal | NotEqual | Identical | NotIdentical);
        self.emit(match (is_equality, is_signed, is_positive) {
            (true, _, true) => Op::JumpIfEqual { left, right, target },
            (true, _, false) => Op::JumpIfNotEqual { left, right, target },
            (false, true, true) => Op::JumpIfLess { left, right, target },
            (false, true, false) => Op::JumpIfNotLess { left, right, target },
            (false, false, true) => Op::JumpIfBelow { left, right, target },
            (false, false, false) => Op::JumpIfNotBelow { left, right, target },
        });
    }
}

/// The bytes of a string literal, which is one of the code's constants.
fn literal_text(op: &ir::Op) -> Option<&'static [u8]> {
    match op {
        ir::Op::Constant(expr) => {
            if let ExprKind::String(text) = expr.kind {
                Some(text.bytes)
            } else {
                None
            }
        }
        _ => None,
    }
}

fn resolve_targets(code: &mut Code, starts: &[u32]) {
    let resolve = |target: &mut u32| *target = starts[*target as usize];
    for op in &mut code.ops {
        if let Op::Jump { target }
        | Op::JumpIfEqual { target, .. }
        | Op::JumpIfNotEqual { target, .. }
        | Op::JumpIfLess { target, .. }
        | Op::JumpIfNotLess { target, .. }
        | Op::JumpIfBelow { target, .. }
        | Op::JumpIfNotBelow { target, .. } = op
        {
            resolve(target);
        }
    }
    for switch in &mut code.switches {
        switch.cases.iter_mut().map(|case| &mut case.1).chain([&mut switch.default]).for_each(resolve);
    }
    code.landings.iter_mut().map(|landing| &mut landing.1).for_each(resolve);
}
