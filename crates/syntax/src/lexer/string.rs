//! String, character and interpolated literals.

use super::{Lexer, Parsed};
use crate::ast::{BasicType, ExprKind, InterpolatedPart, StringLiteral};
use crate::token::{Tok, starts_identifier};

const MAX_STRING_DEPTH: u32 = 200;

enum Escape {
    /// `\n`, `\x80` or `\200`: one code unit, whatever its value.
    Byte(u8),
    Character(char, BasicType),
    Entity(&'static str),
}

/// The parts of an interpolated literal so far. Plain strings have none.
type Parts<'a> = Option<&'a mut Vec<InterpolatedPart>>;

impl Lexer<'_> {
    #[inline]
    pub(super) fn at_prefixed_string(&self) -> bool {
        matches!(self.rest(), [_, b'"', ..] | [b'q', b'{', ..] | [b'i', b'`', ..] | [b'i', b'q', b'{', ..])
    }

    pub(super) fn scan_string(&mut self) -> Parsed<ExprKind> {
        let start = self.at;
        let mut parts = self.eat(b'i').then(Vec::new);
        let prefix = self.peek(0);
        self.at += if prefix.is_ascii_alphabetic() { 2 } else { 1 };
        let bytes = match prefix {
            b'"' => self.scan_quoted(start, b'"', b'\\', parts.as_mut())?,
            b'`' => self.scan_quoted(start, b'`', b'`', parts.as_mut())?,
            b'r' => self.scan_quoted(start, b'"', b'"', None)?,
            b'x' => self.scan_hex(start)?,
            _ if self.byte_at(self.at - 1) == b'{' => self.scan_token_string(start, parts.as_mut())?,
            _ => self.scan_delimited(start)?,
        };
        if let Some(mut parts) = parts {
            parts.extend((!bytes.is_empty()).then_some(InterpolatedPart::Text(bytes)));
            return Ok(ExprKind::Interpolated(self.arena.alloc_slice_copy(&parts)));
        }
        let postfix = match self.peek(0) {
            b'c' => Some(BasicType::Char),
            b'w' => Some(BasicType::Wchar),
            b'd' => Some(BasicType::Dchar),
            _ => None,
        };
        self.at += usize::from(postfix.is_some());
        Ok(ExprKind::String(StringLiteral { bytes, postfix, is_hex: prefix == b'x' }))
    }

    pub(super) fn unterminated_string<T>(&mut self, start: usize) -> Parsed<T> {
        self.at = start + 1;
        self.fail(start, "unterminated-string", "this string never ends")
    }

    /// The text from `start` to `end`, with each line ending as `\n`.
    fn verbatim(&self, start: usize, end: usize) -> &'static [u8] {
        let text = &self.text[start..end];
        if memchr::memchr(b'\r', text.as_bytes()).is_none() {
            return text.as_bytes();
        }
        self.arena.alloc_slice_copy(text.replace("\r\n", "\n").replace('\r', "\n").as_bytes())
    }

    /// Reads to the closing `quote` and gives the last run of text. Where nothing escapes, `escape` is the quote.
    fn scan_quoted(&mut self, start: usize, quote: u8, escape: u8, mut parts: Parts<'_>) -> Parsed<&'static [u8]> {
        let dollar = if parts.is_some() { b'$' } else { quote };
        let mut decoded = Vec::new();
        while let Some(distance) = memchr::memchr3(quote, escape, dollar, self.rest()) {
            let run = self.verbatim(self.at, self.at + distance);
            self.at += distance;
            if self.eat(quote) {
                if decoded.is_empty() {
                    return Ok(run);
                }
                decoded.extend_from_slice(run);
                return Ok(self.arena.alloc_slice_copy(&decoded));
            }
            decoded.extend_from_slice(run);
            match (self.rest(), &mut parts) {
                ([b'$', b'(', ..], Some(parts)) => {
                    self.scan_interpolation(self.arena.alloc_slice_copy(&decoded), parts)?;
                    decoded.clear();
                }
                ([b'$', ..] | [b'\\', b'$', ..], Some(_)) => {
                    self.eat(b'\\');
                    self.at += 1;
                    decoded.push(b'$');
                }
                _ => match self.scan_escape()? {
                    Escape::Byte(byte) => decoded.push(byte),
                    Escape::Character(c, _) => decoded.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                    Escape::Entity(text) => decoded.extend_from_slice(text.as_bytes()),
                },
            }
        }
        self.unterminated_string(start)
    }

    /// At `$(`, adds the text before it and the code inside it.
    fn scan_interpolation(&mut self, before: &'static [u8], parts: &mut Vec<InterpolatedPart>) -> Parsed<()> {
        parts.extend((!before.is_empty()).then_some(InterpolatedPart::Text(before)));
        let start = self.at;
        self.at += 2;
        let code = self.skip_tokens(start, Tok::LeftParen, Tok::RightParen, None)?;
        let mut span = self.span_from(code);
        span.end -= 1;
        parts.push(InterpolatedPart::Code(span, &self.text[code..self.at - 1]));
        Ok(())
    }

    fn scan_token_string(&mut self, start: usize, parts: Parts<'_>) -> Parsed<&'static [u8]> {
        let run = self.skip_tokens(start, Tok::LeftBrace, Tok::RightBrace, parts)?;
        Ok(self.verbatim(run, self.at - 1))
    }

    /// Moves past the token that closes the one just read, and gives the start of the last run of text.
    fn skip_tokens(&mut self, start: usize, open: Tok, close: Tok, mut parts: Parts<'_>) -> Parsed<usize> {
        if self.string_depth == MAX_STRING_DEPTH {
            return self.fail(start, "nesting-too-deep", format!("strings may nest only {MAX_STRING_DEPTH} deep"));
        }
        self.string_depth += 1;
        let (mut run, mut depth) = (self.at, 1u32);
        let literals = self.literals.len();
        while depth > 0 {
            match (self.scan()?.kind, &mut parts) {
                (Tok::End, _) => return self.unterminated_string(start),
                (Tok::Hash, _) => self.refuse_directive(),
                (Tok::Dollar, Some(parts)) if self.peek(0) == b'(' => {
                    self.at -= 1;
                    self.scan_interpolation(self.verbatim(run, self.at), parts)?;
                    run = self.at;
                }
                (kind, _) => depth = depth + u32::from(kind == open) - u32::from(kind == close),
            }
        }
        self.literals.truncate(literals);
        self.string_depth -= 1;
        Ok(run)
    }

    fn scan_hex(&mut self, start: usize) -> Parsed<&'static [u8]> {
        let Some(length) = memchr::memchr(b'"', self.rest()) else { return self.unterminated_string(start) };
        let mut bytes = Vec::with_capacity(length / 2);
        let mut high = None;
        for c in self.text[self.at..self.at + length].chars() {
            match (c.to_digit(16), high) {
                (Some(digit), None) => high = Some(digit),
                (Some(digit), Some(first)) => {
                    bytes.push((first << 4 | digit) as u8);
                    high = None;
                }
                (None, _) if c.is_whitespace() => {}
                (None, _) => {
                    return self.fail(start, "bad-hex-string", format!("`{}` is not a hex digit", c.escape_debug()));
                }
            }
        }
        self.at += length + 1;
        if high.is_some() {
            return self.fail(start, "bad-hex-string", "a hex string needs an even number of digits");
        }
        Ok(self.arena.alloc_slice_copy(&bytes))
    }

    /// After `q"`.
    fn scan_delimited(&mut self, start: usize) -> Parsed<&'static [u8]> {
        let Some(open) = self.peek_char() else { return self.unterminated_string(start) };
        if open.is_whitespace() {
            return self.fail(start, "bad-delimiter", "white space cannot delimit a string");
        }
        let bytes = if starts_identifier(open) { self.scan_heredoc(start)? } else { self.scan_bracketed(start, open)? };
        if !self.eat(b'"') {
            return self.fail(start, "bad-delimiter", "expected `\"` directly after this string's closing delimiter");
        }
        Ok(bytes)
    }

    fn scan_bracketed(&mut self, start: usize, open: char) -> Parsed<&'static [u8]> {
        let close = match open {
            '(' => ')',
            '[' => ']',
            '{' => '}',
            '<' => '>',
            _ => open,
        };
        let first = self.at + open.len_utf8();
        let mut depth = 1u32;
        for (distance, c) in self.text[first..].char_indices() {
            depth = if c == close { depth - 1 } else { depth + u32::from(c == open) };
            if depth == 0 {
                self.at = first + distance + close.len_utf8();
                return Ok(self.verbatim(first, first + distance));
            }
        }
        self.unterminated_string(start)
    }

    fn scan_heredoc(&mut self, start: usize) -> Parsed<&'static [u8]> {
        let delimiter = self.take_word();
        if !self.eat_line_ending() {
            let message = format!("expected a line break directly after `{delimiter}`");
            self.errors.push(martite_diagnostics::Diagnostic::error(self.span_from(start), "bad-delimiter", message));
        }
        let first = self.at;
        loop {
            let line = self.at;
            if self.take_word() == delimiter {
                return Ok(self.verbatim(first, line));
            }
            self.skip_line();
            if !self.eat_line_ending() {
                return self.unterminated_string(start);
            }
        }
    }

    /// After a `#` in a token string.
    fn refuse_directive(&mut self) {
        let start = self.at;
        while matches!(self.peek(0), b' ' | b'\t') {
            self.at += 1;
        }
        if self.take_word() == "if" {
            let message = "`#if` is not made of D's tokens, so it needs another kind of string";
            self.errors.push(martite_diagnostics::Diagnostic::error(
                self.span_from(start - 1),
                "stray-character",
                message,
            ));
        }
        self.at = start;
    }

    fn eat_line_ending(&mut self) -> bool {
        self.at += match self.rest() {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            [0xE2, 0x80, 0xA8 | 0xA9, ..] => 3,
            _ => return false,
        };
        true
    }

    pub(super) fn scan_character(&mut self) -> Parsed<ExprKind> {
        let start = self.at;
        self.at += 1;
        let value = match self.peek_char() {
            Some('\\') => match self.scan_escape()? {
                Escape::Byte(byte) => Some((byte.into(), BasicType::Char)),
                Escape::Character(c, ty) => Some((c.into(), ty)),
                Escape::Entity(text) => text.parse::<char>().ok().map(|c| (c.into(), BasicType::Dchar)),
            },
            None | Some('\'' | '\n' | '\r') => None,
            Some(c) => {
                self.at += c.len_utf8();
                let ty = match u32::from(c) {
                    ..0x80 => BasicType::Char,
                    0x80..0xFFFE => BasicType::Wchar,
                    _ => BasicType::Dchar,
                };
                Some((c.into(), ty))
            }
        };
        match value {
            Some((value, ty)) if self.eat(b'\'') => Ok(ExprKind::Integer(value, ty)),
            _ => self.fail(start, "bad-character-literal", "a character literal holds exactly one character"),
        }
    }

    fn scan_escape(&mut self) -> Parsed<Escape> {
        let start = self.at;
        let letter = self.peek(1);
        self.at += 2;
        let escape = match letter {
            b'\'' | b'"' | b'?' | b'\\' => Some(Escape::Byte(letter)),
            b'a' => Some(Escape::Byte(7)),
            b'b' => Some(Escape::Byte(8)),
            b't' => Some(Escape::Byte(9)),
            b'n' => Some(Escape::Byte(10)),
            b'v' => Some(Escape::Byte(11)),
            b'f' => Some(Escape::Byte(12)),
            b'r' => Some(Escape::Byte(13)),
            b'x' => self.take_code(2, 16).map(|code| Escape::Byte(code as u8)),
            b'u' => self.take_code(4, 16).and_then(char::from_u32).map(|c| Escape::Character(c, BasicType::Wchar)),
            b'U' => self.take_code(8, 16).and_then(char::from_u32).map(|c| Escape::Character(c, BasicType::Dchar)),
            b'0'..=b'7' => {
                self.at -= 1;
                let length = self.rest().iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
                self.take_code(length, 8).and_then(|code| u8::try_from(code).ok()).map(Escape::Byte)
            }
            b'&' => {
                self.take_word();
                self.eat(b';').then(|| named_entity(&self.text[start + 1..self.at])).flatten().map(Escape::Entity)
            }
            _ => None,
        };
        escape.map_or_else(|| self.fail(start, "bad-escape", "this is not a valid escape sequence"), Ok)
    }

    fn take_code(&mut self, length: usize, radix: u32) -> Option<u32> {
        let digits = self.rest().get(..length)?;
        let code = digits.iter().try_fold(0, |code, &digit| Some(code * radix + char::from(digit).to_digit(radix)?))?;
        self.at += length;
        Some(code)
    }
}

/// The characters that `&name;` stands for.
fn named_entity(reference: &str) -> Option<&'static str> {
    entities::ENTITIES.iter().find(|entity| entity.entity == reference).map(|entity| entity.characters)
}
