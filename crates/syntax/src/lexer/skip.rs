//! Finds the end of a function body without making tokens.

use martite_diagnostics::Span;

use super::{IS_WORD_BYTE, Lexer, Parsed};

const MATTERS: [bool; 256] = {
    let mut table = [false; 256];
    let bytes = b"{}\"'`/#";
    let mut index = 0;
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
};

/// The distance to the next byte that can open or close a brace, a string, a comment or a directive.
#[inline]
fn find_byte_that_matters(bytes: &[u8]) -> Option<usize> {
    let (chunks, _) = bytes.as_chunks::<8>();
    for (index, chunk) in chunks.iter().enumerate() {
        let flags = u64::from_le_bytes(chunk.map(|byte| u8::from(MATTERS[byte as usize])));
        if flags != 0 {
            return Some(index * 8 + flags.trailing_zeros() as usize / 8);
        }
    }
    (chunks.len() * 8..bytes.len()).find(|&index| MATTERS[bytes[index] as usize])
}

impl Lexer<'_> {
    /// Moves past the brace that matches `open`, and gives the span from one to the other.
    pub fn skip_braces(&mut self, open: Span) -> Parsed<Span> {
        let start = (open.start - self.source.start) as usize;
        self.at = start + 1;
        let mut depth = 1u32;
        // The depth outside the outermost token string, in which `#line` means nothing.
        let mut token_string = None;
        while let Some(distance) = find_byte_that_matters(self.rest()) {
            self.at += distance;
            match self.peek(0) {
                b'{' => {
                    if token_string.is_none() && self.prefix() == b'q' {
                        token_string = Some(depth);
                    }
                    depth += 1;
                    self.at += 1;
                }
                b'}' => {
                    depth -= 1;
                    self.at += 1;
                    if depth == 0 {
                        return Ok(self.span_from(start));
                    }
                    token_string = token_string.filter(|&outside| outside < depth);
                }
                b'/' if matches!(self.peek(1), b'/' | b'*' | b'+') => self.skip_comment()?,
                b'#' if token_string.is_none() && self.try_line_directive()? => {}
                quote @ (b'"' | b'`') => self.skip_string(quote)?,
                b'\'' => _ = self.scan_character()?,
                _ => self.at += 1,
            }
        }
        self.at = start + 1;
        self.fail(start, "unclosed-brace", "this `{` is never closed")
    }

    /// The word directly before the position if it is one byte long, or else a byte that is no string's prefix.
    fn prefix(&self) -> u8 {
        let before = self.byte_at(self.at.wrapping_sub(2));
        if IS_WORD_BYTE[before as usize] || before >= 0x80 { 0 } else { self.byte_at(self.at - 1) }
    }

    fn skip_string(&mut self, quote: u8) -> Parsed<()> {
        let start = self.at;
        let escape = match (self.prefix(), quote) {
            (b'i', _) | (b'q', b'"') => {
                self.at -= 1;
                return self.scan_string().map(drop);
            }
            (b'r', _) | (_, b'`') => quote,
            _ => b'\\',
        };
        self.at += 1;
        while let Some(distance) = memchr::memchr2(quote, escape, self.rest()) {
            self.at += distance;
            if self.eat(quote) {
                return Ok(());
            }
            self.at += 2;
        }
        self.unterminated_string(start)
    }
}
