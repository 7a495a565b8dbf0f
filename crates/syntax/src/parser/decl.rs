//! Modules and declarations: the dispatch, imports, variables, aliases and conditional compilation.

use martite_diagnostics::{Diagnostic, Severity, Span};

use super::attribute::Position;
use super::cursor::{Cursor, List, fail};
use super::template::TemplateHead;
use crate::ast::{
    AggregateKind, Alias, Attribute, AttributeKind, Attributes, Condition, ConditionalDecl, Decl, DeclKind,
    FunctionKind, Import, ImportBinding, Module, ModuleHeader, StaticAssert, StaticForeachDecl, StorageClasses,
    TemplateForm, Type, TypeKind, TypeOrExpr, Variable,
};
use crate::lexer::Parsed;
use crate::token::Tok;

fn has_pragma(attrs: Attributes) -> bool {
    attrs.list.iter().any(|attr| matches!(attr.kind, AttributeKind::Pragma(_)))
}

/// Whether the attributes let a declaration leave out its type.
fn allows_inference(attrs: Attributes) -> bool {
    !attrs.storage.is_empty()
        || attrs.list.iter().any(|attr| !matches!(attr.kind, AttributeKind::Visibility(_) | AttributeKind::Pragma(_)))
}

impl Cursor<'_> {
    pub fn parse_module(&mut self, span: Span) -> Parsed<&'static Module> {
        let mut header = None;
        let keyword = self.skip_attributes(0);
        if self.peek(keyword) == Tok::Module {
            let attrs = self.parse_attributes(Position::Declaration)?;
            let start = self.start();
            self.expect(Tok::Module)?;
            let path = self.parse_path()?;
            let span = self.span_from(start);
            let attrs = self.parse_edition(attrs);
            header = Some(ModuleHeader { span, edition: self.edition, attrs, path });
            self.expect(Tok::Semicolon)?;
        }
        let decls = self.parse_decls()?;
        let warnings = std::mem::take(&mut self.warnings).leak();
        let errors = self.take_contained_errors();
        Ok(self.alloc(Module { span, header, warnings, errors, decls }))
    }

    /// The year after a module's name, or the attribute that stands for the latest. Gives the other attributes.
    fn parse_edition(&mut self, attrs: Attributes) -> Attributes {
        use crate::{BASE_EDITION, LATEST_EDITION};
        let (latest, others): (List<Attribute>, List<Attribute>) =
            attrs.list.iter().copied().partition(|it| self.lexer.text_of(it.span) == "@__edition_latest_do_not_use");
        if !latest.is_empty() {
            self.edition = LATEST_EDITION;
        }
        if self.at(Tok::Literal) {
            match self.lexer.literals[self.token.literal as usize] {
                crate::ast::ExprKind::Integer(year @ BASE_EDITION..=LATEST_EDITION, _) => self.edition = year,
                _ => self.complain(
                    self.token.span,
                    "unknown-edition",
                    format!("the editions run from {BASE_EDITION} to {LATEST_EDITION}"),
                ),
            }
            self.advance();
        }
        Attributes { list: self.alloc_slice(&others), ..attrs }
    }

    /// Declarations up to a `}` or the end of the text.
    pub fn parse_decls(&mut self) -> Parsed<&'static [Decl]> {
        let outer = std::mem::take(&mut self.awaits_else);
        let decls = self.parse_rest_of_decls();
        self.awaits_else = outer;
        decls
    }

    fn parse_rest_of_decls(&mut self) -> Parsed<&'static [Decl]> {
        let mut decls = List::new();
        while !matches!(self.kind(), Tok::RightBrace | Tok::End) {
            let start = self.start();
            self.parse_decl(&mut decls).or_else(|error| self.recover(start, error))?;
            self.awaits_else = false;
        }
        Ok(self.alloc_slice(&decls))
    }

    pub fn parse_braced_decls(&mut self) -> Parsed<&'static [Decl]> {
        self.expect(Tok::LeftBrace)?;
        let decls = self.parse_decls()?;
        self.expect(Tok::RightBrace)?;
        Ok(decls)
    }

    /// One declaration as written, which may give several or none.
    pub fn parse_one_decl(&mut self) -> Parsed<&'static [Decl]> {
        let mut decls = List::new();
        self.parse_decl(&mut decls)?;
        Ok(self.alloc_slice(&decls))
    }

    /// What a condition or an attribute covers: braces, the rest after a colon, or one declaration.
    fn parse_covered_decls(&mut self) -> Parsed<&'static [Decl]> {
        match self.kind() {
            Tok::LeftBrace => self.parse_braced_decls(),
            Tok::Colon => {
                self.advance();
                self.parse_decls()
            }
            Tok::Semicolon => self.expected("a declaration"),
            _ => self.parse_one_decl(),
        }
    }

    fn parse_decl(&mut self, decls: &mut List<Decl>) -> Parsed<()> {
        self.nested(|p| {
            let start = p.start();
            let mut attrs = p.parse_attributes(Position::Declaration)?;
            let mut kinds = List::new();
            p.parse_decl_kinds(start, &mut attrs, &mut kinds)?;
            let span = p.span_from(start);
            if kinds.len() > 1 && has_pragma(attrs) {
                // A pragma acts once, however many names the declaration has.
                let inner = Attributes { storage: attrs.storage, list: &[] };
                let members: List<_> = kinds.iter().map(|&kind| Decl { span, attrs: inner, kind }).collect();
                let attrs = Attributes { storage: StorageClasses::NONE, list: attrs.list };
                decls.push(Decl { span, attrs, kind: DeclKind::Block(p.alloc_slice(&members)) });
            } else {
                decls.extend(kinds.iter().map(|&kind| Decl { span, attrs, kind }));
            }
            Ok(())
        })
    }

    fn parse_decl_kinds(&mut self, start: u32, attrs: &mut Attributes, kinds: &mut List<DeclKind>) -> Parsed<()> {
        let storage = attrs.storage;
        let kind = match self.kind() {
            Tok::Semicolon if attrs.is_empty() => return self.expect(Tok::Semicolon),
            Tok::Semicolon if has_pragma(*attrs) => self.expect(Tok::Semicolon).map(|()| DeclKind::Block(&[]))?,
            Tok::LeftBrace if !attrs.is_empty() => DeclKind::Block(self.parse_braced_decls()?),
            Tok::Colon if !attrs.is_empty() => {
                self.advance();
                DeclKind::Block(self.parse_rest_of_decls()?)
            }
            Tok::Import => return self.parse_imports(kinds),
            Tok::Alias => return self.parse_aliases(storage, kinds),
            Tok::Struct => self.parse_aggregate(AggregateKind::Struct, storage)?,
            Tok::Union => self.parse_aggregate(AggregateKind::Union, storage)?,
            Tok::Class => self.parse_aggregate(AggregateKind::Class, storage)?,
            Tok::Interface => self.parse_aggregate(AggregateKind::Interface, storage)?,
            Tok::Enum => self.parse_enum()?,
            Tok::Template => self.parse_template(TemplateForm::Plain)?,
            Tok::This | Tok::Tilde => self.parse_special_function(start, attrs)?,
            Tok::Invariant => self.parse_invariant()?,
            Tok::Unittest => self.parse_unittest()?,
            Tok::New if storage.contains(StorageClasses::DISABLE) => self.parse_disabled_new()?,
            Tok::Mixin if self.peek(1) != Tok::LeftParen || self.kind_after_group(1) == Tok::Semicolon => {
                self.parse_mixin_decl()?
            }
            Tok::Static if self.peek(1) == Tok::Assert => self.parse_static_assert()?,
            Tok::Static if self.peek(1) != Tok::If => {
                self.advance();
                let head = self.parse_foreach_head()?;
                let body = self.parse_covered_decls()?;
                DeclKind::StaticForeach(self.alloc(StaticForeachDecl { head, body }))
            }
            Tok::Version | Tok::Debug if self.peek(1) == Tok::Assign => self.parse_specification()?,
            Tok::Static | Tok::Version | Tok::Debug => {
                let condition = self.parse_condition()?;
                let (then, otherwise) = self.parse_branches(Self::parse_covered_decls)?;
                let otherwise = otherwise.unwrap_or_default();
                DeclKind::Conditional(self.alloc(ConditionalDecl { condition, then, otherwise }))
            }
            Tok::Identifier if matches!(self.peek(1), Tok::Assign | Tok::LeftParen) && allows_inference(*attrs) => {
                return self.parse_declarators(storage, None, kinds);
            }
            Tok::Identifier if self.peek(1) == Tok::Assign => {
                let head = self.parse_template_head()?;
                let alias = self.parse_alias_target(head)?;
                self.expect(Tok::Semicolon)?;
                DeclKind::AliasAssign(alias)
            }
            Tok::Identifier
            | Tok::BasicType
            | Tok::Dot
            | Tok::Typeof
            | Tok::Mixin
            | Tok::Traits
            | Tok::Vector
            | Tok::Const
            | Tok::Immutable
            | Tok::Shared
            | Tok::Inout => {
                let ty = self.parse_type_ref()?;
                return self.parse_declarators(storage, Some(ty), kinds);
            }
            _ => return self.expected("a declaration"),
        };
        kinds.push(kind);
        Ok(())
    }

    fn parse_imports(&mut self, kinds: &mut List<DeclKind>) -> Parsed<()> {
        self.advance();
        loop {
            let start = self.start();
            let rename = self.eat_name_before(Tok::Assign);
            let path = self.parse_path()?;
            let span = self.span_from(start);
            let bindings = self.after(Tok::Colon, |p| p.separated(Tok::Comma, Self::parse_import_binding))?;
            kinds.push(DeclKind::Import(self.alloc(Import {
                span,
                rename,
                path,
                bindings: bindings.unwrap_or_default(),
            })));
            if !self.eat(Tok::Comma) {
                return self.expect(Tok::Semicolon);
            }
        }
    }

    fn parse_import_binding(&mut self) -> Parsed<ImportBinding> {
        let start = self.start();
        let rename = self.eat_name_before(Tok::Assign);
        let name = self.expect_name()?;
        Ok(ImportBinding { span: self.span_from(start), rename, name })
    }

    /// After the type: a function, or one or more variables.
    fn parse_declarators(
        &mut self,
        storage: StorageClasses,
        ty: Option<&'static Type>,
        kinds: &mut List<DeclKind>,
    ) -> Parsed<()> {
        loop {
            let span = self.token.span;
            let name = if self.at(Tok::Colon) { None } else { Some(self.expect_name()?) };
            let mut head = name.map(|name| TemplateHead { span, name, params: None, constraint: None });
            if let Some(head) = head.as_mut().filter(|_| self.at(Tok::LeftParen)) {
                if matches!(self.kind_after_group(0), Tok::LeftParen | Tok::Assign) {
                    head.params = Some(self.parse_template_parameters()?);
                }
                if self.at(Tok::LeftParen) && kinds.is_empty() {
                    kinds.push(self.parse_function(*head, FunctionKind::Plain, storage, ty)?);
                    return Ok(());
                }
            }
            self.refuse_c_style_array()?;
            let bit_width = self.after(Tok::Colon, Self::parse_conditional_ref)?;
            if ty.is_none() && !self.at(Tok::Assign) {
                return self.expected("`=` and a value from which to infer the type");
            }
            let init = self.after(Tok::Assign, Self::parse_initializer)?;
            if bit_width.is_some()
                && (init.is_some()
                    || storage.intersects(StorageClasses::STATIC | StorageClasses::GSHARED | StorageClasses::MANIFEST))
            {
                self.complain(span, "bad-bit-field", "a bit field can have neither an initialiser nor a storage class");
            }
            let variable =
                DeclKind::Variable(self.alloc(Variable { span, name, ty, prefix: storage, bit_width, init }));
            kinds.push(head.map_or(variable, |head| self.wrap_in_template(head, storage, variable)));
            if !self.eat(Tok::Comma) {
                return self.expect(Tok::Semicolon);
            }
        }
    }

    fn parse_aliases(&mut self, storage: StorageClasses, kinds: &mut List<DeclKind>) -> Parsed<()> {
        self.advance();
        if let Some(name) = self.eat_name_before(Tok::This) {
            kinds.push(DeclKind::AliasThis(name));
        } else if self.at(Tok::This) && self.peek(1) == Tok::Assign {
            self.advance();
            self.advance();
            kinds.push(DeclKind::AliasThis(self.expect_name()?));
        } else if self.at(Tok::This) && self.peek(1) == Tok::Identifier {
            let target = TypeOrExpr::Expr(self.parse_assign_ref()?);
            let (span, name) = (self.token.span, self.expect_name()?);
            kinds.push(DeclKind::Alias(self.alloc(Alias { span, name, target_attrs: Attributes::NONE, target })));
        } else if self.at(Tok::Identifier) && matches!(self.peek(1), Tok::Assign | Tok::LeftParen) {
            kinds.extend_from_slice(self.separated(Tok::Comma, |p| {
                let head = p.parse_template_head()?;
                let alias = p.parse_alias_target(head)?;
                Ok(p.wrap_in_template(head, storage, DeclKind::Alias(alias)))
            })?);
        } else {
            // The older order: `alias int a, b;`.
            let (start, attrs) = (self.start(), self.parse_alias_attributes()?);
            let ty = self.parse_type_ref()?;
            kinds.extend_from_slice(self.separated(Tok::Comma, |p| {
                let (span, name) = (p.token.span, p.expect_name()?);
                p.refuse_c_style_array()?;
                let head = TemplateHead { span, name, params: None, constraint: None };
                p.finish_type_alias(head, attrs, ty, start).map(DeclKind::Alias)
            })?);
        }
        self.expect(Tok::Semicolon)
    }

    fn parse_alias_attributes(&mut self) -> Parsed<Attributes> {
        let attrs = self.parse_attributes(Position::Declaration)?;
        match attrs.list.iter().find(|attr| matches!(attr.kind, AttributeKind::User(_))) {
            Some(attr) if !self.at_function_literal() => {
                fail(attr.span, "misplaced-attribute", "the target of an alias cannot have user-defined attributes")
            }
            _ => Ok(attrs),
        }
    }

    /// `= target`.
    fn parse_alias_target(&mut self, head: TemplateHead) -> Parsed<&'static Alias> {
        self.expect(Tok::Assign)?;
        let start = self.start();
        let is_expr = |p: &mut Self| {
            p.at_function_literal() || matches!(p.kind(), Tok::This | Tok::Super) && p.peek(1) != Tok::Dot
        };
        let target_attrs = if is_expr(self) { Attributes::NONE } else { self.parse_alias_attributes()? };
        if is_expr(self) {
            let is_bare = self.at(Tok::Identifier);
            let is_user = |attribute: &Attribute| matches!(attribute.kind, AttributeKind::User(_));
            if target_attrs.storage.intersects(StorageClasses::AUTO)
                || is_bare && !target_attrs.list.iter().all(|it| is_user(it) && target_attrs.storage.is_empty())
                || !is_bare && target_attrs.list.iter().any(is_user)
            {
                self.complain(
                    self.span_from(start),
                    "misplaced-attribute",
                    "these attributes cannot come before a function literal",
                );
            }
            let target = TypeOrExpr::Expr(self.parse_assign_ref()?);
            return Ok(self.alloc(Alias { span: head.span, name: head.name, target_attrs, target }));
        }
        let ty = self.parse_type_ref()?;
        self.finish_type_alias(head, target_attrs, ty, start)
    }

    /// Reads the parameters that make `ty` a function's return type, if there are any.
    fn finish_type_alias(
        &mut self,
        head: TemplateHead,
        attrs: Attributes,
        mut ty: &'static Type,
        start: u32,
    ) -> Parsed<&'static Alias> {
        if self.at(Tok::LeftParen) {
            let signature = self.parse_signature_ref(ty)?;
            ty = self.make_type(start, TypeKind::Function(signature));
        }
        let is_callable =
            matches!(ty.kind, TypeKind::Function(_) | TypeKind::FunctionPointer(_) | TypeKind::Delegate(_));
        let idle = StorageClasses::GSHARED | StorageClasses::STATIC | StorageClasses::EXTERN | StorageClasses::SCOPE;
        let idle = attrs.storage & if is_callable { idle } else { idle | StorageClasses::REF };
        if !idle.is_empty() && !matches!(ty.kind, TypeKind::Named(..)) {
            let message = format!("`{idle}` has no effect on the type of an alias");
            self.warnings.push(Diagnostic::new(Severity::Deprecation, head.span, "misplaced-attribute", message));
        }
        let qualifiers = attrs.storage & StorageClasses::QUALIFIERS;
        let target = TypeOrExpr::Type(self.qualified(qualifiers, ty, start));
        let target_attrs = Attributes { storage: attrs.storage - qualifiers, list: attrs.list };
        Ok(self.alloc(Alias { span: head.span, name: head.name, target_attrs, target }))
    }

    fn parse_mixin_decl(&mut self) -> Parsed<DeclKind> {
        if self.peek(1) == Tok::LeftParen {
            let args = self.parse_mixin_arguments()?;
            return self.expect(Tok::Semicolon).map(|()| DeclKind::Mixin(args));
        }
        self.advance();
        if self.at(Tok::Template) { self.parse_template(TemplateForm::Mixin) } else { self.parse_template_mixin() }
    }

    fn parse_static_assert(&mut self) -> Parsed<DeclKind> {
        let span = self.token.span;
        self.advance();
        self.advance();
        let [condition, message @ ..] = self.list_in_parens(Self::parse_expr_or_evident_type)? else {
            return fail(self.span_from(span.start), "unexpected-token", "`static assert` needs a condition");
        };
        self.expect(Tok::Semicolon)?;
        Ok(DeclKind::StaticAssert(self.alloc(StaticAssert { condition, message })))
    }

    fn parse_disabled_new(&mut self) -> Parsed<DeclKind> {
        self.advance();
        self.in_parens(|_| Ok(()))?;
        self.expect(Tok::Semicolon).map(|()| DeclKind::DisableNew)
    }

    /// `version = name;` or `debug = name;`.
    fn parse_specification(&mut self) -> Parsed<DeclKind> {
        let make = if self.at(Tok::Version) { DeclKind::SetVersion } else { DeclKind::SetDebug };
        self.advance();
        self.advance();
        let name = self.expect_name()?;
        self.expect(Tok::Semicolon).map(|()| make(name))
    }

    /// At `static if`, `version` or `debug`.
    pub fn parse_condition(&mut self) -> Parsed<Condition> {
        let keyword = self.kind();
        self.advance();
        match keyword {
            Tok::Static => {
                self.advance();
                self.in_parens(Self::parse_assign_ref).map(Condition::StaticIf)
            }
            Tok::Version => self.in_parens(|p| {
                if matches!(p.kind(), Tok::Unittest | Tok::Assert) {
                    p.token.kind = Tok::Identifier;
                }
                p.parse_condition_name().map(Condition::Version)
            }),
            _ => self
                .at(Tok::LeftParen)
                .then(|| self.in_parens(Self::parse_condition_name))
                .transpose()
                .map(Condition::Debug),
        }
    }

    /// A keyword or a number in its place leaves what the condition covers readable.
    fn parse_condition_name(&mut self) -> Parsed<crate::Name> {
        self.expect_name().or_else(|error| {
            if self.peek(1) != Tok::RightParen {
                return Err(error);
            }
            self.record(*error);
            self.advance();
            Ok(self.intern("none"))
        })
    }
}
