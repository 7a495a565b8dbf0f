//! Structs, unions, classes, interfaces and enums.

use super::attribute::Position;
use super::cursor::{Cursor, List, fail};
use crate::ast::{
    Aggregate, AggregateKind, AttributeKind, Attributes, DeclKind, Enum, EnumMember, StorageClasses, Type,
};
use crate::lexer::Parsed;
use crate::token::Tok;

impl Cursor<'_> {
    pub fn parse_aggregate(&mut self, kind: AggregateKind, storage: StorageClasses) -> Parsed<DeclKind> {
        let keyword = self.token.span;
        self.advance();
        let has_bases = matches!(kind, AggregateKind::Class | AggregateKind::Interface);
        if !has_bases && self.at(Tok::LeftBrace) {
            let members = Some(self.parse_braced_decls()?);
            return Ok(DeclKind::Aggregate(self.alloc(Aggregate {
                span: keyword,
                kind,
                name: None,
                bases: &[],
                members,
            })));
        }
        let mut head = self.parse_template_head()?;
        self.parse_constraint(&mut head)?;
        let bases = if has_bases && self.eat(Tok::Colon) { self.parse_bases()? } else { &[] };
        self.parse_constraint(&mut head)?;
        let members = if self.eat(Tok::Semicolon) { None } else { Some(self.parse_braced_decls()?) };
        let aggregate = Aggregate { span: keyword.to(head.span), kind, name: Some(head.name), bases, members };
        Ok(self.wrap_in_template(head, storage, DeclKind::Aggregate(self.alloc(aggregate))))
    }

    pub fn parse_bases(&mut self) -> Parsed<&'static [Type]> {
        self.separated(Tok::Comma, |p| p.parse_type_ref().copied())
    }

    /// At `enum`: whether it declares an enumeration, and is not the storage class of a constant.
    pub fn at_enum_declaration(&mut self) -> bool {
        match self.peek(1) {
            Tok::LeftBrace | Tok::Colon => true,
            Tok::Identifier => matches!(self.peek(2), Tok::LeftBrace | Tok::Colon | Tok::Semicolon),
            _ => false,
        }
    }

    pub fn parse_enum(&mut self) -> Parsed<DeclKind> {
        let start = self.start();
        self.advance();
        let name = self.eat_name();
        let span = self.span_from(start);
        let base = self.after(Tok::Colon, |p| {
            // The checker refuses these, and can go on to the next declaration.
            if matches!(p.kind(), Tok::This | Tok::Super) && p.peek(1) == Tok::LeftBrace {
                p.token.kind = Tok::Identifier;
            }
            p.parse_type_ref()
        })?;
        let members = if name.is_some() && self.eat(Tok::Semicolon) {
            None
        } else {
            self.expect(Tok::LeftBrace)?;
            Some(self.parse_enum_members()?)
        };
        for typed in
            members.into_iter().flatten().filter_map(|member| member.ty).filter(|_| name.is_some() || base.is_some())
        {
            let message = "only the members of an enum with neither name nor base type can have types of their own";
            self.complain(typed.span, "typed-enum-member", message);
        }
        Ok(DeclKind::Enum(self.alloc(Enum { span, name, base, members })))
    }

    /// After a mistake in one member, the next is still read.
    fn parse_enum_members(&mut self) -> Parsed<&'static [EnumMember]> {
        let mut members = List::new();
        while !self.eat(Tok::RightBrace) {
            let member = self.parse_enum_member().and_then(|member| match self.kind() {
                Tok::Comma | Tok::RightBrace => Ok(member),
                _ => self.expected("`,` or `}`"),
            });
            match member {
                Ok(member) => members.push(member),
                Err(error) if self.at(Tok::End) || error.name == "nesting-too-deep" => return Err(error),
                Err(error) => {
                    self.record(*error);
                    while !matches!(self.kind(), Tok::Comma | Tok::RightBrace | Tok::End) {
                        let length = if matches!(self.kind(), Tok::LeftParen | Tok::LeftBracket | Tok::LeftBrace) {
                            self.skip_group(0)
                        } else {
                            1
                        };
                        (0..length).for_each(|_| self.advance());
                    }
                }
            }
            self.eat(Tok::Comma);
        }
        Ok(self.alloc_slice(&members))
    }

    fn parse_enum_member(&mut self) -> Parsed<EnumMember> {
        let start = self.start();
        let Attributes { storage, list } = self.parse_attributes(Position::Declaration)?;
        let qualifiers = storage & StorageClasses::QUALIFIERS;
        let attrs = Attributes { storage: storage - qualifiers, list };
        if !StorageClasses::DISABLE.contains(attrs.storage)
            || list.iter().any(|it| !matches!(it.kind, AttributeKind::User(_) | AttributeKind::Deprecated(_)))
        {
            let message = "an enum member takes only `deprecated`, `@disable` and user-defined attributes";
            return fail(self.span_from(start), "misplaced-attribute", message);
        }
        let is_lone_name =
            self.at(Tok::Identifier) && matches!(self.peek(1), Tok::Assign | Tok::Comma | Tok::RightBrace | Tok::End);
        let ty = if is_lone_name && qualifiers.is_empty() { None } else { Some(self.parse_type_ref()?) };
        let ty = ty.map(|ty| self.qualified(qualifiers, ty, start));
        let span = self.token.span;
        let name = self.expect_name()?;
        if ty.is_some() && !self.at(Tok::Assign) {
            return self.expected("`=` after an enum member that has a type");
        }
        Ok(EnumMember { span, attrs, ty, name, value: self.after(Tok::Assign, Self::parse_assign_ref)? })
    }
}
