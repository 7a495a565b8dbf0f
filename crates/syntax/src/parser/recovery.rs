//! Going on after a syntax error, so that one run shows a file's independent mistakes.

use martite_diagnostics::{Diagnostic, Span};

use super::cursor::Cursor;
use crate::lexer::Parsed;
use crate::token::Tok;

const MAX_ERRORS: usize = 100;

impl Cursor<'_> {
    /// Keeps an error, unless it only follows from an earlier one.
    pub fn record(&mut self, error: Diagnostic) {
        let is_consequence = self.at(Tok::Invalid) || self.at(Tok::End) && !self.lexer.errors.is_empty();
        if !is_consequence {
            self.lexer.errors.push(error);
        } else if self.at(Tok::End) {
            self.note_skipped(self.token.span);
        }
    }

    /// In order of their places, and one for each.
    pub fn take_errors(&mut self) -> Vec<Diagnostic> {
        let mut errors = std::mem::take(&mut self.lexer.errors);
        errors.sort_by_key(|error| error.span.start);
        errors.dedup_by_key(|error| error.span.start);
        errors
    }

    /// A whole module's errors, if all are in the bodies of functions.
    pub fn take_contained_errors(&mut self) -> &'static [Diagnostic] {
        let is_contained =
            |error: &Diagnostic| self.damaged.iter().any(|body| (body.start..body.end).contains(&error.span.start));
        if self.at(Tok::End) && self.lexer.errors.iter().all(is_contained) { self.take_errors().leak() } else { &[] }
    }

    /// Tells the reader of the last error which text has gone unchecked because of it.
    fn note_skipped(&mut self, last: Span) {
        let Some(mut error) = self.lexer.errors.pop() else { return };
        let skipped = Span::new(error.span.start.min(last.start), last.start);
        if self.lexer.text_of(skipped).contains('\n') && error.notes.iter().all(|note| note.span != last) {
            error = error.with_note(last, "because of this error, the text up to here is skipped");
        }
        self.lexer.errors.push(error);
    }

    /// Records the error, and moves past the statement or declaration that began at `start`.
    #[cold]
    pub fn recover(&mut self, start: u32, error: Box<Diagnostic>) -> Parsed<()> {
        if error.name == "nesting-too-deep" || self.at(Tok::End) || self.lexer.errors.len() >= MAX_ERRORS {
            return Err(error);
        }
        let reached = self.start();
        self.record(*error);
        self.rewind(start);
        let last = self.skip_past(start, reached);
        self.note_skipped(last);
        Ok(())
    }

    /// Gives the last token that is skipped.
    fn skip_past(&mut self, start: u32, reached: u32) -> Span {
        let (mut braces, mut parens, mut last) = (0u32, 0u32, self.token.span);
        loop {
            let (kind, is_past_error) = (self.kind(), self.start() >= reached);
            match kind {
                Tok::End => return self.token.span,
                Tok::RightBrace if braces == 0 && self.start() > start => return last,
                Tok::LeftBrace => braces += 1,
                Tok::RightBrace => braces = braces.saturating_sub(1),
                Tok::LeftParen => parens += 1,
                Tok::RightParen => parens = parens.saturating_sub(1),
                _ => {}
            }
            let is_loop_head = kind == Tok::Semicolon && parens > 0 && self.closes_parens_soon();
            last = self.token.span;
            self.advance();
            let continues = matches!(self.kind(), Tok::Else | Tok::Catch | Tok::Finally | Tok::Do | Tok::In | Tok::Out)
                || kind == Tok::RightBrace
                    && matches!(self.kind(), Tok::Semicolon | Tok::RightParen | Tok::LeftParen | Tok::Comma);
            let is_ending = matches!(kind, Tok::Semicolon | Tok::RightBrace | Tok::Invalid) && braces == 0;
            if is_ending && !is_loop_head && !continues && (is_past_error || self.start() >= reached) {
                return last;
            }
        }
    }

    /// Whether an open `(` is closed before the statement could end, as in the head of a `for`.
    fn closes_parens_soon(&mut self) -> bool {
        let mut at = 1;
        for _ in 0..2 {
            loop {
                match self.peek(at) {
                    Tok::LeftParen | Tok::LeftBracket => at = self.skip_group(at),
                    Tok::RightParen => return true,
                    Tok::LeftBrace | Tok::RightBrace | Tok::End => return false,
                    Tok::Semicolon => break,
                    _ => at += 1,
                }
            }
            at += 1;
        }
        false
    }
}
