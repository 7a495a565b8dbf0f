//! Builds a function one instruction at a time.

use smallvec::SmallVec;

use crate::{
    Access, Address, BinaryOp, Block, BlockId, Call, Callee, Comparison, Conversion, Function, FunctionAttributes,
    Instruction, Position, Signature, Symbol, SymbolKind, Terminator, Type, UnaryOp, Value, ValueKind,
};

pub struct FunctionBuilder {
    pub function: Function,
    /// Given to each instruction as it is added.
    pub position: Position,
    current: BlockId,
    word: Type,
}

impl FunctionBuilder {
    /// Starts in the entry block. `word` is the integer type as wide as a pointer.
    pub fn new(signature: Signature, word: Type) -> Self {
        let values = signature.parameters.iter().map(|parameter| (parameter.ty, ValueKind::Parameter)).collect();
        let function = Function {
            signature,
            attributes: FunctionAttributes::default(),
            personality: None,
            source: None,
            value_names: Vec::new(),
            values,
            blocks: Vec::new(),
        };
        let mut builder = FunctionBuilder { function, position: Position::default(), current: BlockId(0), word };
        builder.new_block();
        builder
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn parameters(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.function.signature.parameters.len() as u32).map(Value)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function.type_of(value)
    }

    /// A block that is unreachable at its end until it is given a terminator.
    pub fn new_block(&mut self) -> BlockId {
        let terminator = (Terminator::Unreachable, self.position);
        self.function.blocks.push(Block { instructions: Vec::new(), terminator });
        BlockId(self.function.blocks.len() as u32 - 1)
    }

    pub fn current_block(&self) -> BlockId {
        self.current
    }

    pub fn switch_to(&mut self, block: BlockId) {
        self.current = block;
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.function.blocks[self.current.0 as usize].instructions.push((instruction, self.position));
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.current.0 as usize].terminator = (terminator, self.position);
    }

    pub fn jump(&mut self, target: BlockId) {
        self.terminate(Terminator::Jump(target));
    }

    pub fn branch(&mut self, condition: Value, if_true: BlockId, if_false: BlockId) {
        self.terminate(Terminator::Branch { condition, if_true, if_false });
    }

    pub fn return_values(&mut self, values: &[Value]) {
        self.terminate(Terminator::Return(SmallVec::from_slice(values)));
    }

    fn value(&mut self, ty: Type, kind: ValueKind) -> Value {
        self.function.values.push((ty, kind));
        Value(self.function.values.len() as u32 - 1)
    }

    /// A value for an instruction that is about to be pushed.
    pub fn result(&mut self, ty: Type) -> Value {
        self.value(ty, ValueKind::Computed)
    }

    /// Pushes an instruction that has one result.
    pub fn compute(&mut self, ty: Type, make: impl FnOnce(Value) -> Instruction) -> Value {
        let result = self.result(ty);
        self.push(make(result));
        result
    }

    /// A constant of the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        let width = ty.element().bits().or(self.word.bits()).unwrap_or(u128::BITS);
        let bits = bits & (u128::MAX >> (u128::BITS - width));
        self.value(ty, ValueKind::Constant([bits as u64, (bits >> 64) as u64]))
    }

    pub fn constant_bits(&self, value: Value) -> Option<u128> {
        match self.function.kind_of(value) {
            ValueKind::Constant([low, high]) => Some(u128::from(high) << 64 | u128::from(low)),
            _ => None,
        }
    }

    /// A constant integer as wide as a pointer.
    pub fn word(&mut self, value: u64) -> Value {
        self.constant(self.word, value.into())
    }

    pub fn null(&mut self) -> Value {
        self.constant(Type::Pointer, 0)
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.value(ty, ValueKind::Undefined)
    }

    pub fn slot(&mut self, size: u64, align: u32) -> Value {
        self.value(Type::Pointer, ValueKind::Slot { size, align })
    }

    pub fn address_of(&mut self, symbol: Symbol) -> Value {
        match symbol.kind() {
            SymbolKind::ThreadLocal => {
                self.compute(Type::Pointer, |result| Instruction::ThreadLocal { result, symbol })
            }
            SymbolKind::Function | SymbolKind::Data => self.value(Type::Pointer, ValueKind::Symbol(symbol)),
        }
    }

    /// The address as a single value.
    pub fn pointer(&mut self, address: Address) -> Value {
        if address.offset == 0 {
            return address.base;
        }
        let offset = self.word(address.offset as u64);
        self.index(address.base, offset, 1)
    }

    pub fn index(&mut self, base: Value, index: Value, scale: u64) -> Value {
        self.compute(Type::Pointer, |result| Instruction::Index { result, base, index, scale })
    }

    pub fn load(&mut self, ty: Type, address: Address, align: u32) -> Value {
        self.compute(ty, |result| Instruction::Load { result, address, align, access: Access::Plain })
    }

    pub fn store(&mut self, value: Value, address: Address, align: u32) {
        self.push(Instruction::Store { value, address, align, access: Access::Plain });
    }

    pub fn copy(&mut self, to: Address, from: Address, size: u64, align: u32) {
        if size != 0 && to != from {
            let (to, from, size) = (self.pointer(to), self.pointer(from), self.word(size));
            self.push(Instruction::Copy { to, from, size, align });
        }
    }

    pub fn clear(&mut self, to: Address, size: u64, align: u32) {
        if size != 0 {
            let (to, byte, size) = (self.pointer(to), self.constant(Type::I8, 0), self.word(size));
            self.push(Instruction::Fill { to, byte, size, align });
        }
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        self.compute(self.type_of(operand), |result| Instruction::Unary { result, op, operand })
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.compute(self.type_of(left), |result| Instruction::Binary { result, op, left, right })
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        let ty = self.type_of(left).comparison_result();
        self.compute(ty, |result| Instruction::Compare { result, comparison, left, right })
    }

    pub fn convert(&mut self, conversion: Conversion, operand: Value, to: Type) -> Value {
        if self.type_of(operand) == to {
            return operand;
        }
        match (conversion, self.constant_bits(operand)) {
            (Conversion::Truncate | Conversion::ZeroExtend, Some(bits)) => self.constant(to, bits),
            _ => self.compute(to, |result| Instruction::Convert { result, conversion, operand }),
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.compute(self.type_of(if_true), |result| Instruction::Select { result, condition, if_true, if_false })
    }

    pub fn call(
        &mut self,
        callee: Callee,
        signature: Signature,
        arguments: &[Value],
        unwind: Option<BlockId>,
    ) -> SmallVec<[Value; 2]> {
        let results: SmallVec<[Value; 2]> = signature.results.iter().map(|result| self.result(result.ty)).collect();
        let arguments = SmallVec::from_slice(arguments);
        self.push(Instruction::Call(Box::new(Call { callee, signature, arguments, results: results.clone(), unwind })));
        results
    }
}
