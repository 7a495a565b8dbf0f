//! Orders a function's blocks and counts the uses of its values.
//!
//! A trace is a run of blocks each of which is reached only from the one before it. Registers keep their contents along
//! a trace, so only a value that is used outside the trace that makes it must go to the frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use martite_machine::{Block, BlockId, Function, Instruction, Terminator, Value};

use super::values::State;

pub(super) struct Step {
    pub block: BlockId,
    pub starts_trace: bool,
}

fn for_each_edge(block: &Block, mut visit: impl FnMut(BlockId)) {
    block.terminator.0.successors().into_iter().for_each(&mut visit);
    block.instructions.iter().filter_map(|(instruction, _)| instruction.unwind()).for_each(visit);
}

fn is_cold(block: &Block) -> bool {
    matches!(block.terminator.0, Terminator::Unreachable | Terminator::Trap | Terminator::Resume(_))
        || matches!(block.instructions.first(), Some((Instruction::Landing { .. }, _)))
}

/// The reachable blocks, each after those that dominate it, with failures and unwinding last.
pub(super) fn order(function: &Function) -> Vec<Step> {
    let blocks = &function.blocks;
    let mut predecessors = vec![0u32; blocks.len()];
    blocks.iter().for_each(|block| for_each_edge(block, |next| predecessors[next.0 as usize] += 1));
    let mut is_found = vec![false; blocks.len()];
    let mut waiting = BinaryHeap::from([Reverse((false, 0))]);
    let mut steps = Vec::with_capacity(blocks.len());
    while let Some(Reverse((_, first))) = waiting.pop() {
        let mut next = Some(BlockId(first));
        while let Some(id) = next {
            steps.push(Step { block: id, starts_trace: id.0 == first });
            let block = &blocks[id.0 as usize];
            let is_only_reached_here = |it: &BlockId| predecessors[it.0 as usize] == 1;
            next = match block.terminator.0 {
                Terminator::Jump(target) => Some(target).filter(is_only_reached_here),
                Terminator::Branch { if_true, if_false, .. } => [if_true, if_false]
                    .into_iter()
                    .filter(is_only_reached_here)
                    .find(|it| !is_cold(&blocks[it.0 as usize])),
                _ => None,
            };
            for_each_edge(block, |target| {
                if !std::mem::replace(&mut is_found[target.0 as usize], true) && next != Some(target) {
                    waiting.push(Reverse((is_cold(&blocks[target.0 as usize]), target.0)));
                }
            });
        }
    }
    steps
}

pub(super) fn count_uses(function: &Function, steps: &[Step]) -> Vec<State> {
    let mut states = vec![State::default(); function.values.len()];
    let mut made_in = vec![1u32; function.values.len()];
    let mut trace = 0;
    for step in steps {
        trace += u32::from(step.starts_trace);
        let block = &function.blocks[step.block.0 as usize];
        let mut note = |value: Value, made_in: &[u32]| {
            let state = &mut states[value.0 as usize];
            state.uses += 1;
            state.leaves_trace |= made_in[value.0 as usize] != trace;
        };
        for (instruction, _) in &block.instructions {
            instruction.for_each_operand(|value| note(value, &made_in));
            instruction.results().iter().for_each(|result| made_in[result.0 as usize] = trace);
        }
        block.terminator.0.operands().iter().for_each(|&value| note(value, &made_in));
    }
    states
}
