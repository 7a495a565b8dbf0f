//! Which slots can be registers, and which instructions need no code.

use martite_ir::{Address, BlockId, Form, Function, Instruction, Op, Origin, Terminator, Value};
use martite_model::Basic;

use crate::bytecode::{lane_size, register_size};
use crate::machine::Sizes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SlotUse {
    Unused,
    /// Only ever read and written whole, in this form, so it is laid out as a register.
    Uniform(Form),
    Piecewise,
    Addressed,
    /// The elements of a literal or of variadic arguments. At compile time they may outlive the call, as in ldc2.
    OnHeap(martite_model::Type),
}

/// How a load or a store reaches its bytes.
#[derive(Clone, Copy)]
pub(super) enum Route {
    /// This far into a slot, where the value is as a register holds it.
    Register {
        slot: usize,
        offset: u32,
    },
    /// This far into a slot, where the value takes fewer than eight bytes.
    Narrow {
        slot: usize,
        offset: u32,
        basic: Basic,
    },
    Pointer,
}

/// What becomes of an instruction's result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    OwnRegister,
    Unused,
    /// It is already this far into another value's register.
    Within(Value, u32),
    /// It is loaded from, or about to be stored to, this place in a slot, which serves as its register.
    InSlot {
        slot: usize,
        offset: u32,
    },
    /// The branch that follows makes the comparison.
    Fused,
}

pub(super) struct Plan<'a> {
    function: &'a Function,
    sizes: Sizes,
    pub slots: Vec<SlotUse>,
    pub fates: Vec<Fate>,
}

/// The bytes that a form takes in memory, if they are the first bytes of its register.
pub(super) fn plain_size(form: Form, sizes: Sizes) -> Option<u32> {
    match form {
        Form::Number(Basic::Real) => (sizes.real == 16).then_some(16),
        Form::Number(basic) => Some(lane_size(basic)),
        Form::Exception => Some(8),
        Form::Pointer | Form::Slice | Form::Delegate => (sizes.word == 8).then(|| register_size(form)),
        Form::Vector(lane, count) => Some(lane_size(lane) * count),
    }
}

impl<'a> Plan<'a> {
    pub fn new(function: &'a Function, order: &[BlockId], sizes: Sizes) -> Self {
        let (slots, fates) =
            (vec![SlotUse::Unused; function.slots.len()], vec![Fate::OwnRegister; function.values.len()]);
        let mut plan = Plan { function, sizes, slots, fates };
        for block in order.iter().map(|&id| function.block(id)) {
            block.instructions.iter().for_each(|instruction| plan.note_slots(instruction));
            block.terminator.operand().into_iter().for_each(|operand| plan.note_address(operand));
        }
        for (usage, slot) in plan
            .slots
            .iter_mut()
            .zip(&function.slots)
            .filter(|(usage, slot)| **usage == SlotUse::Addressed && slot.var.is_none())
        {
            *usage = slot
                .ty
                .filter(|ty| ty.array_length().is_some())
                .and_then(|ty| ty.element())
                .map_or(*usage, SlotUse::OnHeap);
        }
        plan.decide_fates(order);
        plan
    }

    fn slot_of(&self, value: Value) -> Option<usize> {
        if let Origin::Slot(slot) = self.function.origin(value) { Some(slot.0 as usize) } else { None }
    }

    fn note_address(&mut self, value: Value) {
        if let Some(slot) = self.slot_of(value) {
            self.slots[slot] = SlotUse::Addressed;
        }
    }

    fn note_slots(&mut self, instruction: &Instruction) {
        let (address, form) = match (&instruction.op, instruction.result) {
            (&Op::Load(address), Some(result)) => (address, self.function.form(result)),
            (&Op::Store(address, value), _) => {
                self.note_address(value);
                (address, self.function.form(value))
            }
            (op, _) => return op.for_each_operand(|operand| self.note_address(operand)),
        };
        let Some(slot) = self.slot_of(address.base) else { return };
        let is_whole = address.offset == 0 && [SlotUse::Unused, SlotUse::Uniform(form)].contains(&self.slots[slot]);
        let is_reachable = |form| !matches!(self.route_in_memory(slot, 0, form), Route::Pointer);
        self.slots[slot] = match (self.slots[slot], self.route_in_memory(slot, address.offset, form)) {
            _ if is_whole => SlotUse::Uniform(form),
            (SlotUse::Addressed, _) | (_, Route::Pointer) => SlotUse::Addressed,
            (SlotUse::Uniform(earlier), _) if !is_reachable(earlier) => SlotUse::Addressed,
            _ => SlotUse::Piecewise,
        };
    }

    fn route_in_memory(&self, slot: usize, offset: u64, form: Form) -> Route {
        let fits = |&size: &u32| offset.saturating_add(size.into()) <= self.function.slots[slot].size;
        match (plain_size(form, self.sizes).filter(fits), form) {
            (Some(size), _) if size == register_size(form) => Route::Register { slot, offset: offset as u32 },
            (Some(_), Form::Number(basic)) => Route::Narrow { slot, offset: offset as u32, basic },
            _ => Route::Pointer,
        }
    }

    pub fn route(&self, address: Address, form: Form) -> Route {
        match self.slot_of(address.base) {
            Some(slot) if matches!(self.slots[slot], SlotUse::Uniform(_)) => Route::Register { slot, offset: 0 },
            Some(slot) if !matches!(self.slots[slot], SlotUse::OnHeap(_)) => {
                self.route_in_memory(slot, address.offset, form)
            }
            _ => Route::Pointer,
        }
    }

    /// Walks backwards, numbering instructions upwards from 1, so a smaller number comes later.
    fn decide_fates(&mut self, order: &[BlockId]) {
        const NEVER: u32 = u32::MAX;
        let function = self.function;
        let mut last_use = vec![NEVER; function.values.len()];
        let mut next_store = vec![0; function.slots.len()];
        let mut position = 0;
        for block in order.iter().rev().map(|&id| function.block(id)) {
            position += 1;
            let (block_end, mut next_side_effect) = (position, position);
            if let Some(operand) = block.terminator.operand() {
                last_use[operand.0 as usize] = last_use[operand.0 as usize].min(position);
            }
            for (index, instruction) in block.instructions.iter().enumerate().rev() {
                position += 1;
                let mut needed_until = position;
                if let Some(result) = instruction.result {
                    let last = last_use[result.0 as usize];
                    let is_unchanged = |slot: usize| {
                        let is_addressed = self.slots[slot] == SlotUse::Addressed;
                        last >= next_store[slot].max(if is_addressed { next_side_effect } else { block_end })
                    };
                    let fate = match self.fate_of_copy(&instruction.op, result) {
                        _ if last == NEVER && is_pure(&instruction.op) => Fate::Unused,
                        Some(Fate::InSlot { slot, .. }) if last == NEVER || !is_unchanged(slot) => Fate::OwnRegister,
                        Some(fate) => fate,
                        None if last == position - 1 => self.fate_by_user(block, index, result),
                        None => Fate::OwnRegister,
                    };
                    self.fates[result.0 as usize] = fate;
                    match fate {
                        Fate::Unused => continue,
                        Fate::Within(..) | Fate::Fused => needed_until = last,
                        _ => {}
                    }
                }
                instruction
                    .op
                    .for_each_operand(|it| last_use[it.0 as usize] = last_use[it.0 as usize].min(needed_until));
                match instruction.op {
                    Op::Store(address, _) if self.slot_of(address.base).is_some() => {
                        next_store[self.slot_of(address.base).unwrap_or_default()] = position;
                    }
                    Op::Load(_) | Op::CheckIndex { .. } | Op::CheckSlice { .. } | Op::Binary(..) => {}
                    ref op if is_pure(op) => {}
                    _ => next_side_effect = position,
                }
            }
        }
    }

    /// Of an instruction whose result is somewhere already.
    fn fate_of_copy(&self, op: &Op, result: Value) -> Option<Fate> {
        match *op {
            Op::First(pair) => Some(Fate::Within(pair, 0)),
            Op::Second(pair) => Some(Fate::Within(pair, 8)),
            Op::Convert(operand) => {
                keeps_bits(self.function.form(operand), self.function.form(result)).then_some(Fate::Within(operand, 0))
            }
            Op::Load(address) => match self.route(address, self.function.form(result)) {
                Route::Register { slot, offset } => Some(Fate::InSlot { slot, offset }),
                _ => None,
            },
            _ => None,
        }
    }

    /// Of a result that only the next instruction or the terminator uses.
    fn fate_by_user(&self, block: &martite_ir::Block, index: usize, result: Value) -> Fate {
        let is_integer = |form: Form| form.is_integer() || form == Form::Pointer;
        match (&block.instructions[index].op, block.instructions.get(index + 1).map(|next| &next.op)) {
            (&Op::Compare(_, left, _), None)
                if is_integer(self.function.form(left)) && matches!(block.terminator, Terminator::Branch { .. }) =>
            {
                Fate::Fused
            }
            (_, Some(&Op::Store(address, stored))) if stored == result => {
                match self.route(address, self.function.form(result)) {
                    Route::Register { slot, offset } => Fate::InSlot { slot, offset },
                    _ => Fate::OwnRegister,
                }
            }
            _ => Fate::OwnRegister,
        }
    }
}

fn is_pure(op: &Op) -> bool {
    matches!(op, Op::Pair(..) | Op::First(_) | Op::Second(_) | Op::Offset(_) | Op::Index { .. } | Op::Compare(..))
        || matches!(op, Op::Convert(_) | Op::Unary(..) | Op::Captured { .. } | Op::Constant(_))
}

/// Whether a register that holds a value of one form holds its conversion too.
fn keeps_bits(from: Form, to: Form) -> bool {
    match (from, to) {
        (Form::Number(from), Form::Number(to)) if from.is_integral() && to.is_integral() => {
            to.bits() == 64 || to.range().0 <= from.range().0 && from.range().1 <= to.range().1
        }
        _ => from.is_integer() && to == Form::Pointer,
    }
}
