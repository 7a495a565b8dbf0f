//! The x87 80-bit number in which D keeps floating-point literals and folded constants.

mod function;
mod math;
mod text;

pub use function::RealFunction;

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

/// A `real`. `==` and hashing compare bits, as `is` does; [`Real::compare`] is the IEEE comparison.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
#[repr(C, packed(2))]
pub struct Real {
    significand: u64,
    sign_and_exponent: u16,
}

/// The three floating-point formats of D.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum Precision {
    Float,
    Double,
    Real,
}

const BIAS: i32 = 16383;
const SIGN: u16 = 0x8000;
const MAX_EXPONENT: u16 = 0x7FFF;
const INTEGER_BIT: u64 = 1 << 63;

impl Precision {
    pub const fn mant_dig(self) -> i32 {
        [24, 53, 64][self as usize]
    }

    pub const fn dig(self) -> i32 {
        [6, 15, 18][self as usize]
    }

    pub const fn max_exp(self) -> i32 {
        [128, 1024, 16384][self as usize]
    }

    pub const fn min_exp(self) -> i32 {
        3 - self.max_exp()
    }

    pub const fn max_10_exp(self) -> i32 {
        [38, 308, 4932][self as usize]
    }

    pub const fn min_10_exp(self) -> i32 {
        1 - self.max_10_exp()
    }

    pub const fn max_value(self) -> Real {
        Real { significand: u64::MAX << (64 - self.mant_dig()), ..Real::power_of_two(self.max_exp() - 1) }
    }

    pub const fn min_normal(self) -> Real {
        Real::power_of_two(self.min_exp() - 1)
    }

    pub const fn epsilon(self) -> Real {
        Real::power_of_two(1 - self.mant_dig())
    }
}

impl Real {
    pub const ZERO: Real = Real { significand: 0, sign_and_exponent: 0 };
    pub const ONE: Real = Real::power_of_two(0);
    pub const INFINITY: Real = Real { significand: INTEGER_BIT, sign_and_exponent: MAX_EXPONENT };
    /// The quiet NaN that is both `.nan` and `.init`.
    pub const NAN: Real = Real { significand: 3 << 62, sign_and_exponent: MAX_EXPONENT };

    const fn power_of_two(exponent: i32) -> Real {
        Real { significand: INTEGER_BIT, sign_and_exponent: (exponent + BIAS) as u16 }
    }

    /// Reads the low 80 bits.
    pub const fn from_bits(bits: u128) -> Real {
        Real { significand: bits as u64, sign_and_exponent: (bits >> 64) as u16 }
    }

    pub const fn to_bits(self) -> u128 {
        (self.sign_and_exponent as u128) << 64 | self.significand as u128
    }

    fn soft(self) -> X87DoubleExtended {
        X87DoubleExtended::from_bits(self.to_bits())
    }

    fn from_soft(value: X87DoubleExtended) -> Real {
        Real::from_bits(value.to_bits())
    }

    pub fn from_f32(value: f32) -> Real {
        Real::from_soft(Single::from_bits(value.to_bits().into()).convert(&mut false).value)
    }

    pub fn from_f64(value: f64) -> Real {
        Real::from_soft(Double::from_bits(value.to_bits().into()).convert(&mut false).value)
    }

    pub fn from_i64(value: i64) -> Real {
        let magnitude = Real::from_u64(value.unsigned_abs());
        if value < 0 { -magnitude } else { magnitude }
    }

    pub fn from_u64(value: u64) -> Real {
        match value.checked_ilog2() {
            Some(top) => Real { significand: value << (63 - top), ..Real::power_of_two(top as i32) },
            None => Real::ZERO,
        }
    }

    pub fn to_f32(self) -> f32 {
        let single: Single = self.soft().convert(&mut false).value;
        f32::from_bits(single.to_bits() as u32)
    }

    pub fn to_f64(self) -> f64 {
        let double: Double = self.soft().convert(&mut false).value;
        f64::from_bits(double.to_bits() as u64)
    }

    /// Truncates. NaN and values out of range give `i64::MIN`, as the processor does.
    pub fn to_i64(self) -> i64 {
        self.truncated().and_then(|value| i64::try_from(value).ok()).unwrap_or(i64::MIN)
    }

    /// Truncates. A negative value wraps as it would through `long`.
    pub fn to_u64(self) -> u64 {
        self.truncated().and_then(|value| u64::try_from(value).ok()).unwrap_or_else(|| self.to_i64() as u64)
    }

    fn truncated(self) -> Option<i128> {
        let magnitude = match i32::from(self.sign_and_exponent & MAX_EXPONENT) - BIAS {
            ..0 => 0,
            exponent @ 0..64 => i128::from(self.significand >> (63 - exponent)),
            _ => return None,
        };
        Some(if self.is_sign_negative() { -magnitude } else { magnitude })
    }

    /// The nearest value that `precision` can hold.
    pub fn round_to(self, precision: Precision) -> Real {
        match precision {
            Precision::Float => Real::from_f32(self.to_f32()),
            Precision::Double => Real::from_f64(self.to_f64()),
            Precision::Real => self,
        }
    }

    /// The IEEE order: `None` if either is a NaN, and the two zeros are equal.
    pub fn compare(self, other: Real) -> Option<Ordering> {
        self.soft().partial_cmp(&other.soft())
    }

    pub fn is_nan(self) -> bool {
        !self.is_finite() && !self.is_infinite()
    }

    pub fn is_infinite(self) -> bool {
        self.abs() == Real::INFINITY
    }

    pub fn is_finite(self) -> bool {
        self.sign_and_exponent & MAX_EXPONENT != MAX_EXPONENT
    }

    /// Whether this is either of the two zeros.
    pub fn is_zero(self) -> bool {
        self.abs() == Real::ZERO
    }

    pub fn is_sign_negative(self) -> bool {
        self.sign_and_exponent & SIGN != 0
    }

    pub fn abs(self) -> Real {
        Real { sign_and_exponent: self.sign_and_exponent & !SIGN, ..self }
    }

    pub fn copysign(self, sign: Real) -> Real {
        if sign.is_sign_negative() { -self.abs() } else { self.abs() }
    }

    fn integral(self, direction: Round) -> Real {
        Real::from_soft(self.soft().round_to_integral(direction).value)
    }

    pub fn floor(self) -> Real {
        self.integral(Round::TowardNegative)
    }

    pub fn ceil(self) -> Real {
        self.integral(Round::TowardPositive)
    }

    pub fn trunc(self) -> Real {
        self.integral(Round::TowardZero)
    }

    /// Rounds to an integer, ties away from zero.
    pub fn round(self) -> Real {
        self.integral(Round::NearestTiesToAway)
    }

    /// Rounds to an integer, ties to even.
    pub fn rint(self) -> Real {
        self.integral(Round::NearestTiesToEven)
    }

    pub fn fmin(self, other: Real) -> Real {
        Real::from_soft(self.soft().min(other.soft()))
    }

    pub fn fmax(self, other: Real) -> Real {
        Real::from_soft(self.soft().max(other.soft()))
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: Real, addend: Real) -> Real {
        Real::from_soft(self.soft().mul_add(factor.soft(), addend.soft()).value)
    }

    pub fn ldexp(self, exponent: i32) -> Real {
        Real::from_soft(self.soft().scalbn(exponent))
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $soft:ident;)*) => {$(
        impl $operator for Real {
            type Output = Real;

            fn $method(self, other: Real) -> Real {
                Real::from_soft(self.soft().$soft(other.soft()).value)
            }
        }
    )*};
}

arithmetic! {
    Add add add;
    Sub sub sub;
    Mul mul mul;
    Div div div;
    Rem rem c_fmod;
}

impl Neg for Real {
    type Output = Real;

    fn neg(self) -> Real {
        Real { sign_and_exponent: self.sign_and_exponent ^ SIGN, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn real(text: &str) -> Real {
        Real::parse(text).unwrap()
    }

    #[test]
    fn limits_match_the_hardware_formats() {
        assert_eq!(Precision::Float.max_value().to_f32(), f32::MAX);
        assert_eq!(Precision::Double.max_value().to_f64(), f64::MAX);
        assert_eq!(Precision::Double.min_normal().to_f64(), f64::MIN_POSITIVE);
        assert_eq!(Precision::Float.epsilon().to_f32(), f32::EPSILON);
        assert_eq!(Real::NAN.to_f32().to_bits(), 0x7FC0_0000);
    }

    #[test]
    fn integers_survive_a_round_trip() {
        for value in [0, 1, -1, 12345, i64::MAX, i64::MIN] {
            assert_eq!(Real::from_i64(value).to_i64(), value);
        }
        assert_eq!(Real::from_u64(u64::MAX).to_u64(), u64::MAX);
        assert_eq!((-real("2.9")).to_i64(), -2);
        assert_eq!(Real::NAN.to_i64(), i64::MIN);
    }

    #[test]
    fn literals_keep_eighty_bits() {
        assert_ne!(real("0.1"), Real::from_f64(0.1));
        assert_eq!(real("0.1").round_to(Precision::Double), Real::from_f64(0.1));
        assert_eq!(real("1_0.5e1_0L"), real("105e9"));
        assert_eq!(real("0x1.8p1f"), Real::from_i64(3));
        assert_eq!(real("0xFp0"), Real::from_i64(15));
        assert_eq!(Real::parse("1e"), None);
    }

    #[test]
    fn text_follows_percent_g() {
        for text in ["1", "0.1", "1e+100", "100000", "1e+06", "1e-05", "0.0001", "1.23457e+08", "3.14159", "0"] {
            assert_eq!(real(text).to_string(), text);
        }
        assert_eq!(Precision::Real.max_value().to_string(), "1.18973e+4932");
        assert_eq!(format!("{:.10}", real("3.14159265358979")), "3.141592654");
        assert_eq!((-Real::INFINITY).to_string(), "-inf");
    }

    #[test]
    fn mangling_is_hexadecimal() {
        assert_eq!(Real::ONE.mangle(), "1P0");
        assert_eq!((-Real::ZERO).mangle(), "X0P0");
        assert_eq!((-real("0.1")).mangle(), "N1999999999999999APN4");
        assert_eq!(Precision::Real.min_normal().ldexp(-3).mangle(), "02PN16382");
        assert_eq!((-Real::INFINITY).mangle(), "NINF");
    }

    #[test]
    fn functions_keep_eighty_bits() {
        let two = Real::from_i64(2);
        assert_eq!(two.sqrt(), real("1.41421356237309504880168872420969807"));
        assert_eq!(two.log(), real("0.693147180559945309417232121458176568"));
        assert_eq!(two.pow(Real::from_i64(10)), Real::from_i64(1024));
        assert_eq!(Real::from_i64(8).yl2x(two), Real::from_i64(6));
        assert_eq!(real("7.5") % two, real("1.5"));
    }
}
