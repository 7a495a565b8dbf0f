//! Declaration specifiers: storage classes, qualifiers, and the type that declarators build on.

use martite_diagnostics::Span;
use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::ast::{Attribute, Attributes, BasicType, EntityKind, Flags, Type, TypeKind, TypeOrExpr};
use crate::lexer::Kind;

#[derive(Clone, Copy)]
pub(super) struct Specifiers {
    pub ty: &'static Type,
    pub attrs: Attributes,
    /// Where `_Alignas` is, which not every declaration may have.
    pub alignas: Option<Span>,
}

fn storage_named(word: &str) -> Option<Flags> {
    Some(match word {
        "typedef" => Flags::TYPEDEF,
        "extern" => Flags::EXTERN,
        "static" => Flags::STATIC,
        "auto" => Flags::AUTO,
        "register" => Flags::REGISTER,
        "_Thread_local" => Flags::THREAD_LOCAL,
        "inline" => Flags::INLINE,
        "_Noreturn" => Flags::NORETURN,
        _ => return None,
    })
}

fn is_type_word(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "char"
            | "short"
            | "int"
            | "long"
            | "float"
            | "double"
            | "signed"
            | "unsigned"
            | "_Bool"
            | "_Complex"
            | "__int128"
            | "__importc_char"
            | "__importc_wchar"
            | "__importc_dchar"
    )
}

pub(super) fn is_qualifier(word: &str) -> bool {
    matches!(word, "const" | "volatile" | "restrict" | "_Atomic")
}

impl Parser<'_> {
    pub(super) fn ty(&self, span: Span, kind: TypeKind) -> &'static Type {
        self.alloc(Type { span, kind })
    }

    /// What a name means as a type, if it is known to be one. As in C++, a tag needs no keyword unless it is hidden.
    fn named_type(&self, distance: usize) -> Option<TypeKind> {
        let name = self.name_of(self.ahead(distance));
        match self.lookup(name) {
            Some(entity) => matches!(entity.kind, EntityKind::Typedef { .. }).then_some(TypeKind::Typedef(entity)),
            None if name.as_str() == "__builtin_va_list" => Some(TypeKind::Unbound(name)),
            None => self.lookup_tag(name).filter(|_| self.ahead(distance + 1).text != "(").map(TypeKind::Tag),
        }
    }

    /// Whether a type or a declaration starts there.
    pub(super) fn at_type(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        match token.kind {
            Kind::Keyword if token.text == "__extension__" => {
                self.ahead(distance + 1).text != token.text && self.at_type(distance + 1)
            }
            Kind::Keyword => {
                matches!(token.text, "struct" | "union" | "enum" | "typeof" | "_Alignas" | "__auto_type")
                    || is_type_word(token.text)
                    || is_qualifier(token.text)
                    || storage_named(token.text).is_some()
                    || self.at_attribute(distance)
            }
            Kind::Name if self.lookup(self.name_of(token)).is_some() => self.named_type(distance).is_some(),
            // A name that is declared later, or imported, is a type where no expression could go on like this.
            Kind::Name => {
                let stars = (1..).take_while(|&star| self.ahead(distance + star).text == "*").count();
                let next = self.ahead(distance + 1 + stars);
                self.named_type(distance).is_some()
                    || stars == 0 && next.kind == Kind::Name
                    || stars > 0 && next.text == ")"
                    || next.kind == Kind::Name && matches!(self.ahead(distance + 2 + stars).text, "=" | ";")
            }
            _ => false,
        }
    }

    pub(super) fn parse_specifiers(&mut self) -> Parsed<Specifiers> {
        let start = self.peek().span;
        let mut attrs = Attributes { flags: self.settings(start).flags, list: &[] };
        let (mut words, mut named) = (SmallVec::<[&str; 4]>::new(), None);
        let (mut is_const, mut alignas) = (false, None);
        loop {
            let token = self.peek();
            let has_type = named.is_some() || !words.is_empty();
            match token.text {
                _ if token.kind == Kind::Name && has_type => break,
                _ if token.kind == Kind::Name => {
                    let is_declared = self.lookup(self.name_of(token)).is_some();
                    let ends_declarator =
                        matches!(self.ahead(1).text, ";" | "=" | "[" | ":") && self.since(start).end > start.start;
                    named = self
                        .named_type(0)
                        .or((!is_declared && !ends_declarator).then(|| TypeKind::Unbound(self.name_of(token))));
                    if named.is_none() {
                        break;
                    }
                    self.bump();
                }
                "struct" | "union" | "enum" | "typeof" | "__auto_type" if has_type => return self.second_type(),
                word if is_type_word(word) && named.is_some() => return self.second_type(),
                word if is_type_word(word) => words.push(self.bump().text),
                "struct" | "union" | "enum" => named = Some(TypeKind::Tag(self.nested(Self::parse_tag)?)),
                "typeof" | "_Atomic" if token.text == "typeof" || self.ahead(1).text == "(" => {
                    self.bump();
                    named = Some(match self.parenthesized(Self::parse_type_or_expr)? {
                        TypeOrExpr::Type(ty) => ty.kind,
                        TypeOrExpr::Expr(expr) => TypeKind::Typeof(expr),
                    });
                }
                "__auto_type" => named = self.eat(token.text).then_some(TypeKind::Inferred),
                "_Alignas" => {
                    alignas = Some(self.bump().span);
                    let alignment = self.parenthesized(Self::parse_type_or_expr)?;
                    self.add_attribute(&mut attrs, Attribute::Aligned(Some(alignment)));
                }
                word if is_qualifier(word) || word == "__extension__" => is_const |= self.bump().text == "const",
                word if let Some(flag) = storage_named(word) => self.add_storage(&mut attrs.flags, flag),
                _ if self.at_attribute(0) => self.parse_attributes(&mut attrs)?,
                _ => break,
            }
        }
        let span = self.since(start);
        let kind = match named {
            Some(kind) => kind,
            None if words.is_empty() => return self.expected("a type"),
            None => match self.basic_type(&mut words) {
                Some(basic) => TypeKind::Basic(basic),
                None => return self.malformed(span, format!("`{}` is not a type", words.join(" "))),
            },
        };
        let ty = self.ty(span, kind);
        Ok(Specifiers { ty: if is_const { self.ty(span, TypeKind::Const(ty)) } else { ty }, attrs, alignas })
    }

    fn second_type<T>(&mut self) -> Parsed<T> {
        self.malformed(self.peek().span, "this declaration has a type already; is a `;` missing?")
    }

    fn add_storage(&mut self, flags: &mut Flags, flag: Flags) {
        let span = self.bump().span;
        *flags |= flag;
        let not_per_thread = Flags::TYPEDEF | Flags::AUTO | Flags::REGISTER | Flags::INLINE | Flags::NORETURN;
        if (*flags & Flags::STORAGE).bits().count_ones() > 1
            || flags.contains(Flags::THREAD_LOCAL) && flags.intersects(not_per_thread)
        {
            self.complain(span, "bad-storage-class", "these storage classes do not go together");
        }
    }

    fn basic_type(&self, words: &mut [&str]) -> Option<BasicType> {
        use BasicType::*;
        words.sort_unstable();
        let (sign, rest) = match *words {
            [ref rest @ .., sign @ ("signed" | "unsigned")] => (Some(sign), rest),
            _ => (None, &*words),
        };
        let (signed, unsigned) = match (rest, sign) {
            (["void"], None) => return Some(Void),
            (["_Bool"], None) => return Some(Bool),
            (["char" | "__importc_char"], None) => return Some(Char),
            (["__importc_wchar"], None) => return Some(Wchar),
            (["__importc_dchar"], None) => return Some(Dchar),
            (["float"], None) => return Some(Float),
            (["double"], None) => return Some(Double),
            (["double", "long"], None) => return Some(Real),
            (["_Complex", "float"], None) => return Some(Cfloat),
            (["_Complex"] | ["_Complex", "double"], None) => return Some(Cdouble),
            (["_Complex", "double", "long"], None) => return Some(Creal),
            (["char"], _) => (Byte, Ubyte),
            (["short"] | ["int", "short"], _) => (Short, Ushort),
            (["long"] | ["int", "long"], _) if self.dialect.has_wide_long => (Long, Ulong),
            ([] | ["int"] | ["long"] | ["int", "long"], _) => (Int, Uint),
            (["long", "long"] | ["int", "long", "long"], _) => (Long, Ulong),
            (["__int128"], _) => (Cent, Ucent),
            _ => return None,
        };
        Some(if sign == Some("unsigned") { unsigned } else { signed })
    }

    pub(super) fn parse_type_or_expr(&mut self) -> Parsed<TypeOrExpr> {
        if self.at_type(0) {
            self.parse_type_name().map(TypeOrExpr::Type)
        } else {
            self.parse_expr().map(TypeOrExpr::Expr)
        }
    }

    /// The specifiers of a field or of a type name.
    pub(super) fn parse_plain_specifiers(&mut self) -> Parsed<Specifiers> {
        let specifiers = self.parse_specifiers()?;
        if specifiers.attrs.has(Flags::STORAGE | Flags::THREAD_LOCAL) {
            self.complain(specifiers.ty.span, "bad-storage-class", "no storage class is allowed here");
        }
        Ok(specifiers)
    }

    pub(super) fn refuse_alignas(&mut self, specifiers: Specifiers, what: &str) {
        if let Some(span) = specifiers.alignas {
            self.complain(span, "bad-alignment", format!("{what} cannot have `_Alignas`"));
        }
    }
}
