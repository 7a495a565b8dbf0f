//! The lexer: white space, comments, words and punctuation. Literals and the body skipper have their own files.

mod number;
mod skip;
mod special;
mod string;
mod words;

use bumpalo::Bump;
use martite_diagnostics::{Diagnostic, Source, Span};
pub(crate) use words::Words;

use crate::ast::ExprKind;
use crate::token::{Tok, Token, continues_identifier, starts_identifier};

pub(crate) type Parsed<T> = Result<T, Box<Diagnostic>>;

pub(crate) struct Lexer<'a> {
    source: &'static Source,
    /// The source's text, up to the end of what is to be read.
    text: &'static str,
    at: usize,
    pub arena: &'static Bump,
    pub words: &'a mut Words,
    pub literals: Vec<ExprKind>,
    /// The lexical errors, among which the parser puts its own.
    pub errors: Vec<Diagnostic>,
    /// How many token strings and interpolations enclose the position.
    string_depth: u32,
}

const IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
        byte += 1;
    }
    table
};

impl<'a> Lexer<'a> {
    /// A lexer for the part `span` of `source`.
    pub fn new(source: &'static Source, span: Span, arena: &'static Bump, words: &'a mut Words) -> Lexer<'a> {
        let text = &source.text[..(span.end - source.start) as usize];
        let at = (span.start - source.start) as usize;
        let mut lexer =
            Lexer { source, text, at, arena, words, literals: Vec::new(), errors: Vec::new(), string_depth: 0 };
        if at == 0 && text.starts_with("#!") {
            lexer.skip_line();
        }
        lexer
    }

    #[inline]
    pub fn next_token(&mut self) -> Token {
        self.scan().unwrap_or_else(|error| self.invalid_token(*error))
    }

    #[cold]
    fn invalid_token(&mut self, error: Diagnostic) -> Token {
        let span = error.span;
        // These leave no telling where code resumes.
        if error.name.starts_with("unterminated") || self.string_depth > 0 {
            self.at = self.text.len();
        }
        self.at = self.at.min(self.text.len());
        self.skip_line();
        self.errors.push(error);
        Token { kind: Tok::Invalid, span, name: None, literal: 0 }
    }

    /// Goes back to the start of a token.
    pub fn rewind(&mut self, offset: u32) {
        (self.at, self.string_depth) = ((offset - self.source.start) as usize, 0);
    }

    pub fn text_before(&self, offset: u32) -> &'static str {
        self.text_of(Span::new(self.source.start, offset))
    }

    pub fn text_of(&self, span: Span) -> &'static str {
        let range = (span.start - self.source.start) as usize..(span.end - self.source.start) as usize;
        self.text.get(range).unwrap_or_default()
    }

    #[inline(always)]
    fn byte_at(&self, index: usize) -> u8 {
        self.text.as_bytes().get(index).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn peek(&self, ahead: usize) -> u8 {
        self.byte_at(self.at + ahead)
    }

    #[inline(always)]
    fn rest(&self) -> &'static [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn peek_char(&self) -> Option<char> {
        self.text.get(self.at..)?.chars().next()
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek(0) == byte;
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn span_from(&self, start: usize) -> Span {
        Span::new(self.source.start + start as u32, self.source.start + self.at.min(self.text.len()) as u32)
    }

    #[cold]
    fn fail<T>(&self, start: usize, name: &'static str, message: impl Into<String>) -> Parsed<T> {
        Err(Box::new(Diagnostic::error(self.span_from(start.min(self.text.len())), name, message)))
    }

    #[inline(always)]
    fn token(&self, kind: Tok, start: usize) -> Token {
        Token { kind, span: self.span_from(start), name: None, literal: 0 }
    }

    fn literal(&mut self, value: ExprKind, start: usize) -> Token {
        self.literals.push(value);
        Token { literal: self.literals.len() as u32 - 1, ..self.token(Tok::Literal, start) }
    }

    #[inline]
    fn scan(&mut self) -> Parsed<Token> {
        loop {
            let mut start = self.at;
            while matches!(self.byte_at(start), b' ' | b'\t'..=b'\r') {
                start += 1;
            }
            self.at = start;
            let value = match self.peek(0) {
                0 | 0x1A => return Ok(self.token(Tok::End, start)),
                b'r' | b'q' | b'x' | b'i' if self.at_prefixed_string() => self.scan_string()?,
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => return self.scan_word(),
                b'0'..=b'9' => self.scan_number()?,
                b'.' if self.peek(1).is_ascii_digit() => self.scan_number()?,
                b'"' | b'`' => self.scan_string()?,
                b'\'' => self.scan_character()?,
                b'/' if matches!(self.peek(1), b'/' | b'*' | b'+') => {
                    self.skip_comment()?;
                    continue;
                }
                b'#' if self.string_depth == 0 && self.try_line_directive()? => continue,
                0x80.. => match self.peek_char() {
                    Some('\u{2028}' | '\u{2029}') => {
                        self.at += 3;
                        continue;
                    }
                    Some(c) if starts_identifier(c) => return self.scan_word(),
                    _ => return self.stray_character(),
                },
                first => {
                    let Some(kind) = self.scan_punctuation(first) else {
                        self.at = start;
                        return self.stray_character();
                    };
                    return Ok(self.token(kind, start));
                }
            };
            return Ok(self.literal(value, start));
        }
    }

    #[cold]
    fn stray_character<T>(&self) -> Parsed<T> {
        let c = self.peek_char().unwrap_or_default();
        let message = format!("the character `{}` (U+{:04X}) is not part of any token", c.escape_debug(), u32::from(c));
        self.fail(self.at, "stray-character", message)
    }

    #[inline(always)]
    fn take_word(&mut self) -> &'static str {
        let start = self.at;
        let mut end = start;
        while IS_WORD_BYTE[self.byte_at(end) as usize] {
            end += 1;
        }
        if self.byte_at(end) >= 0x80 {
            end += self.text[end..].find(|c| !continues_identifier(c)).unwrap_or(self.text.len() - end);
        }
        self.at = end;
        &self.text[start..end]
    }

    #[inline(always)]
    fn scan_word(&mut self) -> Parsed<Token> {
        let start = self.at;
        let text = self.take_word();
        let word = self.words.get(text);
        if word.kind as u8 >= Tok::Date as u8 {
            return self.special_token(word.kind, start);
        }
        Ok(Token {
            kind: word.kind,
            span: self.span_from(start),
            name: Some(word.name),
            literal: word.basic_type.into(),
        })
    }

    #[inline(always)]
    fn scan_punctuation(&mut self, first: u8) -> Option<Tok> {
        self.at += 1;
        Some(match first {
            b'(' => Tok::LeftParen,
            b')' => Tok::RightParen,
            b'[' => Tok::LeftBracket,
            b']' => Tok::RightBracket,
            b'{' => Tok::LeftBrace,
            b'}' => Tok::RightBrace,
            b',' => Tok::Comma,
            b';' => Tok::Semicolon,
            b':' => Tok::Colon,
            b'?' => Tok::Question,
            b'$' => Tok::Dollar,
            b'@' => Tok::At,
            b'#' => Tok::Hash,
            b'.' if self.eat(b'.') => self.choose(b'.', Tok::Ellipsis, Tok::DotDot),
            b'.' => Tok::Dot,
            b'=' if self.eat(b'>') => Tok::Arrow,
            b'=' => self.choose(b'=', Tok::Equal, Tok::Assign),
            b'!' => self.choose(b'=', Tok::NotEqual, Tok::Not),
            b'<' if self.eat(b'<') => self.choose(b'=', Tok::ShlAssign, Tok::Shl),
            b'<' => self.choose(b'=', Tok::LessEqual, Tok::Less),
            b'>' if self.eat(b'>') => match self.eat(b'>') {
                true => self.choose(b'=', Tok::UnsignedShrAssign, Tok::UnsignedShr),
                false => self.choose(b'=', Tok::ShrAssign, Tok::Shr),
            },
            b'>' => self.choose(b'=', Tok::GreaterEqual, Tok::Greater),
            b'+' if self.eat(b'+') => Tok::PlusPlus,
            b'+' => self.choose(b'=', Tok::PlusAssign, Tok::Plus),
            b'-' if self.eat(b'-') => Tok::MinusMinus,
            b'-' => self.choose(b'=', Tok::MinusAssign, Tok::Minus),
            b'*' => self.choose(b'=', Tok::StarAssign, Tok::Star),
            b'/' => self.choose(b'=', Tok::SlashAssign, Tok::Slash),
            b'%' => self.choose(b'=', Tok::PercentAssign, Tok::Percent),
            b'&' if self.eat(b'&') => Tok::AndAnd,
            b'&' => self.choose(b'=', Tok::AndAssign, Tok::And),
            b'|' if self.eat(b'|') => Tok::OrOr,
            b'|' => self.choose(b'=', Tok::OrAssign, Tok::Or),
            b'^' if self.eat(b'^') => self.choose(b'=', Tok::PowAssign, Tok::Pow),
            b'^' => self.choose(b'=', Tok::XorAssign, Tok::Xor),
            b'~' => self.choose(b'=', Tok::TildeAssign, Tok::Tilde),
            _ => return None,
        })
    }

    #[inline(always)]
    fn choose(&mut self, next: u8, with: Tok, without: Tok) -> Tok {
        if self.eat(next) { with } else { without }
    }

    /// Moves to the end of the line.
    fn skip_line(&mut self) {
        let rest = self.rest();
        let is_ending = |&at: &usize| rest[at] != 0xE2 || matches!(rest[at + 1..], [0x80, 0xA8 | 0xA9, ..]);
        self.at += memchr::memchr3_iter(b'\n', b'\r', 0xE2, rest).find(is_ending).unwrap_or(rest.len());
    }

    fn skip_comment(&mut self) -> Parsed<()> {
        let start = self.at;
        let marker = self.peek(1);
        self.at += 2;
        if marker == b'/' {
            self.skip_line();
            return Ok(());
        }
        // Slashes are rarer than the stars and pluses that frame comments.
        let mut depth = 1u32;
        while let Some(distance) = memchr::memchr(b'/', self.rest()) {
            self.at += distance + 1;
            if distance > 0 && self.byte_at(self.at - 2) == marker {
                depth -= 1;
                if depth == 0 {
                    return Ok(());
                }
            } else if marker == b'+' && self.eat(b'+') {
                depth += 1;
            }
        }
        self.at = start + 2;
        self.fail(start, "unterminated-comment", "this comment never ends")
    }
}
