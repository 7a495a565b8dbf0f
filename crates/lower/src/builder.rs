//! The state of lowering one function, and the emitting of single instructions.

use martite_ir::{
    Address, Block, BlockId, Form, Function, Handling, Instruction, Op, Origin, Slot, SlotId, Terminator, Value,
};
use martite_model::{
    Basic, BinaryOp, Body, Checked, Checker, Comparison, Diagnostic, Model, Reported, Span, Type, Var,
};
use rustc_hash::FxHashMap;

use crate::cleanup::Scopes;
use crate::variable::Local;

pub(crate) struct Lowerer<'a> {
    pub checker: &'a mut dyn Checker,
    pub model: &'static Model,
    pub function: Function,
    pub body: Option<&'static Body>,
    pub current: BlockId,
    /// Given to each instruction.
    pub span: Span,
    pub size_form: Form,
    pub locals: FxHashMap<Var, Local>,
    pub scopes: Scopes,
    /// The innermost statement that is a scope, unless that is the function's body.
    pub visible_in: Span,
    /// What [`Op::OpenFrame`] gave, once something has needed it.
    pub frame: Option<Value>,
    /// The local that is built at the result's address.
    pub named_result: Option<Var>,
    /// A `bool` that says whether a `return` has built the result, where a cleanup could still throw.
    pub has_result: Option<Address>,
    /// Temporaries that wait to be moved on, each with the depth of the cleanup that guards it.
    pub waiting: Vec<(Var, usize)>,
    /// Where a direct result waits while cleanups run.
    pub result_slot: Option<Address>,
    /// The literal from which an element is being read, and which therefore needs no copy of its own.
    pub read_table: Option<martite_model::Expr>,
    /// The module whose lines are counted.
    pub covered: Option<martite_model::Module>,
}

/// A slice, taken apart.
#[derive(Clone, Copy)]
pub(crate) struct Elements {
    pub length: Value,
    pub start: Address,
}

pub(crate) const ENTRY: BlockId = BlockId(0);

impl<'a> Lowerer<'a> {
    /// The entry block is left open at its end, for the frame.
    pub fn new(checker: &'a mut dyn Checker, span: Span) -> Self {
        let model = checker.model();
        let mut lowerer = Lowerer {
            checker,
            model,
            function: Function::default(),
            body: None,
            current: ENTRY,
            span,
            size_form: form_of(model.size_t()),
            locals: FxHashMap::default(),
            scopes: Scopes::default(),
            visible_in: Span::NONE,
            frame: None,
            named_result: None,
            has_result: None,
            waiting: Vec::new(),
            result_slot: None,
            read_table: None,
            covered: None,
        };
        let (_, start) = (lowerer.new_block(), lowerer.new_block());
        lowerer.fall_into(start);
        lowerer
    }

    pub fn unsupported(&mut self, what: &str) -> Reported {
        self.checker.report(Diagnostic::error(self.span, "unsupported", format!("{what} is not supported")))
    }

    /// Runs `lower` with its instructions attributed to `span`.
    pub fn at<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.span;
        if !span.is_none() {
            self.span = span;
        }
        let result = lower(self);
        self.span = outer;
        result
    }

    pub fn new_block(&mut self) -> BlockId {
        let block = Block { instructions: Vec::new(), terminator: Terminator::Unreachable, span: self.span };
        self.function.blocks.push(block);
        BlockId(self.function.blocks.len() as u32 - 1)
    }

    /// Emits at the end of another block's instructions.
    pub fn in_block<T>(&mut self, block: BlockId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let interrupted = std::mem::replace(&mut self.current, block);
        let result = lower(self);
        self.current = interrupted;
        result
    }

    /// Ends the current block, and goes on in `next`.
    pub fn end_block(&mut self, terminator: Terminator, next: BlockId) {
        let block = &mut self.function.blocks[self.current.0 as usize];
        (block.terminator, block.span) = (terminator, self.span);
        self.current = next;
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let unreachable = self.new_block();
        self.end_block(terminator, unreachable);
    }

    pub fn fall_into(&mut self, block: BlockId) {
        self.end_block(Terminator::Jump(block), block);
    }

    /// Goes on in a new block if `condition` holds, and in `otherwise` if not.
    pub fn continue_if(&mut self, condition: Value, otherwise: BlockId) {
        let if_true = self.new_block();
        self.end_block(Terminator::Branch { condition, if_true, if_false: otherwise }, if_true);
    }

    pub fn new_value(&mut self, form: Form, origin: Origin) -> Value {
        self.function.values.push((form, origin));
        Value(self.function.values.len() as u32 - 1)
    }

    pub fn form(&self, value: Value) -> Form {
        self.function.form(value)
    }

    pub fn push(&mut self, op: Op, result: Option<Value>, unwind: Option<BlockId>) {
        let instruction = Instruction { op, result, unwind, span: self.span };
        self.function.blocks[self.current.0 as usize].instructions.push(instruction);
    }

    pub fn emit(&mut self, op: Op) {
        self.push(op, None, None);
    }

    pub fn compute(&mut self, form: Form, op: Op) -> Value {
        let result = self.new_value(form, Origin::Computed);
        self.push(op, Some(result), None);
        result
    }

    pub fn int(&mut self, form: Form, bits: u64) -> Value {
        self.new_value(form, Origin::Int(bits))
    }

    pub fn size(&mut self, size: u64) -> Value {
        self.int(self.size_form, size)
    }

    pub fn zero(&mut self, form: Form) -> Value {
        self.new_value(form, if form.is_integer() { Origin::Int(0) } else { Origin::Zero })
    }

    pub fn as_int(&self, value: Value) -> Option<u64> {
        if let Origin::Int(bits) = self.function.origin(value) { Some(bits) } else { None }
    }

    pub fn pointer_size(&self) -> u64 {
        self.model.options.target.pointer_size.into()
    }

    pub fn new_slot(&mut self, slot: Slot) -> Address {
        self.function.slots.push(slot);
        self.new_value(Form::Pointer, Origin::Slot(SlotId(self.function.slots.len() as u32 - 1))).into()
    }

    pub fn slot_for(&mut self, ty: Type, var: Option<Var>) -> Checked<Address> {
        let (size, align) = (self.checker.size_of(ty)?, self.checker.align_of(ty)?);
        let align = var.and_then(|var| var.extras().align).map_or(align, |wanted| wanted.max(align));
        Ok(self.new_slot(Slot { size, align: align.max(1), ty: Some(ty), var }))
    }

    pub fn load(&mut self, form: Form, address: Address) -> Value {
        self.compute(form, Op::Load(address))
    }

    pub fn store(&mut self, address: Address, value: Value) {
        self.emit(Op::Store(address, value));
    }

    pub fn copy_bytes(&mut self, to: Address, from: Address, size: u64) {
        let size = self.size(size);
        self.emit(Op::Copy { to, from, size });
    }

    pub fn zero_bytes(&mut self, to: Address, size: Value) {
        let byte = self.zero(Form::Number(Basic::Ubyte));
        self.emit(Op::Fill { to, byte, size });
    }

    pub fn pointer(&mut self, address: Address) -> Value {
        if address.offset == 0 { address.base } else { self.compute(Form::Pointer, Op::Offset(address)) }
    }

    pub fn element_address(&mut self, start: Address, index: Value, scale: u64) -> Address {
        match self.as_int(index) {
            Some(index) => start.plus(index.wrapping_mul(scale)),
            None => {
                let base = self.pointer(start);
                self.compute(Form::Pointer, Op::Index { base, index, scale }).into()
            }
        }
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.compute(self.form(left), Op::Binary(op, left, right))
    }

    /// Arithmetic on sizes, of which many are constants.
    pub fn size_arithmetic(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        match (op, self.as_int(left), self.as_int(right)) {
            (BinaryOp::Add | BinaryOp::Subtract, _, Some(0)) | (BinaryOp::Multiply, _, Some(1)) => left,
            (BinaryOp::Add, Some(0), _) => right,
            (BinaryOp::Add, Some(left), Some(right)) => self.size(left.wrapping_add(right)),
            (BinaryOp::Subtract, Some(left), Some(right)) => self.size(left.wrapping_sub(right)),
            (BinaryOp::Multiply, Some(left), Some(right)) => self.size(left.wrapping_mul(right)),
            _ => self.binary(op, left, right),
        }
    }

    pub fn scaled(&mut self, count: Value, scale: u64) -> Value {
        let scale = self.size(scale);
        self.size_arithmetic(BinaryOp::Multiply, count, scale)
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.compute(Form::BOOL, Op::Compare(comparison, left, right))
    }

    pub fn is_not_zero(&mut self, value: Value) -> Value {
        let zero = self.zero(self.form(value));
        self.compare(Comparison::NotEqual, value, zero)
    }

    /// The two words of a slice or a delegate.
    pub fn words(&mut self, pair: Value) -> [Value; 2] {
        let first = if self.form(pair) == Form::Slice { self.size_form } else { Form::Pointer };
        let last = self.function.block(self.current).instructions.last();
        match last {
            Some(&Instruction { op: Op::Pair(first, second), result, .. }) if result == Some(pair) => [first, second],
            _ if matches!(self.function.origin(pair), Origin::Zero) => [self.zero(first), self.zero(Form::Pointer)],
            _ => [self.compute(first, Op::First(pair)), self.compute(Form::Pointer, Op::Second(pair))],
        }
    }

    pub fn split_slice(&mut self, slice: Value) -> Elements {
        let [length, start] = self.words(slice);
        Elements { length, start: start.into() }
    }

    pub fn join_slice(&mut self, elements: Elements) -> Value {
        let start = self.pointer(elements.start);
        self.compute(Form::Slice, Op::Pair(elements.length, start))
    }

    /// Runs `body` with each index below `count`, which it reads from the slot `counter`.
    pub fn repeat(
        &mut self,
        counter: Address,
        count: Value,
        body: impl FnOnce(&mut Self, Value) -> Checked<()>,
    ) -> Checked<()> {
        let (test, done) = (self.new_block(), self.new_block());
        let (zero, one) = (self.size(0), self.size(1));
        self.store(counter, zero);
        self.fall_into(test);
        let index = self.load(self.size_form, counter);
        let is_within = self.compare(Comparison::Less, index, count);
        self.continue_if(is_within, done);
        body(self, index)?;
        let next = self.binary(BinaryOp::Add, index, one);
        self.store(counter, next);
        self.end_block(Terminator::Jump(test), done);
        Ok(())
    }

    pub fn for_each_index(&mut self, count: Value, body: impl FnOnce(&mut Self, Value) -> Checked<()>) -> Checked<()> {
        let counter = self.slot_for(self.model.size_t(), None)?;
        self.repeat(counter, count, body)
    }
}

/// The form of a type that is handled directly. Code that follows a `noreturn` value gets a pointer to stand for it.
pub(crate) fn form_of(ty: Type) -> Form {
    if let Handling::Direct(form) = Handling::of(ty) { form } else { Form::Pointer }
}

pub(crate) fn is_in_memory(ty: Type) -> bool {
    Handling::of(ty) == Handling::Memory
}

pub(crate) fn element_of(array: Type) -> Type {
    let lane = || array.lanes().map(|lanes| lanes.0);
    array.element().or_else(|| array.pointee()).or_else(lane).expect("only arrays and pointers have elements")
}
