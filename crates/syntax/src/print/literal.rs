//! Strings and characters with their escapes.

use std::fmt::{self, Display, Write};

use crate::ast::BasicType;

/// Bytes as a string literal, without a postfix.
pub struct Quoted<'a>(pub &'a [u8]);

/// A code unit or code point as a character literal of the given type.
pub struct QuotedCharacter(pub u32, pub BasicType);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        write_escaped(f, self.0)?;
        f.write_char('"')
    }
}

pub(super) fn write_escaped(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bytes.iter().try_for_each(|&byte| write_code(f, byte.into(), '"'))
}

impl Display for QuotedCharacter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('\'')?;
        match (self.0, self.1) {
            (0x80..=0xFFFF, BasicType::Wchar) => write!(f, "\\u{:04x}", self.0),
            (0x80.., BasicType::Dchar) => write!(f, "\\U{:08x}", self.0),
            (code, _) => write_code(f, code, '\''),
        }?;
        f.write_char('\'')
    }
}

fn write_code(f: &mut fmt::Formatter<'_>, code: u32, quote: char) -> fmt::Result {
    match char::from_u32(code) {
        Some('\n') => f.write_str("\\n"),
        Some('\r') => f.write_str("\\r"),
        Some('\t') => f.write_str("\\t"),
        Some('\x08') => f.write_str("\\b"),
        Some('\x0C') => f.write_str("\\f"),
        Some('\0') => f.write_str("\\0"),
        Some(c) if c == quote || c == '\\' => write!(f, "\\{c}"),
        Some(c @ ' '..='~') => f.write_char(c),
        _ => write!(f, "\\x{code:02x}"),
    }
}
