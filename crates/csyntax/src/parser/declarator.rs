//! Declarators: the pointers, arrays and functions around a name.

use martite_diagnostics::Span;
use martite_syntax::Name;
use smallvec::SmallVec;

use super::specifier::{Specifiers, is_qualifier};
use super::{Parsed, Parser};
use crate::ast::{Attributes, BasicType, Declaration, Entity, EntityKind, Expr, Flags, Signature, Type, TypeKind};
use crate::lexer::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    /// A parameter may have a name or not.
    Parameter,
    Abstract,
}

pub(super) struct Declarator {
    pub span: Span,
    pub name: Option<Name>,
    pub ty: &'static Type,
    /// With those of the specifiers.
    pub attrs: Attributes,
}

/// One step from the declared name towards the specifiers' type.
#[derive(Clone, Copy)]
enum Derivation {
    Pointer {
        is_const: bool,
    },
    /// `is_annotated`: it has `static`, a qualifier or `*`, as only a parameter's may.
    Array {
        span: Span,
        length: Option<&'static Expr>,
        is_annotated: bool,
    },
    Function {
        params: &'static [&'static Entity],
        is_variadic: bool,
        is_prototype: bool,
    },
}

type Derivations = SmallVec<[Derivation; 4]>;

impl Parser<'_> {
    pub(super) fn parse_type_name(&mut self) -> Parsed<&'static Type> {
        self.nested(|parser| {
            let specifiers = parser.parse_plain_specifiers()?;
            Ok(parser.parse_declarator(specifiers, Naming::Abstract)?.ty)
        })
    }

    pub(super) fn parse_declarator(&mut self, specifiers: Specifiers, naming: Naming) -> Parsed<Declarator> {
        let (start, mut attrs, mut steps) = (self.peek().span, specifiers.attrs, Derivations::new());
        let (span, name) = self.parse_derivations(naming, &mut attrs, &mut steps)?.unzip();
        self.parse_trailing_attributes(&mut attrs)?;
        let span = span.unwrap_or(start);
        let mut ty = self.with_type_attributes(specifiers.ty, &attrs);
        let own_function = steps.iter().position(|step| matches!(step, Derivation::Function { .. }));
        for (index, &step) in steps.iter().enumerate().rev() {
            let kind = match step {
                Derivation::Pointer { is_const: false } => TypeKind::Pointer(ty),
                Derivation::Pointer { is_const: true } => TypeKind::Const(self.ty(span, TypeKind::Pointer(ty))),
                Derivation::Array { span, length, is_annotated } => {
                    if is_annotated && (index > 0 || naming != Naming::Parameter) {
                        self.complain(
                            span,
                            "bad-array",
                            "only the first brackets of a parameter may hold `static`, a qualifier or `*`",
                        );
                    } else if matches!(ty.kind, TypeKind::Array(_, None)) {
                        self.complain(span, "bad-array", "the elements of an array need a length");
                    }
                    TypeKind::Array(ty, length)
                }
                Derivation::Function { params, is_variadic, is_prototype } => {
                    let is_stdcall = attrs.has(Flags::STDCALL) && own_function == Some(index);
                    TypeKind::Function(self.alloc(Signature {
                        result: ty,
                        params,
                        is_variadic,
                        is_prototype,
                        is_stdcall,
                    }))
                }
            };
            ty = self.ty(span, kind);
        }
        Ok(Declarator { span, name, ty, attrs })
    }

    /// Adds the steps from the name outwards, and gives the name.
    fn parse_derivations(
        &mut self,
        naming: Naming,
        attrs: &mut Attributes,
        steps: &mut Derivations,
    ) -> Parsed<Option<(Span, Name)>> {
        self.parse_attributes(attrs)?;
        let mut pointers = Derivations::new();
        while self.eat("*") {
            let mut is_const = false;
            while is_qualifier(self.peek().text) || self.at_attribute(0) {
                self.parse_attributes(attrs)?;
                is_const |= is_qualifier(self.peek().text) && self.bump().text == "const";
            }
            pointers.push(Derivation::Pointer { is_const });
        }
        let name = match self.peek().kind {
            Kind::Name if naming != Naming::Abstract => Some((self.peek().span, self.parse_name()?)),
            _ if self.at("(") && (naming == Naming::Required || self.at_inner_declarator()) => {
                self.nested(|parser| parser.parenthesized(|parser| parser.parse_derivations(naming, attrs, steps)))?
            }
            _ if naming == Naming::Required => return self.expected("a name"),
            _ => None,
        };
        loop {
            steps.push(match self.peek().text {
                "[" => self.parse_brackets()?,
                "(" => self.nested(|parser| parser.scoped(Self::parse_parameters))?,
                _ => break,
            });
        }
        steps.extend(pointers.into_iter().rev());
        Ok(name)
    }

    /// Whether the parenthesis that comes next groups, rather than opening a list of parameters.
    fn at_inner_declarator(&self) -> bool {
        self.at_attribute(1) || !(matches!(self.ahead(1).text, ")" | "...") || self.at_type(1))
    }

    fn parse_brackets(&mut self) -> Parsed<Derivation> {
        let (span, mut is_annotated) = (self.bump().span, false);
        while self.at("static") || is_qualifier(self.peek().text) || self.at("*") && self.ahead(1).text == "]" {
            is_annotated = true;
            self.bump();
        }
        let length = (!self.at("]")).then(|| self.parse_assignment()).transpose()?;
        self.expect("]").map(|()| Derivation::Array { span, length, is_annotated })
    }

    /// Whether `a, b)` comes next, and then the rest of an old-style definition.
    fn at_identifier_list(&self) -> bool {
        let is_name = |at: usize| self.ahead(at).kind == Kind::Name && !self.at_type(at);
        let last = (0..).step_by(2).find(|&at| !is_name(at) || self.ahead(at + 1).text != ",").unwrap_or(0);
        is_name(last)
            && self.ahead(last + 1).text == ")"
            && !matches!(self.ahead(last + 2).text, ";" | "," | ")" | "=" | "__attribute__" | "asm")
    }

    fn parse_parameters(&mut self) -> Parsed<Derivation> {
        self.bump();
        self.innermost().is_prototype = true;
        let (mut params, mut is_variadic) = (Vec::new(), false);
        let is_prototype = !self.at(")") && !self.at_identifier_list();
        while !self.at(")") {
            let span = self.peek().span;
            if self.eat("...") {
                if params.is_empty() {
                    self.complain(span, "bad-parameter", "`...` needs a parameter before it");
                }
                is_variadic = true;
                break;
            }
            if is_prototype {
                params.extend(self.parse_parameter()?);
            } else {
                let name = self.parse_name()?;
                params.push(self.declare(name, span, EntityKind::Parameter));
            }
            if !self.eat(",") {
                break;
            }
        }
        self.expect(")").map(|()| Derivation::Function { params: self.slice(&params), is_variadic, is_prototype })
    }

    /// `(void)` has none.
    fn parse_parameter(&mut self) -> Parsed<Option<&'static Entity>> {
        let is_first = self.tokens[self.position - 1].text == "(";
        let specifiers = self.parse_specifiers()?;
        let declarator = self.parse_parameter_declarator(specifiers)?;
        if is_first && declarator.name.is_none() && is_void(declarator.ty) && self.at(")") {
            return Ok(None);
        }
        let name = declarator.name.unwrap_or_else(|| self.names.intern(""));
        let entity = self.declare(name, declarator.span, EntityKind::Parameter);
        entity.add(self.declaration_of(&declarator));
        Ok(Some(entity))
    }

    pub(super) fn parse_parameter_declarator(&mut self, specifiers: Specifiers) -> Parsed<Declarator> {
        self.refuse_alignas(specifiers, "a parameter");
        if specifiers.attrs.has((Flags::STORAGE - Flags::REGISTER) | Flags::THREAD_LOCAL) {
            self.complain(specifiers.ty.span, "bad-storage-class", "a parameter can only be `register`");
        }
        self.parse_declarator(specifiers, Naming::Parameter)
    }

    pub(super) fn declaration_of(&self, declarator: &Declarator) -> &'static Declaration {
        self.alloc(Declaration {
            span: declarator.span,
            ty: declarator.ty,
            attrs: declarator.attrs,
            init: None,
            body: None,
        })
    }
}

fn is_void(ty: &Type) -> bool {
    match ty.kind {
        TypeKind::Typedef(entity) => entity.declarations().first().is_some_and(|declaration| is_void(declaration.ty)),
        kind => matches!(kind, TypeKind::Basic(BasicType::Void)),
    }
}
