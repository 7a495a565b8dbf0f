//! Equality, identity and order.

use martite_ir::{Address, BlockId, Form, Handling, Heap, Op, Terminator, Value};
use martite_model::{Basic, BinaryOp, Checked, Comparison, Expr, Type, TypeKind, UnaryOp};

use crate::arithmetic::part_form;
use crate::builder::{Lowerer, element_of};
use crate::cleanup::Throws;

/// The bytes of an x87 `real` that are not padding.
const X87_BYTES: u64 = 10;

impl Lowerer<'_> {
    pub(crate) fn comparison(&mut self, form: Form, comparison: Comparison, left: Expr, right: Expr) -> Checked<Value> {
        use Comparison::*;
        let is_identity = matches!(comparison, Identical | NotIdentical);
        let equal = match Handling::of(left.ty) {
            Handling::Nothing => {
                self.effect(left).and_then(|()| self.effect(right)).map(|()| self.int(Form::BOOL, 1))?
            }
            _ if is_identity && left.ty.is_floating() => self.identical_floats(left, right)?,
            Handling::Memory if left.ty.is_floating() => self.equal_complex(left, right)?,
            Handling::Memory => self.same_bits(left, right)?,
            Handling::Direct(Form::Vector(..)) if form == Form::BOOL => self.same_bits(left, right)?,
            Handling::Direct(pair @ (Form::Slice | Form::Delegate)) => {
                return self.compare_pairs(comparison, pair, left, right);
            }
            Handling::Direct(_) if !is_identity && matches!(left.ty.base_kind(), TypeKind::Assoc { .. }) => {
                let (ty, left, right) = (left.ty.base(), self.value(left)?, self.value(right)?);
                self.heap_value(Form::BOOL, Heap::AssocEqual { ty, left, right }, Throws::Anything)?
            }
            Handling::Direct(operands) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let right = self.convert(right, operands);
                return Ok(self.compute(form, Op::Compare(without_identity(comparison), left, right)));
            }
        };
        Ok(if matches!(comparison, Equal | Identical) {
            equal
        } else {
            self.compute(form, Op::Unary(UnaryOp::Not, equal))
        })
    }

    /// Word by word. Order goes by the second word, then the first.
    fn compare_pairs(&mut self, comparison: Comparison, form: Form, left: Expr, right: Expr) -> Checked<Value> {
        let comparison = without_identity(comparison);
        let left = self.value(left).map(|pair| self.words(pair))?;
        let right = self.value(right).map(|pair| self.convert(pair, form)).map(|pair| self.words(pair))?;
        let [first, second] = [0, 1].map(|word| self.compare(comparison, left[word], right[word]));
        Ok(match comparison {
            Comparison::Equal => self.binary(BinaryOp::And, first, second),
            Comparison::NotEqual => self.binary(BinaryOp::Or, first, second),
            _ if form == Form::Slice => return Err(self.unsupported("ordering slices without `__cmp`")),
            _ => {
                let (tie, no_tie) = (
                    self.compare(Comparison::Equal, left[1], right[1]),
                    self.compare(Comparison::NotEqual, left[1], right[1]),
                );
                let (first, second) =
                    (self.binary(BinaryOp::And, tie, first), self.binary(BinaryOp::And, no_tie, second));
                self.binary(BinaryOp::Or, first, second)
            }
        })
    }

    fn equal_bytes(&mut self, left: Address, right: Address, size: Value) -> Value {
        let (left, right) = (self.pointer(left), self.pointer(right));
        self.compute(Form::BOOL, Op::EqualBytes { left, right, size })
    }

    fn same_bits(&mut self, left: Expr, right: Expr) -> Checked<Value> {
        let size = self.checker.size_of(left.ty).map(|size| self.size(size))?;
        let (left, right) = (self.address(left)?, self.address(right)?);
        Ok(self.equal_bytes(left, right, size))
    }

    fn identical_floats(&mut self, left: Expr, right: Expr) -> Checked<Value> {
        let part = self.model.basic(left.ty.basic().map_or(Basic::Real, Basic::component));
        let (whole, stride) = (self.checker.size_of(left.ty)?, self.checker.size_of(part)?);
        let size = self.size(if self.is_x87(part) { X87_BYTES } else { stride });
        let (left, right) = (self.temporary(left)?, self.temporary(right)?);
        let first = self.equal_bytes(left, right, size);
        if whole == stride {
            return Ok(first);
        }
        let second = self.equal_bytes(left.plus(stride), right.plus(stride), size);
        Ok(self.binary(BinaryOp::And, first, second))
    }

    fn is_x87(&self, ty: Type) -> bool {
        let target = &self.model.options.target;
        let is_x86 = ["x86", "i386", "i486", "i586", "i686"].iter().any(|name| target.triple.starts_with(name));
        ty.is(Basic::Real) && is_x86 && u64::from(target.real_size) > X87_BYTES
    }

    fn equal_complex(&mut self, left: Expr, right: Expr) -> Checked<Value> {
        let form = part_form(left.ty);
        let (left, right) = (self.number(left)?, self.number(right)?);
        let [real, imaginary] = [(left.real, right.real), (left.imaginary, right.imaginary)].map(|(left, right)| {
            let (left, right) = (self.part(left, form), self.part(right, form));
            self.compare(Comparison::Equal, left, right)
        });
        Ok(self.binary(BinaryOp::And, real, imaginary))
    }

    pub(crate) fn branch_on_equal_slices(
        &mut self,
        left: Expr,
        right: Expr,
        if_true: BlockId,
        if_false: BlockId,
    ) -> Checked<()> {
        let scale = self.checker.size_of(element_of(left.ty))?;
        let (left, right) = (self.elements(left)?, self.elements(right)?);
        let is_as_long = self.compare(Comparison::Equal, left.length, right.length);
        self.continue_if(is_as_long, if_false);
        let size = self.scaled(right.length, scale);
        let condition = self.equal_bytes(left.start, right.start, size);
        self.end_block(Terminator::Branch { condition, if_true, if_false }, self.current);
        Ok(())
    }
}

fn without_identity(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Identical => Comparison::Equal,
        Comparison::NotIdentical => Comparison::NotEqual,
        other => other,
    }
}
