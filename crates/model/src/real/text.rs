//! A `real` as text: literals, messages and mangled names.

use std::fmt;

use rustc_apfloat::ieee::X87DoubleExtended;

use super::{BIAS, MAX_EXPONENT, Real};

/// As many decimal digits as a `u128` holds.
const SPARE_DIGITS: usize = 37;

impl Real {
    /// Reads a decimal or hexadecimal literal. Underscores and the suffixes `f`, `F`, `L` and `i` are ignored.
    /// A literal that is too large gives infinity.
    pub fn parse(literal: &str) -> Option<Real> {
        let digits = literal.trim_end_matches(['f', 'F', 'L', 'i']).replace('_', "");
        if !digits.ends_with(|last: char| last.is_ascii_digit() || last == '.') {
            return None;
        }
        digits.parse::<X87DoubleExtended>().ok().map(Real::from_soft)
    }

    /// The `HexFloat` of a mangled template argument.
    pub fn mangle(self) -> String {
        if self.is_nan() {
            return "NAN".to_owned();
        }
        let sign = match (self.is_sign_negative(), self.is_zero()) {
            (false, _) => "",
            (true, false) => "N",
            (true, true) => "X",
        };
        if self.is_infinite() {
            return format!("{sign}INF");
        }
        let exponent = if self.is_zero() { 0 } else { i32::from(self.sign_and_exponent & MAX_EXPONENT).max(1) - BIAS };
        let fraction = format!("{:016X}", self.significand << 1);
        let exponent_sign = if exponent < 0 { "N" } else { "" };
        format!("{sign}{}{}P{exponent_sign}{}", self.significand >> 63, fraction.trim_end_matches('0'), exponent.abs())
    }

    /// The first `count` significant decimal digits without trailing zeros, and the power of ten of the first.
    fn decimal_digits(self, count: usize) -> (String, i32) {
        // The library truncates, so ask for spare digits and round here. A width of zero means scientific notation.
        let scientific = format!("{:width$.SPARE_DIGITS$}", self.abs().soft(), width = 0);
        let (mantissa, exponent) = scientific.split_once('E').unwrap_or((&scientific, "0"));
        let exponent: i32 = exponent.parse().expect("an exponent is a number");
        let all: u128 = format!("{:0<SPARE_DIGITS$}", mantissa.replace('.', "")).parse().expect("digits are a number");
        let unit = 10u128.pow((SPARE_DIGITS - count) as u32);
        let (kept, dropped) = (all / unit, all % unit);
        let digits = (kept + u128::from(2 * dropped + kept % 2 > unit)).to_string();
        (digits.trim_end_matches('0').to_owned(), exponent + i32::from(digits.len() > count))
    }
}

/// As C's `%g`, with the formatter's precision or six digits.
impl fmt::Display for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_sign_negative() {
            f.write_str("-")?;
        }
        if !self.is_finite() {
            return f.write_str(if self.is_nan() { "nan" } else { "inf" });
        }
        if self.is_zero() {
            return f.write_str("0");
        }
        let precision = f.precision().unwrap_or(6).clamp(1, SPARE_DIGITS);
        let (digits, exponent) = self.decimal_digits(precision);
        let with_point_after = |whole: usize| match digits.split_at_checked(whole) {
            Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
            _ => format!("{digits:0<whole$}"),
        };
        if exponent < -4 || exponent >= precision as i32 {
            write!(f, "{}e{exponent:+03}", with_point_after(1))
        } else if exponent < 0 {
            write!(f, "0.{}{digits}", "0".repeat((-exponent - 1) as usize))
        } else {
            f.write_str(&with_point_after(exponent as usize + 1))
        }
    }
}

impl fmt::Debug for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:.21}")
    }
}
