//! Functions: their values, slots and blocks.

use martite_model::{Expr, Func, Real, Span, Type, Var};

use crate::{Form, Gate, Instruction, Terminator};

/// An index into [`Function::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub u32);

/// An index into [`Function::slots`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotId(pub u32);

/// An index into [`Function::blocks`]. Block 0 is the entry, and nothing jumps to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

/// Where a value comes from. All but `Computed` are available everywhere in the function.
#[derive(Clone, Copy)]
pub enum Origin {
    /// The result of an instruction, which dominates every use.
    Computed,
    /// One of the function's inputs.
    Parameter,
    /// Of an integer, extended as its sign says; or of a pointer.
    Int(u64),
    /// Not yet rounded to the value's form.
    Float(Real),
    /// All bits zero, in any form.
    Zero,
    /// The address of a slot.
    Slot(SlotId),
    /// The address of a function.
    Function(Func),
}

/// Memory that lasts for the call, and starts with no value.
#[derive(Clone, Copy)]
pub struct Slot {
    pub size: u64,
    pub align: u32,
    /// What it holds, if that has a D type.
    pub ty: Option<Type>,
    /// The variable whose storage it is.
    pub var: Option<Var>,
}

/// One of the function's own variables, as a debugger needs to know it.
#[derive(Clone, Copy)]
pub struct Declared {
    pub var: Var,
    /// The address of its storage, unless that is in the function's frame.
    pub address: Option<Value>,
    /// The statement in which it can be seen. With none, the whole function.
    pub scope: Span,
}

#[derive(Clone)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// Of the terminator.
    pub span: Span,
}

#[derive(Clone, Default)]
pub struct Function {
    /// `None` for an expression that is evaluated at compile time.
    pub func: Option<Func>,
    /// The address at which to build a result that is handled as memory. It overlaps nothing that the function can see.
    pub result_address: Option<Value>,
    /// `this`, or the frame that the function is nested in. Present unless the function's context is `None`.
    pub context: Option<Value>,
    /// The `TypeInfo[]` of a D-style variadic function.
    pub type_list: Option<Value>,
    /// One for each of the signature's, as [`Handling::of_param`](crate::Handling::of_param) says: none, the value, or the
    /// address of memory that the function may change.
    pub params: Vec<Option<Value>>,
    /// The function's own variables that live in its frame, in no particular order.
    pub captured: Vec<Var>,
    /// Parameters first, and no temporaries.
    pub variables: Vec<Declared>,
    pub values: Vec<(Form, Origin)>,
    pub slots: Vec<Slot>,
    /// Some may be unreachable: see [`Function::live_blocks`].
    pub blocks: Vec<Block>,
}

impl Function {
    pub fn form(&self, value: Value) -> Form {
        self.values[value.0 as usize].0
    }

    pub fn origin(&self, value: Value) -> Origin {
        self.values[value.0 as usize].1
    }

    pub fn block(&self, block: BlockId) -> &Block {
        &self.blocks[block.0 as usize]
    }

    /// The blocks that can run, in reverse postorder, so a value's definition comes before its uses. `is_open` says which
    /// way a gate goes; with `None`, both sides count.
    pub fn live_blocks(&self, is_open: impl Fn(Gate) -> Option<bool>) -> Vec<BlockId> {
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut stack = vec![(BlockId(0), false)];
        while let Some((id, is_finished)) = stack.pop() {
            if is_finished {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id.0 as usize], true) {
                stack.push((id, true));
                let block = self.block(id);
                let mut visit = |next| stack.push((next, false));
                match block.terminator {
                    Terminator::Gate { gate, open, closed } if is_open(gate).is_some() => {
                        visit(if is_open(gate) == Some(true) { open } else { closed });
                    }
                    ref terminator => terminator.for_each_successor(&mut visit),
                }
                block.instructions.iter().filter_map(|instruction| instruction.unwind).for_each(visit);
            }
        }
        order.reverse();
        order
    }
}

/// Whether `expr` is a constant that [`Op::StoreConstant`](crate::Op::StoreConstant) takes: one that needs no allocation.
pub fn is_static_data(expr: Expr) -> bool {
    use martite_model::ExprKind::*;
    match expr.kind {
        Int(_) | Float(_) | Complex(_) | Null | String(_) | Init => true,
        ArrayLiteral(elements) => !expr.ty.is_slice() && elements.iter().copied().all(is_static_data),
        StructLiteral(fields) => fields.iter().flatten().copied().all(is_static_data),
        _ => false,
    }
}
