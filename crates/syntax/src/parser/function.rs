//! Functions: parameters, contracts, bodies, the special member functions, and literals.

use std::sync::OnceLock;

use martite_diagnostics::{Diagnostic, Severity, Span};

use super::Bodies;
use super::attribute::Position;
use super::cursor::{Cursor, List, fail};
use super::template::TemplateHead;
use crate::Name;
use crate::ast::{
    Attributes, Contract, ContractKind, DeclKind, Function, FunctionKind, LazyBlock, Parameter, Signature, Stmt,
    StmtKind, StorageClasses, Type, Variadic,
};
use crate::lexer::Parsed;
use crate::token::Tok;

const NO_PARAMETERS: Signature =
    Signature { return_type: None, params: &[], variadic: Variadic::None, attrs: Attributes::NONE };

/// What a parameter that is one identifier means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LoneIdentifier {
    Type,
    Name,
}

impl Cursor<'_> {
    pub fn parse_signature_ref(&mut self, return_type: &'static Type) -> Parsed<&'static Signature> {
        self.parse_signature(Some(return_type), LoneIdentifier::Type).map(|signature| self.alloc(signature))
    }

    /// The parameter list and the attributes after it.
    fn parse_signature(&mut self, return_type: Option<&'static Type>, lone: LoneIdentifier) -> Parsed<Signature> {
        self.expect(Tok::LeftParen)?;
        let mut params = List::new();
        let mut variadic = Variadic::None;
        while !self.at(Tok::RightParen) {
            let start = self.start();
            let attrs = self.parse_attributes(Position::Parameter)?;
            if self.eat(Tok::Ellipsis) {
                if let Some(attribute) = attrs.list.first() {
                    self.complain(attribute.span, "misplaced-attribute", "`...` cannot have attributes");
                }
                variadic = Variadic::Untyped(attrs.storage);
                break;
            }
            let is_untyped = lone == LoneIdentifier::Name
                && self.at(Tok::Identifier)
                && matches!(self.peek(1), Tok::Comma | Tok::RightParen | Tok::Ellipsis | Tok::Assign);
            let ty = if is_untyped { None } else { Some(self.parse_type_ref()?) };
            let name = self.eat_name();
            self.refuse_c_style_array()?;
            let default = self.after(Tok::Assign, Self::parse_assign_ref)?;
            params.push(Parameter { span: self.span_from(start), attrs, ty, name, default });
            if self.eat(Tok::Ellipsis) {
                variadic = Variadic::Typesafe;
                break;
            }
            if !self.eat(Tok::Comma) {
                break;
            }
        }
        self.expect(Tok::RightParen)?;
        let attrs = self.parse_attributes(Position::AfterParameters)?;
        Ok(Signature { return_type, params: self.alloc_slice(&params), variadic, attrs })
    }

    /// A function or constructor, from its first `(`. If `head` has no parameters yet, they may be next.
    pub fn parse_function(
        &mut self,
        mut head: TemplateHead,
        kind: FunctionKind,
        storage: StorageClasses,
        return_type: Option<&'static Type>,
    ) -> Parsed<DeclKind> {
        let signature = self.parse_signature(return_type, LoneIdentifier::Type)?;
        self.parse_constraint(&mut head)?;
        let function = self.parse_function_body(head.span, kind, head.name, storage, signature)?;
        Ok(self.wrap_in_template(head, storage, DeclKind::Function(function)))
    }

    /// At `this` or `~this`.
    pub fn parse_special_function(&mut self, run_start: u32, attrs: &mut Attributes) -> Parsed<DeclKind> {
        let start = self.start();
        let before = self.lexer.text_of(Span::new(run_start, start));
        let mut words = before.split_whitespace().rev();
        let is_split = !before.contains(['/', '('])
            && (words.next() != Some("static")
                || attrs.storage.contains(StorageClasses::SHARED) && words.next() != Some("shared"));
        let is_destructor = self.eat(Tok::Tilde);
        self.expect(Tok::This)?;
        let span = self.span_from(start);
        let is_static = attrs.storage.contains(StorageClasses::STATIC);
        let (kind, name) = match (is_static, attrs.storage.contains(StorageClasses::SHARED), is_destructor) {
            (true, true, false) => (FunctionKind::SharedStaticConstructor, "_sharedStaticCtor"),
            (true, true, true) => (FunctionKind::SharedStaticDestructor, "_sharedStaticDtor"),
            (true, false, false) => (FunctionKind::StaticConstructor, "_staticCtor"),
            (true, false, true) => (FunctionKind::StaticDestructor, "_staticDtor"),
            (false, _, true) => (FunctionKind::Destructor, "__dtor"),
            _ if self.peek(1) == Tok::This && self.peek(2) == Tok::RightParen => (FunctionKind::Postblit, "__postblit"),
            _ => (FunctionKind::Constructor, "__ctor"),
        };
        let name = self.intern(name);
        if kind == FunctionKind::Constructor {
            let is_template = self.kind_after_group(0) == Tok::LeftParen;
            let params = is_template.then(|| self.parse_template_parameters()).transpose()?;
            return self.parse_function(
                TemplateHead { span, name, params, constraint: None },
                kind,
                attrs.storage,
                None,
            );
        }
        if is_static {
            attrs.storage = attrs.storage - StorageClasses::SHARED;
        }
        self.in_parens(|p| Ok(kind == FunctionKind::Postblit && p.eat(Tok::This)))?;
        let signature = Signature { attrs: self.parse_attributes(Position::AfterParameters)?, ..NO_PARAMETERS };
        if is_static && (is_split || (attrs.storage | signature.attrs.storage).intersects(StorageClasses::QUALIFIERS)) {
            self.complain(span, "misplaced-attribute", "write this as `static this`, `shared static this` or their like, with no qualifier and nothing between the words");
        }
        self.parse_function_body(span, kind, name, attrs.storage, signature).map(DeclKind::Function)
    }

    pub fn parse_invariant(&mut self) -> Parsed<DeclKind> {
        let span = self.token.span;
        self.advance();
        let body = if self.at(Tok::LeftParen) && self.peek(1) != Tok::RightParen {
            let check = self.in_parens(Self::parse_assert_stmt)?;
            self.expect(Tok::Semicolon)?;
            self.block_of(check)
        } else {
            self.after(Tok::LeftParen, |p| p.expect(Tok::RightParen))?;
            self.parse_lazy_block()?
        };
        Ok(self.parameterless(span, FunctionKind::Invariant, "__invariant", body))
    }

    pub fn parse_unittest(&mut self) -> Parsed<DeclKind> {
        let span = self.token.span;
        self.advance();
        let body = if self.options.unittests { self.parse_lazy_block()? } else { self.skip_block()? };
        Ok(self.parameterless(span, FunctionKind::Unittest, "__unittest", body))
    }

    fn parameterless(&mut self, span: Span, kind: FunctionKind, name: &str, body: &'static LazyBlock) -> DeclKind {
        let (name, signature) = (self.intern(name), NO_PARAMETERS);
        let function = Function {
            span,
            kind,
            name,
            prefix: StorageClasses::NONE,
            signature,
            contracts: &[],
            body: Some(body),
            is_shortened: false,
        };
        DeclKind::Function(self.alloc(function))
    }

    fn parse_function_body(
        &mut self,
        span: Span,
        kind: FunctionKind,
        name: Name,
        prefix: StorageClasses,
        signature: Signature,
    ) -> Parsed<&'static Function> {
        let escapes = StorageClasses::RETURN | StorageClasses::SCOPE | StorageClasses::RETURN_SCOPE;
        let is_special = matches!(kind, FunctionKind::Constructor | FunctionKind::Destructor | FunctionKind::Postblit);
        let repeatable = if is_special { escapes } else { escapes | StorageClasses::QUALIFIERS };
        let errors = self.lexer.errors.len();
        self.add_storage_class(prefix - repeatable, signature.attrs.storage - repeatable, span.start);
        if self.lexer.errors.len() > errors
            && let Some(error) = self.lexer.errors.pop()
        {
            let end = self.span_from(span.start).last_byte();
            self.lexer.errors.push(error.with_note(end, "the attributes after the parameters end here"));
        }
        if prefix.contains(StorageClasses::MANIFEST) {
            let message = "`enum` means nothing for a function";
            self.warnings.push(martite_diagnostics::Diagnostic::new(
                martite_diagnostics::Severity::Deprecation,
                span,
                "misplaced-attribute",
                message,
            ));
        }
        let contracts = self.parse_contracts()?;
        let ends_in_block = contracts.last().is_some_and(|last| matches!(last.body.kind, StmtKind::Block(_)));
        let is_shortened = self.at(Tok::Arrow);
        let body = if is_shortened {
            let body = self.parse_shortened_body()?;
            self.expect(Tok::Semicolon)?;
            Some(body)
        } else if self.eat_do() || (self.at(Tok::LeftBrace) && !ends_in_block) {
            Some(self.parse_lazy_block()?)
        } else if self.at(Tok::LeftBrace) {
            return self.expected("`do` between a contract's block and the function's body");
        } else if ends_in_block || self.eat(Tok::Semicolon) {
            None
        } else {
            return self.expected("a function body or `;`");
        };
        Ok(self.alloc(Function { span, kind, name, prefix, signature, contracts, body, is_shortened }))
    }

    /// Takes `do`, or its older spelling `body`.
    fn eat_do(&mut self) -> bool {
        let is_body = self.identifier_text() == Some("body") && self.peek(1) == Tok::LeftBrace;
        if is_body && self.edition >= crate::REVISED_EDITION {
            self.complain(self.token.span, "removed-in-edition", "this edition has `do` in place of `body`");
        }
        self.eat(if is_body { Tok::Identifier } else { Tok::Do })
    }

    fn parse_contracts(&mut self) -> Parsed<&'static [Contract]> {
        let mut contracts = List::new();
        while matches!(self.kind(), Tok::In | Tok::Out) {
            let start = self.start();
            let mut kind = if self.at(Tok::In) { ContractKind::In } else { ContractKind::Out(None) };
            self.advance();
            let mut is_expression = self.eat(Tok::LeftParen);
            if is_expression && kind != ContractKind::In {
                kind = ContractKind::Out(self.eat_name());
                is_expression = !self.eat(Tok::RightParen);
                if is_expression {
                    self.expect(Tok::Semicolon)?;
                }
            }
            let body = if is_expression {
                let check = self.parse_assert_stmt()?;
                self.expect(Tok::RightParen)?;
                self.alloc(check)
            } else {
                self.parse_block_ref()?
            };
            contracts.push(Contract { span: self.span_from(start), kind, body });
        }
        Ok(self.alloc_slice(&contracts))
    }

    fn parse_assert_stmt(&mut self) -> Parsed<Stmt> {
        let start = self.start();
        let check = self.parse_assert_arguments()?;
        let check = self.alloc(self.make_expr(start, check));
        Ok(Stmt { span: check.span, kind: StmtKind::Expr(check) })
    }

    fn parse_shortened_body(&mut self) -> Parsed<&'static LazyBlock> {
        self.advance();
        let value = self.parse_assign_ref()?;
        Ok(self.block_of(Stmt { span: value.span, kind: StmtKind::Return(Some(value)) }))
    }

    fn block_of(&self, only: Stmt) -> &'static LazyBlock {
        self.parsed_block(self.alloc(Stmt { span: only.span, kind: StmtKind::Block(self.alloc_slice(&[only])) }))
    }

    fn parsed_block(&self, block: &'static Stmt) -> &'static LazyBlock {
        self.alloc(LazyBlock { span: block.span, parsed: OnceLock::from(Ok(block)) })
    }

    fn parse_lazy_block(&mut self) -> Parsed<&'static LazyBlock> {
        match self.bodies {
            Bodies::Eager => {
                let known = self.lexer.errors.len();
                let block = self.parse_block_ref()?;
                let Some(error) = self.lexer.errors.get(known).cloned() else { return Ok(self.parsed_block(block)) };
                self.damaged.push(block.span);
                Ok(self.alloc(LazyBlock { span: block.span, parsed: OnceLock::from(Err(self.alloc(error))) }))
            }
            Bodies::Lazy => self.skip_block(),
        }
    }

    fn skip_block(&mut self) -> Parsed<&'static LazyBlock> {
        self.skip_braces().map(|span| self.alloc(LazyBlock { span, parsed: OnceLock::new() }))
    }

    pub fn parse_function_literal(&mut self) -> Parsed<&'static Function> {
        let start = self.start();
        let (kind, name) = if self.eat(Tok::Function) {
            (FunctionKind::FunctionLiteral, "__funcliteral")
        } else if self.eat(Tok::Delegate) {
            (FunctionKind::DelegateLiteral, "__dgliteral")
        } else {
            (FunctionKind::Lambda, "__lambda")
        };
        let name = self.intern(name);
        let signature = self.parse_literal_signature(kind)?;
        if kind == FunctionKind::FunctionLiteral && signature.attrs.storage.intersects(StorageClasses::QUALIFIERS) {
            self.complain(
                self.span_from(start),
                "misplaced-attribute",
                "a `function` literal has no context for a qualifier to apply to",
            );
        }
        if self.at(Tok::Arrow) && self.peek(1) == Tok::LeftBrace {
            let message = "`=> { ... }` returns a delegate; drop the `=>`, or write `=> () { ... }` if that is meant";
            self.warnings.push(Diagnostic::new(Severity::Deprecation, self.token.span, "arrow-to-block", message));
        }
        let contracts = self.parse_contracts()?;
        let is_shortened = self.at(Tok::Arrow);
        let body = if is_shortened {
            self.parse_shortened_body()?
        } else {
            self.eat_do();
            self.parse_block_ref().map(|block| self.parsed_block(block))?
        };
        let span = self.span_from(start);
        Ok(self.alloc(Function {
            span,
            kind,
            name,
            prefix: StorageClasses::NONE,
            signature,
            contracts,
            body: Some(body),
            is_shortened,
        }))
    }

    fn parse_literal_signature(&mut self, kind: FunctionKind) -> Parsed<Signature> {
        if kind == FunctionKind::Lambda && self.at(Tok::Identifier) {
            let span = self.token.span;
            let param = Parameter { span, attrs: Attributes::NONE, ty: None, name: self.eat_name(), default: None };
            return Ok(Signature { params: self.alloc_slice(&[param]), ..NO_PARAMETERS });
        }
        let mut storage = StorageClasses::NONE;
        if self.eat(Tok::Auto) {
            self.expect(Tok::Ref)?;
            storage = StorageClasses::AUTO | StorageClasses::REF;
        } else if self.eat(Tok::Ref) {
            storage = StorageClasses::REF;
        }
        let has_return_type = kind != FunctionKind::Lambda && self.skip_type(0).is_some();
        let return_type = has_return_type.then(|| self.parse_type_ref()).transpose()?;
        let mut signature = if self.at(Tok::LeftParen) {
            self.parse_signature(return_type, LoneIdentifier::Name)?
        } else {
            Signature { return_type, attrs: self.parse_attributes(Position::AfterParameters)?, ..NO_PARAMETERS }
        };
        signature.attrs.storage |= storage;
        Ok(signature)
    }

    /// After a declared name.
    pub fn refuse_c_style_array(&self) -> Parsed<()> {
        if self.at(Tok::LeftBracket) {
            return fail(self.token.span, "c-style-array", "an array's brackets go after its type, as in `int[3] a`");
        }
        Ok(())
    }
}
