//! Conversions that run no user code.

use martite_ir::{Address, Failure, Form, Handling, Op, Origin, Value};
use martite_model::{Aggregate, BinaryOp, Checked, Comparison, Expr, ExprKind, Text, TypeKind};

use crate::builder::{Elements, Lowerer, element_of};

impl Lowerer<'_> {
    /// Between numbers and pointers, or from a number to a vector. A null of one form becomes that of any other.
    pub(crate) fn convert(&mut self, value: Value, to: Form) -> Value {
        let from = self.form(value);
        match (self.function.origin(value), to) {
            _ if from == to => value,
            (Origin::Zero, _) => self.zero(to),
            (Origin::Int(bits), Form::Number(basic)) if basic.is_integral() => self.int(to, basic.wrap(bits)),
            (_, Form::BOOL) => self.is_not_zero(value),
            (_, Form::Slice | Form::Delegate) if from == Form::Pointer => self.zero(to),
            (_, Form::Vector(lane, _)) => {
                let lane = self.convert(value, Form::Number(lane));
                self.compute(to, Op::Convert(lane))
            }
            _ if from == Form::Pointer && to.is_floating() || from.is_floating() && to == Form::Pointer => {
                let bits = self.convert(value, self.size_form);
                self.convert(bits, to)
            }
            _ => self.compute(to, Op::Convert(value)),
        }
    }

    /// Whether a value of any type is not zero or null.
    pub(crate) fn truth(&mut self, expr: Expr) -> Checked<Value> {
        let [first, second] = match Handling::of(expr.ty) {
            Handling::Direct(Form::Slice) => [Some(self.elements(expr).map(|it| self.pointer(it.start))?), None],
            Handling::Direct(Form::Delegate) => self.value(expr).map(|pair| self.words(pair))?.map(Some),
            Handling::Memory if !expr.ty.is_arithmetic() => [Some(self.address_value(expr)?), None],
            _ => self.number(expr).map(|number| [number.real, number.imaginary])?,
        };
        match [first, second].map(|part| part.map(|part| self.convert(part, Form::BOOL))) {
            [Some(first), Some(second)] => Ok(self.binary(BinaryOp::Or, first, second)),
            [first, second] => Ok(self.part(first.or(second), Form::BOOL)),
        }
    }

    pub(crate) fn cast_value(&mut self, cast: Expr, operand: Expr, form: Form) -> Checked<Value> {
        use TypeKind::*;
        match (operand.ty.base_kind(), cast.ty.base_kind()) {
            (Null | Noreturn, _) => self.effect(operand).map(|()| self.zero(form)),
            (_, Basic(_)) if form == Form::BOOL => self.truth(operand),
            (Basic(_), Basic(_)) => self.number(operand).map(|number| self.narrow(number, cast.ty)),
            (Class(from), Class(to)) => self.value(operand).map(|object| self.cast_object(object, from, to)),
            (Slice(_) | Array(..), Pointer(_)) => self.elements(operand).map(|elements| self.pointer(elements.start)),
            (Slice(_) | Array(..) | Vector(_), Slice(_)) => self.cast_slice(cast, operand),
            (Delegate(_), Pointer(_)) => self.value(operand).map(|pair| self.words(pair)[0]),
            (
                Basic(_) | Pointer(_) | Class(_) | Assoc { .. },
                Basic(_) | Pointer(_) | Class(_) | Assoc { .. } | Null,
            )
            | (Basic(_), Vector(_)) => self.value(operand).map(|value| self.convert(value, form)),
            _ if Handling::of(operand.ty) == Handling::Direct(form) => self.value(operand),
            _ => self.reinterpreted_place(cast, operand).map(|address| self.load(form, address)),
        }
    }

    pub(crate) fn cast_object(&mut self, object: Value, from: Aggregate, to: Aggregate) -> Value {
        if from.lineage().any(|class| class == to) {
            return object;
        }
        self.compute(Form::Pointer, Op::CastObject { object, from, to })
    }

    pub(crate) fn as_root_object(&mut self, object: Value, class: Aggregate) -> Checked<Value> {
        if !class.is_interface() {
            return Ok(object);
        }
        let root = self.checker.runtime_class("Object", self.span)?;
        Ok(self.cast_object(object, class, root))
    }

    fn cast_slice(&mut self, cast: Expr, operand: Expr) -> Checked<Value> {
        let from = self.checker.size_of(element_of(operand.ty))?;
        let to = self.checker.size_of(element_of(cast.ty))?;
        if from == to && operand.ty.is_slice() {
            return self.value(operand);
        }
        let elements = self.elements(operand)?;
        let length = if from == to {
            elements.length
        } else if to == 0 || from % to == 0 {
            self.scaled(elements.length, from.checked_div(to).unwrap_or(0))
        } else {
            let (size, divisor, zero) = (self.scaled(elements.length, from), self.size(to), self.size(0));
            let left_over = self.binary(BinaryOp::Remainder, size, divisor);
            let (fits, slice) = (self.compare(Comparison::Equal, left_over, zero), self.join_slice(elements));
            self.fail_unless(fits, |_| Failure::SliceCast {
                slice,
                from: element_of(operand.ty),
                to: element_of(cast.ty),
            })?;
            self.binary(BinaryOp::Divide, size, divisor)
        };
        Ok(self.join_slice(Elements { length, start: elements.start }))
    }

    /// Where the bits of the operand are, or the elements of a slice that is cast to a static array.
    pub(crate) fn reinterpreted_place(&mut self, cast: Expr, operand: Expr) -> Checked<Address> {
        if !operand.ty.is_slice() || cast.ty.array_length().is_none() {
            return self.address(operand);
        }
        let elements = self.elements(operand)?;
        let size = self.checker.size_of(element_of(operand.ty)).map(|scale| self.scaled(elements.length, scale))?;
        let wanted = self.checker.size_of(cast.ty)?;
        if self.as_int(size) != Some(wanted) {
            let wanted = self.size(wanted);
            self.gated(martite_ir::Gate::Asserts, |cx| cx.check_size(cast, size, wanted))?;
        }
        Ok(elements.start)
    }

    fn check_size(&mut self, cast: Expr, found: Value, wanted: Value) -> Checked<()> {
        let message = "A slice's size is not that of the static array it is cast to";
        let fits = self.compare(Comparison::Equal, found, wanted);
        self.fail_unless(fits, |cx| {
            let text = cx.model.alloc(Text { bytes: message.as_bytes(), is_committed: true, is_hex: false });
            let message = cx.model.expr(cx.span, cx.model.string(), ExprKind::String(text));
            Failure::Assert(Some(cx.compute(Form::Slice, Op::Constant(message))), cast)
        })
    }
}
