//! Types, and the places that take a type or an expression.

use super::attribute::qualifier;
use super::cursor::{Cursor, List};
use crate::ast::{BasicType, Expr, ExprKind, Segment, StorageClasses, Traits, Type, TypeKind, TypeOrExpr, TypeRoot};
use crate::lexer::Parsed;
use crate::token::Tok;

impl Cursor<'_> {
    pub fn parse_type_ref(&mut self) -> Parsed<&'static Type> {
        self.nested(|p| {
            let start = p.start();
            let qualifiers = p.parse_qualifiers()?;
            let ty = p.parse_basic_type()?;
            let ty = p.parse_type_suffixes(ty)?;
            Ok(p.qualified(qualifiers, ty, start))
        })
    }

    /// After `new`, where `T[n].ptr` is a member of the new array.
    pub fn parse_allocated_type(&mut self) -> Parsed<&'static Type> {
        if !self.at(Tok::Identifier) || self.peek(1) != Tok::LeftBracket {
            return self.parse_type_ref();
        }
        let (start, ident) = (self.start(), self.parse_ident()?);
        let element =
            self.make_type(start, TypeKind::Named(&TypeRoot::Scope, self.alloc_slice(&[Segment::Ident(ident)])));
        self.parse_type_suffixes(element)
    }

    pub fn qualified(&self, qualifiers: StorageClasses, ty: &'static Type, start: u32) -> &'static Type {
        if qualifiers.is_empty() { ty } else { self.make_type(start, TypeKind::Qualified(qualifiers, ty)) }
    }

    pub fn make_type(&self, start: u32, kind: TypeKind) -> &'static Type {
        self.alloc(Type { span: self.span_from(start), kind })
    }

    /// The qualifiers that no `(` follows.
    #[inline]
    pub fn parse_qualifiers(&mut self) -> Parsed<StorageClasses> {
        let mut qualifiers = StorageClasses::NONE;
        while let Some(next) = qualifier(self.kind()).filter(|_| self.peek(1) != Tok::LeftParen) {
            let start = self.start();
            self.advance();
            qualifiers = self.add_storage_class(qualifiers, next, start);
        }
        Ok(qualifiers)
    }

    /// A type without the suffixes `*`, `[]`, `function` and `delegate`.
    pub fn parse_basic_type(&mut self) -> Parsed<&'static Type> {
        let start = self.start();
        let kind = match self.kind() {
            Tok::BasicType => {
                let basic = BasicType::ALL[self.token.literal as usize];
                self.advance();
                TypeKind::Basic(basic)
            }
            Tok::Identifier => self.parse_segments(&TypeRoot::Scope)?,
            Tok::Dot => {
                self.advance();
                self.parse_segments(&TypeRoot::Module)?
            }
            Tok::Typeof | Tok::Mixin | Tok::Traits => {
                let root = self.parse_type_root()?;
                self.parse_segments(root)?
            }
            Tok::This | Tok::Super if self.peek(1) == Tok::Dot => {
                let root = TypeRoot::Typeof(self.parse_primary().map(|object| self.alloc(object))?);
                self.parse_segments(self.alloc(root))?
            }
            Tok::Vector => {
                self.advance();
                TypeKind::Vector(self.in_parens(Self::parse_type_ref)?)
            }
            kind => {
                let Some(qualifier) = qualifier(kind) else { return self.expected("a type") };
                self.advance();
                TypeKind::Qualified(qualifier, self.in_parens(Self::parse_type_ref)?)
            }
        };
        Ok(self.make_type(start, kind))
    }

    /// `typeof(...)`, `mixin(...)` or `__traits(...)`.
    pub fn parse_type_root(&mut self) -> Parsed<&'static TypeRoot> {
        let root = match self.kind() {
            Tok::Traits => TypeRoot::Traits(self.parse_traits()?),
            Tok::Mixin => TypeRoot::Mixin(self.parse_mixin_arguments()?),
            _ => {
                self.advance();
                self.in_parens(|p| match p.eat(Tok::Return) {
                    true => Ok(TypeRoot::TypeofReturn),
                    false => p.parse_expr_ref().map(TypeRoot::Typeof),
                })?
            }
        };
        Ok(self.alloc(root))
    }

    fn parse_segments(&mut self, root: &'static TypeRoot) -> Parsed<TypeKind> {
        let mut segments = List::new();
        if matches!(root, TypeRoot::Scope | TypeRoot::Module) {
            segments.push(Segment::Ident(self.parse_ident()?));
        }
        loop {
            if self.eat(Tok::Dot) {
                segments.push(Segment::Ident(self.parse_ident()?));
                continue;
            }
            // Brackets belong to the name only if a member follows them.
            let (mut end, mut count) = (0, 0);
            while self.peek(end) == Tok::LeftBracket && self.peek(end + 1) != Tok::RightBracket {
                (end, count) = (self.skip_group(end), count + 1);
            }
            if count == 0 || self.peek(end) != Tok::Dot {
                return Ok(TypeKind::Named(root, self.alloc_slice(&segments)));
            }
            for _ in 0..count {
                self.advance();
                segments.push(Segment::Index(self.parse_type_or_expr()?));
                self.expect(Tok::RightBracket)?;
            }
        }
    }

    pub fn parse_type_suffixes(&mut self, mut ty: &'static Type) -> Parsed<&'static Type> {
        loop {
            let suffix = self.kind();
            if !matches!(suffix, Tok::Star | Tok::LeftBracket | Tok::Function | Tok::Delegate) {
                return Ok(ty);
            }
            self.advance();
            let kind = match suffix {
                Tok::Star => TypeKind::Pointer(ty),
                Tok::Function => {
                    let signature = self.parse_signature_ref(ty)?;
                    if signature.attrs.storage.intersects(StorageClasses::QUALIFIERS) {
                        self.complain(
                            self.span_from(ty.span.start),
                            "misplaced-attribute",
                            "a function pointer has no context for a qualifier to apply to",
                        );
                    }
                    TypeKind::FunctionPointer(signature)
                }
                Tok::Delegate => TypeKind::Delegate(self.parse_signature_ref(ty)?),
                _ => self.optional_until(Tok::RightBracket, |p| p.parse_type_index(ty))?.unwrap_or(TypeKind::Array(ty)),
            };
            ty = self.make_type(ty.span.start, kind);
        }
    }

    fn parse_type_index(&mut self, ty: &'static Type) -> Parsed<TypeKind> {
        Ok(match self.parse_type_or_expr()? {
            TypeOrExpr::Expr(lower) if self.eat(Tok::DotDot) => TypeKind::Slice(ty, lower, self.parse_assign_ref()?),
            index => TypeKind::Index(ty, index),
        })
    }

    pub fn parse_type_or_expr(&mut self) -> Parsed<TypeOrExpr> {
        if self.at_whole_type() {
            self.parse_type_ref().map(TypeOrExpr::Type)
        } else {
            self.parse_assign_ref().map(TypeOrExpr::Expr)
        }
    }

    /// An argument that is an expression unless it can only be a type.
    pub fn parse_expr_or_evident_type(&mut self) -> Parsed<Expr> {
        if self.skip_type(0).is_some_and(|ty| !ty.may_be_expr) && self.at_whole_type() {
            let ty = self.parse_type_ref()?;
            return Ok(Expr { span: ty.span, kind: ExprKind::Type(ty) });
        }
        self.parse_assign()
    }

    pub fn parse_traits(&mut self) -> Parsed<&'static Traits> {
        let start = self.start();
        let name = self.parse_directive_name()?;
        let args = self.list_until(Tok::RightParen, Self::parse_type_or_expr)?;
        Ok(self.alloc(Traits { span: self.span_from(start), name, args }))
    }

    /// `mixin(a, b)`.
    pub fn parse_mixin_arguments(&mut self) -> Parsed<&'static [Expr]> {
        self.advance();
        self.list_in_parens(Self::parse_expr_or_evident_type)
    }
}
