//! The mathematical functions that are evaluated by name.

use super::Real;

#[derive(Clone, Copy)]
pub enum RealFunction {
    Unary(fn(Real) -> Real),
    Binary(fn(Real, Real) -> Real),
    FusedMultiplyAdd,
}

impl RealFunction {
    /// `name` is that of a function of the runtime, or of an LLVM intrinsic.
    pub fn named(name: &str, arity: usize) -> Option<Self> {
        Some(match (name, arity) {
            ("sqrt", 1) => Self::Unary(Real::sqrt),
            ("sin", 1) => Self::Unary(Real::sin),
            ("cos", 1) => Self::Unary(Real::cos),
            ("tan", 1) => Self::Unary(Real::tan),
            ("exp", 1) => Self::Unary(Real::exp),
            ("exp2", 1) => Self::Unary(Real::exp2),
            ("expm1", 1) => Self::Unary(Real::expm1),
            ("log", 1) => Self::Unary(Real::log),
            ("log2", 1) => Self::Unary(Real::log2),
            ("log10", 1) => Self::Unary(Real::log10),
            ("fabs", 1) => Self::Unary(Real::abs),
            ("floor", 1) => Self::Unary(Real::floor),
            ("ceil", 1) => Self::Unary(Real::ceil),
            ("trunc", 1) => Self::Unary(Real::trunc),
            ("round" | "llround" | "lround", 1) => Self::Unary(Real::round),
            ("rint" | "nearbyint", 1) => Self::Unary(Real::rint),
            ("toPrec", 1) => Self::Unary(|value| value),
            ("isInfinity", 1) => Self::Unary(|value| Real::from_u64(value.is_infinite().into())),
            ("isNaN", 1) => Self::Unary(|value| Real::from_u64(value.is_nan().into())),
            ("isFinite", 1) => Self::Unary(|value| Real::from_u64(value.is_finite().into())),
            ("copysign", 2) => Self::Binary(Real::copysign),
            ("fmin" | "minnum", 2) => Self::Binary(Real::fmin),
            ("fmax" | "maxnum", 2) => Self::Binary(Real::fmax),
            ("pow" | "powi", 2) => Self::Binary(Real::pow),
            ("yl2x", 2) => Self::Binary(Real::yl2x),
            ("yl2xp1", 2) => Self::Binary(Real::yl2xp1),
            ("ldexp", 2) => Self::Binary(|value, exponent| value.ldexp(exponent.to_i64() as i32)),
            ("fma" | "fmuladd", 3) => Self::FusedMultiplyAdd,
            _ => return None,
        })
    }

    pub fn apply(self, argument: impl Fn(usize) -> Real) -> Real {
        match self {
            Self::Unary(function) => function(argument(0)),
            Self::Binary(function) => function(argument(0), argument(1)),
            Self::FusedMultiplyAdd => argument(0).fma(argument(1), argument(2)),
        }
    }
}
