//! `__attribute__`, `__declspec` and assembler names. Those that change nothing here are skipped.

use super::{Parsed, Parser};
use crate::ast::{Attribute, Attributes, Expr, ExprKind, Flags, Type, TypeKind, TypeOrExpr};
use crate::lexer::Kind;

const LARGEST_DECLSPEC_ALIGNMENT: u64 = 8192;

impl Parser<'_> {
    pub(super) fn add_attribute(&self, attrs: &mut Attributes, attribute: Attribute) {
        attrs.list = self.slice(&[attrs.list, &[attribute]].concat());
    }

    pub(super) fn at_attribute(&self, distance: usize) -> bool {
        matches!(self.ahead(distance).text, "__attribute__" | "__declspec" | "__stdcall" | "__cdecl")
    }

    pub(super) fn parse_attributes(&mut self, attrs: &mut Attributes) -> Parsed<()> {
        while self.at_attribute(0) {
            let keyword = self.bump().text;
            let parentheses = match keyword {
                "__attribute__" => 2,
                "__declspec" => 1,
                _ => {
                    attrs.flags.set(Flags::STDCALL, keyword == "__stdcall");
                    continue;
                }
            };
            (0..parentheses).try_for_each(|_| self.expect("("))?;
            while !self.at(")") {
                if !self.eat(",") {
                    self.parse_attribute(attrs)?;
                }
            }
            (0..parentheses).try_for_each(|_| self.expect(")"))?;
        }
        Ok(())
    }

    /// What may follow a declarator.
    pub(super) fn parse_trailing_attributes(&mut self, attrs: &mut Attributes) -> Parsed<()> {
        self.parse_attributes(attrs)?;
        if self.eat("asm") {
            let name = self.parenthesized(Self::parse_text)?;
            self.add_attribute(attrs, Attribute::AssemblerName(name));
        }
        self.parse_attributes(attrs)
    }

    pub(super) fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let inside = parse(self)?;
        self.expect(")").map(|()| inside)
    }

    fn parse_optional_argument(&mut self) -> Parsed<Option<&'static Expr>> {
        if !self.at("(") {
            return Ok(None);
        }
        self.parenthesized(|parser| (!parser.at(")")).then(|| parser.parse_assignment()).transpose())
    }

    fn parse_attribute(&mut self, attrs: &mut Attributes) -> Parsed<()> {
        if !self.peek().is_word() {
            return self.expected("an attribute");
        }
        let word = self.bump().text;
        let name = word.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(word);
        let attribute = match name {
            "aligned" => Some(Attribute::Aligned(self.parse_optional_argument()?.map(TypeOrExpr::Expr))),
            "align" => {
                let bytes = self.parenthesized(Self::parse_assignment)?;
                if matches!(bytes.kind, ExprKind::Integer(bytes, _) if bytes > LARGEST_DECLSPEC_ALIGNMENT) {
                    self.complain(
                        bytes.span,
                        "bad-alignment",
                        format!("`align` takes at most {LARGEST_DECLSPEC_ALIGNMENT}"),
                    );
                }
                Some(Attribute::Aligned(Some(TypeOrExpr::Expr(bytes))))
            }
            "deprecated" => self.parse_optional_argument()?.map(Attribute::Deprecation),
            "constructor" => Some(Attribute::Constructor(self.parse_optional_argument()?)),
            "destructor" => Some(Attribute::Destructor(self.parse_optional_argument()?)),
            "cleanup" => Some(Attribute::Cleanup(self.parenthesized(Self::parse_assignment)?)),
            "vector_size" => Some(Attribute::VectorSize(self.parenthesized(Self::parse_assignment)?)),
            "section" => Some(Attribute::Section(self.parenthesized(Self::parse_text)?)),
            "mode" => Some(Attribute::Mode(self.parenthesized(Self::parse_name)?.as_str().trim_matches('_'))),
            "visibility" => {
                attrs.flags.set(Flags::HIDDEN, matches!(self.parenthesized(Self::parse_text)?, "hidden" | "internal"));
                None
            }
            "alias" | "weakref" | "ifunc" | "ms_abi" | "regparm" | "scalar_storage_order" => {
                Some(Attribute::Unsupported(name))
            }
            _ => None,
        };
        attribute.inspect(|&attribute| self.add_attribute(attrs, attribute));
        attrs.flags |= flag_named(name);
        self.skip_arguments()
    }

    fn skip_arguments(&mut self) -> Parsed<()> {
        let mut depth = 0;
        while depth > 0 || self.at("(") {
            if self.peek().kind == Kind::End {
                return self.expected("`)`");
            }
            depth += i32::from(self.at("(")) - i32::from(self.at(")"));
            self.bump();
        }
        Ok(())
    }

    /// `vector_size` and `mode` change the type at the root of a declarator, wherever they stand.
    pub(super) fn with_type_attributes(&self, base: &'static Type, attrs: &Attributes) -> &'static Type {
        attrs.list.iter().fold(base, |base, attribute| match *attribute {
            Attribute::VectorSize(size) => self.ty(base.span, TypeKind::Vector(base, size)),
            Attribute::Mode(mode) => self.ty(base.span, TypeKind::Mode(base, mode)),
            _ => base,
        })
    }
}

fn flag_named(name: &str) -> Flags {
    match name {
        "packed" => Flags::PACKED,
        "deprecated" => Flags::DEPRECATED,
        "noreturn" | "_Noreturn" => Flags::NORETURN,
        "nothrow" => Flags::NOTHROW,
        "pure" => Flags::PURE,
        "always_inline" => Flags::ALWAYS_INLINE,
        "noinline" => Flags::NOINLINE,
        "gnu_inline" => Flags::GNU_INLINE,
        "weak" => Flags::WEAK,
        "used" => Flags::USED,
        "dllexport" => Flags::EXPORT,
        "dllimport" => Flags::EXTERN,
        "naked" => Flags::NAKED,
        "thread" => Flags::THREAD_LOCAL | Flags::PER_THREAD_ATTRIBUTE,
        "stdcall" => Flags::STDCALL,
        "transparent_union" => Flags::TRANSPARENT_UNION,
        _ => Flags::empty(),
    }
}
