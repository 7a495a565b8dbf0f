//! The atomic operations of `ldc.intrinsics`.

use martite_ir::{self as ir, Handling};
use martite_machine::{Access, Address, AtomicOp, Instruction, Ordering, Type, Value};
use martite_model::{self as model, Checked, Func};

use super::{Held, Translator};

const UPDATES: [(&str, AtomicOp); 11] = [
    ("xchg", AtomicOp::Exchange),
    ("add", AtomicOp::Add),
    ("sub", AtomicOp::Subtract),
    ("and", AtomicOp::And),
    ("nand", AtomicOp::Nand),
    ("or", AtomicOp::Or),
    ("xor", AtomicOp::Xor),
    ("max", AtomicOp::Max),
    ("min", AtomicOp::Min),
    ("umax", AtomicOp::MaxUnsigned),
    ("umin", AtomicOp::MinUnsigned),
];

/// The size of a value that is read and written atomically, which is also its alignment.
fn size_of(ty: Type, word_size: u64) -> u32 {
    ty.bits().map_or(word_size as u32, |bits| bits / 8)
}

impl Translator<'_, '_> {
    pub(super) fn atomic(
        &mut self,
        func: Func,
        pragma: (&str, &str),
        call: &ir::Call,
        arguments: &[Held],
    ) -> Checked<Held> {
        let word_size = self.emitter.target.word_size;
        match (pragma.0, arguments) {
            ("LDC_fence", &[ordering, scope]) => {
                let single_thread = self.constant_argument(scope)? == 0;
                if let Some(ordering) = self.ordering(ordering)? {
                    self.builder.push(Instruction::Fence { ordering, single_thread });
                }
                Ok(Held::Nothing)
            }
            ("LDC_atomic_load", &[Held::Scalar(address), ordering]) => {
                let (ty, access) = (self.atomic_type(call.signature.result)?, self.access(ordering)?);
                let (address, align) = (address.into(), size_of(ty, word_size));
                let value = self.builder.compute(ty, |result| Instruction::Load { result, address, align, access });
                self.atomic_result(value, call)
            }
            ("LDC_atomic_store", &[value, Held::Scalar(address), ordering]) => {
                let (value, access) = (self.atomic_operand(value, call.arguments[0].ty)?, self.access(ordering)?);
                let align = size_of(self.builder.type_of(value), word_size);
                self.builder.push(Instruction::Store { value, address: address.into(), align, access });
                Ok(Held::Nothing)
            }
            ("LDC_atomic_rmw", &[Held::Scalar(address), operand, ordering]) => {
                let Some(&(_, op)) = UPDATES.iter().find(|(name, _)| *name == pragma.1) else {
                    return Err(self.misdeclared(func));
                };
                let ty = call.arguments[1].ty;
                let operand = if ty.is_floating() { operand.scalar() } else { self.atomic_operand(operand, ty)? };
                let (ty, ordering) =
                    (self.builder.type_of(operand), self.ordering(ordering)?.unwrap_or(Ordering::Relaxed));
                let old = self.builder.compute(ty, |result| Instruction::AtomicUpdate {
                    result,
                    op,
                    address,
                    operand,
                    ordering,
                });
                self.atomic_result(old, call)
            }
            ("LDC_atomic_cmp_xchg", &[Held::Scalar(address), expected, replacement, success, failure, weak]) => {
                let (ty, Some(outcome)) = (call.arguments[1].ty, call.result_address) else {
                    return Err(self.misdeclared(func));
                };
                let (expected, replacement) =
                    (self.atomic_operand(expected, ty)?, self.atomic_operand(replacement, ty)?);
                let orderings =
                    [self.ordering(success)?, self.ordering(failure)?].map(|it| it.unwrap_or(Ordering::Relaxed));
                let (weak, ty) = (self.constant_argument(weak)? != 0, self.builder.type_of(expected));
                let results = [self.builder.result(ty), self.builder.result(Type::Bool)];
                self.builder.push(Instruction::CompareExchange {
                    results,
                    address,
                    expected,
                    replacement,
                    orderings,
                    weak,
                });
                let outcome = Address::from(self.scalar(outcome)?);
                self.store_scalar(results[0], outcome);
                self.store_scalar(results[1], outcome.plus(size_of(ty, word_size).into()));
                Ok(Held::Nothing)
            }
            _ => Err(self.misdeclared(func)),
        }
    }

    fn constant_argument(&mut self, argument: Held) -> Checked<u128> {
        let bits = if let Held::Scalar(value) = argument { self.builder.constant_bits(value) } else { None };
        bits.ok_or_else(|| {
            self.emitter.error("intrinsic-needs-constant", "an atomic operation's options must be constants")
        })
    }

    /// An `AtomicOrdering`, of which the first is not atomic at all.
    fn ordering(&mut self, argument: Held) -> Checked<Option<Ordering>> {
        Ok(Some(match self.constant_argument(argument)? {
            0 => return Ok(None),
            1 => Ordering::Unordered,
            2 => Ordering::Relaxed,
            3 | 4 => Ordering::Acquire,
            5 => Ordering::Release,
            6 => Ordering::AcquireRelease,
            _ => Ordering::Sequential,
        }))
    }

    fn access(&mut self, ordering: Held) -> Checked<Access> {
        Ok(self.ordering(ordering)?.map_or(Access::Plain, Access::Atomic))
    }

    /// The pointer or integer that stands for a value in an atomic operation.
    fn atomic_type(&mut self, ty: model::Type) -> Checked<Type> {
        if Handling::of(ty) == Handling::Direct(ir::Form::Pointer) {
            return Ok(Type::Pointer);
        }
        Type::integer(self.emitter.checker.size_of(ty)?).ok_or_else(|| {
            self.emitter
                .error("atomic-size", format!("`{ty}` is not 1, 2, 4, 8 or 16 bytes long, so it cannot be atomic"))
        })
    }

    fn atomic_operand(&mut self, value: Held, ty: model::Type) -> Checked<Value> {
        let wanted = self.atomic_type(ty)?;
        let address = match value {
            Held::Scalar(address) if Handling::of(ty) == Handling::Memory => address,
            Held::Scalar(value) if self.builder.type_of(value) == wanted => return Ok(value),
            _ => self.spill(value),
        };
        Ok(self.load_scalar(wanted, address.into()))
    }

    fn atomic_result(&mut self, value: Value, call: &ir::Call) -> Checked<Held> {
        if let Handling::Direct(form) = Handling::of_result(call.signature) {
            if self.emitter.types_of(form)? == (self.builder.type_of(value), None) {
                return Ok(value.into());
            }
            let address = self.spill(value.into());
            return self.load_form(form, address.into());
        }
        if let Some(address) = call.result_address {
            let address = self.scalar(address)?;
            self.store_scalar(value, address.into());
        }
        Ok(Held::Nothing)
    }
}
