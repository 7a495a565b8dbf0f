//! Reads of `= void` scalars that no store can have come before. Finding them here keeps all checks off other scalars.

use martite_ir::{BlockId, Function, Op, Origin, Value};
use martite_model::VarFlags;

use super::plan::SlotUse;

/// The results of such reads.
pub(super) fn void_reads(function: &Function, order: &[BlockId], slots: &[SlotUse]) -> Vec<Value> {
    let is_void = |&slot: &usize| {
        matches!(slots[slot], SlotUse::Uniform(_))
            && function.slots[slot].var.is_some_and(|var| var.is(VarFlags::VOID_INITIALIZED) && var.ty().is_scalar())
    };
    (0..slots.len()).filter(is_void).flat_map(|slot| reads_before_any_store(function, order, slot)).collect()
}

fn reads_before_any_store(function: &Function, order: &[BlockId], slot: usize) -> Vec<Value> {
    let is_slot = |base: Value| matches!(function.origin(base), Origin::Slot(own) if own.0 as usize == slot);
    let is_store = |op: &Op| matches!(op, Op::Store(address, _) if is_slot(address.base));
    let mut follows_store = vec![false; function.blocks.len()];
    let mut waiting: Vec<BlockId> =
        order.iter().copied().filter(|&id| function.block(id).instructions.iter().any(|it| is_store(&it.op))).collect();
    while let Some(block) = waiting.pop().map(|id| function.block(id)) {
        let mut visit = |next: BlockId| {
            if !std::mem::replace(&mut follows_store[next.0 as usize], true) {
                waiting.push(next);
            }
        };
        block.terminator.for_each_successor(&mut visit);
        block.instructions.iter().filter_map(|instruction| instruction.unwind).for_each(visit);
    }
    let early = order.iter().filter(|id| !follows_store[id.0 as usize]);
    early
        .flat_map(|&id| function.block(id).instructions.iter().take_while(|instruction| !is_store(&instruction.op)))
        .filter(|instruction| matches!(instruction.op, Op::Load(address) if is_slot(address.base)))
        .filter_map(|instruction| instruction.result)
        .collect()
}
