//! Arithmetic on integers, pointers, vectors, and real, imaginary and complex numbers.

use martite_ir::{Address, Form, Op, Origin, Value};
use martite_model::{Basic, BinaryOp, Checked, Expr, ExprKind, Type, UnaryOp};

use crate::builder::{Lowerer, form_of};
use crate::place::Place;

/// An operand. A part that its type lacks is absent rather than zero, since `0 * infinity` is not zero. Integers, pointers
/// and vectors are `real`.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub real: Option<Value>,
    pub imaginary: Option<Value>,
}

impl Number {
    fn of(value: Value, ty: Type) -> Number {
        let is_imaginary = is_imaginary(ty);
        Number { real: (!is_imaginary).then_some(value), imaginary: is_imaginary.then_some(value) }
    }

    fn map(self, mut change: impl FnMut(Value) -> Value) -> Number {
        Number { real: self.real.map(&mut change), imaginary: self.imaginary.map(change) }
    }
}

fn is_imaginary(ty: Type) -> bool {
    ty.basic().is_some_and(Basic::is_imaginary)
}

/// The type of each part of a complex type.
fn complex_part(ty: Type) -> Option<Basic> {
    ty.basic().filter(|basic| basic.is_complex()).map(Basic::component)
}

pub(crate) fn part_form(ty: Type) -> Form {
    complex_part(ty).map_or_else(|| form_of(ty), Form::Number)
}

impl Lowerer<'_> {
    pub(crate) fn number(&mut self, expr: Expr) -> Checked<Number> {
        if complex_part(expr.ty).is_none() {
            return Ok(Number::of(self.value(expr)?, expr.ty));
        }
        let place = self.place(expr)?;
        self.read_number(place, expr.ty)
    }

    fn imaginary_address(&mut self, address: Address, part: Basic) -> Checked<Address> {
        Ok(address.plus(self.checker.size_of(self.model.basic(part))?))
    }

    pub(crate) fn read_number(&mut self, place: Place, ty: Type) -> Checked<Number> {
        let first = self.read(place, part_form(ty));
        let Some(part) = complex_part(ty) else { return Ok(Number::of(first, ty)) };
        let second = self.imaginary_address(place.address, part)?;
        Ok(Number { real: Some(first), imaginary: Some(self.load(Form::Number(part), second)) })
    }

    /// Converts the number to `ty` first.
    pub(crate) fn write_number(&mut self, place: Place, number: Number, ty: Type) -> Checked<()> {
        let first = self.narrow(number, ty);
        self.write(place, first);
        if let Some(part) = complex_part(ty) {
            let (address, second) =
                (self.imaginary_address(place.address, part)?, self.part(number.imaginary, part_form(ty)));
            self.store(address, second);
        }
        Ok(())
    }

    /// The part of the number that `ty` keeps, or keeps first.
    pub(crate) fn narrow(&mut self, number: Number, ty: Type) -> Value {
        self.part(if is_imaginary(ty) { number.imaginary } else { number.real }, part_form(ty))
    }

    pub(crate) fn part(&mut self, part: Option<Value>, form: Form) -> Value {
        match part {
            Some(part) => self.convert(part, form),
            None => self.zero(form),
        }
    }

    pub(crate) fn unary(&mut self, op: UnaryOp, operand: Expr, form: Form) -> Checked<Value> {
        let number = self.number(operand)?;
        Ok(match op {
            UnaryOp::RealPart => self.part(number.real, form),
            UnaryOp::ImaginaryPart => self.part(number.imaginary, form),
            _ => {
                let operand = self.part(number.real.or(number.imaginary), form);
                self.compute(form, Op::Unary(op, operand))
            }
        })
    }

    pub(crate) fn binary_value(&mut self, ty: Type, op: BinaryOp, left: Expr, right: Expr) -> Checked<Value> {
        if let Some(pointee) = right.ty.pointee().and(left.ty.pointee()) {
            let (left, right, scale) = (self.value(left)?, self.value(right)?, self.stride(pointee)?.max(1));
            let distance = self.compute(form_of(self.model.ptrdiff_t()), Op::Distance { left, right, scale });
            return Ok(self.convert(distance, form_of(ty)));
        }
        let (first, second) = (self.number(left)?, self.number(right)?);
        let result = self.combine(op, (first, left.ty), second, ty)?;
        Ok(self.narrow(result, ty))
    }

    pub(crate) fn build_complex(&mut self, expr: Expr, to: Address) -> Checked<()> {
        let form = part_form(expr.ty);
        let number = match expr.kind {
            ExprKind::Complex(parts) => {
                let [real, imaginary] = parts.map(|part| Some(self.new_value(form, Origin::Float(part))));
                Number { real, imaginary }
            }
            ExprKind::Unary(op, operand) => {
                self.number(operand)?.map(|it| self.compute(self.form(it), Op::Unary(op, it)))
            }
            ExprKind::Binary(op, left, right) => {
                let (first, second) = (self.number(left)?, self.number(right)?);
                self.combine(op, (first, left.ty), second, expr.ty)?
            }
            ExprKind::Cast(operand) => self.number(operand)?,
            _ => self.number(expr)?,
        };
        self.write_number(to.into(), number, expr.ty)
    }

    fn stride(&mut self, pointee: Type) -> Checked<u64> {
        if pointee.is_function() { Ok(1) } else { self.checker.size_of(pointee) }
    }

    /// Applies `op` with the precision of `ty`.
    pub(crate) fn combine(&mut self, op: BinaryOp, left: (Number, Type), right: Number, ty: Type) -> Checked<Number> {
        if let (Some(pointee), Some(pointer)) = (left.1.pointee(), left.0.real) {
            let count = self.part(right.real, form_of(self.model.ptrdiff_t()));
            let count = match (op, self.as_int(count)) {
                (BinaryOp::Subtract, Some(count)) => self.size(count.wrapping_neg()),
                (BinaryOp::Subtract, None) => self.compute(self.form(count), Op::Unary(UnaryOp::Negate, count)),
                _ => count,
            };
            let address = self.stride(pointee).map(|scale| self.element_address(pointer.into(), count, scale))?;
            return Ok(Number::of(self.pointer(address), left.1));
        }
        let form = part_form(ty);
        let (left, right) = (left.0.map(|it| self.convert(it, form)), right.map(|it| self.convert(it, form)));
        Ok(match (op, right.real, right.imaginary) {
            (BinaryOp::Add | BinaryOp::Subtract, ..) => Number {
                real: self.sum(op, left.real, right.real),
                imaginary: self.sum(op, left.imaginary, right.imaginary),
            },
            (BinaryOp::Multiply, ..) => self.product(left, right),
            (BinaryOp::Divide, None, Some(divisor)) => {
                let quotient = left.map(|part| self.binary(op, part, divisor));
                Number { real: quotient.imaginary, imaginary: self.sum(BinaryOp::Subtract, None, quotient.real) }
            }
            (BinaryOp::Divide, Some(_), Some(_)) => {
                let conjugate = Number { imaginary: self.sum(BinaryOp::Subtract, None, right.imaginary), ..right };
                let norm = self.product(right, conjugate).real.expect("both parts are present");
                self.product(left, conjugate).map(|part| self.binary(op, part, norm))
            }
            (_, Some(right), _) | (_, None, Some(right)) => left.map(|part| self.binary(op, part, right)),
            (_, None, None) => left,
        })
    }

    fn sum(&mut self, op: BinaryOp, left: Option<Value>, right: Option<Value>) -> Option<Value> {
        match (left, right) {
            (Some(left), Some(right)) => Some(self.binary(op, left, right)),
            (None, Some(right)) if op == BinaryOp::Subtract => {
                Some(self.compute(self.form(right), Op::Unary(UnaryOp::Negate, right)))
            }
            _ => left.or(right),
        }
    }

    fn product(&mut self, left: Number, right: Number) -> Number {
        let mut times =
            |left: Option<Value>, right: Option<Value>| Some(self.binary(BinaryOp::Multiply, left?, right?));
        let (reals, imaginaries) = (times(left.real, right.real), times(left.imaginary, right.imaginary));
        let (outer, inner) = (times(left.real, right.imaginary), times(left.imaginary, right.real));
        Number {
            real: self.sum(BinaryOp::Subtract, reals, imaginaries),
            imaginary: self.sum(BinaryOp::Add, outer, inner),
        }
    }
}
