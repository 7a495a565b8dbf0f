//! Translates a function's IR to machine-level IR.

mod assembly;
mod atomic;
mod call;
mod check;
mod debug;
mod entry;
mod forward;
mod frame;
mod heap;
mod inline_ir;
mod intrinsic;
mod object;
mod probe;
mod value;

use martite_ir::{self as ir, Gate, Op};
use martite_machine::{self as machine, BlockId, Comparison, FunctionBuilder, Instruction, Terminator, Type, Value};
use martite_model::{Checked, ExprKind, Func, Model, Span};
use rustc_hash::FxHashMap;

use crate::abi::Shape;
use crate::emitter::Emitter;
use crate::item::Item;
pub(crate) use entry::{count_at_gate, has_gate};
pub(crate) use frame::FrameLayout;
use value::Held;

struct Translator<'a, 'e> {
    emitter: &'a mut Emitter<'e>,
    source: &'a ir::Function,
    func: Func,
    builder: FunctionBuilder,
    /// By the IR's values, slots and blocks.
    values: Vec<Option<Held>>,
    slots: Vec<Option<Value>>,
    blocks: Vec<Option<BlockId>>,
    /// By slot: for one that only ever holds one value, that value, or `Nothing` until it is stored.
    forwarded: Vec<Option<Held>>,
    /// The slots that end in padding, with the size of what they hold.
    padded_slots: FxHashMap<Value, u64>,
    result: Shape,
    checks_bounds: bool,
    is_naked: bool,
    /// The landing pad of the instruction being translated.
    unwind: Option<BlockId>,
    description: Option<debug::Description>,
}

fn is_open(model: &Model, gate: Gate) -> bool {
    let checks = model.options.checks;
    match gate {
        Gate::CompileTime => false,
        Gate::Asserts => checks.asserts,
        Gate::Preconditions => checks.preconditions,
        Gate::Postconditions => checks.postconditions,
        Gate::Invariants => checks.invariants,
        Gate::SwitchErrors => checks.switch_errors,
    }
}

impl Translator<'_, '_> {
    /// Translates the blocks that can run. The IR's entry continues the current block.
    fn translate_blocks(&mut self, live: &[ir::BlockId]) -> Checked<()> {
        let source = self.source;
        let mut predecessors = vec![0u32; source.blocks.len()];
        let successors = |id, visit: &mut dyn FnMut(ir::BlockId)| {
            let block = source.block(id);
            block.instructions.iter().filter_map(|instruction| instruction.unwind).for_each(&mut *visit);
            match self.only_successor(&block.terminator) {
                Some(next) => visit(next),
                None => block.terminator.for_each_successor(visit),
            }
        };
        live.iter().for_each(|&id| successors(id, &mut |next| predecessors[next.0 as usize] += 1));
        let mut forwarded = forward::forwarded_slots(source, live, successors);
        self.mark_shown_slots(&mut forwarded);
        self.forwarded = forwarded
            .into_iter()
            .map(|is_forwarded| {
                (is_forwarded && !self.is_naked && !self.builder.function.attributes.has_raw_assembly)
                    .then_some(Held::Nothing)
            })
            .collect();
        self.blocks[0] = Some(self.builder.current_block());
        for &id in live {
            let (block, start) = (source.block(id), self.block(id));
            self.builder.switch_to(start);
            for instruction in &block.instructions {
                if self.is_naked && !matches!(instruction.op, Op::Asm(..) | Op::Call(_)) && instruction.result.is_none()
                {
                    continue;
                }
                let has_started = self.builder.position.line != 0;
                if has_started || instruction.span != self.func.span || !debug::is_prologue(&instruction.op) {
                    self.move_to(instruction.span);
                }
                self.unwind = instruction.unwind.map(|pad| self.block(pad));
                let held = self.instruction(instruction)?;
                if let Some(result) = instruction.result {
                    self.values[result.0 as usize] = Some(held);
                }
            }
            self.unwind = None;
            match self.only_successor(&block.terminator) {
                // Gates leave many blocks that merely follow one another.
                Some(next) if predecessors[next.0 as usize] == 1 => {
                    self.blocks[next.0 as usize] = Some(self.builder.current_block());
                }
                _ => {
                    self.move_to(block.span);
                    self.terminator(&block.terminator)?;
                }
            }
        }
        Ok(())
    }

    fn only_successor(&self, terminator: &ir::Terminator) -> Option<ir::BlockId> {
        match *terminator {
            ir::Terminator::Jump(target) => Some(target),
            ir::Terminator::Gate { gate, open, closed } => {
                Some(if is_open(self.emitter.model, gate) { open } else { closed })
            }
            _ => None,
        }
    }

    fn block(&mut self, id: ir::BlockId) -> BlockId {
        *self.blocks[id.0 as usize].get_or_insert_with(|| self.builder.new_block())
    }

    fn forwarded(&mut self, address: ir::Address) -> Option<&mut Held> {
        let ir::Origin::Slot(slot) = self.source.origin(address.base) else { return None };
        self.forwarded[slot.0 as usize].as_mut()
    }

    fn move_to(&mut self, span: Span) {
        if span.is_none() || span == self.emitter.span && self.builder.position.line != 0 {
            return;
        }
        self.emitter.span = span;
        // Code from another file counts as part of the line that uses it.
        if let Some(position) = self.position_of(span) {
            self.builder.position = position;
        }
    }

    fn instruction(&mut self, instruction: &ir::Instruction) -> Checked<Held> {
        let source = self.source;
        let form = || source.form(instruction.result.expect("the instruction gives a value"));
        Ok(match instruction.op {
            Op::Load(address) if let Some(&mut held) = self.forwarded(address) => held,
            Op::Store(address, value) if self.forwarded(address).is_some() => {
                let value = self.held(value)?;
                self.forwarded(address).into_iter().for_each(|held| *held = value);
                Held::Nothing
            }
            Op::Load(address) => {
                let (form, address) = (form(), self.address(address)?);
                self.load_form(form, address)?
            }
            Op::Store(address, value) => {
                let (address, value) = (self.address(address)?, self.held(value)?);
                self.store(value, address);
                Held::Nothing
            }
            Op::Copy { to, from, size } => {
                let (to, from, size) = (self.pointer(to)?, self.pointer(from)?, self.scalar(size)?);
                self.builder.push(Instruction::Copy { to, from, size, align: 1 });
                Held::Nothing
            }
            Op::Fill { to, byte, size } => {
                let (to, byte, size) = (self.pointer(to)?, self.scalar(byte)?, self.scalar(size)?);
                self.builder.push(Instruction::Fill { to, byte, size, align: 1 });
                Held::Nothing
            }
            Op::EqualBytes { left, right, size } => {
                let arguments = [self.held(left)?, self.held(right)?, self.held(size)?];
                let order = self.call_runtime("memcmp", &arguments, Some(Type::I32))?.scalar();
                self.compare_with_zero(Comparison::Equal, order).into()
            }
            Op::Initialize(address, ty) => {
                let address = self.address(address)?;
                self.initialize(address, ty)?
            }
            Op::StoreConstant(address, constant) => self.store_constant(address, constant)?,
            Op::Offset(address) => self.pointer(address)?.into(),
            Op::Index { base, index, scale } => {
                let (base, index) = (self.scalar(base)?, self.scalar(index)?);
                self.builder.index(base, index, scale).into()
            }
            Op::Distance { left, right, scale } => self.distance(left, right, scale)?.into(),
            Op::Global(var) => self.global_address(var)?.into(),
            Op::Constant(constant) if constant.ty.is_slice() || matches!(constant.kind, ExprKind::InitSymbol(_)) => {
                let (length, pointer) = self.emitter.slice(constant)?;
                Held::Pair(self.builder.word(length), self.static_pointer(pointer))
            }
            Op::Constant(constant) => {
                let pointer = self.emitter.pointer(constant)?;
                self.static_pointer(pointer).into()
            }
            Op::Unary(op, operand) => self.unary(op, operand)?.into(),
            Op::Binary(op, left, right) => self.binary(op, left, right)?.into(),
            Op::Compare(comparison, left, right) => self.compare(comparison, left, right, form())?.into(),
            Op::Convert(operand) => self.convert(operand, form())?.into(),
            Op::Pair(first, second) => Held::Pair(self.scalar(first)?, self.scalar(second)?),
            Op::First(pair) => self.held(pair)?.pair().0.into(),
            Op::Second(pair) => self.held(pair)?.pair().1.into(),
            Op::Call(ref call) => self.call(call)?,
            Op::Virtual(method, object) => self.look_up_virtual(method, object)?.into(),
            Op::StartVariadic => self.start_variadic()?.into(),
            Op::Asm(statement, ref operands) => self.assembly_statement(statement, operands)?,
            Op::OpenFrame { outer, result } => self.open_frame(outer, result)?.into(),
            Op::OuterFrame { frame, inner, outer } => self.outer_frame(frame, inner, outer)?.into(),
            Op::Captured { frame, owner, var } => self.captured(frame, owner, var)?.into(),
            Op::Unavailable(var) => {
                let message = format!("`{}` cannot reach the frame that holds `{}`", self.func.name, var.name);
                return Err(self.emitter.error("frame-out-of-reach", message));
            }
            Op::Heap(ref heap) => self.heap(heap)?,
            Op::CastObject { object, from, to } => self.cast_object(object, from, to)?.into(),
            Op::ClassInfo(object, class) => self.class_info(object, class)?.into(),
            Op::ObjectInvariant(object) => self.call_on_object("_D2rt10invariant_12_d_invariantFC6ObjectZv", object)?,
            Op::Finalize(object) => self.call_on_object("_d_callfinalizer", object)?,
            Op::CheckIndex { index, length } => self.check_index(index, length)?,
            Op::CheckSlice { lower, upper, length } => self.check_slice(lower, upper, length)?,
            Op::CheckCopy { to, from, element_size } => self.check_copy(to, from, element_size)?,
            Op::Fail(failure) => self.fail(failure)?,
            Op::Landing { ref catches, .. } => self.landing(catches)?,
            Op::Catches(exception, class) => self.catches(exception, class)?.into(),
            Op::BeginCatch(exception, class) => self.begin_catch(exception, class)?,
            Op::Probe(probe) => self.probe(probe, instruction.span)?,
            Op::EndCatch => self.call_runtime("__cxa_end_catch", &[], None)?,
        })
    }

    fn global_address(&mut self, var: martite_model::Var) -> Checked<Value> {
        let symbol = self.emitter.symbol(Item::Global(var))?;
        if var.is_thread_local() {
            for function in self.emitter.before_use(self.func, var)? {
                crate::startup::call_if_present(&mut self.builder, function);
            }
        }
        Ok(self.builder.address_of(symbol))
    }

    fn terminator(&mut self, terminator: &ir::Terminator) -> Checked<()> {
        let terminator = match *terminator {
            ir::Terminator::Jump(_) | ir::Terminator::Gate { .. } => {
                Terminator::Jump(self.block(self.only_successor(terminator).expect("it has one way to go")))
            }
            ir::Terminator::Branch { condition, if_true, if_false } => {
                let condition = self.scalar(condition)?;
                Terminator::Branch { condition, if_true: self.block(if_true), if_false: self.block(if_false) }
            }
            ir::Terminator::Switch { value, ref cases, default } => {
                let value = self.scalar(value)?;
                let ty = self.builder.type_of(value);
                let case = |&(case, target): &(u64, _)| (self.builder.constant(ty, case.into()), self.block(target));
                Terminator::Switch { value, cases: cases.iter().map(case).collect(), default: self.block(default) }
            }
            // Assembly that says `naked` does its own returning. A function that is only marked `@naked` need not.
            ir::Terminator::Return(_) if self.is_naked && self.builder.function.attributes.has_raw_assembly => {
                Terminator::Unreachable
            }
            ir::Terminator::Return(value) => Terminator::Return(self.returned_values(value)?),
            ir::Terminator::Resume(exception) => Terminator::Resume(self.held(exception)?.pair().into()),
            ir::Terminator::Halt if self.may_run_off_its_end()? => {
                Terminator::Return(self.results_of_assembly().map_or_else(|| self.returned_values(None), Ok)?)
            }
            ir::Terminator::Halt => Terminator::Trap,
            ir::Terminator::Unreachable => Terminator::Unreachable,
        };
        self.builder.terminate(terminator);
        Ok(())
    }

    /// Runs `then` in a block of its own when `condition` holds. It must end that block, and the rest goes on without it.
    fn leave_if(&mut self, condition: Value, then: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<Held> {
        let (taken, rest) = (self.builder.new_block(), self.builder.new_block());
        self.builder.branch(condition, taken, rest);
        self.builder.switch_to(taken);
        then(self)?;
        self.builder.switch_to(rest);
        Ok(Held::Nothing)
    }

    fn finish(mut self) -> machine::Body {
        self.finish_description();
        let mut function = self.builder.finish();
        function.values.shrink_to_fit();
        function.blocks.iter_mut().for_each(|block| block.instructions.shrink_to_fit());
        machine::Body::Function(Box::new(function))
    }
}
