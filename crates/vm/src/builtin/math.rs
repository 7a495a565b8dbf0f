//! The mathematical functions and bit operations that are evaluated by name. Floats are worked on at 80 bits.

use martite_model::{Basic, Func, Real, Type};

use crate::fault::{Outcome, fault};
use crate::number;

#[derive(Clone, Copy)]
pub(crate) enum Math {
    Unary(fn(Real) -> Real),
    Binary(fn(Real, Real) -> Real),
    FusedMultiplyAdd,
    /// Of an integer's bits and their number. `None` is an undefined result.
    Bits(fn(u64, u32) -> Option<u64>),
}

impl Math {
    /// Only the overloads that take and give plain numbers of the right kind are built in.
    pub fn of(name: &str, func: Func) -> Option<Math> {
        let signature = func.ty.get()?.signature()?;
        let is_plain = |ty: Type| ty.basic().is_some_and(|basic| basic.is_real() || basic.is_integral());
        let first = signature.params.first()?.ty.basic()?;
        if !is_plain(signature.result)
            || !signature.params.iter().all(|param| is_plain(param.ty) && !param.is_reference())
        {
            return None;
        }
        if first.is_integral() {
            return Some(Math::Bits(match name {
                "ctpop" | "_popcnt" => |bits, _| Some(bits.count_ones().into()),
                "ctlz" => |bits, width| Some((bits.leading_zeros() + width - 64).into()),
                "cttz" => |bits, width| Some(bits.trailing_zeros().min(width).into()),
                "bsf" => |bits, _| (bits != 0).then(|| bits.trailing_zeros().into()),
                "bsr" => |bits, _| bits.checked_ilog2().map(u64::from),
                "bswap" => |bits, width| Some(bits.swap_bytes() >> (64 - width)),
                "bitreverse" => |bits, width| Some(bits.reverse_bits() >> (64 - width)),
                _ => return None,
            }));
        }
        Some(match (name, signature.params.len()) {
            ("sqrt", 1) => Math::Unary(Real::sqrt),
            ("sin", 1) => Math::Unary(Real::sin),
            ("cos", 1) => Math::Unary(Real::cos),
            ("tan", 1) => Math::Unary(Real::tan),
            ("exp", 1) => Math::Unary(Real::exp),
            ("exp2", 1) => Math::Unary(Real::exp2),
            ("expm1", 1) => Math::Unary(Real::expm1),
            ("log", 1) => Math::Unary(Real::log),
            ("log2", 1) => Math::Unary(Real::log2),
            ("log10", 1) => Math::Unary(Real::log10),
            ("fabs", 1) => Math::Unary(Real::abs),
            ("floor", 1) => Math::Unary(Real::floor),
            ("ceil", 1) => Math::Unary(Real::ceil),
            ("trunc", 1) => Math::Unary(Real::trunc),
            ("round" | "llround" | "lround", 1) => Math::Unary(Real::round),
            ("rint" | "nearbyint", 1) => Math::Unary(Real::rint),
            ("toPrec", 1) => Math::Unary(|value| value),
            ("isInfinity", 1) => Math::Unary(|value| Real::from_u64(value.is_infinite().into())),
            ("isNaN", 1) => Math::Unary(|value| Real::from_u64(value.is_nan().into())),
            ("isFinite", 1) => Math::Unary(|value| Real::from_u64(value.is_finite().into())),
            ("copysign", 2) => Math::Binary(Real::copysign),
            ("fmin" | "minnum", 2) => Math::Binary(Real::fmin),
            ("fmax" | "maxnum", 2) => Math::Binary(Real::fmax),
            ("pow" | "powi", 2) => Math::Binary(Real::pow),
            ("yl2x", 2) => Math::Binary(Real::yl2x),
            ("yl2xp1", 2) => Math::Binary(Real::yl2xp1),
            ("ldexp", 2) => Math::Binary(|value, exponent| value.ldexp(exponent.to_i64() as i32)),
            ("fma" | "fmuladd", 3) => Math::FusedMultiplyAdd,
            _ => return None,
        })
    }

    pub fn apply(self, func: Func, arguments: &[u128]) -> Outcome<u128> {
        let signature = func.signature();
        let basic = |ty: Type| ty.basic().unwrap_or(Basic::Real);
        let real = |index: usize| number::to_real(arguments[index], basic(signature.params[index].ty));
        let result = match self {
            Math::Unary(function) => function(real(0)),
            Math::Binary(function) => function(real(0), real(1)),
            Math::FusedMultiplyAdd => real(0).fma(real(1), real(2)),
            Math::Bits(function) => {
                let width = basic(signature.params[0].ty).bits();
                return match function(arguments[0] as u64 & u64::MAX >> (64 - width), width) {
                    Some(result) => Ok(basic(signature.result).wrap(result).into()),
                    None => fault("ctfe-undefined", format!("`{}(0)` is undefined", func.name)),
                };
            }
        };
        Ok(number::from_real(result, basic(signature.result)))
    }
}
