//! Copying and destroying values that have postblits, copy constructors, destructors or invariants.

use martite_ir::{Address, Gate, Op, Value};
use martite_model::{BinaryOp, Checked, Copier, Expr, Func, Type};

use crate::builder::{Elements, Lowerer};
use crate::cleanup::{Action, Throws, When};

/// How a value gets to a new place.
#[derive(Clone, Copy)]
pub(crate) enum Transfer {
    Move,
    /// By the copier for a source of this type.
    Copy(Type),
}

impl Lowerer<'_> {
    fn destructor(&mut self, ty: Type) -> Checked<Option<Func>> {
        ty.innermost().as_struct().map_or(Ok(None), |aggregate| self.checker.destructor(aggregate))
    }

    pub(crate) fn needs_destruction(&mut self, ty: Type) -> Checked<bool> {
        Ok(self.destructor(ty)?.is_some())
    }

    /// Of a static array, its innermost element's.
    pub(crate) fn copier(&mut self, from: Type, to: Type) -> Checked<Option<Copier>> {
        let (from, to) = (from.innermost(), to.innermost());
        if from.as_struct().is_some() && from.as_struct() == to.as_struct() {
            self.checker.copier(from, to)
        } else {
            Ok(None)
        }
    }

    /// The elements of a static array at `address`, and their type.
    fn array_at(&mut self, address: Address, ty: Type) -> Option<(Elements, Type)> {
        Some((Elements { length: self.size(ty.array_length()?), start: address }, ty.element()?))
    }

    pub(crate) fn destroy(&mut self, address: Address, ty: Type) -> Checked<()> {
        let Some(destructor) = self.destructor(ty)? else { return Ok(()) };
        match self.array_at(address, ty) {
            Some((elements, element)) => self.destroy_elements(elements, element),
            None => self.call_method(destructor, address, None),
        }
    }

    /// Last first.
    pub(crate) fn destroy_elements(&mut self, elements: Elements, element: Type) -> Checked<()> {
        let (scale, one) = (self.checker.size_of(element)?, self.size(1));
        let last = self.size_arithmetic(BinaryOp::Subtract, elements.length, one);
        self.for_each_index(elements.length, |cx, index| {
            let index = cx.binary(BinaryOp::Subtract, last, index);
            let address = cx.element_address(elements.start, index, scale);
            cx.destroy(address, element)
        })
    }

    /// Ends the life of a `scope` object.
    pub(crate) fn finalize(&mut self, object: Value, ty: Type) -> Checked<()> {
        let class = ty.as_class().expect("only objects are finalised");
        if class.is_cpp() {
            let Some(destructor) = self.checker.destructor(class)? else { return Ok(()) };
            let (exists, done) = (self.is_not_zero(object), self.new_block());
            self.continue_if(exists, done);
            self.checker.class_shape(class)?;
            if destructor.vtable_slot.get().is_some() {
                self.call_virtually(destructor, object)?;
            } else {
                self.call_method(destructor, object.into(), None)?;
            }
            self.fall_into(done);
            return Ok(());
        }
        let object = self.as_root_object(object, class)?;
        self.emit_throwing(Op::Finalize(object), Throws::Errors)
    }

    pub(crate) fn postblit(&mut self, address: Address, ty: Type) -> Checked<()> {
        let Some(Copier::Postblit(postblit)) = self.copier(ty, ty)? else { return Ok(()) };
        let Some((elements, element)) = self.array_at(address, ty) else {
            return self.call_method(postblit, address, None);
        };
        let scale = self.checker.size_of(element)?;
        self.for_each_index(elements.length, |cx, index| {
            let address = cx.element_address(address, index, scale);
            cx.postblit(address, element)
        })
    }

    pub(crate) fn copy_construct(&mut self, to: Address, ty: Type, from: Address, source: Type) -> Checked<()> {
        let Some(copier) = self.copier(source, ty)? else { return self.copy_bits(to, from, ty) };
        if let Some((elements, element)) = self.array_at(to, ty) {
            return self.copy_construct_elements(elements, element, from, source.element().unwrap_or(source));
        }
        match copier {
            Copier::Postblit(postblit) => {
                self.copy_bits(to, from, ty)?;
                self.call_method(postblit, to, None)
            }
            Copier::Constructor(constructor) => {
                self.initialize(to, ty.base())?;
                let layout = self.checker.layout(ty.as_struct().expect("only structs have copiers"))?;
                if let Some(context) = layout.context_field.map(|field| field.offset.get()) {
                    self.copy_bytes(to.plus(context), from.plus(context), self.pointer_size());
                }
                self.call_method(constructor, to, Some(from))
            }
        }
    }

    pub(crate) fn copy_construct_elements(
        &mut self,
        to: Elements,
        element: Type,
        from: Address,
        source: Type,
    ) -> Checked<()> {
        let scale = self.checker.size_of(element)?;
        if self.copier(source, element)?.is_none() {
            let size = self.scaled(to.length, scale);
            self.emit(Op::Copy { to: to.start, from, size });
            return Ok(());
        }
        self.construct_each(to, element, |cx, address, index| {
            let from = cx.element_address(from, index, scale);
            cx.copy_construct(address, element, from, source)
        })
    }

    /// Calls `construct` with each element's address and index. If one throws, those before it are destroyed.
    pub(crate) fn construct_each(
        &mut self,
        elements: Elements,
        element: Type,
        construct: impl FnOnce(&mut Self, Address, Value) -> Checked<()>,
    ) -> Checked<()> {
        let (count, scale) = (self.slot_for(self.model.size_t(), None)?, self.checker.size_of(element)?);
        let undo = Action::DestroyElements { start: elements.start, count, element };
        let guard =
            if self.needs_destruction(element)? { Some(self.push_cleanup(undo, When::Unwinding)?) } else { None };
        self.repeat(count, elements.length, |cx, index| {
            let address = cx.element_address(elements.start, index, scale);
            construct(cx, address, index)
        })?;
        self.hand_over(guard.as_slice());
        Ok(())
    }

    pub(crate) fn transfer(&mut self, to: Address, ty: Type, from: Address, transfer: Transfer) -> Checked<()> {
        match transfer {
            Transfer::Move => self.copy_bits(to, from, ty),
            Transfer::Copy(source) => self.copy_construct(to, ty, from, source),
        }
    }

    /// Puts a value in the place of another, then destroys the old one.
    pub(crate) fn replace(&mut self, to: Address, ty: Type, from: Address, transfer: Transfer) -> Checked<()> {
        if !self.needs_destruction(ty)? {
            return self.transfer(to, ty, from, transfer);
        }
        let old = self.slot_for(ty, None)?;
        self.copy_bits(old, to, ty)?;
        self.transfer(to, ty, from, transfer)?;
        self.destroy(old, ty)
    }

    /// Gives whether the operand is not null.
    pub(crate) fn check_invariant(&mut self, operand: Expr) -> Checked<Value> {
        let object = self.value(operand)?;
        let (exists, done) = (self.is_not_zero(object), self.new_block());
        self.continue_if(exists, done);
        self.gated(Gate::Invariants, |cx| {
            match (operand.ty.as_class(), operand.ty.pointee().and_then(Type::as_struct)) {
                (Some(class), _) if !class.is_interface() && !class.is_cpp() => {
                    cx.emit_throwing(Op::ObjectInvariant(object), Throws::Anything)
                }
                (_, Some(aggregate)) if !aggregate.is_opaque => match cx.checker.invariant(aggregate)? {
                    Some(invariant) => cx.call_method(invariant, object.into(), None),
                    None => Ok(()),
                },
                _ => Ok(()),
            }
        })?;
        self.fall_into(done);
        Ok(exists)
    }
}
