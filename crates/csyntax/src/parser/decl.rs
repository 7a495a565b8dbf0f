//! Declarations, function definitions and initialisers.

use super::declarator::{Declarator, Naming};
use super::specifier::Specifiers;
use super::{Parsed, Parser};
use crate::ast::*;
use crate::lexer::Kind;

fn is_function(ty: &Type) -> bool {
    match ty.kind {
        TypeKind::Function(_) => true,
        TypeKind::Const(inner) => is_function(inner),
        TypeKind::Typedef(entity) | TypeKind::Typeof(&Expr { kind: ExprKind::Name(entity), .. }) => {
            matches!(entity.kind, EntityKind::Function | EntityKind::Typedef { is_function: true })
        }
        _ => false,
    }
}

impl Parser<'_> {
    /// Adds what it declares to `items`.
    pub(super) fn parse_declaration(&mut self) -> Parsed<()> {
        while self.eat("__extension__") {}
        match self.peek().text {
            ";" => return self.expect(";"),
            "_Static_assert" => return self.parse_static_assert(),
            "asm" => return self.malformed(self.peek().span, "`asm` outside a function is not supported"),
            _ => {}
        }
        let specifiers = self.parse_specifiers()?;
        let declares_tag =
            matches!(specifiers.ty.kind, TypeKind::Tag(_) | TypeKind::Const(Type { kind: TypeKind::Tag(_), .. }));
        if (declares_tag || self.is_in_function) && self.eat(";") {
            return Ok(());
        }
        loop {
            let declarator = self.parse_declarator(specifiers, Naming::Required)?;
            if let TypeKind::Function(signature) = declarator.ty.kind
                && (self.at("{") || !signature.is_prototype && !signature.params.is_empty())
            {
                return self.parse_definition(specifiers, &declarator, signature);
            }
            self.parse_rest_of_declaration(specifiers, &declarator)?;
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    pub(super) fn parse_static_assert(&mut self) -> Parsed<()> {
        self.bump();
        self.expect("(")?;
        let condition = self.parse_assignment()?;
        let message = if self.eat(",") { self.parse_text()? } else { "" };
        self.items.push(Item::StaticAssert(condition, message));
        self.expect(")")?;
        self.expect(";")
    }

    fn parse_rest_of_declaration(&mut self, specifiers: Specifiers, declarator: &Declarator) -> Parsed<()> {
        let (span, name) = (declarator.span, declarator.name.expect("a name is required"));
        let kind = self.kind_of(specifiers, declarator);
        if matches!(kind, EntityKind::Function) && self.settings(span).ignored_declarations.contains(&name.as_str()) {
            return Ok(());
        }
        let entity = match kind {
            EntityKind::Function => self.declare_linked(name, span, kind),
            EntityKind::Global if !self.is_in_function || declarator.attrs.has(Flags::EXTERN) => {
                self.declare_linked(name, span, kind)
            }
            _ => self.declare(name, span, kind),
        };
        if let (EntityKind::Typedef { .. }, TypeKind::Tag(tag)) = (kind, declarator.ty.kind) {
            tag.typedef.get_or_init(|| (name, declarator.attrs.flags));
        }
        let is_object = matches!(kind, EntityKind::Global | EntityKind::Automatic);
        let init = (is_object && self.eat("=")).then(|| self.parse_initializer()).transpose()?;
        self.record(entity, Declaration { span, ty: declarator.ty, attrs: declarator.attrs, init, body: None });
        Ok(())
    }

    fn record(&mut self, entity: &'static Entity, declaration: Declaration) {
        let declaration = self.alloc(declaration);
        entity.add(declaration);
        self.items.push(Item::Declaration(entity, declaration));
    }

    fn kind_of(&mut self, specifiers: Specifiers, &Declarator { span, ty, attrs, .. }: &Declarator) -> EntityKind {
        let (kind, what) = match is_function(ty) {
            is_function if attrs.has(Flags::TYPEDEF) => (EntityKind::Typedef { is_function }, "a typedef"),
            true => (EntityKind::Function, "a function"),
            false if self.is_in_function && !attrs.has(Flags::STATIC | Flags::EXTERN | Flags::PER_THREAD_ATTRIBUTE) => {
                (EntityKind::Automatic, if attrs.has(Flags::REGISTER) { "a `register` variable" } else { "" })
            }
            false => (EntityKind::Global, ""),
        };
        if !what.is_empty() {
            self.refuse_alignas(specifiers, what);
        }
        let problem = match kind {
            EntityKind::Function if attrs.has(Flags::THREAD_LOCAL) => "a function cannot be `_Thread_local`",
            EntityKind::Automatic if attrs.has(Flags::THREAD_LOCAL) => {
                "a local `_Thread_local` needs `static` or `extern`"
            }
            _ if !self.is_in_function && attrs.has(Flags::AUTO | Flags::REGISTER) => {
                "only a local can be `auto` or `register`"
            }
            _ => return kind,
        };
        self.complain(span, "bad-storage-class", problem);
        kind
    }

    fn parse_definition(
        &mut self,
        specifiers: Specifiers,
        declarator: &Declarator,
        signature: &Signature,
    ) -> Parsed<()> {
        let (span, name) = (declarator.span, declarator.name.expect("a name is required"));
        if self.is_in_function || declarator.attrs.has(Flags::TYPEDEF) {
            return self.malformed(span, "a function cannot be defined here");
        }
        let kind = self.kind_of(specifiers, declarator);
        let is_ignored = self.settings(span).ignored_definitions.contains(&name.as_str());
        let entity = (!is_ignored).then(|| self.declare_linked(name, span, kind));
        let body = self.scoped(|parser| {
            signature.params.iter().for_each(|param| parser.bind(param));
            parser.innermost().is_prototype = true;
            parser.parse_old_parameters(signature)?;
            parser.innermost().is_prototype = false;
            parser.is_in_function = true;
            let body = parser.parse_block();
            parser.is_in_function = false;
            body
        })?;
        if let Some(entity) = entity {
            let (ty, attrs, body) = (declarator.ty, declarator.attrs, Some(self.alloc(body)));
            self.record(entity, Declaration { span, ty, attrs, init: None, body });
        }
        Ok(())
    }

    /// The declarations between `f(a, b)` and its body.
    fn parse_old_parameters(&mut self, signature: &Signature) -> Parsed<()> {
        while !self.at("{") {
            let specifiers = self.parse_specifiers()?;
            loop {
                let declarator = self.parse_parameter_declarator(specifiers)?;
                match signature.params.iter().find(|param| Some(param.name) == declarator.name) {
                    Some(param) => param.add(self.declaration_of(&declarator)),
                    None => return self.malformed(declarator.span, "this declares none of the function's parameters"),
                }
                if !self.eat(",") {
                    break;
                }
            }
            self.expect(";")?;
        }
        // In `f(const x) {`, the unknown name is the parameter's rather than its type's.
        let is_untyped = |param: &&&Entity| {
            param.declarations().first().is_none_or(|it| {
                param.name.as_str().is_empty()
                    && matches!(it.ty.kind, TypeKind::Const(Type { kind: TypeKind::Unbound(_), .. }))
            })
        };
        match signature.params.iter().find(is_untyped) {
            Some(param) => self.malformed(param.span, "this parameter has no type"),
            None => Ok(()),
        }
    }

    pub(super) fn parse_initializer(&mut self) -> Parsed<Initializer> {
        let start = self.peek().span;
        if !self.eat("{") {
            return self.parse_assignment().map(Initializer::Expr);
        }
        let mut items = Vec::new();
        while !self.at("}") {
            let designators = self.parse_designators()?;
            items.push(InitializerItem { designators, value: self.nested(Self::parse_initializer)? });
            if !self.eat(",") {
                break;
            }
        }
        self.expect("}").map(|()| Initializer::List(self.since(start), self.slice(&items)))
    }

    fn parse_designators(&mut self) -> Parsed<&'static [Designator]> {
        if self.peek().kind == Kind::Name && self.ahead(1).text == ":" {
            let field = Designator::Field(self.peek().span, self.parse_name()?);
            return self.expect(":").map(|()| self.slice(&[field]));
        }
        let mut designators = Vec::new();
        loop {
            if self.eat(".") {
                designators.push(Designator::Field(self.peek().span, self.parse_name()?));
            } else if self.eat("[") {
                let first = self.parse_conditional()?;
                let last = self.eat("...").then(|| self.parse_conditional()).transpose()?;
                designators.push(Designator::Index(first, last));
                self.expect("]")?;
            } else {
                if !designators.is_empty() {
                    self.expect("=")?;
                }
                return Ok(self.slice(&designators));
            }
        }
    }
}
