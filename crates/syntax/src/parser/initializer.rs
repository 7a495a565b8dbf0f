//! Initialisers of variables.

use super::cursor::{Cursor, fail};
use crate::ast::{ArrayInitializer, Expr, ExprKind, Initializer, StructInitializer};
use crate::lexer::Parsed;
use crate::token::Tok;

type Element = (Option<&'static Expr>, Initializer);

fn ends_initializer(kind: Tok) -> bool {
    matches!(kind, Tok::Semicolon | Tok::Comma | Tok::RightBracket | Tok::RightBrace | Tok::End)
}

/// Whether the token, directly inside braces, shows that they hold statements.
fn marks_statements(kind: Tok) -> bool {
    use Tok::*;
    matches!(kind, Semicolon | If | While | For | Foreach | ForeachReverse | Switch | Try | With | Synchronized)
        || matches!(kind, Asm | Debug | Version | Pragma | Struct | Union | Interface | Enum | Template | Static)
}

impl Cursor<'_> {
    pub fn parse_initializer(&mut self) -> Parsed<Initializer> {
        match self.kind() {
            Tok::BasicType if self.lexer.text_of(self.token.span) == "void" && ends_initializer(self.peek(1)) => {
                let span = self.token.span;
                self.advance();
                Ok(Initializer::Void(span))
            }
            Tok::LeftBracket if ends_initializer(self.kind_after_group(0)) => {
                self.nested(Self::parse_array_initializer)
            }
            Tok::LeftBrace if self.at_struct_initializer() => self.nested(Self::parse_struct_initializer),
            _ => self.parse_assign_ref().map(Initializer::Expr),
        }
    }

    fn at_struct_initializer(&mut self) -> bool {
        // `scope` and `class` also occur inside expressions, so they count only at the start.
        !matches!(self.peek(1), Tok::Scope | Tok::Class)
            && self.find_in_group(0, marks_statements).is_none()
            && ends_initializer(self.kind_after_group(0))
    }

    fn parse_struct_initializer(&mut self) -> Parsed<Initializer> {
        let start = self.start();
        let (fields, as_expr) = if self.peek(1) == Tok::RightBrace {
            (&[][..], Some(self.parse_assign_ref()?))
        } else {
            self.advance();
            (self.list_until(Tok::RightBrace, |p| Ok((p.eat_name_before(Tok::Colon), p.parse_initializer()?)))?, None)
        };
        Ok(Initializer::Struct(self.alloc(StructInitializer { span: self.span_from(start), fields, as_expr })))
    }

    fn parse_array_initializer(&mut self) -> Parsed<Initializer> {
        let start = self.start();
        self.advance();
        let elements = self.list_until(Tok::RightBracket, |p| {
            let first = p.parse_initializer()?;
            if !p.eat(Tok::Colon) {
                return Ok((None, first));
            }
            match first.as_expr() {
                Some(index) => Ok((Some(index), p.parse_initializer()?)),
                None => fail(first.span(), "bad-initializer-index", "an index or key must be an expression"),
            }
        })?;
        let as_expr = self.as_literal(elements).map(|kind| self.alloc(self.make_expr(start, kind)));
        Ok(Initializer::Array(self.alloc(ArrayInitializer { span: self.span_from(start), elements, as_expr })))
    }

    fn as_literal(&self, elements: &[Element]) -> Option<ExprKind> {
        if elements.iter().all(|(key, _)| key.is_none()) {
            let values = elements.iter().map(|(_, value)| value.as_expr().copied()).collect::<Option<Vec<_>>>()?;
            return Some(ExprKind::Array(self.alloc_slice(&values)));
        }
        let pairs =
            elements.iter().map(|&(key, value)| Some((*key?, *value.as_expr()?))).collect::<Option<Vec<_>>>()?;
        Some(ExprKind::AssocArray(self.alloc_slice(&pairs)))
    }
}
