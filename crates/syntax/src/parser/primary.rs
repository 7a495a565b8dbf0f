//! Primary expressions: names, literals, and the forms that start with a keyword.

use super::cursor::{Cursor, List, fail};
use crate::ast::{
    Aggregate, AggregateKind, Expr, ExprKind, Is, IsKeyword, IsTest, New, NewTarget, SpecialKeyword, TypeKind,
};
use crate::lexer::Parsed;
use crate::token::Tok;

/// The expression that a keyword is by itself.
pub(super) fn keyword_expr(kind: Tok) -> Option<ExprKind> {
    Some(match kind {
        Tok::This => ExprKind::This,
        Tok::Super => ExprKind::Super,
        Tok::Null => ExprKind::Null,
        Tok::Dollar => ExprKind::Dollar,
        Tok::True => ExprKind::Bool(true),
        Tok::False => ExprKind::Bool(false),
        Tok::File => ExprKind::Special(SpecialKeyword::File),
        Tok::FileFullPath => ExprKind::Special(SpecialKeyword::FileFullPath),
        Tok::Line => ExprKind::Special(SpecialKeyword::Line),
        Tok::ModuleName => ExprKind::Special(SpecialKeyword::Module),
        Tok::FunctionName => ExprKind::Special(SpecialKeyword::Function),
        Tok::PrettyFunction => ExprKind::Special(SpecialKeyword::PrettyFunction),
        _ => return None,
    })
}

fn is_keyword(kind: Tok) -> Option<IsKeyword> {
    Some(match kind {
        Tok::Struct => IsKeyword::Struct,
        Tok::Union => IsKeyword::Union,
        Tok::Class => IsKeyword::Class,
        Tok::Interface => IsKeyword::Interface,
        Tok::Enum => IsKeyword::Enum,
        Tok::Vector => IsKeyword::Vector,
        Tok::Function => IsKeyword::Function,
        Tok::Delegate => IsKeyword::Delegate,
        Tok::Super => IsKeyword::Super,
        Tok::Return => IsKeyword::Return,
        Tok::Parameters => IsKeyword::Parameters,
        Tok::ArgTypes => IsKeyword::ArgTypes,
        Tok::Module => IsKeyword::Module,
        Tok::Package => IsKeyword::Package,
        Tok::Const => IsKeyword::Const,
        Tok::Immutable => IsKeyword::Immutable,
        Tok::Inout => IsKeyword::Inout,
        Tok::Shared => IsKeyword::Shared,
        _ => return None,
    })
}

impl Cursor<'_> {
    pub fn parse_primary(&mut self) -> Parsed<Expr> {
        let start = self.start();
        let kind = match self.kind() {
            Tok::Identifier if self.peek(1) != Tok::Arrow => ExprKind::Ident(self.parse_ident()?),
            Tok::Literal => {
                let value = self.lexer.literals[self.token.literal as usize];
                self.advance();
                if self.at(Tok::Literal) && matches!(value, ExprKind::String(_)) {
                    return self.expected("`~` between two literals");
                }
                value
            }
            Tok::LeftParen if !self.at_function_literal() => self.parse_parenthesized()?,
            Tok::Identifier
            | Tok::LeftParen
            | Tok::LeftBrace
            | Tok::Function
            | Tok::Delegate
            | Tok::Ref
            | Tok::Auto => ExprKind::Function(self.parse_function_literal()?),
            Tok::Dot => {
                self.advance();
                ExprKind::ModuleIdent(self.parse_ident()?)
            }
            Tok::LeftBracket => self.parse_array_literal()?,
            Tok::BasicType | Tok::Vector | Tok::Const | Tok::Immutable | Tok::Shared | Tok::Inout => {
                self.parse_leading_type()?
            }
            Tok::Typeof => {
                let root = self.parse_type_root()?;
                ExprKind::Type(self.make_type(start, TypeKind::Named(root, &[])))
            }
            Tok::New => self.parse_new(None)?,
            Tok::Traits => ExprKind::Traits(self.parse_traits()?),
            Tok::Mixin => ExprKind::Mixin(self.parse_mixin_arguments()?),
            keyword @ (Tok::Assert | Tok::Is | Tok::Typeid | Tok::Import | Tok::Rvalue) => {
                self.advance();
                self.in_parens(|p| match keyword {
                    Tok::Assert => p.parse_assert_arguments(),
                    Tok::Is => p.parse_is(),
                    Tok::Typeid => p.parse_type_or_expr().map(ExprKind::Typeid),
                    Tok::Import => p.parse_assign_ref().map(ExprKind::Import),
                    _ => p.parse_assign_ref().map(ExprKind::Rvalue),
                })?
            }
            other => {
                let Some(kind) = keyword_expr(other) else { return self.expected("an expression") };
                self.advance();
                kind
            }
        };
        Ok(self.make_expr(start, kind))
    }

    fn parse_parenthesized(&mut self) -> Parsed<ExprKind> {
        let Some(ty) = self.skip_type(1).filter(|ty| self.peek(ty.end) == Tok::RightParen) else {
            return self.in_parens(Self::parse_expr_ref).map(ExprKind::Paren);
        };
        if matches!(self.peek(ty.end + 1), Tok::Identifier | Tok::Literal) {
            return fail(self.token.span, "c-style-cast", "a cast is written `cast(Type) value` in D");
        }
        if ty.may_be_expr {
            self.in_parens(Self::parse_expr_ref).map(ExprKind::Paren)
        } else {
            self.in_parens(Self::parse_type_ref).map(ExprKind::Type)
        }
    }

    /// The type in `int.max`, `int(1)`, `const(T).init` or `immutable S(1)`.
    fn parse_leading_type(&mut self) -> Parsed<ExprKind> {
        let start = self.start();
        let qualifiers = self.parse_qualifiers()?;
        let ty = self.parse_basic_type()?;
        let ty = self.parse_type_suffixes(ty)?;
        // The checker explains how types are compared.
        let is_compared = self.at(Tok::Equal) || self.lexer.text_before(start).trim_end().ends_with("==");
        if !matches!(self.kind(), Tok::Dot | Tok::LeftParen) && !is_compared {
            return self.expected(&format!("`.` or `(` after the type `{ty}`"));
        }
        if !qualifiers.is_empty() && self.at(Tok::Dot) {
            return self.expected("`(` after a type whose qualifier has no parentheses");
        }
        Ok(ExprKind::Type(self.qualified(qualifiers, ty, start)))
    }

    fn parse_array_literal(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let mut keys = List::new();
        let mut count = 0;
        let values = self.list_until(Tok::RightBracket, |p| {
            let first = p.parse_assign()?;
            count += 1;
            if keys.is_empty() && (count > 1 || !p.at(Tok::Colon)) {
                return Ok(first);
            }
            keys.push(first);
            p.expect(Tok::Colon)?;
            p.parse_assign()
        })?;
        if keys.is_empty() {
            return Ok(ExprKind::Array(values));
        }
        Ok(ExprKind::AssocArray(self.lexer.arena.alloc_slice_fill_iter(keys.into_iter().zip(values.iter().copied()))))
    }

    /// `condition, message`, before a `)`.
    pub fn parse_assert_arguments(&mut self) -> Parsed<ExprKind> {
        let condition = self.parse_assign_ref()?;
        let mut message = None;
        if self.eat(Tok::Comma) && !self.at(Tok::RightParen) {
            message = Some(self.parse_assign_ref()?);
            self.eat(Tok::Comma);
        }
        Ok(ExprKind::Assert(condition, message))
    }

    fn parse_is(&mut self) -> Parsed<ExprKind> {
        let subject = if matches!(self.kind(), Tok::This | Tok::Super) && self.peek(1) != Tok::Dot {
            let object = self.parse_primary().map(|object| self.alloc(object))?;
            self.alloc(crate::ast::Type {
                span: object.span,
                kind: TypeKind::Named(self.alloc(crate::ast::TypeRoot::Typeof(object)), &[]),
            })
        } else {
            self.parse_type_ref()?
        };
        let name = self.eat_name();
        let test = if self.eat(Tok::Colon) {
            IsTest::Converts(self.parse_type_ref()?)
        } else if !self.eat(Tok::Equal) {
            IsTest::Exists
        } else if let Some(keyword) = is_keyword(self.kind())
            && matches!(self.peek(1), Tok::RightParen | Tok::Comma)
        {
            self.advance();
            IsTest::Keyword(keyword)
        } else {
            IsTest::Equals(self.parse_type_ref()?)
        };
        let mut params = List::new();
        while !matches!(test, IsTest::Exists) && self.eat(Tok::Comma) && !self.at(Tok::RightParen) {
            params.push(self.parse_template_parameter()?);
        }
        Ok(ExprKind::Is(self.alloc(Is { subject, name, test, params: self.alloc_slice(&params) })))
    }

    pub fn parse_new(&mut self, outer: Option<&'static Expr>) -> Parsed<ExprKind> {
        self.advance();
        let placement = self.at(Tok::LeftParen).then(|| self.in_parens(Self::parse_assign_ref)).transpose()?;
        let span = self.token.span;
        let ty = if self.eat(Tok::Class) { None } else { Some(self.parse_allocated_type()?) };
        let args = if self.at(Tok::LeftParen) { self.parse_arguments()? } else { &[] };
        let target = match ty {
            Some(ty) => NewTarget::Type(ty),
            None => {
                let bases = if self.at(Tok::LeftBrace) { &[] } else { self.parse_bases()? };
                let members = Some(self.parse_braced_decls()?);
                let class = Aggregate { span, kind: AggregateKind::Class, name: None, bases, members };
                NewTarget::AnonymousClass(self.alloc(class))
            }
        };
        Ok(ExprKind::New(self.alloc(New { outer, placement, target, args })))
    }
}
