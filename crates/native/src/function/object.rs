//! Class objects: virtual methods, casts, dynamic types, and their flight as exceptions.

use martite_ir as ir;
use martite_machine::{Address, Comparison, Inlining, Instruction, Type, UnaryOp, Value};
use martite_model::{Aggregate, Checked, Func};

use super::call::HookArgument;
use super::{Held, Translator};
use crate::item::Item;
use crate::target::System;

impl Translator<'_, '_> {
    fn load_pointer(&mut self, table: Value, index: u64) -> Value {
        self.load_scalar(Type::Pointer, Address::from(table).plus(index * self.emitter.target.word_size))
    }

    pub(super) fn look_up_virtual(&mut self, method: Func, object: ir::Value) -> Checked<Value> {
        self.emitter.checker.class_shape(method.this_aggregate().expect("a virtual function is a method"))?;
        let Some(slot) = method.vtable_slot.get() else {
            return Ok(self.builder.address_of(self.emitter.symbol(Item::Function(method))?));
        };
        let object = self.scalar(object)?;
        let vtable = self.load_pointer(object, 0);
        Ok(self.load_pointer(vtable, slot.into()))
    }

    pub(super) fn cast_object(&mut self, value: ir::Value, from: Aggregate, to: Aggregate) -> Checked<Value> {
        let object = self.scalar(value)?;
        let offset = if to.is_interface() { self.emitter.checker.interface_offset(from, to)? } else { None };
        Ok(match offset {
            Some(0) => object,
            Some(offset) => {
                let moved = self.builder.pointer(Address::from(object).plus(offset));
                let is_null = self.compare_with_zero(Comparison::Equal, object);
                self.builder.select(is_null, object, moved)
            }
            // A C++ object does not say what its type is, so the cast is taken on trust.
            None if from.is_cpp() && to.is_cpp() => object,
            None if from.is_cpp() => self.builder.null(),
            // Among classes the runtime compares depths, which is quicker than its search from an interface.
            None if from.is_interface() && !to.is_interface() => {
                let (object, root) = (self.start_of_object(object), self.emitter.runtime_class("Object")?);
                match to == root {
                    true => object,
                    false => self
                        .call_hook("_d_cast", &[to.ty(), root.ty()], &[HookArgument::Value(object.into(), root.ty())])?
                        .scalar(),
                }
            }
            None => {
                let argument = self.by_value(value, from.ty())?;
                self.call_hook("_d_cast", &[to.ty(), from.ty()], &[argument])?.scalar()
            }
        })
    }

    /// The object that an interface reference, which may be null, points into. Its record ends with the offset.
    fn start_of_object(&mut self, reference: Value) -> Value {
        let (result, word) = (self.spill(reference.into()), self.emitter.target.word_size);
        let (adjust, done) = (self.builder.new_block(), self.builder.new_block());
        let is_null = self.compare_with_zero(Comparison::Equal, reference);
        self.builder.branch(is_null, done, adjust);
        self.builder.switch_to(adjust);
        let record = (0..2).fold(reference, |pointer, _| self.load_pointer(pointer, 0));
        let offset = self.load_scalar(self.emitter.target.word, Address::from(record).plus(3 * word));
        let back = self.builder.unary(UnaryOp::Negate, offset);
        let object = self.builder.index(reference, back, 1);
        self.store_scalar(object, result.into());
        self.builder.jump(done);
        self.builder.switch_to(done);
        self.load_pointer(result, 0)
    }

    /// The first entry of a class's vtable is its ClassInfo; that of an interface's leads to a record that starts with one.
    pub(super) fn class_info(&mut self, object: ir::Value, class: Aggregate) -> Checked<Value> {
        if class.is_cpp() {
            return Ok(self.builder.address_of(self.emitter.symbol(Item::ClassInfo(class))?));
        }
        let steps = if class.is_interface() { 3 } else { 2 };
        Ok((0..steps).fold(self.scalar(object)?, |pointer, _| self.load_pointer(pointer, 0)))
    }

    pub(super) fn call_on_object(&mut self, function: &str, object: ir::Value) -> Checked<Held> {
        let object = self.held(object)?;
        self.call_runtime(function, &[object], None)
    }

    pub(super) fn landing(&mut self, classes: &[Aggregate]) -> Checked<Held> {
        if self.emitter.target.system == System::Windows {
            return Err(self.emitter.error("unsupported-target", "exceptions are not supported on this target"));
        }
        self.builder.function.personality = Some(self.emitter.external_function("_d_eh_personality"));
        // In an optimised build, `isolate_handlers` decides.
        if !classes.is_empty() && !self.emitter.settings.optimizes {
            self.builder.function.attributes.inlining = Inlining::Never;
        }
        let catches = classes.iter().map(|&class| self.emitter.catch_type(class)).collect::<Checked<_>>()?;
        let results = [self.builder.result(Type::Pointer), self.builder.result(Type::I32)];
        self.builder.push(Instruction::Landing { results, catches });
        Ok(Held::of(&results))
    }

    pub(super) fn catches(&mut self, exception: ir::Value, class: Aggregate) -> Checked<Value> {
        let ((_, selector), symbol) = (self.held(exception)?.pair(), self.emitter.catch_type(class)?);
        let wanted = self.builder.compute(Type::I32, |result| Instruction::Selector { result, symbol });
        Ok(self.builder.compare(Comparison::Equal, selector, wanted))
    }

    pub(super) fn begin_catch(&mut self, exception: ir::Value, class: Aggregate) -> Checked<Held> {
        let (header, _) = self.held(exception)?.pair();
        let function = if class.is_cpp() { "__cxa_begin_catch" } else { "_d_eh_enter_catch" };
        self.call_runtime(function, &[header.into()], Some(Type::Pointer))
    }
}
