//! Expressions as places: variables, fields, elements, and temporaries for the rest.

use martite_ir::{Address, Form, Op, Value};
use martite_model::{Basic, BinaryOp, BitField, Checked, Expr, ExprKind, Symbol, TypeKind, Var};

use crate::builder::{Elements, Lowerer, element_of, is_in_memory};
use crate::cleanup::{Action, Throws, When};

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub address: Address,
    pub bits: Option<BitField>,
}

impl From<Address> for Place {
    fn from(address: Address) -> Self {
        Place { address, bits: None }
    }
}

const WORD: Form = Form::Number(Basic::Ulong);

impl Lowerer<'_> {
    pub(crate) fn address(&mut self, expr: Expr) -> Checked<Address> {
        Ok(self.place(expr)?.address)
    }

    pub(crate) fn address_value(&mut self, expr: Expr) -> Checked<Value> {
        let address = self.address(expr)?;
        Ok(self.pointer(address))
    }

    pub(crate) fn place(&mut self, expr: Expr) -> Checked<Place> {
        use ExprKind::*;
        self.at(expr.span, |cx| {
            let address = match expr.kind {
                Field(base, field) => return cx.field(base, field),
                Paint(operand) | Move(operand) => return cx.place(operand),
                Comma(left, right) => return cx.effect(left).and_then(|()| cx.place(right)),
                Assign(target, value) => return cx.assign(target, value),
                Construct(target, value) => return cx.construct(target, value),
                Modify(modify) if !modify.is_postfix => return cx.modify(modify),
                Var(var) => {
                    cx.note_use(var);
                    cx.variable_address(var)?
                }
                Deref(pointer) => cx.value(pointer)?.into(),
                Index(base, index) => cx.element(base, index)?,
                DelegateContext(delegate) => cx.address(delegate)?,
                DelegateFunction(delegate) => cx.address(delegate)?.plus(cx.pointer_size()),
                Append(target, operand, piece) => cx.append(target, operand, piece)?,
                AssocIndex(array, key) => cx.assoc_index(array, key)?.into(),
                AssocSlot(&(array, key, found)) => cx.assoc_slot(array, key, found)?.into(),
                Cast(operand) if expr.is_lvalue() => cx.reinterpreted_place(expr, operand)?,
                Call(call) if call.signature().returns_ref() => {
                    cx.call(call, None)?.expect("a reference is a value").into()
                }
                Conditional(operands) if expr.is_lvalue() => {
                    let slot = cx.slot_for(cx.model.void_pointer(), None)?;
                    cx.conditional(operands, |cx, arm| cx.address_value(arm).map(|address| cx.store(slot, address)))?;
                    cx.load(Form::Pointer, slot).into()
                }
                _ => cx.temporary(expr)?,
            };
            Ok(address.into())
        })
    }

    /// Builds an rvalue in a slot, to be destroyed at the end of the full expression.
    pub(crate) fn temporary(&mut self, expr: Expr) -> Checked<Address> {
        let slot = self.slot_for(expr.ty, None)?;
        self.build(expr, slot)?;
        if self.needs_destruction(expr.ty)? {
            self.push_cleanup(Action::Destroy(slot, expr.ty), When::Always)?;
        }
        Ok(slot)
    }

    fn field(&mut self, base: Expr, field: Var) -> Checked<Place> {
        let object = self.object_address(base)?;
        if let Some(aggregate) = field.owner().and_then(Symbol::as_aggregate).or(base.ty.aggregate()) {
            self.checker.layout(aggregate)?;
        }
        Ok(field_place(object, field))
    }

    /// The address of a struct, or what a reference or a pointer refers to.
    pub(crate) fn object_address(&mut self, object: Expr) -> Checked<Address> {
        if is_in_memory(object.ty) { self.address(object) } else { Ok(self.value(object)?.into()) }
    }

    /// The elements of a slice, a static array or a vector.
    pub(crate) fn elements(&mut self, array: Expr) -> Checked<Elements> {
        if let ExprKind::Slice(base, bounds) = array.kind {
            return self.at(array.span, |cx| cx.slice(base, bounds));
        }
        if let Some(table) = self.read_table.take_if(|table| std::ptr::eq(table.0, array.0)) {
            return Ok(self.table_elements(table));
        }
        match array.ty.array_length().or(array.ty.lanes().map(|lanes| lanes.1)) {
            Some(length) => Ok(Elements { start: self.address(array)?, length: self.size(length) }),
            None if array.ty.is_slice() => self.value(array).map(|slice| self.split_slice(slice)),
            None => {
                self.effect(array)?;
                Ok(Elements { length: self.size(0), start: self.zero(Form::Pointer).into() })
            }
        }
    }

    /// A pointer has no length.
    fn indexable(&mut self, base: Expr) -> Checked<(Address, Option<Value>)> {
        if matches!(base.ty.base_kind(), TypeKind::Pointer(_)) {
            return Ok((self.value(base)?.into(), None));
        }
        self.elements(base).map(|elements| (elements.start, Some(elements.length)))
    }

    pub(crate) fn size_value(&mut self, size: Expr) -> Checked<Value> {
        let size = self.value(size)?;
        Ok(self.convert(size, self.size_form))
    }

    fn element(&mut self, base: Expr, index: Expr) -> Checked<Address> {
        let (start, length) = self.indexable(base)?;
        let index = self.size_value(index)?;
        if let Some(length) = length
            && self.as_int(index).zip(self.as_int(length)).is_none_or(|(index, length)| index >= length)
        {
            self.emit_throwing(Op::CheckIndex { index, length }, Throws::Errors)?;
        }
        let scale = self.checker.size_of(element_of(base.ty))?;
        Ok(self.element_address(start, index, scale))
    }

    pub(crate) fn slice(&mut self, base: Expr, bounds: Option<&[Expr; 2]>) -> Checked<Elements> {
        let Some(&[lower, upper]) = bounds else { return self.elements(base) };
        let (start, length) = self.indexable(base)?;
        let (lower, upper) = (self.size_value(lower)?, self.size_value(upper)?);
        let is_ordered = self.as_int(lower).is_some_and(|lower| lower <= self.as_int(upper).unwrap_or(0));
        let is_within = |length| self.as_int(upper).is_some_and(|upper| upper <= self.as_int(length).unwrap_or(0));
        if !is_ordered || !length.is_none_or(is_within) {
            self.emit_throwing(Op::CheckSlice { lower, upper, length }, Throws::Errors)?;
        }
        let scale = self.checker.size_of(element_of(base.ty))?;
        let start = self.element_address(start, lower, scale);
        Ok(Elements { length: self.size_arithmetic(BinaryOp::Subtract, upper, lower), start })
    }

    pub(crate) fn read(&mut self, place: Place, form: Form) -> Value {
        let (Some(bits @ BitField { width, .. }), Form::Number(basic)) = (place.bits, form) else {
            return self.load(form, place.address);
        };
        let (word, shift) = match bits.is_bytewise {
            true => (self.read_bytewise(place.address, bits), 0),
            false => (self.load_bit_unit(place.address, basic), bits.shift),
        };
        let wide = if basic.is_unsigned() { WORD } else { Form::Number(Basic::Long) };
        let word = self.convert(word, wide);
        let (above, below) = (self.int(wide, (64 - shift - width).into()), self.int(wide, (64 - width).into()));
        let at_top = self.binary(BinaryOp::ShiftLeft, word, above);
        let field = self.binary(BinaryOp::ShiftRight, at_top, below);
        self.convert(field, form)
    }

    pub(crate) fn write(&mut self, place: Place, value: Value) {
        let (Some(bits @ BitField { shift, .. }), Form::Number(basic)) = (place.bits, self.form(value)) else {
            return self.store(place.address, value);
        };
        if bits.is_bytewise {
            return self.write_bytewise(place.address, bits, value);
        }
        let mask = bits.mask() << shift;
        let (inside, outside, shift) = (self.int(WORD, mask), self.int(WORD, !mask), self.int(WORD, shift.into()));
        let unit = self.load_bit_unit(place.address, basic);
        let (old, new) = (self.convert(unit, WORD), self.convert(value, WORD));
        let new = self.binary(BinaryOp::ShiftLeft, new, shift);
        let (kept, new) = (self.binary(BinaryOp::And, old, outside), self.binary(BinaryOp::And, new, inside));
        let merged = self.binary(BinaryOp::Or, kept, new);
        let merged = self.convert(merged, self.form(unit));
        self.store(place.address, merged);
    }

    fn read_bytewise(&mut self, address: Address, bits: BitField) -> Value {
        bits.pieces().fold(self.int(WORD, 0), |all, (offset, piece, position)| {
            let byte =
                self.read(Place { address: address.plus(offset), bits: Some(piece) }, Form::Number(Basic::Ubyte));
            let (byte, position) = (self.convert(byte, WORD), self.int(WORD, position.into()));
            let placed = self.binary(BinaryOp::ShiftLeft, byte, position);
            self.binary(BinaryOp::Or, all, placed)
        })
    }

    fn write_bytewise(&mut self, address: Address, bits: BitField, value: Value) {
        let value = self.convert(value, WORD);
        for (offset, piece, position) in bits.pieces() {
            let position = self.int(WORD, position.into());
            let byte = self.binary(BinaryOp::ShiftRight, value, position);
            let byte = self.convert(byte, Form::Number(Basic::Ubyte));
            self.write(Place { address: address.plus(offset), bits: Some(piece) }, byte);
        }
    }

    fn load_bit_unit(&mut self, address: Address, basic: Basic) -> Value {
        self.load(Form::Number(if basic == Basic::Bool { Basic::Ubyte } else { basic }), address)
    }
}

/// The field's aggregate has a layout.
pub(crate) fn field_place(object: Address, field: Var) -> Place {
    Place { address: object.plus(field.offset.get()), bits: field.bit_field.get() }
}
