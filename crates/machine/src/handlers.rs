//! Keeps functions that catch from being inlined into cleanup code.
//!
//! druntime chains the exceptions that are in flight in one machine function. Inlined into a `finally`, a handler would
//! receive the exception that is passing through there, and not its own.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Body, Callee, Function, Inlining, Instruction, Program, Symbol, Use};

pub fn isolate_handlers(program: &mut Program) {
    let definitions: FxHashMap<_, _> = program.definitions.iter().map(|it| (it.symbol, it)).collect();
    // What could run while its caller unwinds. An indirect call may yet become a direct one.
    let mut pending = Vec::new();
    for definition in &program.definitions {
        definition.for_each_use(|symbol, how| pending.extend((how == Use::Address).then_some(symbol)));
        if let Body::Function(function) = &definition.body {
            add_calls_after_landings(function, &mut pending);
        }
    }
    let mut exposed = FxHashSet::default();
    while let Some(symbol) = pending.pop() {
        if let Some(definition) = definitions.get(&symbol).filter(|_| exposed.insert(symbol))
            && matches!(&definition.body, Body::Function(function) if function.attributes.inlining != Inlining::Never)
        {
            definition.for_each_use(|used, how| pending.extend((how == Use::Call).then_some(used)));
        }
    }
    let catches = |it: &Instruction| matches!(it, Instruction::Landing { catches, .. } if !catches.is_empty());
    for definition in program.definitions.iter_mut().filter(|it| exposed.contains(&it.symbol)) {
        if let Body::Function(function) = &mut definition.body
            && function.instructions().any(catches)
        {
            function.attributes.inlining = Inlining::Never;
        }
    }
}

fn add_calls_after_landings(function: &Function, callees: &mut Vec<Symbol>) {
    let pad_of = |instruction: &Instruction| if let Instruction::Call(call) = instruction { call.unwind } else { None };
    let mut pending: Vec<_> = function.instructions().filter_map(pad_of).collect();
    let mut is_seen = vec![false; function.blocks.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_seen[id.0 as usize], true) {
            let block = &function.blocks[id.0 as usize];
            callees.extend(block.instructions.iter().filter_map(|(instruction, _)| match instruction {
                Instruction::Call(call) if let Callee::Direct(symbol) = call.callee => Some(symbol),
                _ => None,
            }));
            pending.extend(block.terminator.0.successors());
        }
    }
}
