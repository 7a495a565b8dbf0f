//! Calls: the program's own, and those to the runtime.

use martite_ir::{self as ir, Handling, Origin};
use martite_machine::{Address, Callee, Instruction, Parameter, Passing, Type, Value};
use martite_model::{self as model, Checked, Entity};
use smallvec::SmallVec;

use super::{Held, Translator};
use crate::abi::{Convention, Extent, Shape};
use crate::item::Item;
use crate::target::Family;

/// The record that a `va_list` points at.
pub(super) const VARIADIC_RECORD: Extent = Extent { size: 24, align: 8 };

/// An argument for one of druntime's templates, which decides whether it wants the value or its address.
#[derive(Clone, Copy)]
pub(super) enum HookArgument {
    Value(Held, model::Type),
    Place(Value, model::Type),
}

impl Translator<'_, '_> {
    pub(super) fn call(&mut self, call: &ir::Call) -> Checked<Held> {
        let callee = match self.source.origin(call.callee) {
            Origin::Function(func) => match super::intrinsic::pragma_of(func) {
                Some(pragma) => return self.intrinsic(func, pragma, call),
                None => Callee::Direct(self.emitter.symbol(Item::Function(func))?),
            },
            _ => Callee::Indirect(self.scalar(call.callee)?),
        };
        let fixed = usize::from(call.signature.is_d_variadic()) + call.signature.params.len();
        let variadic = call.arguments.iter().skip(fixed).map(|argument| argument.ty);
        let convention = self.emitter.convention(call.signature, call.context.is_some(), variadic)?;
        let mut arguments = SmallVec::<[Held; 6]>::new();
        for value in call.context.map(Some).into_iter().chain(call.arguments.iter().map(|argument| argument.value)) {
            arguments.push(value.map_or(Ok(Held::Nothing), |value| self.held(value))?);
        }
        let result_address = call.result_address.map(|address| self.scalar(address)).transpose()?;
        Ok(self.call_with(callee, convention, &arguments, result_address))
    }

    /// Aggregates among the arguments are given by their addresses.
    fn call_with(
        &mut self,
        callee: Callee,
        convention: Convention,
        arguments: &[Held],
        result_address: Option<Value>,
    ) -> Held {
        let mut registers = SmallVec::<[Value; 8]>::new();
        if let Shape::Memory(extent) | Shape::Indirect(extent) = convention.result {
            registers.push(result_address.unwrap_or_else(|| self.builder.slot(extent.size, extent.align)));
        }
        for (&shape, &argument) in convention.arguments.iter().zip(arguments) {
            match shape {
                Shape::Nothing => {}
                Shape::StackedPair(_) => registers.push(self.spill(argument)),
                Shape::Parts(first, second, extent) => {
                    let mut address = argument.scalar();
                    if !self.has_room_for_parts(first, second, extent, address) {
                        let original = std::mem::replace(&mut address, self.room_for_registers(extent));
                        self.builder.copy(address.into(), original.into(), extent.size, 1);
                    }
                    registers.extend(self.load_parts(first, second, address.into()));
                }
                Shape::Scalar(_) | Shape::Pair(_) | Shape::Memory(_) | Shape::Indirect(_) => {
                    registers.extend(argument.values())
                }
            }
        }
        let results = self.builder.call(callee, convention.signature, &registers, self.unwind);
        match (convention.result, result_address) {
            (Shape::Scalar(_) | Shape::Pair(_), _) => return Held::of(&results),
            (Shape::Parts(first, second, extent), Some(address))
                if self.has_room_for_parts(first, second, extent, address) =>
            {
                self.store_parts(first, second, &results, address.into());
            }
            (Shape::Parts(first, second, extent), Some(address)) => {
                let room = self.room_for_registers(extent);
                self.store_parts(first, second, &results, room.into());
                self.builder.copy(address.into(), room.into(), extent.size, 1);
            }
            _ => {}
        }
        Held::Nothing
    }

    /// Whether whole registers of these types may be moved to and from the aggregate at `address`.
    fn has_room_for_parts(&self, first: Type, second: Option<Type>, extent: Extent, address: Value) -> bool {
        let fits = |(ty, offset): (Type, u64)| offset + u64::from(ty.bits().unwrap_or(64) / 8) <= extent.size;
        Shape::parts(first, second).all(fits) || self.padded_slots.get(&address) == Some(&extent.size)
    }

    /// A slot that is long enough to take its last register whole, if its contents could travel in registers.
    pub(super) fn room_for_registers(&mut self, Extent { size, align }: Extent) -> Value {
        let padded = if (1..16).contains(&size) { size.next_power_of_two() } else { size };
        let slot = self.builder.slot(padded, align.max(1));
        if padded != size {
            self.padded_slots.insert(slot, size);
        }
        slot
    }

    pub(super) fn load_parts(&mut self, first: Type, second: Option<Type>, address: Address) -> SmallVec<[Value; 2]> {
        Shape::parts(first, second).map(|(ty, offset)| self.builder.load(ty, address.plus(offset), 1)).collect()
    }

    pub(super) fn store_parts(&mut self, first: Type, second: Option<Type>, values: &[Value], address: Address) {
        for ((_, offset), &value) in Shape::parts(first, second).zip(values) {
            self.builder.store(value, address.plus(offset), 1);
        }
    }

    /// Calls a function of druntime or of the C library. No argument is narrower than 32 bits.
    pub(super) fn call_external(
        &mut self,
        name: &str,
        arguments: &[Held],
        result: Shape,
        never_returns: bool,
    ) -> Checked<Held> {
        let ty = |value| self.builder.type_of(value);
        let shape = |argument: &Held| match *argument {
            Held::Nothing => Shape::Nothing,
            Held::Scalar(value) => Shape::Scalar(Parameter::plain(ty(value))),
            Held::Pair(first, second) => Shape::Pair([ty(first), ty(second)]),
        };
        let mut convention = self.emitter.assign_registers(result, arguments.iter().map(shape).collect(), None)?;
        convention.signature.never_returns = never_returns;
        let callee = Callee::Direct(self.emitter.external_function(name));
        Ok(self.call_with(callee, convention, arguments, None))
    }

    pub(super) fn call_runtime(&mut self, name: &str, arguments: &[Held], result: Option<Type>) -> Checked<Held> {
        self.call_external(
            name,
            arguments,
            result.map_or(Shape::Nothing, |ty| Shape::Scalar(Parameter::plain(ty))),
            false,
        )
    }

    /// Calls a function that gives newly allocated memory.
    pub(super) fn allocate(&mut self, name: &str, arguments: &[Held], size: u64, is_finalized: bool) -> Checked<Value> {
        // A finaliser reads the memory after the program has let go of it, so no store to it is dead.
        let passing = if is_finalized { Passing::Plain } else { Passing::FreshMemory { size } };
        let result = Shape::Scalar(Parameter { ty: Type::Pointer, passing });
        Ok(self.call_external(name, arguments, result, false)?.scalar())
    }

    /// Calls one of the templates that `object.d` provides. Its result is a scalar or a pair, if anything.
    pub(super) fn call_hook(
        &mut self,
        name: &'static str,
        types: &[model::Type],
        arguments: &[HookArgument],
    ) -> Checked<Held> {
        let emitter = &mut *self.emitter;
        let given = arguments.iter().map(|&(HookArgument::Value(_, ty) | HookArgument::Place(_, ty))| ty);
        let key = (name, types.iter().copied().chain(given).collect::<Vec<_>>());
        let hook = match emitter.memo.hooks.get(&key) {
            Some(&hook) => hook,
            None => {
                let explicit: Vec<_> = types.iter().copied().map(Entity::Type).collect();
                let hook = emitter.checker.runtime_hook(name, &explicit, &key.1[types.len()..], emitter.span)?;
                *emitter.memo.hooks.entry(key).or_insert(hook)
            }
        };
        let callee = Callee::Direct(emitter.symbol(Item::Function(hook))?);
        let signature = hook.signature();
        if signature.params.len() != arguments.len() || Handling::of_result(signature) == Handling::Memory {
            return Err(
                emitter.error("misdeclared-runtime-type", format!("`object.{name}` has an unexpected signature"))
            );
        }
        let has_context = hook.context.get() != model::Context::None;
        let convention = emitter.convention(signature, has_context, std::iter::empty())?;
        let mut passed = SmallVec::<[Held; 4]>::new();
        passed.extend(has_context.then(|| self.builder.null().into()));
        for (param, &argument) in signature.params.iter().zip(arguments) {
            passed.push(match (argument, Handling::of(param.ty)) {
                (HookArgument::Value(value, _), _) if param.is_reference() => self.spill(value).into(),
                (HookArgument::Value(value, _), _) => value,
                (HookArgument::Place(address, _), Handling::Direct(form)) if !param.is_reference() => {
                    self.load_form(form, address.into())?
                }
                (HookArgument::Place(address, _), _) => address.into(),
            });
        }
        Ok(self.call_with(callee, convention, &passed, None))
    }

    /// A new `va_list` record in the frame.
    pub(super) fn variadic_record(&mut self) -> Checked<Value> {
        if self.emitter.target.family != Family::SystemV {
            return Err(self
                .emitter
                .error("unsupported-target", "reading variadic arguments is not supported on this target"));
        }
        Ok(self.builder.slot(VARIADIC_RECORD.size, VARIADIC_RECORD.align))
    }

    pub(super) fn start_variadic(&mut self) -> Checked<Value> {
        if self.builder.function.signature.variadic_after.is_none() {
            return Err(self.emitter.error("not-variadic", "`va_start` needs a function with a `...` parameter"));
        }
        let record = self.variadic_record()?;
        self.builder.push(Instruction::StartVariadic { record });
        Ok(record)
    }
}
