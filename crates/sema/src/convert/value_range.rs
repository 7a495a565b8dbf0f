//! The values that an integral expression can have, by which it may convert to a narrower type.

use crate::prelude::*;

/// Operands deeper than this count as their whole type, so that a long chain takes linear time.
const MAX_DEPTH: u32 = 64;

#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub min: i128,
    pub max: i128,
}

impl Range {
    pub(crate) fn of_type(basic: Basic) -> Range {
        let (min, max) = basic.range();
        Range { min, max }
    }

    pub(crate) fn contains(self, other: Range) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    fn magnitude(self) -> i128 {
        self.max.max(-self.min)
    }

    /// The smallest range of whole bits that holds both.
    fn bit_hull(self, other: Range) -> Range {
        let widest = self.max.max(other.max).max(!self.min).max(!other.min);
        let mask = (widest as u128 + 1).next_power_of_two() as i128 - 1;
        Range { min: if self.min < 0 || other.min < 0 { !mask } else { 0 }, max: mask }
    }

    /// The bits that are set in every value, and those that are set in any.
    fn bits(self) -> (i128, i128) {
        let varying = ((self.min ^ self.max) as u128).checked_ilog2().map_or(0, |top| u128::MAX >> (127 - top)) as i128;
        (self.min & !varying, self.min | varying)
    }

    /// The result of an operation whose extremes lie at the corners.
    fn corners(self, other: Range, apply: impl Fn(i128, i128) -> Option<i128>) -> Option<Range> {
        let values = [
            apply(self.min, other.min)?,
            apply(self.min, other.max)?,
            apply(self.max, other.min)?,
            apply(self.max, other.max)?,
        ];
        Some(Range { min: values.into_iter().min()?, max: values.into_iter().max()? })
    }
}

/// The value that the bits of an `Int` of this type stand for.
pub(crate) fn integer_value(bits: u64, ty: Type) -> i128 {
    if ty.basic().is_some_and(Basic::is_signed_integer) { (bits as i64).into() } else { bits.into() }
}

impl Sema {
    pub(crate) fn value_range(&mut self, expr: Expr) -> Option<Range> {
        self.range_within(expr, MAX_DEPTH)
    }

    fn range_within(&mut self, expr: Expr, depth: u32) -> Option<Range> {
        let basic = expr.ty.basic().filter(|basic| basic.is_integral())?;
        let whole = Range::of_type(if basic == Basic::Dchar { Basic::Uint } else { basic });
        let narrowed = depth.checked_sub(1).and_then(|depth| self.range_of_operation(expr, depth));
        Some(narrowed.filter(|&range| whole.contains(range)).unwrap_or(Range::of_type(basic)))
    }

    fn range_of_operation(&mut self, expr: Expr, depth: u32) -> Option<Range> {
        match expr.kind {
            ExprKind::Int(bits) => {
                let value = integer_value(bits, expr.ty);
                Some(Range { min: value, max: value })
            }
            ExprKind::Var(var) if !var.ty().is_mutable() => {
                let initializer = self
                    .var_state(var)
                    .filter(|_| var.kind == VarKind::Local && !var.is_reference())
                    .and_then(|state| state.initializer.get()?);
                let known =
                    initializer.or_else(|| self.known_value(var)).and_then(|value| self.range_within(value, depth));
                known.or_else(|| self.variable_ranges.get(&var).map(|&(min, max)| Range { min, max }))
            }
            ExprKind::Var(var) => self.variable_ranges.get(&var).map(|&(min, max)| Range { min, max }),
            ExprKind::Length(Expr(&ExprData { kind: ExprKind::Var(var), .. })) => {
                let length = self.known_value(var).and_then(|array| self.known_length(array))?.into();
                Some(Range { min: length, max: length })
            }
            ExprKind::Field(_, field) => {
                let width = u32::from(field.bit_field.get()?.width);
                let half = 1i128 << width.checked_sub(1)?;
                Some(if expr.ty.is_unsigned() {
                    Range { min: 0, max: 2 * half - 1 }
                } else {
                    Range { min: -half, max: half - 1 }
                })
            }
            ExprKind::Cast(Expr(&ExprData { kind: ExprKind::Var(var), ty, .. })) if ty.is_floating() => {
                let value = self.known_value(var)?;
                let value = self.coerce(value, expr.ty);
                self.range_within(value, depth)
            }
            ExprKind::Cast(operand)
            | ExprKind::Paint(operand)
            | ExprKind::Comma(_, operand)
            | ExprKind::Assign(_, operand) => self.range_within(operand, depth),
            ExprKind::Conditional([_, then, otherwise]) => {
                let (then, otherwise) = (self.range_within(*then, depth)?, self.range_within(*otherwise, depth)?);
                Some(Range { min: then.min.min(otherwise.min), max: then.max.max(otherwise.max) })
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                self.range_within(operand, depth).map(|range| Range { min: -range.max, max: -range.min })
            }
            ExprKind::Unary(UnaryOp::Complement, operand) => {
                let ones = if expr.ty.is_unsigned() { (1 << expr.ty.basic()?.bits()) - 1 } else { -1 };
                self.range_within(operand, depth).map(|range| Range { min: ones - range.max, max: ones - range.min })
            }
            ExprKind::Binary(op, left, right) => {
                let mask = match left.kind {
                    ExprKind::Binary(BinaryOp::And, _, mask) => {
                        mask.as_int().map_or(-1, |bits| integer_value(bits, mask.ty))
                    }
                    _ => -1,
                };
                let (left, right) = (self.range_within(left, depth)?, self.range_within(right, depth)?);
                bitwise_range(op, left, mask, right).or_else(|| binary_range(op, left, right, expr.ty.basic()?.bits()))
            }
            _ => None,
        }
    }
}

/// What the bits that never vary say, if the sign is among them.
fn bitwise_range(op: BinaryOp, left: Range, left_mask: i128, right: Range) -> Option<Range> {
    let ((always, ever), (other_always, other_ever)) = (left.bits(), right.bits());
    let ever = ever & left_mask;
    let (min, max) = match op {
        BinaryOp::And => (always & other_always, ever & other_ever),
        BinaryOp::Or => (always | other_always, ever | other_ever),
        BinaryOp::Xor => (always & !other_ever | other_always & !ever, ever & !other_always | other_ever & !always),
        _ => return None,
    };
    let rough = binary_range(op, left, right, 64)?;
    ((min < 0) == (max < 0)).then_some(Range { min: min.max(rough.min), max: max.min(rough.max) })
}

fn binary_range(op: BinaryOp, left: Range, right: Range, bits: u32) -> Option<Range> {
    let counts = Range { min: right.min.max(0), max: right.max.min(i128::from(bits) - 1) };
    let shift_right = |value: i128, count: i128| value.checked_shr(u32::try_from(count).ok()?);
    match op {
        BinaryOp::Add => left.corners(right, i128::checked_add),
        BinaryOp::Subtract => left.corners(right, i128::checked_sub),
        BinaryOp::Multiply => left.corners(right, i128::checked_mul),
        BinaryOp::Divide if right.min >= 0 => left.corners(Range { min: right.min.max(1), ..right }, i128::checked_div),
        BinaryOp::Divide if right.max < 0 => left.corners(right, i128::checked_div),
        BinaryOp::Divide => Some(Range { min: -left.magnitude(), max: left.magnitude() }),
        BinaryOp::Remainder => {
            let limit = (right.magnitude() - 1).max(0);
            Some(Range { min: left.min.clamp(-limit, 0), max: left.max.clamp(0, limit) })
        }
        BinaryOp::And => match [left, right].into_iter().filter(|range| range.min >= 0).map(|range| range.max).min() {
            Some(max) => Some(Range { min: 0, max }),
            None => Some(left.bit_hull(right)),
        },
        BinaryOp::Or => {
            let hull = left.bit_hull(right);
            Some(Range { max: hull.max.min(left.max.max(0) + right.max.max(0)), ..hull })
        }
        BinaryOp::Xor => Some(left.bit_hull(right)),
        BinaryOp::Power => None,
        BinaryOp::ShiftLeft => {
            left.corners(counts, |value, count| value.checked_mul(1i128.checked_shl(u32::try_from(count).ok()?)?))
        }
        BinaryOp::UnsignedShiftRight if left.min < 0 => {
            Range { min: 0, max: (1 << bits) - 1 }.corners(counts, shift_right)
        }
        BinaryOp::ShiftRight | BinaryOp::UnsignedShiftRight => left.corners(counts, shift_right),
    }
}
