//! Values, memory and arithmetic.

use martite_ir::{self as ir, Form, Origin};
use martite_machine::{Address, BinaryOp, Comparison, Conversion, Lane, Type, UnaryOp, Value};
use martite_model::{self as model, Checked, Expr};
use smallvec::SmallVec;

use super::Translator;
use crate::abi::Extent;
use crate::data::Pointer;
use crate::emitter::Emitter;

/// What stands for one of the IR's values.
#[derive(Clone, Copy, Debug)]
pub(super) enum Held {
    Nothing,
    Scalar(Value),
    /// A slice, a delegate or an exception.
    Pair(Value, Value),
}

impl From<Value> for Held {
    fn from(value: Value) -> Self {
        Held::Scalar(value)
    }
}

impl Held {
    pub fn of(values: &[Value]) -> Held {
        match *values {
            [] => Held::Nothing,
            [only] => Held::Scalar(only),
            [first, second, ..] => Held::Pair(first, second),
        }
    }

    pub fn scalar(self) -> Value {
        let Held::Scalar(value) = self else { panic!("a scalar was expected, not {self:?}") };
        value
    }

    pub fn pair(self) -> (Value, Value) {
        let Held::Pair(first, second) = self else { panic!("a pair was expected, not {self:?}") };
        (first, second)
    }

    pub fn values(self) -> SmallVec<[Value; 2]> {
        match self {
            Held::Nothing => SmallVec::new(),
            Held::Scalar(value) => SmallVec::from_slice(&[value]),
            Held::Pair(first, second) => SmallVec::from_buf([first, second]),
        }
    }
}

fn is_signed(form: Form) -> bool {
    matches!(form, Form::Number(basic) | Form::Vector(basic, _) if !basic.is_unsigned())
}

impl Translator<'_, '_> {
    pub(super) fn held(&mut self, value: ir::Value) -> Checked<Held> {
        if let Some(held) = self.values[value.0 as usize] {
            return Ok(held);
        }
        let (ty, second) = self.emitter.types_of(self.source.form(value))?;
        let held = match self.source.origin(value) {
            Origin::Computed | Origin::Parameter => panic!("`{}` uses a value before it has one", self.func.name),
            Origin::Int(bits) => self.builder.constant(ty, bits.into()).into(),
            Origin::Float(real) => self.builder.constant(ty, Emitter::float_bits(real, ty.element())).into(),
            Origin::Zero => match second {
                Some(second) => Held::Pair(self.builder.constant(ty, 0), self.builder.constant(second, 0)),
                None => self.builder.constant(ty, 0).into(),
            },
            Origin::Slot(id) => {
                let ir::Slot { size, align, .. } = self.source.slots[id.0 as usize];
                let slot = self.slots[id.0 as usize].unwrap_or_else(|| self.room_for_registers(Extent { size, align }));
                (*self.slots[id.0 as usize].insert(slot)).into()
            }
            Origin::Function(func) => self.builder.address_of(self.emitter.function_address(func)?).into(),
        };
        self.values[value.0 as usize] = Some(held);
        Ok(held)
    }

    pub(super) fn scalar(&mut self, value: ir::Value) -> Checked<Value> {
        Ok(self.held(value)?.scalar())
    }

    pub(super) fn address(&mut self, address: ir::Address) -> Checked<Address> {
        Ok(Address::from(self.scalar(address.base)?).plus(address.offset))
    }

    pub(super) fn pointer(&mut self, address: ir::Address) -> Checked<Value> {
        let address = self.address(address)?;
        Ok(self.builder.pointer(address))
    }

    pub(super) fn static_pointer(&mut self, pointer: Pointer) -> Value {
        let Some(symbol) = pointer.target else { return self.builder.constant(Type::Pointer, pointer.offset.into()) };
        let base = self.builder.address_of(symbol);
        self.builder.pointer(Address::from(base).plus(pointer.offset))
    }

    pub(super) fn load_scalar(&mut self, ty: Type, address: Address) -> Value {
        let stored = if ty == Type::Bool { Type::I8 } else { ty };
        let value = self.builder.load(stored, address, self.emitter.target.assumed_alignment(stored));
        self.builder.convert(Conversion::Truncate, value, ty)
    }

    pub(super) fn store_scalar(&mut self, value: Value, address: Address) {
        let value = self.widen_bool(value);
        self.builder.store(value, address, self.emitter.target.assumed_alignment(self.builder.type_of(value)));
    }

    /// A `bool` as the byte that holds it in memory. Any other value stays as it is.
    pub(super) fn widen_bool(&mut self, value: Value) -> Value {
        match self.builder.type_of(value) {
            Type::Bool => self.builder.convert(Conversion::ZeroExtend, value, Type::I8),
            _ => value,
        }
    }

    pub(super) fn load(&mut self, (first, second): (Type, Option<Type>), address: Address) -> Held {
        let first = self.load_scalar(first, address);
        match second {
            Some(second) => Held::Pair(first, self.load_scalar(second, address.plus(self.emitter.target.word_size))),
            None => first.into(),
        }
    }

    pub(super) fn load_form(&mut self, form: Form, address: Address) -> Checked<Held> {
        let types = self.emitter.types_of(form)?;
        Ok(self.load(types, address))
    }

    pub(super) fn store(&mut self, held: Held, address: Address) {
        for (value, index) in held.values().into_iter().zip(0..) {
            self.store_scalar(value, address.plus(index * self.emitter.target.word_size));
        }
    }

    /// The address of a copy of the value.
    pub(super) fn spill(&mut self, held: Held) -> Value {
        let bits =
            held.values().iter().map(|&value| self.builder.type_of(value).bits().unwrap_or(64).max(64)).sum::<u32>();
        let size = (bits / 8).next_power_of_two();
        let slot = self.builder.slot(size.into(), size.min(16));
        self.store(held, slot.into());
        slot
    }

    /// Stores a type's default value.
    pub(super) fn initialize(&mut self, address: Address, ty: model::Type) -> Checked<Held> {
        let size = self.emitter.checker.size_of(ty)?;
        if self.emitter.checker.is_zero_initialized(ty)? {
            self.builder.clear(address, size, 1);
        } else {
            let initializer = self.builder.address_of(self.emitter.initializer_to_copy(ty)?);
            self.builder.copy(address, initializer.into(), size, 1);
        }
        Ok(Held::Nothing)
    }

    pub(super) fn store_constant(&mut self, address: ir::Address, constant: Expr) -> Checked<Held> {
        let (address, image) = (self.address(address)?, self.emitter.constant_image(constant)?);
        let size = image.extent.size;
        if image.is_zero() {
            self.builder.clear(address, size, 1);
        } else {
            let bytes = self.builder.address_of(self.emitter.literal(image));
            self.builder.copy(address, bytes.into(), size, 1);
        }
        Ok(Held::Nothing)
    }

    pub(super) fn compare_with_zero(&mut self, comparison: Comparison, value: Value) -> Value {
        let zero = self.builder.constant(self.builder.type_of(value), 0);
        self.builder.compare(comparison, value, zero)
    }

    pub(super) fn pointer_to_word(&mut self, pointer: Value) -> Value {
        self.builder.convert(Conversion::PointerToInteger, pointer, self.emitter.target.word)
    }

    pub(super) fn distance(&mut self, left: ir::Value, right: ir::Value, scale: u64) -> Checked<Value> {
        let [left, right] = [self.scalar(left)?, self.scalar(right)?].map(|pointer| self.pointer_to_word(pointer));
        let bytes = self.builder.binary(BinaryOp::Subtract, left, right);
        if scale <= 1 {
            return Ok(bytes);
        }
        let scale = self.builder.word(scale);
        Ok(self.builder.binary(BinaryOp::Divide, bytes, scale))
    }

    pub(super) fn unary(&mut self, op: model::UnaryOp, operand: ir::Value) -> Checked<Value> {
        let operand = self.scalar(operand)?;
        Ok(self
            .builder
            .unary(if op == model::UnaryOp::Negate { UnaryOp::Negate } else { UnaryOp::Complement }, operand))
    }

    pub(super) fn binary(&mut self, op: model::BinaryOp, left: ir::Value, right: ir::Value) -> Checked<Value> {
        let by_sign = |signed, unsigned| if is_signed(self.source.form(left)) { signed } else { unsigned };
        let op = match op {
            model::BinaryOp::Add => BinaryOp::Add,
            model::BinaryOp::Subtract => BinaryOp::Subtract,
            model::BinaryOp::Multiply => BinaryOp::Multiply,
            model::BinaryOp::Divide => by_sign(BinaryOp::Divide, BinaryOp::DivideUnsigned),
            model::BinaryOp::Remainder => by_sign(BinaryOp::Remainder, BinaryOp::RemainderUnsigned),
            model::BinaryOp::And => BinaryOp::And,
            model::BinaryOp::Or => BinaryOp::Or,
            model::BinaryOp::Xor => BinaryOp::Xor,
            model::BinaryOp::ShiftLeft => BinaryOp::ShiftLeft,
            model::BinaryOp::ShiftRight => by_sign(BinaryOp::ShiftRight, BinaryOp::ShiftRightUnsigned),
            model::BinaryOp::UnsignedShiftRight => BinaryOp::ShiftRightUnsigned,
            model::BinaryOp::Power => unreachable!("the checker makes it a call"),
        };
        let (left, right) = (self.scalar(left)?, self.scalar(right)?);
        Ok(self.builder.binary(op, left, right))
    }

    pub(super) fn compare(
        &mut self,
        comparison: model::Comparison,
        left: ir::Value,
        right: ir::Value,
        result: Form,
    ) -> Checked<Value> {
        let by_sign = |signed, unsigned| if is_signed(self.source.form(left)) { signed } else { unsigned };
        let comparison = match comparison {
            model::Comparison::Equal | model::Comparison::Identical => Comparison::Equal,
            model::Comparison::NotEqual | model::Comparison::NotIdentical => Comparison::NotEqual,
            model::Comparison::Less => by_sign(Comparison::Less, Comparison::Below),
            model::Comparison::LessOrEqual => by_sign(Comparison::LessOrEqual, Comparison::BelowOrEqual),
            model::Comparison::Greater => by_sign(Comparison::Greater, Comparison::Above),
            model::Comparison::GreaterOrEqual => by_sign(Comparison::GreaterOrEqual, Comparison::AboveOrEqual),
        };
        let (left, right) = (self.scalar(left)?, self.scalar(right)?);
        let outcome = self.builder.compare(comparison, left, right);
        let (mask @ Type::Vector(lane, count), _) = self.emitter.types_of(result)? else { return Ok(outcome) };
        let integer = match lane {
            Lane::F32 => Lane::I32,
            Lane::F64 => Lane::I64,
            integer => integer,
        };
        let bits = self.builder.convert(Conversion::SignExtend, outcome, Type::Vector(integer, count));
        Ok(self.builder.convert(Conversion::Reinterpret, bits, mask))
    }

    pub(super) fn convert(&mut self, operand: ir::Value, to: Form) -> Checked<Value> {
        let (value, from) = (self.scalar(operand)?, self.source.form(operand));
        let (ty, _) = self.emitter.types_of(to)?;
        if let Form::Vector(..) = from {
            return Ok(self.builder.convert(Conversion::Reinterpret, value, ty));
        }
        let scalar = self.convert_scalar(value, is_signed(from), ty.element(), is_signed(to));
        Ok(self.builder.convert(Conversion::Splat, scalar, ty))
    }

    fn convert_scalar(&mut self, value: Value, from_signed: bool, to: Type, to_signed: bool) -> Value {
        use Conversion::*;
        let from = self.builder.type_of(value);
        let narrows = from.bits() > to.bits();
        let conversion = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            _ if from == Type::Pointer => {
                let address = self.pointer_to_word(value);
                return self.convert_scalar(address, false, to, to_signed);
            }
            _ if to == Type::Pointer => {
                let address = self.convert_scalar(value, from_signed, self.emitter.target.word, false);
                return self.builder.convert(IntegerToPointer, address, to);
            }
            (true, true) if narrows => FloatTruncate,
            (true, true) => FloatExtend,
            (true, false) if to_signed => FloatToSigned,
            (true, false) => FloatToUnsigned,
            (false, true) if from_signed => SignedToFloat,
            (false, true) => UnsignedToFloat,
            (false, false) if narrows => Truncate,
            (false, false) if from_signed => SignExtend,
            (false, false) => ZeroExtend,
        };
        self.builder.convert(conversion, value, to)
    }
}
