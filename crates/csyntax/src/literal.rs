//! The values of numbers, characters and strings.

use std::borrow::Cow;

use crate::ast::{BasicType, ExprKind};
use crate::parser::Dialect;

type Decoded<T> = Result<T, &'static str>;

pub(crate) fn number(text: &'static str, dialect: Dialect) -> Decoded<ExprKind> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let is_digit = |character: char| character.is_digit(radix.max(10));
    let (digits, suffix) = digits.split_at(digits.find(|it| !is_digit(it)).unwrap_or(digits.len()));
    if suffix.starts_with(if radix == 16 { ['.', 'p', 'P'] } else { ['.', 'e', 'E'] }) {
        return float(text, radix);
    }
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => "this integer does not fit in 64 bits",
        _ => "this integer has a digit that its base has not",
    })?;
    let (is_unsigned, is_wide) = match suffix.to_ascii_lowercase().as_str() {
        "" | "i8" | "i16" | "i32" => (false, false),
        "u" | "ui8" | "ui16" | "ui32" => (true, false),
        "l" => (false, dialect.has_wide_long),
        "ul" | "lu" => (true, dialect.has_wide_long),
        "ll" | "i64" => (false, true),
        "ull" | "llu" | "ui64" => (true, true),
        _ => return Err("this integer has an unknown suffix"),
    };
    let ty = match value {
        ..0x8000_0000 if !is_unsigned && !is_wide => BasicType::Int,
        ..0x1_0000_0000 if !is_wide && (is_unsigned || radix != 10) => BasicType::Uint,
        ..0x8000_0000_0000_0000 if !is_unsigned => BasicType::Long,
        _ => BasicType::Ulong,
    };
    Ok(ExprKind::Integer(value, ty))
}

fn float(text: &'static str, radix: u32) -> Decoded<ExprKind> {
    let marks = if radix == 16 { ['p', 'P'] } else { ['e', 'E'] };
    let exponent = text.find(marks).map(|at| at + 1 + usize::from(text[at + 1..].starts_with(['+', '-'])));
    let from = exponent.unwrap_or(0);
    let length = text[from..].find(|it: char| !it.is_ascii_digit() && it != '.').map_or(text.len(), |at| from + at);
    let (digits, suffix) = text.split_at(length);
    if radix == 16 && exponent.is_none() || length == from || digits.matches('.').count() > 1 || radix == 2 {
        return Err("this floating-point number is malformed");
    }
    let suffix = suffix.to_ascii_lowercase();
    let precision = suffix.replacen(['i', 'j'], "", 1);
    let (real, imaginary) = match precision.as_str() {
        "f" | "f16" | "f32" => (BasicType::Float, BasicType::Ifloat),
        "" | "f64" | "f32x" => (BasicType::Double, BasicType::Idouble),
        "l" | "f64x" | "f128" => (BasicType::Real, BasicType::Ireal),
        _ => return Err("this floating-point number has an unknown suffix"),
    };
    Ok(ExprKind::Float(digits, if precision == suffix { real } else { imaginary }))
}

/// The type of the code units that a literal's prefix asks for.
pub(crate) fn unit_type(text: &str, dialect: Dialect) -> BasicType {
    match text.as_bytes() {
        [b'u', b'"' | b'\'', ..] => BasicType::Wchar,
        [b'L', ..] if dialect.has_narrow_wchar => BasicType::Wchar,
        [b'U' | b'L', ..] => BasicType::Dchar,
        _ => BasicType::Char,
    }
}

pub(crate) fn character(text: &str, dialect: Dialect) -> Decoded<ExprKind> {
    let unit = unit_type(text, dialect);
    let units = code_units(text, unit)?;
    let last = *units.last().ok_or("a character literal cannot be empty")?;
    Ok(match unit {
        BasicType::Char if units.len() == 1 => ExprKind::Character(last as u8),
        BasicType::Char if units.len() > 4 => return Err("a character literal holds at most four bytes"),
        BasicType::Char => ExprKind::Integer(units.iter().fold(0, |all, &it| all << 8 | u64::from(it)), BasicType::Int),
        BasicType::Wchar => ExprKind::Integer(last.into(), BasicType::Ushort),
        _ => ExprKind::Integer(last.into(), if text.starts_with('L') { BasicType::Int } else { BasicType::Uint }),
    })
}

pub(crate) fn append_string(text: &str, unit: BasicType, out: &mut Vec<u8>) -> Decoded<()> {
    for value in code_units(text, unit)? {
        match unit {
            BasicType::Char => out.push(value as u8),
            BasicType::Wchar => out.extend((value as u16).to_ne_bytes()),
            _ => out.extend(value.to_ne_bytes()),
        }
    }
    Ok(())
}

/// Of a whole literal, with its prefix and its quotes.
fn code_units(text: &str, unit: BasicType) -> Decoded<Vec<u32>> {
    let start = text.find(['"', '\'']).map_or(0, |quote| quote + 1);
    let mut rest = text[start..text.len() - 1].chars().peekable();
    let mut units = Vec::new();
    while let Some(first) = rest.next() {
        let escape = if first == '\\' { rest.next() } else { None };
        let mut digits = |radix: u32, most: usize, first: u32| {
            let digits = std::iter::from_fn(|| rest.next_if(|it| it.is_digit(radix))?.to_digit(radix)).take(most);
            digits.fold((first, 0), |(value, count), digit| (value.wrapping_mul(radix) | digit, count + 1))
        };
        let character = match escape {
            None => first,
            Some(digit @ '0'..='7') => {
                units.push(digits(8, 2, digit as u32 - '0' as u32).0);
                continue;
            }
            Some('x') => {
                let (value, count) = digits(16, usize::MAX, 0);
                units.push(Some(value).filter(|_| count > 0).ok_or("`\\x` needs a hexadecimal digit")?);
                continue;
            }
            Some(letter @ ('u' | 'U')) => {
                let wanted = if letter == 'u' { 4 } else { 8 };
                let (value, count) = digits(16, wanted, 0);
                char::from_u32(value).filter(|_| count == wanted).ok_or("this escape names no Unicode character")?
            }
            Some('\r' | '\n') => {
                rest.next_if(|&next| escape == Some('\r') && next == '\n');
                continue;
            }
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('e' | 'E') => '\x1B',
            Some('f') => '\x0C',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0B',
            Some(other) => other,
        };
        match unit {
            BasicType::Char => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
            BasicType::Wchar => units.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&it| u32::from(it))),
            _ => units.push(character.into()),
        }
    }
    Ok(units)
}

/// The text of a narrow string literal.
pub(crate) fn text(literal: &str) -> Decoded<String> {
    let mut bytes = Vec::new();
    append_string(literal, BasicType::Char, &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The preprocessor spells letters beyond ASCII as escapes.
pub(crate) fn identifier(word: &str) -> Cow<'_, str> {
    if word.contains('\\') { text(&format!("\"{word}\"")).map_or(word.into(), Cow::Owned) } else { word.into() }
}
