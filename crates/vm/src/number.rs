//! Arithmetic on numbers as registers hold them. Each operation rounds to its type, as at run time.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Rem, Sub};

use martite_model::{Basic, BinaryOp, Comparison, Real, UnaryOp};

use crate::fault::{Outcome, fault};

pub(crate) fn from_real(real: Real, to: Basic) -> u128 {
    match to {
        Basic::Float => real.to_f32().to_bits().into(),
        Basic::Double => real.to_f64().to_bits().into(),
        Basic::Real => real.to_bits(),
        Basic::Ulong => real.to_u64().into(),
        // The processor converts to these through an `int`.
        _ if to.bits() < 32 || to == Basic::Int => {
            to.wrap(i32::try_from(real.to_i64()).unwrap_or(i32::MIN) as u64).into()
        }
        _ => to.wrap(real.to_i64() as u64).into(),
    }
}

pub(crate) fn to_real(bits: u128, from: Basic) -> Real {
    match from {
        Basic::Float => Real::from_f32(f32::from_bits(bits as u32)),
        Basic::Double => Real::from_f64(f64::from_bits(bits as u64)),
        Basic::Real => Real::from_bits(bits),
        _ if from.is_signed_integer() => Real::from_i64(bits as i64),
        _ => Real::from_u64(bits as u64),
    }
}

pub(crate) fn convert(bits: u128, from: Basic, to: Basic) -> u128 {
    match (from, to) {
        _ if from.is_integral() && to.is_integral() => to.wrap(bits as u64).into(),
        (Basic::Int | Basic::Uint | Basic::Long, Basic::Double) => (bits as i64 as f64).to_bits().into(),
        _ => from_real(to_real(bits, from), to),
    }
}

pub(crate) fn unary(op: UnaryOp, basic: Basic, bits: u128) -> u128 {
    match (op, basic) {
        (_, Basic::Float) => bits ^ 1 << 31,
        (_, Basic::Double) => bits ^ 1 << 63,
        (_, Basic::Real) => (-Real::from_bits(bits)).to_bits(),
        (UnaryOp::Negate, _) => basic.wrap((bits as u64).wrapping_neg()).into(),
        _ => (bits as u64 ^ basic.wrap(u64::MAX)).into(),
    }
}

pub(crate) fn binary(op: BinaryOp, basic: Basic, left: u128, right: u128) -> Outcome<u128> {
    if basic.is_floating() {
        Ok(floating(op, basic, left, right))
    } else {
        integer(op, basic, left as u64, right as u64).map(u128::from)
    }
}

#[inline]
pub(crate) fn integer(op: BinaryOp, basic: Basic, left: u64, right: u64) -> Outcome<u64> {
    use BinaryOp::*;
    let is_signed = basic.is_signed_integer();
    Ok(basic.wrap(match op {
        Add => left.wrapping_add(right),
        Subtract => left.wrapping_sub(right),
        Multiply => left.wrapping_mul(right),
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        Divide | Remainder if right == 0 => return fault("ctfe-division", "division by zero"),
        Divide | Remainder if is_signed && right == u64::MAX && i128::from(left as i64) == basic.range().0 => {
            return fault("ctfe-division", format!("integer overflow: `{}.min` divided by -1", basic.keyword()));
        }
        Divide if is_signed => (left as i64 / right as i64) as u64,
        Divide => left / right,
        Remainder if is_signed => (left as i64 % right as i64) as u64,
        Remainder => left % right,
        _ if right >= basic.bits().into() => {
            return fault(
                "ctfe-shift",
                format!("shift by {} is outside the range 0..{}", right as i64, basic.bits() - 1),
            );
        }
        Power => unreachable!("the checker makes it a call"),
        ShiftLeft => left << right,
        ShiftRight if is_signed => (left as i64 >> right) as u64,
        ShiftRight | UnsignedShiftRight => (left & u64::MAX >> (64 - basic.bits())) >> right,
    }))
}

pub(crate) fn floating(op: BinaryOp, basic: Basic, left: u128, right: u128) -> u128 {
    fn apply<T>(op: BinaryOp, left: T, right: T) -> T
    where
        T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T> + Rem<Output = T>,
    {
        match op {
            BinaryOp::Add => left + right,
            BinaryOp::Subtract => left - right,
            BinaryOp::Multiply => left * right,
            BinaryOp::Divide => left / right,
            _ => left % right,
        }
    }
    match basic {
        Basic::Float => apply(op, f32::from_bits(left as u32), f32::from_bits(right as u32)).to_bits().into(),
        Basic::Double => apply(op, f64::from_bits(left as u64), f64::from_bits(right as u64)).to_bits().into(),
        _ => apply(op, Real::from_bits(left), Real::from_bits(right)).to_bits(),
    }
}

#[inline]
pub(crate) fn compare(comparison: Comparison, basic: Basic, left: u128, right: u128) -> bool {
    let order = match basic {
        Basic::Float => f32::from_bits(left as u32).partial_cmp(&f32::from_bits(right as u32)),
        Basic::Double => f64::from_bits(left as u64).partial_cmp(&f64::from_bits(right as u64)),
        Basic::Real => Real::from_bits(left).compare(Real::from_bits(right)),
        _ if basic.is_signed_integer() => Some((left as i64).cmp(&(right as i64))),
        _ => Some((left as u64).cmp(&(right as u64))),
    };
    match comparison {
        Comparison::Equal | Comparison::Identical => order.is_some_and(Ordering::is_eq),
        Comparison::NotEqual | Comparison::NotIdentical => order.is_none_or(Ordering::is_ne),
        Comparison::Less => order.is_some_and(Ordering::is_lt),
        Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order.is_some_and(Ordering::is_gt),
        Comparison::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_agree_with_the_processor() {
        let mut seed = 1u32;
        let mut next = || {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            seed as i32 >> (seed % 31)
        };
        for _ in 0..2000 {
            let (left, right) = (next(), next());
            let run = |op, right: i32| integer(op, Basic::Int, left as u64, right as u64).ok();
            let widen = |value: Option<i32>| value.map(|value| value as u64);
            assert_eq!(run(BinaryOp::Multiply, right), widen(Some(left.wrapping_mul(right))), "{left} {right}");
            assert_eq!(run(BinaryOp::Remainder, right), widen(left.checked_rem(right)), "{left} {right}");
            let shifted = (left as u32).checked_shr(right as u32).map(|bits| bits as i32);
            assert_eq!(run(BinaryOp::UnsignedShiftRight, right), widen(shifted), "{left} {right}");
        }
    }
}
