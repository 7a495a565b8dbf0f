//! Finds the slots that only ever hold one value, such as most parameters, so that they need not exist.

use std::cmp::Reverse;

use martite_ir::{Address, BlockId, Form, Function, Op, Origin, Value};

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Unstored,
    /// Stored once, in the block at this place in the order, and only loaded where that store has run.
    Stored(usize, Form),
    Needed,
}

/// For each block, by its place in `live`, the place of its immediate dominator.
fn dominators(
    function: &Function,
    live: &[BlockId],
    successors: impl Fn(BlockId, &mut dyn FnMut(BlockId)),
) -> Vec<usize> {
    let mut places = vec![0; function.blocks.len()];
    live.iter().enumerate().for_each(|(place, block)| places[block.0 as usize] = place);
    let mut edges = Vec::with_capacity(2 * live.len());
    for (place, &block) in live.iter().enumerate() {
        successors(block, &mut |next| edges.push((places[next.0 as usize], Reverse(place))));
    }
    // With a block's latest predecessor first, a long chain that leads to it from every link is climbed only once.
    edges.sort_unstable();
    let mut dominators = vec![usize::MAX; live.len()];
    dominators[0] = 0;
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for arrivals in edges.chunk_by(|a, b| a.0 == b.0) {
            let reached =
                arrivals.iter().map(|&(_, Reverse(from))| from).filter(|&from| dominators[from] != usize::MAX);
            let common = reached.reduce(|mut common, mut other| {
                while common != other {
                    let later = if common > other { &mut common } else { &mut other };
                    *later = dominators[*later];
                }
                common
            });
            let common = common.expect("a block follows one of its predecessors");
            has_changed |= std::mem::replace(&mut dominators[arrivals[0].0], common) != common;
        }
    }
    dominators
}

/// Says of each slot whether its loads can take the stored value directly. `live` is in reverse postorder, and
/// `successors` gives the live blocks that a block leads or unwinds to.
pub(super) fn forwarded_slots(
    function: &Function,
    live: &[BlockId],
    successors: impl Fn(BlockId, &mut dyn FnMut(BlockId)),
) -> Vec<bool> {
    let dominators = dominators(function, live, successors);
    // The walk is cut short, so that time stays in proportion to the function's size.
    let dominates = |earlier: usize, later: usize| {
        let chain = std::iter::successors(Some(later), |&place| (place > earlier).then(|| dominators[place]));
        earlier == 0 || chain.take(64).any(|place| place == earlier)
    };
    let slot_of =
        |value: Value| if let Origin::Slot(slot) = function.origin(value) { Some(slot.0 as usize) } else { None };
    let whole = |address: Address| slot_of(address.base).filter(|_| address.offset == 0);
    let mut fates = vec![Fate::Unstored; function.slots.len()];
    for (place, &block) in live.iter().enumerate() {
        // After an instruction that can unwind, being in this block no longer proves that a store has run.
        let mut may_have_left = false;
        for instruction in &function.block(block).instructions {
            match instruction.op {
                Op::Store(address, value) if let Some(slot) = whole(address) => {
                    let is_first = fates[slot] == Fate::Unstored && !may_have_left;
                    fates[slot] = if is_first { Fate::Stored(place, function.form(value)) } else { Fate::Needed };
                    slot_of(value).into_iter().for_each(|escaped| fates[escaped] = Fate::Needed);
                }
                Op::Load(address) if let (Some(slot), Some(result)) = (whole(address), instruction.result) => {
                    if !matches!(fates[slot], Fate::Stored(at, form) if form == function.form(result) && dominates(at, place))
                    {
                        fates[slot] = Fate::Needed;
                    }
                }
                ref op => {
                    op.for_each_operand(|value| slot_of(value).into_iter().for_each(|slot| fates[slot] = Fate::Needed))
                }
            }
            may_have_left |= instruction.unwind.is_some();
        }
        if let Some(slot) = function.block(block).terminator.operand().and_then(slot_of) {
            fates[slot] = Fate::Needed;
        }
    }
    fates.into_iter().map(|fate| matches!(fate, Fate::Stored(..))).collect()
}
