//! The parser's position among the tokens, and the steps that every construct is made of.

use martite_diagnostics::{Diagnostic, Span};
use smallvec::SmallVec;

use super::{Bodies, ParseOptions};
use crate::Name;
use crate::lexer::{Lexer, Parsed};
use crate::token::{Tok, Token};

pub const MAX_DEPTH: u32 = 2000;

pub(super) type List<T> = SmallVec<[T; 4]>;

pub(super) struct Cursor<'a> {
    pub lexer: Lexer<'a>,
    pub options: ParseOptions,
    pub bodies: Bodies,
    pub token: Token,
    pub warnings: Vec<Diagnostic>,
    pub edition: u64,
    /// The bodies that have syntax errors.
    pub damaged: Vec<Span>,
    /// Whether a condition around the position, with no braces between, could still get an `else`.
    pub awaits_else: bool,
    /// The tokens after the current one that lookahead has asked for, from `next` on.
    ahead: &'a mut Vec<Token>,
    next: usize,
    previous_end: u32,
    depth: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(mut lexer: Lexer<'a>, ahead: &'a mut Vec<Token>, options: ParseOptions, bodies: Bodies) -> Cursor<'a> {
        ahead.clear();
        let token = lexer.next_token();
        Cursor {
            lexer,
            options,
            bodies,
            token,
            warnings: Vec::new(),
            edition: crate::BASE_EDITION,
            damaged: Vec::new(),
            awaits_else: false,
            ahead,
            next: 0,
            previous_end: token.span.start,
            depth: 0,
        }
    }

    #[inline(always)]
    pub fn kind(&self) -> Tok {
        self.token.kind
    }

    #[inline(always)]
    pub fn at(&self, kind: Tok) -> bool {
        self.token.kind == kind
    }

    #[inline(always)]
    pub fn start(&self) -> u32 {
        self.token.span.start
    }

    /// From `start` to the end of the last token taken.
    #[inline(always)]
    pub fn span_from(&self, start: u32) -> Span {
        Span::new(start, self.previous_end)
    }

    /// The kind of the token `distance` after the current one.
    #[inline]
    pub fn peek(&mut self, distance: usize) -> Tok {
        if distance == 0 {
            return self.token.kind;
        }
        match self.ahead.get(self.next + distance - 1) {
            Some(token) => token.kind,
            None => self.read_ahead(distance),
        }
    }

    #[inline(never)]
    fn read_ahead(&mut self, distance: usize) -> Tok {
        loop {
            let token = self.lexer.next_token();
            self.ahead.push(token);
            if self.ahead.len() == self.next + distance {
                return token.kind;
            }
        }
    }

    pub fn advance(&mut self) {
        self.previous_end = self.token.span.end;
        if self.next == self.ahead.len() {
            self.token = self.lexer.next_token();
            return;
        }
        self.token = self.ahead[self.next];
        self.next += 1;
        if self.next == self.ahead.len() {
            self.ahead.clear();
            self.next = 0;
        }
    }

    /// Goes back to the token that starts at `offset`.
    pub fn rewind(&mut self, offset: u32) {
        self.ahead.clear();
        self.next = 0;
        self.lexer.rewind(offset);
        self.advance();
    }

    /// At `{`, moves past the matching `}` without parsing what is between.
    pub fn skip_braces(&mut self) -> Parsed<Span> {
        if !self.at(Tok::LeftBrace) {
            return self.expected("`{`");
        }
        self.ahead.clear();
        self.next = 0;
        let span = self.lexer.skip_braces(self.token.span)?;
        self.token.span = span;
        self.advance();
        Ok(span)
    }

    #[inline]
    pub fn eat(&mut self, kind: Tok) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, kind: Tok) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { self.missing(kind) }
    }

    #[cold]
    fn missing(&mut self, kind: Tok) -> Parsed<()> {
        let mut error = self.unexpected(&format!("`{}`", kind.spelling()));
        if kind == Tok::Semicolon {
            error.span = Span::new(self.previous_end, self.previous_end);
            if self.lexer.text_of(Span::new(self.previous_end, self.start().max(self.previous_end))).contains('\n') {
                *error = error.with_note(self.token.span, "it must come before this");
                // One that is only forgotten at the end of a line leaves the parser in step.
                if matches!(
                    self.kind(),
                    Tok::Identifier
                        | Tok::BasicType
                        | Tok::Auto
                        | Tok::Return
                        | Tok::If
                        | Tok::Foreach
                        | Tok::For
                        | Tok::While
                        | Tok::Assert
                ) {
                    self.record(*error);
                    return Ok(());
                }
            }
        }
        Err(error)
    }

    /// The text of the current token, if it is an identifier.
    pub fn identifier_text(&self) -> Option<&'static str> {
        self.token.name.filter(|_| self.at(Tok::Identifier)).map(Name::as_str)
    }

    /// The text of the next token, if it is an identifier.
    pub fn peek_identifier_text(&mut self) -> Option<&'static str> {
        (self.peek(1) == Tok::Identifier).then(|| self.ahead[self.next].name).flatten().map(Name::as_str)
    }

    #[inline]
    pub fn eat_name(&mut self) -> Option<Name> {
        let name = self.token.name.filter(|_| self.at(Tok::Identifier))?;
        self.advance();
        Some(name)
    }

    #[inline]
    pub fn expect_name(&mut self) -> Parsed<Name> {
        self.eat_name().ok_or_else(|| self.unexpected("an identifier"))
    }

    /// Takes `name` and `separator` if both are next.
    pub fn eat_name_before(&mut self, separator: Tok) -> Option<Name> {
        if !self.at(Tok::Identifier) || self.peek(1) != separator {
            return None;
        }
        let name = self.eat_name();
        self.advance();
        name
    }

    /// `a.b.c`.
    pub fn parse_path(&mut self) -> Parsed<&'static [Name]> {
        self.separated(Tok::Dot, Self::expect_name)
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.lexer.words.get(text).name
    }

    #[cold]
    fn unexpected(&self, wanted: &str) -> Box<Diagnostic> {
        let text = self.lexer.text_of(self.token.span);
        let message = match self.kind() {
            Tok::End => format!("expected {wanted}, but the text ends here"),
            Tok::Literal if text.len() > 40 || text.contains(char::is_control) => {
                format!("expected {wanted}, found a literal")
            }
            _ => format!("expected {wanted}, found `{text}`"),
        };
        Box::new(Diagnostic::error(self.token.span, "unexpected-token", message))
    }

    /// Records an error that leaves the parser in step with the text.
    #[cold]
    pub fn complain(&mut self, span: Span, name: &'static str, message: impl Into<String>) {
        self.lexer.errors.push(Diagnostic::error(span, name, message));
    }

    pub fn expected<T>(&self, wanted: &str) -> Parsed<T> {
        Err(self.unexpected(wanted))
    }

    #[inline]
    pub fn alloc<T>(&self, value: T) -> &'static T {
        self.lexer.arena.alloc(value)
    }

    #[inline]
    pub fn alloc_slice<T: Copy>(&self, values: &[T]) -> &'static [T] {
        if values.is_empty() { &[] } else { self.lexer.arena.alloc_slice_copy(values) }
    }

    /// Runs one level of recursion, within the limit.
    #[inline(always)]
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return fail(self.token.span, "nesting-too-deep", format!("code may nest only {MAX_DEPTH} levels deep"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Parses something if `introducer` comes first.
    #[inline]
    pub fn after<T>(&mut self, introducer: Tok, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.eat(introducer) { parse(self).map(Some) } else { Ok(None) }
    }

    /// Parses something unless `end` is next, and then takes `end`.
    pub fn optional_until<T>(&mut self, end: Tok, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let value = if self.at(end) { None } else { Some(parse(self)?) };
        self.expect(end)?;
        Ok(value)
    }

    #[inline]
    pub fn in_parens<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(Tok::LeftParen)?;
        let value = parse(self)?;
        self.expect(Tok::RightParen)?;
        Ok(value)
    }

    /// One or more items with `separator` between them.
    pub fn separated<T: Copy>(
        &mut self,
        separator: Tok,
        mut parse: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<&'static [T]> {
        let mut items = List::new();
        loop {
            items.push(parse(self)?);
            if !self.eat(separator) {
                return Ok(self.alloc_slice(&items));
            }
        }
    }

    /// Items with commas between and optionally after them, and then `close`.
    pub fn list_until<T: Copy>(
        &mut self,
        close: Tok,
        mut parse: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<&'static [T]> {
        let mut items = List::new();
        while !self.eat(close) {
            items.push(parse(self)?);
            if !self.eat(Tok::Comma) && !self.at(close) {
                return self.expected(&format!("`,` or `{}`", close.spelling()));
            }
        }
        Ok(self.alloc_slice(&items))
    }

    pub fn list_in_parens<T: Copy>(&mut self, parse: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<&'static [T]> {
        self.expect(Tok::LeftParen)?;
        self.list_until(Tok::RightParen, parse)
    }
}

#[cold]
pub(super) fn fail<T>(span: Span, name: &'static str, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Diagnostic::error(span, name, message)))
}
