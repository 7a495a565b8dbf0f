//! Integer and floating-point literals.

use super::{Lexer, Parsed};
use crate::ast::{BasicType, ExprKind};

impl Lexer<'_> {
    pub(super) fn scan_number(&mut self) -> Parsed<ExprKind> {
        let start = self.at;
        let radix = match self.rest() {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'b' | b'B', ..] => 2,
            _ => 10,
        };
        if radix != 10 {
            self.at += 2;
        }
        let digits_start = self.at;
        let value = self.take_digits(radix);
        // Nothing is called on `0_`, so there a name after the point is more digits.
        let is_fraction =
            radix == 10 && value == Some(0) && self.at > start + 1 && matches!(self.rest(), [b'.', b'_', ..]);
        if is_fraction || radix != 2 && self.continues_as_float(radix) {
            return self.finish_float(start, radix);
        }
        if self.peek(0).is_ascii_digit() {
            return self.fail(start, "bad-number", "a binary literal has only the digits 0 and 1");
        }
        if self.text[digits_start..self.at].bytes().all(|byte| byte == b'_') {
            return self.fail(start, "bad-number", "this literal has no digits");
        }
        let Some(value) = value else {
            return self.fail(start, "integer-too-large", "this literal does not fit in 64 bits");
        };
        if radix == 10 && self.byte_at(start) == b'0' && value >= 8 {
            return self.fail(
                start,
                "octal-literal",
                "D has no octal literals; use `std.conv.octal` or drop the leading 0",
            );
        }
        self.finish_integer(start, radix, value)
    }

    /// Reads digits and underscores, and gives their value unless it overflows.
    fn take_digits(&mut self, radix: u32) -> Option<u64> {
        let mut value = Some(0u64);
        loop {
            if let Some(digit) = char::from(self.peek(0)).to_digit(radix) {
                value = value.and_then(|value| value.checked_mul(radix.into())?.checked_add(digit.into()));
            } else if self.peek(0) != b'_' {
                return value;
            }
            self.at += 1;
        }
    }

    fn continues_as_float(&self, radix: u32) -> bool {
        match (radix, self.rest()) {
            // `0xF.abs` is a call, so only an exponent makes the rest a fraction.
            (16, [b'.', rest @ ..]) => {
                let digits = rest.iter().take_while(|&&byte| byte.is_ascii_hexdigit() || byte == b'_').count();
                matches!(rest[digits..], [b'p' | b'P', b'+' | b'-' | b'0'..=b'9', ..])
                    || rest.first().is_some_and(u8::is_ascii_digit)
            }
            (_, [b'.', b'.' | b'_' | b'a'..=b'z' | b'A'..=b'Z' | 0x80.., ..]) => false,
            (16, [b'p' | b'P', ..]) | (10, [b'.' | b'e' | b'E' | b'f' | b'F' | b'i', ..] | [b'L', b'i', ..]) => true,
            _ => false,
        }
    }

    fn finish_integer(&mut self, start: usize, radix: u32, value: u64) -> Parsed<ExprKind> {
        let mut is_long = self.eat(b'L');
        let is_unsigned = self.eat(b'u') || self.eat(b'U');
        is_long = is_long || self.eat(b'L');
        if matches!(self.peek(0), b'l' | b'L' | b'u' | b'U') {
            return self.fail(start, "bad-number", "an integer's suffix is `L`, `U` or one of each");
        }
        let ty = match value {
            ..=0x7FFF_FFFF if !is_long && !is_unsigned => BasicType::Int,
            ..=0xFFFF_FFFF if !is_long && (is_unsigned || radix != 10) => BasicType::Uint,
            ..=0x7FFF_FFFF_FFFF_FFFF if !is_unsigned => BasicType::Long,
            // One past the limit may be the operand of a `-`.
            0x8000_0000_0000_0001.. if is_long && !is_unsigned && radix == 10 => {
                return self.fail(start, "integer-too-large", "this literal does not fit in a `long`; write `UL`");
            }
            _ => BasicType::Ulong,
        };
        Ok(ExprKind::Integer(value, ty))
    }

    fn finish_float(&mut self, start: usize, radix: u32) -> Parsed<ExprKind> {
        if self.eat(b'.') {
            self.take_digits(radix);
        }
        let marker = if radix == 16 { b'p' } else { b'e' };
        if self.eat(marker) || self.eat(marker.to_ascii_uppercase()) {
            let _ = self.eat(b'+') || self.eat(b'-');
            let exponent = self.at;
            self.take_digits(10);
            if self.text[exponent..self.at].bytes().all(|byte| byte == b'_') {
                return self.fail(start, "bad-number", "this literal's exponent has no digits");
            }
        } else if radix == 16 {
            return self.fail(
                start,
                "bad-number",
                "a hexadecimal floating-point literal needs an exponent, such as `p0`",
            );
        }
        let mut digits = &self.text[start..self.at];
        if digits.contains('_') {
            digits = self.arena.alloc_str(&digits.replace('_', ""));
        }
        let (real, imaginary) = if self.eat(b'f') || self.eat(b'F') {
            (BasicType::Float, BasicType::Ifloat)
        } else if self.eat(b'L') {
            (BasicType::Real, BasicType::Ireal)
        } else {
            (BasicType::Double, BasicType::Idouble)
        };
        if self.peek(0) == b'l' {
            return self.fail(start, "bad-number", "the suffix for `real` is a capital `L`");
        }
        Ok(ExprKind::Float(digits, if self.eat(b'i') { imaginary } else { real }))
    }
}
