//! `#line` and the special tokens that the lexer replaces by literals.

use std::ffi::CStr;
use std::time::{SystemTime, UNIX_EPOCH};

use super::{Lexer, Parsed};
use crate::ast::{BasicType, ExprKind, StringLiteral};
use crate::token::{Tok, Token};

const LANGUAGE_VERSION: u64 = 2112;
/// Libraries choose their intrinsics and ABI by this name.
const VENDOR: &str = "LDC";

impl Lexer<'_> {
    #[cold]
    pub(super) fn special_token(&mut self, kind: Tok, start: usize) -> Parsed<Token> {
        let text = match kind {
            Tok::EndMarker => {
                self.at = start;
                return Ok(self.token(Tok::End, start));
            }
            Tok::LanguageVersion => {
                return Ok(self.literal(ExprKind::Integer(LANGUAGE_VERSION, BasicType::Long), start));
            }
            Tok::Vendor => VENDOR.to_owned(),
            _ => match timestamp() {
                Some(stamp) if kind == Tok::Date => format!("{}{}", &stamp[4..11], &stamp[20..]),
                Some(stamp) if kind == Tok::Time => stamp[11..19].to_owned(),
                Some(stamp) => stamp,
                None => return self.fail(start, "bad-source-date", "`SOURCE_DATE_EPOCH` is not a time in seconds"),
            },
        };
        let bytes = self.arena.alloc_slice_copy(text.as_bytes());
        Ok(self.literal(ExprKind::String(StringLiteral { bytes, postfix: None, is_hex: false }), start))
    }

    /// At a `#`, reads and records `#line 12 "file"` if that is what follows.
    #[cold]
    pub(super) fn try_line_directive(&mut self) -> Parsed<bool> {
        let start = self.at;
        self.at += 1;
        self.skip_blanks()?;
        if self.take_word() != "line" {
            self.at = start;
            return Ok(false);
        }
        let malformed = |lexer: &Self| {
            lexer.fail(
                if lexer.text[start..lexer.at].contains('\n') { lexer.at } else { start },
                "bad-line-directive",
                "expected `#line number` or `#line number \"file\"` and a line break",
            )
        };
        self.skip_blanks()?;
        let next_line = if self.peek(0).is_ascii_digit() {
            match self.scan_number()? {
                ExprKind::Integer(line @ ..=0x7FFF_FFFF, _) => Some(line as u32),
                _ => return malformed(self),
            }
        } else if self.take_word() == "__LINE__" {
            None
        } else {
            return malformed(self);
        };
        self.skip_blanks()?;
        let mut file = None;
        if self.eat(b'"') {
            let Some(length) = memchr::memchr2(b'"', b'\n', self.rest()).filter(|&at| self.peek(at) == b'"') else {
                return malformed(self);
            };
            file = Some(&self.text[self.at..self.at + length]);
            self.at += length + 1;
        } else if !matches!(self.take_word(), "" | "__FILE__") {
            return malformed(self);
        }
        self.skip_blanks()?;
        if !matches!(self.peek_char(), None | Some('\n' | '\r' | '\0' | '\x1A' | '\u{2028}' | '\u{2029}')) {
            return malformed(self);
        }
        self.source.add_line_directive(self.span_from(start).end, next_line, file);
        Ok(true)
    }

    /// Skips spaces and comments, but no line break between them.
    fn skip_blanks(&mut self) -> Parsed<()> {
        loop {
            match self.rest() {
                [b' ' | b'\t' | 0x0B | 0x0C, ..] => self.at += 1,
                [b'/', b'/' | b'*' | b'+', ..] => self.skip_comment()?,
                _ => return Ok(()),
            }
        }
    }
}

/// The time of compilation as `Www Mmm dd hh:mm:ss yyyy`.
fn timestamp() -> Option<String> {
    const END_OF_YEAR_9999: u64 = 253_402_214_400;
    let seconds = match std::env::var("SOURCE_DATE_EPOCH") {
        Ok(text) => text.parse().ok().filter(|&seconds| seconds < END_OF_YEAR_9999)?,
        Err(_) => SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs(),
    };
    let mut buffer = [0u8; 26];
    // SAFETY: `ctime_r` writes at most 26 bytes for a year of four digits.
    unsafe { libc::ctime_r(&(seconds as libc::time_t), buffer.as_mut_ptr().cast()) };
    Some(CStr::from_bytes_until_nul(&buffer).ok()?.to_str().ok()?.get(..24)?.to_owned())
}
