//! Compiles one function, instruction by instruction, in one pass over its blocks.

mod call;
mod float;
mod frame;
mod handlers;
mod integer;
mod intrinsic;
mod memory;
mod plan;
mod real;
mod switch;
mod values;
mod vector;

use martite_machine::{
    BinaryOp, Block, BlockId, Comparison, Conversion, Function, Instruction, Lane, Ordering, Position, Terminator,
    Type, UnaryOp, Value,
};

use crate::bytes::Bytes;
use crate::code::{Code, Field, Reference, Target};
use crate::dwarf::{self, SlotAddress};
use crate::encode::{Assembler, Condition, Label, RAX, RDX};
use values::{Class, Registers, State, class_of};

pub(crate) const FUNCTION_ALIGNMENT: usize = 16;
/// `int3`, between functions and before their tables.
pub(crate) const PADDING: u8 = 0xCC;

/// The function holds something that only LLVM can compile.
pub(crate) struct Unsupported;

type Outcome<T = ()> = Result<T, Unsupported>;

struct Compiler<'a> {
    function: &'a Function,
    for_executable: bool,
    /// A block's label has the block's number.
    asm: Assembler,
    /// By value.
    states: Vec<State>,
    registers: Registers,
    frame: frame::Frame,
    result_address: Option<Value>,
    handlers: handlers::HandlerTable,
    constants: Vec<(Label, u128)>,
    jump_tables: Vec<(Label, Vec<Label>)>,
    references: Vec<Reference>,
    returns: Vec<u32>,
    /// Where the code of each source position starts.
    positions: Vec<(u32, Position)>,
}

fn is_supported(ty: Type) -> bool {
    match ty {
        Type::Vector(Lane::F32, 2) | Type::Vector(Lane::Bool, 2 | 4 | 8 | 16) => true,
        Type::Vector(..) => ty.bits() == Some(128) && ty.element() != Type::Bool,
        _ => ty != Type::I128,
    }
}

pub(crate) fn compile(function: &Function, for_executable: bool) -> Outcome<Code> {
    let attributes = &function.attributes;
    if attributes.naked || !attributes.llvm.is_empty() || !function.values.iter().all(|&(ty, _)| is_supported(ty)) {
        return Err(Unsupported);
    }
    let steps = plan::order(function);
    let mut compiler = Compiler {
        function,
        for_executable,
        asm: Assembler::new(function.blocks.len(), 64 + 8 * function.values.len()),
        states: plan::count_uses(function, &steps),
        registers: Registers::default(),
        frame: frame::Frame::default(),
        result_address: None,
        handlers: handlers::HandlerTable::default(),
        constants: Vec::new(),
        jump_tables: Vec::new(),
        references: Vec::new(),
        returns: Vec::new(),
        positions: Vec::new(),
    };
    compiler.open_frame()?;
    for (index, step) in steps.iter().enumerate() {
        if step.starts_trace && index != 0 {
            compiler.forget_registers();
        }
        compiler.asm.bind(Label(step.block.0));
        compiler.block(&function.blocks[step.block.0 as usize], steps.get(index + 1).map(|next| next.block))?;
    }
    compiler.close_frame()?;
    Ok(compiler.finish())
}

impl Compiler<'_> {
    /// Notes that the last four bytes refer to `target`.
    fn refer(&mut self, field: Field, target: Target) {
        self.references.push(Reference { offset: self.asm.here() - 4, field, target });
    }

    fn move_to(&mut self, position: Position) {
        let here = self.asm.here();
        match self.positions.last_mut() {
            _ if position.line == 0 => {}
            Some((_, last)) if *last == position => {}
            Some((start, last)) if *start == here => *last = position,
            _ => self.positions.push((here, position)),
        }
    }

    /// `next` is the block whose code follows.
    fn block(&mut self, block: &Block, next: Option<BlockId>) -> Outcome {
        let (terminator, position) = &block.terminator;
        let mut flags = None;
        for (index, (instruction, position)) in block.instructions.iter().enumerate() {
            self.move_to(*position);
            match (instruction, terminator) {
                // The outcome of a comparison that only decides the branch after it stays in the flags.
                (&Instruction::Compare { result, comparison, left, right }, &Terminator::Branch { condition, .. })
                    if result == condition && index + 1 == block.instructions.len() && self.state(result).uses == 1 =>
                {
                    flags = Some(self.compare(comparison, left, right));
                }
                _ => self.instruction(instruction)?,
            }
            instruction.for_each_operand(|value| self.release(value));
            self.unpin();
        }
        if flags.is_none() {
            self.move_to(*position);
        }
        self.terminator(terminator, flags, next)?;
        terminator.operands().iter().for_each(|&value| self.release(value));
        self.unpin();
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Outcome {
        match *instruction {
            Instruction::Load { result, address, .. } => self.load(result, address),
            Instruction::Store { value, address, access, .. } => self.store(value, address, access),
            Instruction::Copy { to, from, size, .. } => self.copy(to, from, size)?,
            Instruction::Fill { to, byte, size, .. } => self.fill(to, byte, size)?,
            Instruction::Index { result, base, index, scale } => self.index(result, base, index, scale),
            Instruction::ThreadLocal { result, symbol } => self.thread_local(result, symbol),
            Instruction::Allocate { result, size } => self.allocate(result, size),
            Instruction::Unary { result, op, operand } => self.unary(result, op, operand)?,
            Instruction::Binary { result, op, left, right } => self.binary(result, op, left, right)?,
            Instruction::Compare { result, comparison, left, right } if self.type_of(result) != Type::Bool => {
                self.compare_vectors(result, comparison, left, right)?;
            }
            Instruction::Compare { result, comparison, left, right } => {
                let condition = self.compare(comparison, left, right);
                self.define_condition(result, condition);
            }
            Instruction::Convert { result, conversion, operand } => self.convert(result, conversion, operand)?,
            Instruction::Select { result, condition, if_true, if_false } => match self.type_of(result) {
                _ if self.type_of(condition) != Type::Bool => return Err(Unsupported),
                Type::F80 => self.select_real(result, condition, if_true, if_false),
                _ => self.select_in_register(result, condition, if_true, if_false),
            },
            Instruction::Call(ref call) => self.call(call)?,
            Instruction::AtomicUpdate { result, op, address, operand, .. } => {
                self.atomic_update(result, op, address, operand)?
            }
            Instruction::CompareExchange { results, address, expected, replacement, .. } => {
                self.compare_exchange(results, address, expected, replacement)?;
            }
            Instruction::Fence { ordering: Ordering::Sequential, single_thread: false } => self.fence(),
            // The hardware gives every weaker order by itself.
            Instruction::Fence { .. } => {}
            Instruction::StartVariadic { record } => self.start_variadic(record),
            Instruction::Landing { results: [header, selector], .. } => {
                self.define_from(header, RAX);
                self.define_from(selector, RDX);
            }
            Instruction::Selector { result, symbol } => {
                let selector = self.handlers.selector(symbol);
                self.asm.load_immediate(RAX, selector.into());
                self.define_from(result, RAX);
            }
        }
        Ok(())
    }

    fn unary(&mut self, result: Value, op: UnaryOp, operand: Value) -> Outcome {
        match self.type_of(result) {
            ty if ty.is_float() && op != UnaryOp::Negate => return Err(Unsupported),
            Type::F80 => self.real_operation(result, real::NEGATE, &[operand]),
            ty if ty.is_float() => self.mask(result, float::XOR, operand, float::sign_bit(ty)),
            Type::Vector(..) => self.vector_unary(result, op, operand)?,
            _ => self.integer_unary(result, op, operand),
        }
        Ok(())
    }

    fn binary(&mut self, result: Value, op: BinaryOp, left: Value, right: Value) -> Outcome {
        match self.type_of(result) {
            Type::F80 => self.real_binary(result, op, left, right)?,
            ty if ty.is_float() => self.float_binary(result, op, left, right)?,
            Type::Vector(..) => self.vector_binary(result, op, left, right)?,
            _ => self.integer_binary(result, op, left, right),
        }
        Ok(())
    }

    fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Condition {
        match self.type_of(left).is_float() {
            true => self.compare_floats(comparison, left, right),
            false => self.compare_integers(comparison, left, right),
        }
    }

    fn convert(&mut self, result: Value, conversion: Conversion, operand: Value) -> Outcome {
        match (self.type_of(operand), self.type_of(result)) {
            (Type::Vector(..), _) | (_, Type::Vector(..)) => self.convert_vector(result, conversion, operand)?,
            (from, Type::Bool) if from.is_float() => return Err(Unsupported),
            (Type::F80, _) | (_, Type::F80) => self.convert_real(result, conversion, operand)?,
            (from, to) if class_of(from) == Class::Sse || class_of(to) == Class::Sse => {
                self.convert_float(result, conversion, operand)
            }
            _ => self.convert_integer(result, conversion, operand),
        }
        Ok(())
    }

    fn jump(&mut self, target: BlockId, next: Option<BlockId>) {
        if next != Some(target) {
            self.asm.jump(Label(target.0));
        }
    }

    fn terminator(&mut self, terminator: &Terminator, flags: Option<Condition>, next: Option<BlockId>) -> Outcome {
        match *terminator {
            Terminator::Jump(target) => self.jump(target, next),
            Terminator::Branch { condition, if_true, if_false } => {
                let holds = flags.unwrap_or_else(|| self.test_bool(condition));
                let (condition, taken, other) =
                    if next == Some(if_true) { (holds.not(), if_false, if_true) } else { (holds, if_true, if_false) };
                self.asm.jump_if(condition, Label(taken.0));
                self.jump(other, next);
            }
            Terminator::Switch { value, ref cases, default } => self.switch(value, cases, default),
            Terminator::Return(ref values) => self.return_values(values)?,
            Terminator::Resume([header, _]) => {
                self.call_library("_Unwind_Resume", &[header], &[])?;
                self.asm.trap();
            }
            // After a call that never returns, this also keeps the return address inside the function.
            Terminator::Trap | Terminator::Unreachable => self.asm.trap(),
        }
        Ok(())
    }

    fn finish(mut self) -> Code {
        let size = self.asm.here();
        for (label, bits) in std::mem::take(&mut self.constants) {
            self.asm.bytes.pad_to(FUNCTION_ALIGNMENT, PADDING);
            self.asm.bind(label);
            self.asm.raw(&bits.to_le_bytes());
        }
        for (table, targets) in std::mem::take(&mut self.jump_tables) {
            self.asm.bytes.pad_to(4, PADDING);
            self.asm.bind(table);
            for target in targets {
                self.asm.bytes.put_u32(self.asm.offset_of(target).wrapping_sub(self.asm.offset_of(table)));
            }
        }
        let handlers = self.write_handlers(size);
        let address_of = |slot: Value| match self.states[slot.0 as usize] {
            State { frame_address: 0, home, .. } => SlotAddress::StoredAt(home),
            State { frame_address, .. } => SlotAddress::At(frame_address),
        };
        let source = self.function.source.as_ref();
        Code {
            description: source.map(|source| dwarf::describe_function(source, size, &self.positions, address_of)),
            bytes: self.asm.finish(),
            size,
            references: self.references.into(),
            returns: self.returns.into(),
            handlers,
        }
    }
}
