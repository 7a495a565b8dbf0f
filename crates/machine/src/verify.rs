//! Checks the invariants that back ends rely on:
//!
//! - a symbol has one definition, of its own kind, and relocations are in order and inside their data;
//! - a computed value has exactly one defining instruction;
//! - operands have the types that their instruction, signature or terminator needs;
//! - unwind edges lead to landing pads, no other edge does, and none leads to the entry.

use std::fmt;

use rustc_hash::FxHashSet;

use crate::{
    BlockId, Body, Callee, Data, Function, Instruction, Parameter, Program, SymbolKind, Terminator, Type, Value,
    ValueKind,
};

/// A broken invariant, which is a fault of whoever built the program.
#[derive(Debug)]
pub struct Malformed {
    pub symbol: &'static str,
    pub problem: String,
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "malformed machine IR in {}: {}", self.symbol, self.problem)
    }
}

type Verdict = Result<(), String>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(problem()) }
}

pub fn verify(program: &Program) -> Result<(), Malformed> {
    let mut defined = FxHashSet::default();
    for definition in &program.definitions {
        let symbol = definition.symbol;
        let verdict = match (&definition.body, symbol.kind()) {
            _ if !defined.insert(symbol) => Err("it is defined twice".into()),
            (Body::Function(function), SymbolKind::Function) => verify_function(function),
            (Body::Taken(_), SymbolKind::Function) => Ok(()),
            (Body::Data(data), SymbolKind::Data | SymbolKind::ThreadLocal) => verify_data(data),
            _ => Err("its body is not of its symbol's kind".into()),
        };
        verdict.map_err(|problem| Malformed { symbol: symbol.name(), problem })?;
    }
    Ok(())
}

fn verify_data(data: &Data) -> Verdict {
    require(data.bytes.len() as u64 <= data.size, || "it has more bytes than its size".into())?;
    require(data.align.is_power_of_two(), || "its alignment is not a power of two".into())?;
    require(data.relocations.is_sorted_by(|a, b| a.offset < b.offset), || "relocations are out of order".into())?;
    require(data.relocations.iter().all(|it| it.offset < data.size), || "a relocation lies outside it".into())
}

pub fn verify_function(function: &Function) -> Verdict {
    let mut defined = vec![false; function.values.len()];
    for &result in function.instructions().flat_map(Instruction::results) {
        let first = !std::mem::replace(&mut defined[result.0 as usize], true);
        require(first && function.kind_of(result) == ValueKind::Computed, || format!("v{} is redefined", result.0))?;
    }
    let available = |value: &Value| match function.values.get(value.0 as usize) {
        Some((_, kind)) => *kind != ValueKind::Computed || defined[value.0 as usize],
        None => false,
    };
    let is_pad = |block: BlockId| {
        let block = function.blocks.get(block.0 as usize).filter(|_| block.0 != 0)?;
        Some(matches!(block.instructions.first(), Some((Instruction::Landing { .. }, _))))
    };
    for block in &function.blocks {
        for (index, (instruction, _)) in block.instructions.iter().enumerate() {
            let is_landing = matches!(instruction, Instruction::Landing { .. });
            let sound = instruction.operands().iter().all(available)
                && is_well_typed(function, instruction)
                && instruction.unwind().is_none_or(|pad| is_pad(pad) == Some(true))
                && (!is_landing || index == 0 && function.personality.is_some());
            require(sound, || format!("`{}` in\n{function}", function.show_instruction(instruction)))?;
        }
        let terminator = &block.terminator.0;
        let sound = terminator.operands().iter().all(available)
            && ends_well_typed(function, terminator)
            && terminator.successors().iter().all(|&target| is_pad(target) == Some(false));
        require(sound, || format!("`{}` in\n{function}", function.show_terminator(terminator)))?;
    }
    Ok(())
}

fn agree(function: &Function, values: &[Value], parameters: &[Parameter]) -> bool {
    values.iter().map(|&value| function.type_of(value)).eq(parameters.iter().map(|parameter| parameter.ty))
}

fn is_well_typed(function: &Function, instruction: &Instruction) -> bool {
    let ty = |value| function.type_of(value);
    let pointer = |value| ty(value) == Type::Pointer;
    let word = |value| matches!(ty(value), Type::I16 | Type::I32 | Type::I64);
    match *instruction {
        Instruction::Load { result: value, address, align, .. } | Instruction::Store { value, address, align, .. } => {
            pointer(address.base) && ty(value) != Type::Bool && align.is_power_of_two()
        }
        Instruction::Copy { to, from, size, .. } => pointer(to) && pointer(from) && word(size),
        Instruction::Fill { to, byte, size, .. } => pointer(to) && ty(byte) == Type::I8 && word(size),
        Instruction::Index { result, base, index, .. } => pointer(result) && pointer(base) && word(index),
        Instruction::ThreadLocal { result, symbol } => pointer(result) && symbol.kind() == SymbolKind::ThreadLocal,
        Instruction::Allocate { result, size } => pointer(result) && word(size),
        Instruction::Unary { result, operand, .. } => ty(result) == ty(operand) && !pointer(result),
        Instruction::Binary { result, left, right, .. } => {
            ty(result) == ty(left) && ty(left) == ty(right) && !pointer(result)
        }
        Instruction::Compare { result, left, right, .. } => {
            ty(left) == ty(right) && ty(result) == ty(left).comparison_result()
        }
        Instruction::Convert { result, operand, .. } => ty(result) != ty(operand),
        Instruction::Select { result, condition, if_true, if_false } => {
            ty(condition) == Type::Bool && ty(result) == ty(if_true) && ty(result) == ty(if_false)
        }
        Instruction::Call(ref call) => {
            agree(function, &call.arguments, &call.signature.parameters)
                && agree(function, &call.results, &call.signature.results)
                && !matches!(call.callee, Callee::Indirect(callee) if !pointer(callee))
        }
        Instruction::AtomicUpdate { result, address, operand, .. } => pointer(address) && ty(result) == ty(operand),
        Instruction::CompareExchange { results: [old, replaced], address, expected, replacement, .. } => {
            pointer(address) && ty(old) == ty(expected) && ty(old) == ty(replacement) && ty(replaced) == Type::Bool
        }
        Instruction::Fence { .. } => true,
        Instruction::StartVariadic { record } => pointer(record) && function.signature.variadic_after.is_some(),
        Instruction::Landing { results: [header, selector], .. } => pointer(header) && ty(selector) == Type::I32,
        Instruction::Selector { result, .. } => ty(result) == Type::I32,
    }
}

fn ends_well_typed(function: &Function, terminator: &Terminator) -> bool {
    let ty = |value| function.type_of(value);
    match *terminator {
        Terminator::Branch { condition, .. } => ty(condition) == Type::Bool,
        Terminator::Switch { value, ref cases, .. } => cases
            .iter()
            .all(|&(case, _)| ty(case) == ty(value) && matches!(function.kind_of(case), ValueKind::Constant(_))),
        Terminator::Return(ref values) => agree(function, values, &function.signature.results),
        Terminator::Resume([header, selector]) => ty(header) == Type::Pointer && ty(selector) == Type::I32,
        Terminator::Jump(_) | Terminator::Trap | Terminator::Unreachable => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BinaryOp, Definition, FunctionBuilder, Linkage, Signature, SymbolTable};

    fn adding(right: Type) -> Program {
        let mut builder = FunctionBuilder::new(Signature::plain(&[Type::I32], &[Type::I32]), Type::I64);
        let one = builder.constant(right, 1);
        let sum = builder.binary(BinaryOp::Add, Value(0), one);
        builder.return_values(&[sum]);
        let symbol = SymbolTable::default().intern("next", SymbolKind::Function);
        let definition = Definition::new(symbol, Linkage::Strong, Body::Function(Box::new(builder.finish())));
        Program { definitions: vec![definition], ..Program::default() }
    }

    #[test]
    fn a_sound_function_passes_and_prints() {
        let program = adding(Type::I32);
        verify(&program).unwrap();
        let expected = "Strong Function @next(i32) -> (i32)\n  b0:\n    v2: i32 = Add (v0, i32 1)\n    Return (v2)\n\n";
        assert_eq!(program.to_string(), expected);
    }

    #[test]
    fn operands_of_different_types_are_refused() {
        assert!(verify(&adding(Type::I64)).unwrap_err().problem.contains("Add (v0, i64 1)"));
    }
}
