//! Storage classes and attributes, before declarations and after parameter lists.

use super::cursor::{Cursor, List, fail};
use super::primary::keyword_expr;
use crate::Name;
use crate::ast::{
    Attribute, AttributeKind, Attributes, CppScope, Expr, ExprKind, Linkage, Pragma, StorageClasses, TypeOrExpr,
    Visibility,
};
use crate::lexer::Parsed;
use crate::token::Tok;

pub(super) fn qualifier(kind: Tok) -> Option<StorageClasses> {
    Some(match kind {
        Tok::Const => StorageClasses::CONST,
        Tok::Immutable => StorageClasses::IMMUTABLE,
        Tok::Shared => StorageClasses::SHARED,
        Tok::Inout => StorageClasses::INOUT,
        _ => return None,
    })
}

pub(super) fn function_attribute(kind: Tok) -> Option<StorageClasses> {
    Some(match kind {
        Tok::Pure => StorageClasses::PURE,
        Tok::Nothrow => StorageClasses::NOTHROW,
        Tok::Return => StorageClasses::RETURN,
        Tok::Scope => StorageClasses::SCOPE,
        Tok::Rvalue => StorageClasses::RVALUE,
        _ => return qualifier(kind),
    })
}

pub(super) fn parameter_storage_class(kind: Tok) -> Option<StorageClasses> {
    Some(match kind {
        Tok::In => StorageClasses::IN,
        Tok::Out => StorageClasses::OUT,
        Tok::Ref => StorageClasses::REF,
        Tok::Lazy => StorageClasses::LAZY,
        Tok::Scope => StorageClasses::SCOPE,
        Tok::Return => StorageClasses::RETURN,
        Tok::Auto => StorageClasses::AUTO,
        Tok::Final => StorageClasses::FINAL,
        _ => return qualifier(kind),
    })
}

fn declaration_storage_class(kind: Tok) -> Option<StorageClasses> {
    Some(match kind {
        Tok::Static => StorageClasses::STATIC,
        Tok::Extern => StorageClasses::EXTERN,
        Tok::Final => StorageClasses::FINAL,
        Tok::Abstract => StorageClasses::ABSTRACT,
        Tok::Override => StorageClasses::OVERRIDE,
        Tok::Synchronized => StorageClasses::SYNCHRONIZED,
        Tok::Auto => StorageClasses::AUTO,
        Tok::Gshared => StorageClasses::GSHARED,
        Tok::Enum => StorageClasses::MANIFEST,
        Tok::Ref => StorageClasses::REF,
        _ => return function_attribute(kind),
    })
}

fn builtin_at_attribute(name: &str) -> Option<StorageClasses> {
    Some(match name {
        "safe" => StorageClasses::SAFE,
        "trusted" => StorageClasses::TRUSTED,
        "system" => StorageClasses::SYSTEM,
        "nogc" => StorageClasses::NOGC,
        "property" => StorageClasses::PROPERTY,
        "disable" => StorageClasses::DISABLE,
        "live" => StorageClasses::LIVE,
        "__future" => StorageClasses::FUTURE,
        _ => return None,
    })
}

/// Of each of these groups, one run of attributes may name only one.
const EXCLUSIVE: [StorageClasses; 4] = [
    StorageClasses::SAFETY,
    StorageClasses::CONST.union(StorageClasses::IMMUTABLE),
    StorageClasses::GSHARED.union(StorageClasses::SHARED),
    StorageClasses::OUT.union(StorageClasses::REF).union(StorageClasses::LAZY),
];

const FUNCTION_ONLY: StorageClasses = StorageClasses::SAFETY
    .union(StorageClasses::NOGC)
    .union(StorageClasses::PROPERTY)
    .union(StorageClasses::DISABLE)
    .union(StorageClasses::LIVE);

/// Where a run of attributes stands, which decides what it may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    Declaration,
    Parameter,
    AfterParameters,
}

impl Cursor<'_> {
    #[inline]
    pub fn parse_attributes(&mut self, position: Position) -> Parsed<Attributes> {
        match self.kind() {
            Tok::Identifier | Tok::BasicType | Tok::Semicolon | Tok::LeftBrace => Ok(Attributes::NONE),
            _ => self.parse_attribute_run(position),
        }
    }

    fn parse_attribute_run(&mut self, position: Position) -> Parsed<Attributes> {
        let mut storage = StorageClasses::NONE;
        let mut list = List::<Attribute>::new();
        loop {
            let start = self.start();
            if let Some(class) = self.take_storage_class(position) {
                self.check_placement(position, storage, class, start);
                storage = self.add_storage_class(storage, class, start);
            } else if let Some(kind) = self.try_attribute(position)? {
                let span = self.span_from(start);
                if list.iter().any(|earlier| conflict(earlier.kind, kind)) {
                    return fail(span, "conflicting-attributes", "an attribute of this kind has already been given");
                }
                list.push(Attribute { span, kind });
            } else {
                return Ok(Attributes { storage, list: self.alloc_slice(&list) });
            }
        }
    }

    fn take_storage_class(&mut self, position: Position) -> Option<StorageClasses> {
        let kind = self.kind();
        if kind == Tok::At {
            let class = builtin_at_attribute(self.peek_identifier_text()?)?;
            self.advance();
            self.advance();
            return Some(class);
        }
        let mut class = match position {
            Position::Declaration => declaration_storage_class(kind),
            Position::Parameter => parameter_storage_class(kind),
            Position::AfterParameters => function_attribute(kind),
        }?;
        match (kind, self.peek(1)) {
            (Tok::Const | Tok::Immutable | Tok::Shared | Tok::Inout | Tok::Extern, Tok::LeftParen)
            | (Tok::Static, Tok::If | Tok::Assert | Tok::Foreach | Tok::ForeachReverse) => return None,
            (Tok::Enum, _) if self.at_enum_declaration() => return None,
            (Tok::Return, Tok::Scope) => class |= StorageClasses::RETURN_SCOPE,
            (Tok::Return, Tok::Ref) => {
                class |= StorageClasses::RETURN_REF;
                // After the parameters, `ref` only says which kind of `return` this is.
                if position == Position::AfterParameters {
                    self.advance();
                }
            }
            _ => {}
        }
        self.advance();
        Some(class)
    }

    fn check_placement(&mut self, position: Position, old: StorageClasses, new: StorageClasses, start: u32) {
        let both = old | new;
        let implied = StorageClasses::CONST
            | StorageClasses::SCOPE
            | if self.options.in_takes_references { StorageClasses::REF } else { StorageClasses::NONE };
        let message = match position {
            Position::Parameter if new.intersects(FUNCTION_ONLY) => format!("a parameter cannot be `{new}`"),
            Position::Parameter
                if both.contains(StorageClasses::IN)
                    && both.intersects(implied)
                    && new.intersects(implied | StorageClasses::IN) =>
            {
                format!("`in` cannot be combined with `{}`", both & implied)
            }
            _ => return,
        };
        self.complain(self.span_from(start), "misplaced-attribute", message);
    }

    pub fn add_storage_class(&mut self, old: StorageClasses, new: StorageClasses, start: u32) -> StorageClasses {
        let span = self.span_from(start);
        if old.intersects(new) {
            self.complain(span, "redundant-attribute", format!("`{}` is given twice", old & new));
        } else if let Some(&group) = EXCLUSIVE.iter().find(|group| group.intersects(new) && group.intersects(old)) {
            self.complain(span, "conflicting-attributes", format!("`{new}` conflicts with `{}`", old & group));
        }
        old | new
    }
    fn try_attribute(&mut self, position: Position) -> Parsed<Option<AttributeKind>> {
        let kind = self.kind();
        if kind != Tok::At && position != Position::Declaration {
            return Ok(None);
        }
        let visibility = match kind {
            Tok::At => return self.parse_user_attribute().map(Some),
            Tok::Extern => return self.parse_linkage().map(Some),
            Tok::Pragma => return Ok(Some(AttributeKind::Pragma(self.parse_pragma()?))),
            Tok::Align => return Ok(Some(AttributeKind::Align(self.parse_attribute_argument()?))),
            Tok::Deprecated => return Ok(Some(AttributeKind::Deprecated(self.parse_attribute_argument()?))),
            Tok::Private => Visibility::Private,
            Tok::Protected => Visibility::Protected,
            Tok::Public => Visibility::Public,
            Tok::Export => Visibility::Export,
            Tok::Package => Visibility::Package(&[]),
            _ => return Ok(None),
        };
        self.advance();
        if kind == Tok::Package && self.at(Tok::LeftParen) {
            return Ok(Some(AttributeKind::Visibility(Visibility::Package(self.in_parens(Self::parse_path)?))));
        }
        Ok(Some(AttributeKind::Visibility(visibility)))
    }

    /// After `align` or `deprecated`.
    fn parse_attribute_argument(&mut self) -> Parsed<Option<&'static Expr>> {
        let is_align = self.at(Tok::Align);
        self.advance();
        if !self.at(Tok::LeftParen) {
            return Ok(None);
        }
        self.in_parens(|p| if is_align && p.eat(Tok::Default) { Ok(None) } else { p.parse_assign_ref().map(Some) })
    }

    fn parse_user_attribute(&mut self) -> Parsed<AttributeKind> {
        self.advance();
        let value = match self.kind() {
            Tok::LeftParen => {
                let start = self.start();
                let list = self.list_in_parens(Self::parse_type_or_expr)?;
                if list.is_empty() {
                    self.complain(self.span_from(start), "misplaced-attribute", "`@()` holds no attribute");
                }
                return Ok(AttributeKind::User(list));
            }
            Tok::Identifier => {
                let ident = self.parse_ident()?;
                // Libraries mark compile-time functions so. ldc2 accepts it, though it has no value to read.
                if ident.name.as_str() == "__ctfe" {
                    return Ok(AttributeKind::User(&[]));
                }
                let mut expr = self.alloc(Expr { span: ident.span, kind: ExprKind::Ident(ident) });
                if self.at(Tok::LeftParen) {
                    let kind = ExprKind::Call(expr, self.parse_arguments()?);
                    expr = self.alloc(Expr { span: self.span_from(ident.span.start), kind });
                }
                TypeOrExpr::Expr(expr)
            }
            kind if matches!(kind, Tok::Literal | Tok::BasicType) || keyword_expr(kind).is_some() => {
                self.parse_single_template_arg()?
            }
            _ => return self.expected("an attribute after `@`"),
        };
        Ok(AttributeKind::User(self.alloc_slice(&[value])))
    }

    fn parse_linkage(&mut self) -> Parsed<AttributeKind> {
        self.advance();
        self.expect(Tok::LeftParen)?;
        let start = self.start();
        let linkage = match self.eat_name().map(|name| name.as_str()) {
            Some("C") if self.eat(Tok::PlusPlus) => Linkage::Cpp,
            Some("C") => Linkage::C,
            Some("D") => Linkage::D,
            Some("Windows") => Linkage::Windows,
            Some("System") => Linkage::System,
            Some("Objective") if self.eat(Tok::Minus) && self.expect_name()?.as_str() == "C" => Linkage::ObjectiveC,
            _ => {
                let message = "the linkages are `D`, `C`, `C++`, `Objective-C`, `Windows` and `System`";
                return fail(self.span_from(start), "unknown-linkage", message);
            }
        };
        let scope = if linkage != Linkage::Cpp || !self.eat(Tok::Comma) || self.at(Tok::RightParen) {
            CppScope::None
        } else if self.eat(Tok::Class) {
            CppScope::Class
        } else if self.eat(Tok::Struct) {
            CppScope::Struct
        } else if self.at(Tok::Identifier) && matches!(self.peek(1), Tok::Dot | Tok::RightParen) {
            CppScope::Identifiers(self.parse_path()?)
        } else {
            let names = self.list_until(Tok::RightParen, Self::parse_assign)?;
            return Ok(AttributeKind::Linkage(linkage, CppScope::Strings(names)));
        };
        self.expect(Tok::RightParen)?;
        Ok(AttributeKind::Linkage(linkage, scope))
    }

    /// `pragma(name,` or `__traits(name,`, up to the arguments.
    pub(super) fn parse_directive_name(&mut self) -> Parsed<Name> {
        self.advance();
        self.expect(Tok::LeftParen)?;
        let name = self.expect_name()?;
        if !self.at(Tok::RightParen) {
            self.expect(Tok::Comma)?;
        }
        Ok(name)
    }

    pub fn parse_pragma(&mut self) -> Parsed<&'static Pragma> {
        let start = self.start();
        let name = self.parse_directive_name()?;
        let args = self.list_until(Tok::RightParen, |p| {
            // The arguments are expressions, but `pragma(msg)` also prints types.
            p.parse_expr_or_evident_type().map(|expr| match expr.kind {
                ExprKind::Type(ty) => TypeOrExpr::Type(ty),
                _ => TypeOrExpr::Expr(p.alloc(expr)),
            })
        })?;
        Ok(self.alloc(Pragma { span: self.span_from(start), name, args }))
    }
}

fn conflict(earlier: AttributeKind, later: AttributeKind) -> bool {
    match (earlier, later) {
        (AttributeKind::Linkage(first, _), AttributeKind::Linkage(second, _)) => {
            first != second || first != Linkage::Cpp
        }
        (AttributeKind::Align(_), AttributeKind::Align(_)) => true,
        (AttributeKind::Visibility(_), AttributeKind::Visibility(_)) => true,
        _ => false,
    }
}
