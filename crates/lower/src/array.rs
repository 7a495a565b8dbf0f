//! Operations on whole slices: copying, filling, appending and concatenating.

use martite_ir::{Address, Form, Handling, Heap, Op, Origin, Value};
use martite_model::{Basic, BinaryOp, Checked, Comparison, Expr, ExprKind, Piece, Store, Type};

use crate::assign::Source;
use crate::builder::{Elements, Lowerer, element_of};
use crate::cleanup::Throws;
use crate::lifetime::Transfer;

/// The elements of a literal up to this length go straight into a concatenation.
const LONGEST_SPLICED_LITERAL: usize = 32;

/// An operand of `~`, evaluated.
enum Part {
    /// One element, which moves into the result.
    Element(Source, Expr),
    /// With the type of each.
    Elements(Elements, Type),
}

impl Lowerer<'_> {
    fn change_slice(&mut self, operation: Heap, element: Type) -> Checked<()> {
        // Moving the elements runs their postblits.
        let throws = if element.innermost().as_struct().is_some() { Throws::Anything } else { Throws::Errors };
        self.emit_throwing(Op::Heap(Box::new(operation)), throws)
    }

    pub(crate) fn slice_copy(&mut self, target: Expr, source: Expr, store: Store) -> Checked<Elements> {
        let (element, source_element) = (element_of(target.ty), element_of(source.ty));
        let to = self.elements(target)?;
        let (from, transfer) = match source.movable_array() {
            Some(array) => {
                let start = self.slot_for(array.ty, None)?;
                self.build(array, start)?;
                (Elements { length: self.size(array.ty.array_length().unwrap_or(0)), start }, Transfer::Move)
            }
            None => (self.elements(source)?, Transfer::Copy(source_element)),
        };
        let has_copier = matches!(transfer, Transfer::Copy(_)) && self.copier(source_element, element)?.is_some();
        let is_by_element = store == Store::Assign && (has_copier || self.needs_destruction(element)?);
        let (to_slice, from_slice) = (self.join_slice(to), self.join_slice(from));
        // Elements that are assigned one by one may overlap.
        let element_size = if is_by_element { 0 } else { self.checker.size_of(element)? };
        self.emit_throwing(Op::CheckCopy { to: to_slice, from: from_slice, element_size }, Throws::Errors)?;
        if is_by_element {
            self.assign_elements(to, element, from.start, transfer)?;
        } else if has_copier {
            self.copy_construct_elements(to, element, from.start, source_element)?;
        } else {
            let size = self.scaled(to.length, element_size);
            self.emit(Op::Copy { to: to.start, from: from.start, size });
        }
        Ok(to)
    }

    /// Static arrays are assigned as their innermost elements.
    fn assign_elements(&mut self, to: Elements, element: Type, from: Address, transfer: Transfer) -> Checked<()> {
        let (whole, element) = (self.checker.size_of(element)?, element.innermost());
        let scale = self.checker.size_of(element)?;
        let to = Elements { length: self.scaled(to.length, whole.checked_div(scale).unwrap_or(1)), ..to };
        let (first_index, step) = self.copy_order(to, from, scale);
        self.for_each_index(to.length, |cx, count| {
            let distance = cx.binary(BinaryOp::Multiply, count, step);
            let index = cx.binary(BinaryOp::Add, first_index, distance);
            let (to, from) = (cx.element_address(to.start, index, scale), cx.element_address(from, index, scale));
            cx.replace(to, element, from, transfer)
        })
    }

    /// The first index and the step: backwards if the target starts inside the source.
    fn copy_order(&mut self, to: Elements, from: Address, scale: u64) -> (Value, Value) {
        let (one, end) = (self.size(1), self.element_address(from, to.length, scale));
        let [target, start, end] = [to.start, from, end].map(|address| self.pointer(address));
        let is_later = self.compare(Comparison::Greater, target, start);
        let is_inside = self.compare(Comparison::Less, target, end);
        let is_backwards = self.binary(BinaryOp::And, is_inside, is_later);
        let is_backwards = self.convert(is_backwards, self.size_form);
        let (last, reversal) = (self.binary(BinaryOp::Subtract, to.length, one), self.scaled(is_backwards, 2));
        (self.binary(BinaryOp::Multiply, last, is_backwards), self.binary(BinaryOp::Subtract, one, reversal))
    }

    pub(crate) fn slice_fill(&mut self, target: Expr, value: Expr, store: Store) -> Checked<Elements> {
        let elements = self.elements(target)?;
        self.fill(elements, element_of(target.ty), value, store)?;
        Ok(elements)
    }

    /// If the elements are static arrays, the value may be one of their elements instead.
    pub(crate) fn fill(&mut self, mut elements: Elements, mut element: Type, value: Expr, store: Store) -> Checked<()> {
        let rank = |ty: Type| std::iter::successors(Some(ty), |ty| ty.array_length().and(ty.element())).count();
        while rank(element) > rank(value.ty) {
            elements.length = self.scaled(elements.length, element.array_length().unwrap_or(1));
            element = element_of(element);
        }
        let scale = self.checker.size_of(element)?;
        if Handling::of(value.ty) == Handling::Memory {
            let (from, transfer) = match value.kind {
                ExprKind::Move(blank) if !blank.is_lvalue() => {
                    let slot = self.slot_for(blank.ty, None)?;
                    self.build(blank, slot).map(|()| (slot, Transfer::Move))?
                }
                _ => (self.address(value)?, Transfer::Copy(value.ty)),
            };
            if store == Store::Construct {
                return self.construct_each(elements, element, |cx, to, _| cx.transfer(to, element, from, transfer));
            }
            return self.for_each_index(elements.length, |cx, index| {
                let to = cx.element_address(elements.start, index, scale);
                cx.replace(to, element, from, transfer)
            });
        }
        let value = self.value(value)?;
        if matches!(self.function.origin(value), Origin::Zero | Origin::Int(0)) {
            let size = self.scaled(elements.length, scale);
            self.zero_bytes(elements.start, size);
        } else if scale == 1 && self.form(value).is_integer() {
            let byte = self.convert(value, Form::Number(Basic::Ubyte));
            self.emit(Op::Fill { to: elements.start, byte, size: elements.length });
        } else {
            self.for_each_index(elements.length, |cx, index| {
                let to = cx.element_address(elements.start, index, scale);
                cx.store(to, value);
                Ok(())
            })?;
        }
        Ok(())
    }

    pub(crate) fn set_length(&mut self, slice: Expr, length: Expr) -> Checked<Value> {
        let (place, length) = self.target_and(slice, |cx| cx.size_value(length))?;
        let target = self.pointer(place.address);
        self.change_slice(Heap::SetLength { ty: slice.ty.base(), target, length }, element_of(slice.ty))?;
        Ok(length)
    }

    pub(crate) fn append(&mut self, slice: Expr, operand: Expr, piece: Piece) -> Checked<Address> {
        match piece {
            Piece::Slice => {
                let (place, from) = self.target_and(slice, |cx| cx.elements(operand))?;
                let to = self.extend(place.address, slice.ty, from.length)?;
                let source = operand.ty.element().unwrap_or(element_of(slice.ty));
                self.copy_construct_elements(to, element_of(slice.ty), from.start, source)?;
                Ok(place.address)
            }
            Piece::Element => {
                let (place, source) = self.target_and(slice, |cx| cx.take(operand))?;
                let mut guards = Vec::new();
                if let Source::Bits(address) = source {
                    self.guard(address, operand.ty, &mut guards)?;
                }
                let one = self.size(1);
                let to = self.extend(place.address, slice.ty, one)?;
                self.hand_over(&guards);
                self.put(to.start.into(), source, operand)?;
                Ok(place.address)
            }
            Piece::CodePoint => {
                let (place, code_point) = self.target_and(slice, |cx| cx.value(operand))?;
                self.append_code_point(place.address, slice.ty, code_point)?;
                Ok(place.address)
            }
        }
    }

    fn append_code_point(&mut self, slice: Address, ty: Type, code_point: Value) -> Checked<()> {
        let (target, code_point) = (self.pointer(slice), self.convert(code_point, Form::Number(Basic::Uint)));
        let operation = Heap::AppendCodePoint { ty: ty.base(), target, code_point };
        self.emit_throwing(Op::Heap(Box::new(operation)), Throws::Anything)
    }

    /// Gives the new elements.
    fn extend(&mut self, slice: Address, ty: Type, count: Value) -> Checked<Elements> {
        let (target, scale) = (self.pointer(slice), self.checker.size_of(element_of(ty))?);
        let old_length = self.load(self.size_form, slice);
        self.change_slice(Heap::Extend { ty: ty.base(), target, count }, element_of(ty))?;
        let start = self.load(Form::Pointer, slice.plus(self.pointer_size()));
        Ok(Elements { length: count, start: self.element_address(start.into(), old_length, scale) })
    }

    pub(crate) fn concatenate(&mut self, ty: Type, pieces: &[(Expr, Piece)]) -> Checked<Value> {
        let element = element_of(ty);
        let (scale, one) = (self.checker.size_of(element)?, self.size(1));
        let (mut parts, mut guards) = (Vec::new(), Vec::new());
        for &(operand, piece) in pieces {
            match (operand.kind, piece) {
                (ExprKind::ArrayLiteral(values), Piece::Slice) if values.len() <= LONGEST_SPLICED_LITERAL => {
                    for &value in values {
                        let source = self.take(value)?;
                        if let Source::Bits(address) = source {
                            self.guard(address, value.ty, &mut guards)?;
                        }
                        parts.push(Part::Element(source, value));
                    }
                }
                _ => parts.push(self.part_of(ty, operand, piece)?),
            }
        }
        let mut positions = vec![self.size(0)];
        for (index, part) in parts.iter().enumerate() {
            let length = if let Part::Elements(elements, _) = part { elements.length } else { one };
            positions.push(self.size_arithmetic(BinaryOp::Add, positions[index], length));
        }
        let slice = self.allocate_elements(ty, positions[parts.len()])?;
        let start = self.split_slice(slice).start;
        self.hand_over(&guards);
        for (part, position) in parts.into_iter().zip(positions) {
            let start = self.element_address(start, position, scale);
            match part {
                Part::Element(source, value) => self.put(start.into(), source, value)?,
                Part::Elements(from, source) => {
                    self.copy_construct_elements(Elements { start, ..from }, element, from.start, source)?;
                }
            }
        }
        Ok(slice)
    }

    fn part_of(&mut self, ty: Type, operand: Expr, piece: Piece) -> Checked<Part> {
        Ok(match piece {
            Piece::Slice => Part::Elements(self.elements(operand)?, operand.ty.element().unwrap_or(element_of(ty))),
            Piece::Element if Handling::of(operand.ty) == Handling::Memory => {
                Part::Elements(Elements { start: self.address(operand)?, length: self.size(1) }, operand.ty)
            }
            Piece::Element => Part::Element(self.take(operand)?, operand),
            Piece::CodePoint => {
                let (code_point, slot, empty) =
                    (self.value(operand)?, self.slot_for(ty, None)?, self.zero(Form::Slice));
                self.store(slot, empty);
                self.append_code_point(slot, ty, code_point)?;
                let encoded = self.load(Form::Slice, slot);
                Part::Elements(self.split_slice(encoded), element_of(ty))
            }
        })
    }
}
