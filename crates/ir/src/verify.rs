//! The verifier. In the blocks that can run, it checks that:
//!
//! - each computed value is defined once, and its definition dominates its uses;
//! - operands and results have the forms that their instruction asks for, and calls agree with their signature;
//! - only instructions that throw unwind, and landings are reached by unwinding alone.

use martite_model::{Comparison, Variadic};

use crate::{BlockId, Call, Form, Function, Handling, Instruction, Op, Origin, Terminator, Value};

/// Describes the first fault.
pub fn verify(function: &Function) -> Result<(), String> {
    let order = function.live_blocks(|_| None);
    let dominators = Dominators::new(function, &order);
    let mut defined_in: Vec<Option<BlockId>> = vec![None; function.values.len()];
    let is_landing = |id| matches!(function.block(id).instructions.first().map(|it| &it.op), Some(Op::Landing { .. }));
    for &id in &order {
        let block = function.block(id);
        let is_available = |defined_in: &[Option<BlockId>], value: Value| {
            !matches!(function.origin(value), Origin::Computed)
                || defined_in[value.0 as usize].is_some_and(|home| dominators.dominates(home, id))
        };
        for (index, instruction) in block.instructions.iter().enumerate() {
            let fault = |what: &str| Err(format!("{id}: `{}` {what}", function.op_text(&instruction.op)));
            let mut has_operands = true;
            instruction.op.for_each_operand(|operand| has_operands &= is_available(&defined_in, operand));
            if !has_operands {
                return fault("uses a value whose definition does not dominate it");
            }
            if !has_right_forms(function, instruction) {
                return fault("has an operand or a result of the wrong form");
            }
            if instruction.unwind.is_some_and(|pad| !instruction.op.can_throw() || !is_landing(pad)) {
                return fault("has a bad unwind edge");
            }
            if index > 0 && matches!(instruction.op, Op::Landing { .. }) {
                return fault("does not open its block");
            }
            if instruction.result.is_some_and(|result| defined_in[result.0 as usize].replace(id).is_some()) {
                return fault("defines a value again");
            }
        }
        let mut is_sound = block.terminator.operand().is_none_or(|operand| is_available(&defined_in, operand));
        block.terminator.for_each_successor(|next| is_sound &= next.0 != 0 && !is_landing(next));
        if !is_sound || !terminator_has_right_form(function, &block.terminator) {
            return Err(format!("{id}: bad terminator"));
        }
    }
    Ok(())
}

fn terminator_has_right_form(function: &Function, terminator: &Terminator) -> bool {
    match *terminator {
        Terminator::Branch { condition, .. } => function.form(condition) == Form::BOOL,
        Terminator::Switch { value, .. } => function.form(value).is_integer(),
        Terminator::Resume(exception) => function.form(exception) == Form::Exception,
        Terminator::Return(value) => function.func.is_none_or(|func| {
            let expected = Handling::of_result(func.signature());
            value.map(|value| function.form(value)) == direct_form(expected)
        }),
        _ => true,
    }
}

fn direct_form(handling: Handling) -> Option<Form> {
    if let Handling::Direct(form) = handling { Some(form) } else { None }
}

fn has_right_forms(function: &Function, instruction: &Instruction) -> bool {
    let form = |value| function.form(value);
    let is_pointer = |value| form(value) == Form::Pointer;
    let is_integer = |value| form(value).is_integer();
    let is_arithmetic = |form| matches!(form, Form::Number(_) | Form::Vector(..));
    let result = instruction.result.map(form);
    match instruction.op {
        Op::Load(address) => is_pointer(address.base) && result.is_some(),
        Op::Store(address, _) | Op::Initialize(address, _) | Op::StoreConstant(address, _) => is_pointer(address.base),
        Op::Offset(address) => is_pointer(address.base) && result == Some(Form::Pointer),
        Op::Copy { to, from, size } => is_pointer(to.base) && is_pointer(from.base) && is_integer(size),
        Op::Fill { to, byte, size } => is_pointer(to.base) && is_integer(byte) && is_integer(size),
        Op::EqualBytes { left, right, size } => is_pointer(left) && is_pointer(right) && is_integer(size),
        Op::Index { base, index, .. } => is_pointer(base) && is_integer(index) && result == Some(Form::Pointer),
        Op::Distance { left, right, .. } => is_pointer(left) && is_pointer(right),
        Op::Unary(_, operand) => is_arithmetic(form(operand)) && result == Some(form(operand)),
        Op::Binary(_, left, right) => {
            is_arithmetic(form(left)) && form(left) == form(right) && result == Some(form(left))
        }
        Op::Compare(comparison, left, right) => {
            !matches!(comparison, Comparison::Identical | Comparison::NotIdentical)
                && form(left) == form(right)
                && (is_pointer(left) || is_arithmetic(form(left)))
        }
        Op::Convert(operand) => match (form(operand), result) {
            (_, None | Some(Form::BOOL)) => false,
            (Form::Number(_), Some(Form::Number(_))) => true,
            (Form::Number(from), Some(Form::Vector(lane, _))) => from == lane,
            (Form::Pointer, Some(other)) | (other, Some(Form::Pointer)) => other.is_integer(),
            _ => false,
        },
        Op::Pair(first, second) => match result {
            Some(Form::Slice) => is_integer(first) && is_pointer(second),
            Some(Form::Delegate) => is_pointer(first) && is_pointer(second),
            _ => false,
        },
        Op::First(pair) | Op::Second(pair) => matches!(form(pair), Form::Slice | Form::Delegate),
        Op::Call(ref call) => is_pointer(call.callee) && call_matches_signature(function, call, result),
        Op::CheckIndex { index, length } => is_integer(index) && form(index) == form(length),
        Op::CheckSlice { lower, upper, .. } => is_integer(lower) && form(lower) == form(upper),
        Op::CheckCopy { to, from, .. } => form(to) == Form::Slice && form(from) == Form::Slice,
        Op::Catches(exception, _) | Op::BeginCatch(exception, _) => form(exception) == Form::Exception,
        Op::Virtual(_, object) | Op::CastObject { object, .. } | Op::ClassInfo(object, _) => is_pointer(object),
        _ => true,
    }
}

fn call_matches_signature(function: &Function, call: &Call, result: Option<Form>) -> bool {
    let signature = call.signature;
    let arguments = &call.arguments[usize::from(signature.is_d_variadic()).min(call.arguments.len())..];
    let returned = Handling::of_result(signature);
    (arguments.len() == signature.params.len()
        || arguments.len() > signature.params.len() && signature.variadic == Variadic::Untyped)
        && result == direct_form(returned)
        && call.result_address.is_some() == (returned == Handling::Memory)
        && arguments.iter().zip(signature.params).all(|(argument, param)| {
            let expected = match Handling::of_param(param) {
                Handling::Memory => Some(Form::Pointer),
                handling => direct_form(handling),
            };
            argument.value.map(|value| function.form(value)) == expected
        })
}

/// Immediate dominators, by position in reverse postorder.
struct Dominators {
    position: Vec<usize>,
    immediate: Vec<usize>,
}

impl Dominators {
    fn new(function: &Function, order: &[BlockId]) -> Dominators {
        const UNKNOWN: usize = usize::MAX;
        let mut position = vec![UNKNOWN; function.blocks.len()];
        for (index, id) in order.iter().enumerate() {
            position[id.0 as usize] = index;
        }
        let mut immediate = vec![UNKNOWN; order.len()];
        immediate[0] = 0;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (from, &id) in order.iter().enumerate() {
                let mut follow = |next: BlockId| {
                    let next = position[next.0 as usize];
                    let (mut left, mut right) = (from, if immediate[next] == UNKNOWN { from } else { immediate[next] });
                    while left != right {
                        if left > right { left = immediate[left] } else { right = immediate[right] }
                    }
                    has_changed |= std::mem::replace(&mut immediate[next], left) != left;
                };
                function.block(id).terminator.for_each_successor(&mut follow);
                function.block(id).instructions.iter().filter_map(|instruction| instruction.unwind).for_each(follow);
            }
        }
        Dominators { position, immediate }
    }

    fn dominates(&self, ancestor: BlockId, block: BlockId) -> bool {
        let (ancestor, mut block) = (self.position[ancestor.0 as usize], self.position[block.0 as usize]);
        while block > ancestor {
            block = self.immediate[block];
        }
        block == ancestor
    }
}

#[cfg(test)]
mod tests {
    use martite_model::{Span, UnaryOp};

    use super::*;
    use crate::Block;

    /// A diamond whose left side negates a `bool`; the block `user` negates that again.
    fn diamond(user: usize) -> Function {
        let branch = Terminator::Branch { condition: Value(0), if_true: BlockId(1), if_false: BlockId(2) };
        let terminators =
            [branch, Terminator::Jump(BlockId(3)), Terminator::Jump(BlockId(3)), Terminator::Return(None)];
        let mut blocks = terminators.map(|terminator| Block { instructions: Vec::new(), terminator, span: Span::NONE });
        for (block, operand) in [(1, 0), (user, 1)] {
            let (op, result) = (Op::Unary(UnaryOp::Not, Value(operand)), Some(Value(operand + 1)));
            blocks[block].instructions.push(Instruction { op, result, unwind: None, span: Span::NONE });
        }
        let values = [Origin::Parameter, Origin::Computed, Origin::Computed].map(|origin| (Form::BOOL, origin));
        Function { values: values.into(), blocks: blocks.into(), ..Function::default() }
    }

    #[test]
    fn definitions_must_dominate_uses() {
        assert_eq!(verify(&diamond(1)), Ok(()));
        assert!(verify(&diamond(3)).is_err());
    }

    #[test]
    fn blocks_print_in_order() {
        assert!(diamond(1).to_string().contains("b1:\n  %1: bool = not %0\n  %2: bool = not %1\n  jump b3\nb2:"));
    }
}
