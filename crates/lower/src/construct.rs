//! Building values in place: literals, default values, constructors and `new`.

use martite_ir::{Address, Form, Handling, Heap, Op, Placement, Slot, Value, is_static_data};
use martite_model::{Allocation, Checked, Expr, ExprKind, NewClass, Store, Type, TypeKind};

use crate::builder::{Elements, Lowerer, element_of, form_of, is_in_memory};
use crate::cleanup::Throws;
use crate::place::{Place, field_place};

/// A constant with this many parts is copied from static data rather than stored part by part.
const FEWEST_PARTS_TO_COPY: usize = 8;

impl Lowerer<'_> {
    /// Builds a value of any type at an address that holds nothing yet, and that the expression does not use.
    pub(crate) fn build(&mut self, expr: Expr, to: Address) -> Checked<()> {
        use ExprKind::*;
        self.at(expr.span, |cx| match (Handling::of(expr.ty), expr.kind) {
            (Handling::Nothing, _) => cx.effect(expr),
            (_, Conditional(operands)) => cx.conditional(operands, |cx, arm| cx.build(arm, to)),
            (_, Comma(left, right)) => cx.effect(left).and_then(|()| cx.build(right, to)),
            (Handling::Memory | Handling::Direct(Form::Vector(..)), ArrayLiteral(_) | ArrayFill(_) | String(_)) => {
                cx.build_array(expr, to)
            }
            (Handling::Direct(_), _) => cx.value(expr).map(|value| cx.store(to, value)),
            (Handling::Memory, _) => cx.build_aggregate(expr, to),
        })
    }

    pub(crate) fn build_at(&mut self, expr: Expr, place: Place) -> Checked<()> {
        match place.bits {
            Some(_) => self.value(expr).map(|value| self.write(place, value)),
            None => self.build(expr, place.address),
        }
    }

    fn build_aggregate(&mut self, expr: Expr, to: Address) -> Checked<()> {
        use ExprKind::*;
        match expr.kind {
            Paint(operand) => self.build(operand, to),
            Init => self.initialize(to, expr.ty),
            StructLiteral(fields) => self.build_struct(expr, fields, to),
            Copy(source) => self.address(source).and_then(|from| self.copy_construct(to, expr.ty, from, source.ty)),
            Call(call) if !call.signature().returns_ref() => self.call(call, Some(to)).map(drop),
            Constructed(initial, constructor) => {
                self.build(initial, to)?;
                let this = self.pointer(to);
                self.call_on(this, constructor)
            }
            Cast(operand) if operand.ty.is_noreturn() => self.effect(operand),
            Complex(_) | Cast(_) | Unary(..) | Binary(..) if expr.ty.is_arithmetic() => self.build_complex(expr, to),
            Modify(modify) if modify.is_postfix => {
                let place = self.place(modify.target)?;
                self.copy_bits(to, place.address, expr.ty)?;
                self.modify_place(modify, place)
            }
            Cast(operand) if is_in_memory(operand.ty) => self.build(operand, to),
            Cast(operand) => self.reinterpreted_place(expr, operand).and_then(|from| self.copy_bits(to, from, expr.ty)),
            // The whole temporary is destroyed, so a part that outlives it is a copy.
            Field(..) | Index(..) if !expr.is_lvalue() => {
                self.address(expr).and_then(|from| self.copy_construct(to, expr.ty, from, expr.ty))
            }
            _ if expr.is_lvalue() || matches!(expr.kind, Move(_)) => {
                self.address(expr).and_then(|from| self.copy_bits(to, from, expr.ty))
            }
            _ => Err(self.unsupported("this expression as an aggregate")),
        }
    }

    pub(crate) fn copy_bits(&mut self, to: Address, from: Address, ty: Type) -> Checked<()> {
        self.checker.size_of(ty).map(|size| self.copy_bytes(to, from, size))
    }

    /// Stores `ty.init`.
    pub(crate) fn initialize(&mut self, to: Address, ty: Type) -> Checked<()> {
        match (Handling::of(ty), ty.kind) {
            (Handling::Nothing, _) => {}
            (Handling::Memory, _) if self.checker.is_zero_initialized(ty)? => self.clear(to, ty)?,
            (_, TypeKind::Struct(_)) => self.emit(Op::Initialize(to, ty)),
            (_, TypeKind::Array(element, length)) if is_in_memory(element) => {
                let (length, scale) = (self.size(length), self.checker.size_of(element)?);
                self.for_each_index(length, |cx, index| {
                    let address = cx.element_address(to, index, scale);
                    cx.initialize(address, element)
                })?;
            }
            _ => self.checker.default_value(ty).and_then(|default| self.build(default, to))?,
        }
        Ok(())
    }

    fn clear(&mut self, to: Address, ty: Type) -> Checked<()> {
        let size = self.checker.size_of(ty).map(|size| self.size(size))?;
        self.zero_bytes(to, size);
        Ok(())
    }

    fn build_struct(&mut self, literal: Expr, values: &[Option<Expr>], to: Address) -> Checked<()> {
        if values.len() >= FEWEST_PARTS_TO_COPY && is_static_data(literal) {
            self.emit(Op::StoreConstant(to, literal));
            return Ok(());
        }
        let layout = self.checker.layout(literal.ty.as_struct().expect("a struct literal is of a struct"))?;
        let given = || layout.fields.iter().zip(values).filter_map(|(&field, &value)| Some((field, value?)));
        let mut covered = 0;
        for (field, _) in given() {
            // A `real` has padding of its own.
            let is_dense = field.bit_field.get().is_none() && !field.ty().innermost().is_floating();
            if is_dense && field.offset.get() == covered {
                covered += self.checker.size_of(field.ty())?;
            }
        }
        if covered < layout.size {
            self.clear(to, literal.ty)?;
        }
        let mut guards = Vec::new();
        for (field, value) in given() {
            let place = field_place(to, field);
            self.build_at(value, place)?;
            self.guard(place.address, field.ty(), &mut guards)?;
        }
        self.hand_over(&guards);
        Ok(())
    }

    /// A static array or a vector.
    fn build_array(&mut self, literal: Expr, to: Address) -> Checked<()> {
        match literal.kind {
            ExprKind::ArrayLiteral(values) => self.build_elements(element_of(literal.ty), values, to),
            ExprKind::ArrayFill(mut value) => {
                while let (ExprKind::ArrayFill(inner), Some(_)) = (value.kind, value.ty.array_length()) {
                    value = inner;
                }
                let length = literal.ty.array_length().or(literal.ty.lanes().map(|lanes| lanes.1)).unwrap_or(0);
                let elements = Elements { length: self.size(length), start: to };
                self.fill(elements, element_of(literal.ty), value, Store::Construct)
            }
            _ => {
                self.emit(Op::StoreConstant(to, literal));
                Ok(())
            }
        }
    }

    fn build_elements(&mut self, element: Type, values: &'static [Expr], to: Address) -> Checked<()> {
        if values.len() >= FEWEST_PARTS_TO_COPY && values.iter().copied().all(is_static_data) {
            let ty = self.model.array_of(element, values.len() as u64);
            self.emit(Op::StoreConstant(to, self.model.expr(self.span, ty, ExprKind::ArrayLiteral(values))));
            return Ok(());
        }
        let scale = self.checker.size_of(element)?;
        let mut guards = Vec::new();
        for (&value, index) in values.iter().zip(0..) {
            self.build(value, to.plus(index * scale))?;
            self.guard(to.plus(index * scale), element, &mut guards)?;
        }
        self.hand_over(&guards);
        Ok(())
    }

    pub(crate) fn slice_literal(&mut self, literal: Expr, values: &'static [Expr]) -> Checked<Value> {
        if values.is_empty() {
            return Ok(self.zero(Form::Slice));
        }
        let length = self.size(values.len() as u64);
        let slice = self.allocate_elements(literal.ty, length)?;
        let start = self.split_slice(slice).start;
        self.build_elements(element_of(literal.ty), values, start)?;
        Ok(slice)
    }

    /// A new slice whose elements are about to be built.
    pub(crate) fn allocate_elements(&mut self, ty: Type, length: Value) -> Checked<Value> {
        // The collector finalises every element, even if an exception leaves some unbuilt.
        let is_initialized = self.needs_destruction(element_of(ty))?;
        self.heap_value(Form::Slice, Heap::NewArray { ty: ty.base(), length, is_initialized }, Throws::Errors)
    }

    pub(crate) fn new_arrays(&mut self, ty: Type, lengths: &[Expr]) -> Checked<Value> {
        let lengths = lengths.iter().map(|&length| self.size_value(length)).collect::<Checked<Vec<_>>>()?;
        self.new_nested_arrays(ty, &lengths)
    }

    fn new_nested_arrays(&mut self, ty: Type, lengths: &[Value]) -> Checked<Value> {
        let Some((&length, inner)) = lengths.split_first() else { return Ok(self.zero(form_of(ty))) };
        let slice = self.heap_value(
            Form::Slice,
            Heap::NewArray { ty: ty.base(), length, is_initialized: true },
            Throws::Errors,
        )?;
        if !inner.is_empty() {
            let start = self.split_slice(slice).start;
            self.for_each_index(length, |cx, index| {
                let row = cx.new_nested_arrays(element_of(ty), inner)?;
                let address = cx.element_address(start, index, 2 * cx.pointer_size());
                cx.store(address, row);
                Ok(())
            })?;
        }
        Ok(slice)
    }

    pub(crate) fn new_heap_value(&mut self, value: Expr, address: Option<Expr>) -> Checked<Value> {
        let pointer = match address {
            Some(address) => self.value(address)?,
            None => self.heap_value(Form::Pointer, Heap::NewValue(value.ty), Throws::Errors)?,
        };
        self.build(value, pointer.into())?;
        Ok(pointer)
    }

    pub(crate) fn new_object(&mut self, new: &NewClass) -> Checked<Value> {
        let layout = self.checker.layout(new.class)?;
        let placement = match new.place {
            Allocation::Heap => Placement::Heap,
            Allocation::Stack => Placement::Slot(
                self.new_slot(Slot { size: layout.size, align: layout.align, ty: None, var: None }).base,
            ),
            Allocation::At(address) => Placement::At(self.value(address)?),
        };
        let object = self.heap_value(Form::Pointer, Heap::NewObject(new.class, placement), Throws::Errors)?;
        for &(field, context) in new.contexts {
            self.build(context, field_place(object.into(), field).address)?;
        }
        if let Some(constructor) = new.constructor {
            let kept = self.vtables_to_keep(constructor, object, new.class)?;
            self.call_on(object, constructor)?;
            for (place, vtable) in kept {
                self.store(place, vtable);
            }
        }
        Ok(object)
    }
}
