//! Structs, unions and enums.

use super::declarator::Naming;
use super::{Parsed, Parser};
use crate::ast::{Attributes, EntityKind, Enumerator, Field, Flags, Item, Tag, TagDefinition, TagKind, Type, TypeKind};
use crate::lexer::Kind;

impl Parser<'_> {
    pub(super) fn parse_tag(&mut self) -> Parsed<&'static Tag> {
        let keyword = self.bump();
        let kind = match keyword.text {
            "struct" => TagKind::Struct,
            "union" => TagKind::Union,
            _ => TagKind::Enum,
        };
        let mut attrs = Attributes { flags: self.settings(keyword.span).flags & Flags::SYSTEM, list: &[] };
        self.parse_attributes(&mut attrs)?;
        let span = if self.peek().kind == Kind::Name { self.peek().span } else { keyword.span };
        let name = (self.peek().kind == Kind::Name).then(|| self.parse_name()).transpose()?;
        // In `enum E : 3` the colon starts the width of a bit field.
        let has_base = kind == TagKind::Enum && self.at(":") && (self.at_type(1) || self.ahead(2).text == "{");
        let base = (has_base && self.eat(":")).then(|| self.parse_plain_specifiers()).transpose()?.map(|it| it.ty);
        if !self.at("{") {
            return if name.is_some() {
                Ok(self.tag(kind, span, name, self.at(";")))
            } else {
                self.expected("a name or `{`")
            };
        }
        let tag = self.tag(kind, span, name, true);
        self.bump();
        let mut definition = TagDefinition { base, ..TagDefinition::default() };
        match kind {
            TagKind::Enum => definition.enumerators = self.parse_enumerators(tag)?,
            _ => definition.fields = self.parse_fields()?,
        }
        definition.pack = self.settings(self.since(span).last_byte()).pack;
        while self.at("__attribute__") {
            self.parse_attributes(&mut attrs)?;
        }
        match tag.definition.set(TagDefinition { attrs, ..definition }) {
            Ok(()) => self.items.push(Item::Tag(tag)),
            Err(_) => {
                self.complain(span, "duplicate-declaration", format!("this {} is defined twice", keyword.text));
                // Its enumerators belong to nothing.
                self.is_malformed |= kind == TagKind::Enum;
            }
        }
        Ok(tag)
    }

    fn parse_enumerators(&mut self, tag: &'static Tag) -> Parsed<&'static [Enumerator]> {
        let mut enumerators = Vec::new();
        while enumerators.is_empty() || !self.at("}") {
            let (span, name) = (self.peek().span, self.parse_name()?);
            self.parse_attributes(&mut Attributes::default())?;
            let value = self.eat("=").then(|| self.parse_conditional()).transpose()?;
            enumerators.push(Enumerator { entity: self.declare(name, span, EntityKind::Enumerator(tag)), value });
            if !self.eat(",") {
                break;
            }
        }
        self.expect("}").map(|()| self.slice(&enumerators))
    }

    fn parse_fields(&mut self) -> Parsed<&'static [Field]> {
        let mut fields = Vec::new();
        while self.is_block_open()? {
            self.recovering(|parser| parser.parse_field_declaration(&mut fields));
        }
        Ok(self.slice(&fields))
    }

    fn parse_field_declaration(&mut self, fields: &mut Vec<Field>) -> Parsed<()> {
        if self.eat(";") {
            return Ok(());
        }
        if self.at("_Static_assert") {
            return self.parse_static_assert();
        }
        let specifiers = self.parse_plain_specifiers()?;
        let Type { span, kind } = *specifiers.ty;
        if let TypeKind::Tag(tag) | TypeKind::Const(&Type { kind: TypeKind::Tag(tag), .. }) = kind
            && self.eat(";")
        {
            if tag.name.is_none() && tag.kind != TagKind::Enum {
                let ty = self.ty(span, TypeKind::Tag(tag));
                fields.push(Field { span, name: None, ty, width: None, attrs: specifiers.attrs });
            }
            return Ok(());
        }
        loop {
            let naming = if self.at(":") { Naming::Abstract } else { Naming::Required };
            let mut declarator = self.parse_declarator(specifiers, naming)?;
            let width = self.eat(":").then(|| self.parse_conditional()).transpose()?;
            if width.is_some() {
                self.refuse_alignas(specifiers, "a bit field");
                self.parse_attributes(&mut declarator.attrs)?;
            }
            let (span, name, ty, attrs) = (declarator.span, declarator.name, declarator.ty, declarator.attrs);
            fields.push(Field { span, name, ty, width, attrs });
            if !self.eat(",") {
                return if self.at("}") { Ok(()) } else { self.expect(";") };
            }
        }
    }
}
