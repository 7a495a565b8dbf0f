//! Tells apart constructs that start alike, by looking at tokens without taking them.
//!
//! Positions are distances from the current token. Brackets are stepped over whole, so nothing is parsed twice.

use super::attribute::{function_attribute, parameter_storage_class, qualifier};
use super::cursor::Cursor;
use crate::token::Tok;

/// A run of tokens that reads as a type.
#[derive(Clone, Copy)]
pub(super) struct TypeAhead {
    pub end: usize,
    /// It could also be read as an expression, as `a.b[1]` can and `a*` cannot.
    pub may_be_expr: bool,
}

impl Cursor<'_> {
    /// From an opening bracket of any kind to just after its partner, or to the end of the text.
    pub fn skip_group(&mut self, mut at: usize) -> usize {
        let mut depth = 0u32;
        loop {
            match self.peek(at) {
                // Deeper than this will be refused, wherever it ends.
                Tok::LeftParen | Tok::LeftBracket | Tok::LeftBrace if depth > super::cursor::MAX_DEPTH => return at,
                Tok::LeftParen | Tok::LeftBracket | Tok::LeftBrace => depth += 1,
                Tok::RightParen | Tok::RightBracket | Tok::RightBrace if depth <= 1 => return at + 1,
                Tok::RightParen | Tok::RightBracket | Tok::RightBrace => depth -= 1,
                Tok::End => return at,
                _ => {}
            }
            at += 1;
        }
    }

    pub fn kind_after_group(&mut self, at: usize) -> Tok {
        let end = self.skip_group(at);
        self.peek(end)
    }

    /// The first token directly inside the group opening at `at` that `wanted` accepts.
    pub fn find_in_group(&mut self, mut at: usize, wanted: impl Fn(Tok) -> bool) -> Option<Tok> {
        at += 1;
        loop {
            match self.peek(at) {
                kind if wanted(kind) => return Some(kind),
                Tok::LeftParen | Tok::LeftBracket | Tok::LeftBrace => at = self.skip_group(at),
                Tok::RightParen | Tok::RightBracket | Tok::RightBrace | Tok::End => return None,
                _ => at += 1,
            }
        }
    }

    fn skip_parens(&mut self, at: usize) -> Option<usize> {
        (self.peek(at) == Tok::LeftParen).then(|| self.skip_group(at))
    }

    /// Whether a `!` at `at` brings template arguments, and is not part of `!is` or `!in`.
    pub fn starts_template_args(&mut self, at: usize) -> bool {
        self.peek(at) == Tok::Not && !matches!(self.peek(at + 1), Tok::Is | Tok::In)
    }

    /// Over `a`, `a!b` or `a!(b)`.
    fn skip_ident(&mut self, at: usize) -> Option<usize> {
        if self.peek(at) != Tok::Identifier {
            return None;
        }
        if !self.starts_template_args(at + 1) {
            return Some(at + 1);
        }
        Some(self.skip_parens(at + 2).unwrap_or(at + 3))
    }

    /// Over what may follow a parameter list, and over `deprecated(...)`.
    pub fn skip_attributes(&mut self, mut at: usize) -> usize {
        loop {
            at = match self.peek(at) {
                Tok::At | Tok::Deprecated => {
                    let named = if self.peek(at) == Tok::At { self.skip_ident(at + 1) } else { None }.unwrap_or(at + 1);
                    self.skip_parens(named).unwrap_or(named)
                }
                kind if function_attribute(kind).is_some() => at + 1,
                _ => return at,
            };
        }
    }

    pub fn skip_type(&mut self, mut at: usize) -> Option<TypeAhead> {
        let start = at;
        while qualifier(self.peek(at)).is_some() && self.peek(at + 1) != Tok::LeftParen {
            at += 1;
        }
        let is_qualified = at > start;
        let (mut end, is_named) = match self.peek(at) {
            Tok::BasicType => (at + 1, false),
            Tok::Identifier => (self.skip_ident(at)?, true),
            Tok::Dot => (self.skip_ident(at + 1)?, true),
            Tok::Typeof | Tok::Mixin | Tok::Traits => (self.skip_parens(at + 1)?, true),
            Tok::Vector | Tok::Const | Tok::Immutable | Tok::Shared | Tok::Inout => (self.skip_parens(at + 1)?, false),
            _ => return None,
        };
        let mut may_be_expr = is_named && !is_qualified;
        let mut takes_member = is_named;
        loop {
            match self.peek(end) {
                Tok::Dot if takes_member => end = self.skip_ident(end + 1)?,
                Tok::LeftBracket => {
                    match self.find_in_group(end, |kind| matches!(kind, Tok::Comma | Tok::DotDot)) {
                        Some(Tok::Comma) => return None,
                        Some(_) if self.find_in_group(end, |kind| kind == Tok::Comma).is_some() => return None,
                        range => takes_member &= range.is_none() && self.peek(end + 1) != Tok::RightBracket,
                    }
                    end = self.skip_group(end);
                }
                Tok::Star => (end, may_be_expr, takes_member) = (end + 1, false, false),
                Tok::Function | Tok::Delegate => {
                    let attributes = self.skip_parens(end + 1)?;
                    (end, may_be_expr, takes_member) = (self.skip_attributes(attributes), false, false);
                }
                _ => return Some(TypeAhead { end, may_be_expr }),
            }
        }
    }

    /// Whether a type starts here and fills a whole argument.
    pub fn at_whole_type(&mut self) -> bool {
        self.skip_type(0).is_some_and(|ty| {
            use Tok::{Comma, End, RightBracket, RightParen, Semicolon};
            matches!(self.peek(ty.end), Comma | RightParen | RightBracket | Semicolon | End)
        })
    }

    /// The position of the name, if a type and a name start here.
    pub fn skip_to_declared_name(&mut self) -> Option<usize> {
        self.skip_type(0).map(|ty| ty.end).filter(|&end| self.peek(end) == Tok::Identifier)
    }

    /// Whether the statement that starts here declares something. D reads `a * b;` as a declaration.
    pub fn at_declaration(&mut self) -> bool {
        let Some(name) = self.skip_to_declared_name() else { return false };
        if self.peek(name - 1) != Tok::Star {
            return true;
        }
        match self.peek(name + 1) {
            Tok::Semicolon | Tok::Assign | Tok::Comma => true,
            Tok::LeftParen => {
                let mut end = self.skip_group(name + 1);
                end = self.skip_parens(end).unwrap_or(end);
                end = self.skip_attributes(end);
                match self.peek(end) {
                    Tok::LeftBrace | Tok::Arrow | Tok::If | Tok::In | Tok::Out | Tok::Do | Tok::Assign => true,
                    Tok::Semicolon => self.starts_parameters(name + 2),
                    _ => false,
                }
            }
            _ => false,
        }
    }

    fn starts_parameters(&mut self, at: usize) -> bool {
        let kind = self.peek(at);
        matches!(kind, Tok::RightParen | Tok::Ellipsis | Tok::At)
            || parameter_storage_class(kind).is_some()
            || self.skip_type(at).is_some_and(|ty| {
                matches!(self.peek(ty.end), Tok::Identifier | Tok::Comma | Tok::RightParen | Tok::Ellipsis)
            })
    }

    pub fn at_function_literal(&mut self) -> bool {
        let params = match (self.kind(), self.peek(1)) {
            (Tok::Function | Tok::Delegate | Tok::LeftBrace, _) | (Tok::Identifier, Tok::Arrow) => return true,
            (Tok::LeftParen, _) => 0,
            (Tok::Ref, _) => 1,
            (Tok::Auto, Tok::Ref) => 2,
            _ => return false,
        };
        self.skip_parens(params).is_some_and(|end| {
            let body = self.skip_attributes(end);
            matches!(self.peek(body), Tok::Arrow | Tok::LeftBrace)
        })
    }
}
