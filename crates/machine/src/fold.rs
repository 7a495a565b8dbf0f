//! Folds identical code. A template's instances often differ only in what no machine can see, such as qualifiers.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::{Body, Callee, Definition, Instruction, Linkage, Program, Symbol, Use, ValueKind};

/// Sends calls of equal mergeable functions, and uses of equal literals, to one of them. The rest are then unused, unless
/// their addresses are taken.
pub fn fold_identical(program: &mut Program) {
    let order = callees_first(program);
    let mut twins: FxHashMap<Symbol, Symbol> = FxHashMap::default();
    let mut by_hash: FxHashMap<u64, SmallVec<[usize; 1]>> = FxHashMap::default();
    let definitions = &mut program.definitions;
    for index in order {
        redirect(&mut definitions[index], &twins);
        let definition = &definitions[index];
        let is_foldable = match definition.body {
            Body::Function(_) => {
                matches!(definition.linkage, Linkage::Mergeable | Linkage::Private) && definition.section.is_none()
            }
            Body::Data(_) => definition.linkage == Linkage::Literal,
            Body::Taken(_) => false,
        };
        if is_foldable {
            let alike = by_hash.entry(FxBuildHasher.hash_one(&definition.body)).or_default();
            match alike.iter().find(|&&other| definitions[other].body == definition.body) {
                Some(&twin) => drop(twins.insert(definition.symbol, definitions[twin].symbol)),
                None => alike.push(index),
            }
        }
    }
}

fn redirect(definition: &mut Definition, twins: &FxHashMap<Symbol, Symbol>) {
    let Body::Function(function) = &mut definition.body else { return };
    let replace = |symbol: &mut Symbol| *symbol = twins.get(symbol).copied().unwrap_or(*symbol);
    for (_, kind) in &mut function.values {
        match kind {
            // A function's address is its identity.
            ValueKind::Symbol(symbol) if symbol.kind() == crate::SymbolKind::Data => replace(symbol),
            _ => {}
        }
    }
    for (instruction, _) in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if let Instruction::Call(call) = instruction
            && let Callee::Direct(symbol) = &mut call.callee
        {
            replace(symbol);
        }
    }
}

/// Data, then functions, each after those that it calls unless they call it too.
fn callees_first(program: &Program) -> Vec<usize> {
    let definitions = &program.definitions;
    let (mut order, functions): (Vec<_>, Vec<_>) =
        (0..definitions.len()).partition(|&index| matches!(definitions[index].body, Body::Data(_)));
    let mut unseen: FxHashMap<Symbol, usize> =
        functions.iter().map(|&index| (definitions[index].symbol, index)).collect();
    let mut stack: Vec<_> = functions.iter().rev().map(|&index| (index, false)).collect();
    while let Some((index, callees_are_done)) = stack.pop() {
        if callees_are_done {
            order.push(index);
        } else if unseen.remove(&definitions[index].symbol).is_some() {
            stack.push((index, true));
            definitions[index].for_each_use(|symbol, how| {
                stack.extend(unseen.get(&symbol).filter(|_| how == Use::Call).map(|&callee| (callee, false)));
            });
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FunctionBuilder, Signature, SymbolKind, SymbolTable, Type};

    #[test]
    fn callers_of_twins_become_twins_and_addresses_stay() {
        let mut symbols = SymbolTable::default();
        let mut symbol = |name| symbols.intern(name, SymbolKind::Function);
        let sketches: [(_, &[_]); 6] = [
            ("main", &["outer1", "outer2", "other"]),
            ("outer1", &["leaf1"]),
            ("outer2", &["leaf2"]),
            ("leaf1", &[]),
            ("leaf2", &[]),
            ("other", &["external"]),
        ];
        let definitions = sketches.map(|(name, callees)| {
            let mut builder = FunctionBuilder::new(Signature::default(), Type::I64);
            if name == "main" {
                builder.address_of(symbol("outer1"));
                builder.address_of(symbol("outer2"));
            }
            callees
                .iter()
                .for_each(|it| drop(builder.call(Callee::Direct(symbol(it)), Signature::default(), &[], None)));
            Definition::new(symbol(name), Linkage::Mergeable, Body::Function(Box::new(builder.finish())))
        });
        let mut program = Program { definitions: definitions.into(), ..Program::default() };
        fold_identical(&mut program);
        let mut uses = Vec::new();
        program.definitions[0].for_each_use(|symbol, _| uses.push(symbol.name()));
        assert_eq!(uses, ["outer1", "outer2", "outer2", "outer2", "other"]);
    }
}
