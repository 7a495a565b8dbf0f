//! Finds the code that can only run once start-up is over, where the globals that start-up sets no longer change.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Access, Body, Definition, Function, Instruction, Linkage, Program, Symbol, Use, ValueKind};

/// Marks as invariant the loads from `globals` in `main`, and in the functions that only it leads to.
/// `is_closed` says that no other object calls the program's mergeable functions.
pub fn mark_settled_loads(program: &mut Program, main: Symbol, globals: &FxHashSet<Symbol>, is_closed: bool) {
    let by_symbol: FxHashMap<Symbol, &Definition> = program.definitions.iter().map(|it| (it.symbol, it)).collect();
    let is_known_outside = |definition: &&Definition| match (definition.linkage, &definition.body) {
        _ if definition.retained || definition.section.is_some() => true,
        (Linkage::Private | Linkage::Literal, _) => false,
        (Linkage::Mergeable, Body::Function(_)) => !is_closed,
        _ => definition.symbol != main,
    };
    let startups = program.constructors.iter().chain(&program.destructors).map(|startup| startup.function);
    let mut stack: Vec<Symbol> =
        program.definitions.iter().filter(is_known_outside).map(|it| it.symbol).chain(startups).collect();
    let mut early = FxHashSet::default();
    while let Some(symbol) = stack.pop() {
        if let Some(definition) = by_symbol.get(&symbol).filter(|_| early.insert(symbol)) {
            // C's `main` hands D's to the runtime, which calls it after the constructors.
            let is_entry = |used, how| used == main && how == Use::Address && symbol.name() == "main";
            definition.for_each_use(|used, how| stack.extend((!is_entry(used, how)).then_some(used)));
        }
    }
    for definition in program.definitions.iter_mut().filter(|definition| !early.contains(&definition.symbol)) {
        if let Body::Function(function) = &mut definition.body {
            mark_loads(function, globals);
        }
    }
}

fn mark_loads(function: &mut Function, globals: &FxHashSet<Symbol>) {
    let is_settled = |(_, kind): &(_, ValueKind)| matches!(kind, ValueKind::Symbol(symbol) if globals.contains(symbol));
    let mut settled: Vec<bool> = function.values.iter().map(is_settled).collect();
    for (instruction, _) in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        match instruction {
            Instruction::Index { result, base, .. } => settled[result.0 as usize] = settled[base.0 as usize],
            Instruction::Load { address, access: access @ Access::Plain, .. } if settled[address.base.0 as usize] => {
                *access = Access::Invariant;
            }
            _ => {}
        }
    }
}
