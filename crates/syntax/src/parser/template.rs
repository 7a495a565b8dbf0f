//! Template declarations, parameters, arguments and mixins.

use martite_diagnostics::Span;

use super::cursor::{Cursor, fail};
use super::primary::keyword_expr;
use crate::Name;
use crate::ast::{
    Attributes, Decl, DeclKind, Expr, Ident, Segment, StorageClasses, Template, TemplateForm, TemplateMixin,
    TemplateParameter, TemplateParameterKind, TypeKind, TypeOrExpr, TypeRoot,
};
use crate::lexer::Parsed;
use crate::token::Tok;

/// The parts of a declaration that can make it a template.
#[derive(Clone, Copy)]
pub(super) struct TemplateHead {
    pub span: Span,
    pub name: Name,
    pub params: Option<&'static [TemplateParameter]>,
    pub constraint: Option<&'static Expr>,
}

impl Cursor<'_> {
    /// An identifier and its template arguments.
    #[inline]
    pub fn parse_ident(&mut self) -> Parsed<&'static Ident> {
        let start = self.start();
        let name = self.expect_name()?;
        let args = if self.starts_template_args(0) { Some(self.parse_template_args()?) } else { None };
        Ok(self.alloc(Ident { span: self.span_from(start), name, args }))
    }

    fn parse_template_args(&mut self) -> Parsed<&'static [TypeOrExpr]> {
        self.advance();
        let args = if self.at(Tok::LeftParen) {
            self.list_in_parens(Self::parse_type_or_expr)?
        } else {
            let single = self.parse_single_template_arg()?;
            self.alloc_slice(&[single])
        };
        if self.starts_template_args(0) {
            return fail(
                self.token.span,
                "needs-parentheses",
                "a template argument that has arguments needs parentheses",
            );
        }
        Ok(args)
    }

    pub fn parse_single_template_arg(&mut self) -> Parsed<TypeOrExpr> {
        let span = self.token.span;
        if let Some(name) = self.eat_name() {
            let segments = self.alloc_slice(&[Segment::Ident(self.alloc(Ident { span, name, args: None }))]);
            return Ok(TypeOrExpr::Type(self.make_type(span.start, TypeKind::Named(&TypeRoot::Scope, segments))));
        }
        match self.kind() {
            Tok::BasicType | Tok::Vector => self.parse_basic_type().map(TypeOrExpr::Type),
            kind if kind == Tok::Literal || keyword_expr(kind).is_some() => {
                self.parse_primary().map(|expr| TypeOrExpr::Expr(self.alloc(expr)))
            }
            _ => self.expected("a template argument after `!`"),
        }
    }

    pub fn parse_template_parameters(&mut self) -> Parsed<&'static [TemplateParameter]> {
        self.list_in_parens(Self::parse_template_parameter)
    }

    pub fn parse_template_parameter(&mut self) -> Parsed<TemplateParameter> {
        let start = self.start();
        let is_alias = self.eat(Tok::Alias);
        let is_lone_name = self.at(Tok::Identifier)
            && matches!(self.peek(1), Tok::Colon | Tok::Assign | Tok::Comma | Tok::RightParen | Tok::Ellipsis);
        let mut kind = match (is_alias, is_lone_name) {
            (true, true) => TemplateParameterKind::Alias(None),
            (true, false) => TemplateParameterKind::Alias(Some(self.parse_type_ref()?)),
            (false, true) => TemplateParameterKind::Type,
            (false, false) if self.eat(Tok::This) => TemplateParameterKind::This,
            (false, false) => TemplateParameterKind::Value(self.parse_type_ref()?),
        };
        let name = self.expect_name()?;
        let (mut specialization, mut default) = (None, None);
        if matches!(kind, TemplateParameterKind::Type) && self.eat(Tok::Ellipsis) {
            kind = TemplateParameterKind::Sequence;
        } else {
            let parse_value = |p: &mut Self| match kind {
                TemplateParameterKind::Alias(_) if p.at_alias_parameter_type() => {
                    p.parse_type_ref().map(TypeOrExpr::Type)
                }
                TemplateParameterKind::Type | TemplateParameterKind::This => p.parse_type_ref().map(TypeOrExpr::Type),
                _ => p.parse_conditional_ref().map(TypeOrExpr::Expr),
            };
            specialization = self.after(Tok::Colon, parse_value)?;
            default = self.after(Tok::Assign, parse_value)?;
        }
        Ok(TemplateParameter { span: self.span_from(start), name, kind, specialization, default })
    }

    fn at_alias_parameter_type(&mut self) -> bool {
        self.skip_type(0).is_some_and(|ty| matches!(self.peek(ty.end), Tok::Comma | Tok::RightParen | Tok::Assign))
    }

    /// A name, and template parameters if a `(` follows.
    pub fn parse_template_head(&mut self) -> Parsed<TemplateHead> {
        let span = self.token.span;
        let name = self.expect_name()?;
        let params = self.at(Tok::LeftParen).then(|| self.parse_template_parameters()).transpose()?;
        Ok(TemplateHead { span, name, params, constraint: None })
    }

    /// Reads `if (...)` if it is next and the declaration can take it.
    pub fn parse_constraint(&mut self, head: &mut TemplateHead) -> Parsed<()> {
        if head.params.is_some() && head.constraint.is_none() {
            head.constraint = self.after(Tok::If, |p| p.in_parens(Self::parse_expr_ref))?;
        }
        Ok(())
    }

    /// Makes `member` the one member of a template, if `head` has parameters.
    pub fn wrap_in_template(&self, head: TemplateHead, storage: StorageClasses, member: DeclKind) -> DeclKind {
        let TemplateHead { span, name, params: Some(params), constraint } = head else { return member };
        let attrs = Attributes { storage, list: &[] };
        let members = self.alloc_slice(&[Decl { span: self.span_from(span.start), attrs, kind: member }]);
        DeclKind::Template(self.alloc(Template { span, name, form: TemplateForm::Short, params, constraint, members }))
    }

    pub fn parse_template(&mut self, form: TemplateForm) -> Parsed<DeclKind> {
        self.expect(Tok::Template)?;
        let mut head = self.parse_template_head()?;
        self.parse_constraint(&mut head)?;
        let TemplateHead { span, name, params: Some(params), constraint } = head else { return self.expected("`(`") };
        let members = self.parse_braced_decls()?;
        Ok(DeclKind::Template(self.alloc(Template { span, name, form, params, constraint, members })))
    }

    /// After `mixin`: `a!b name;` or `name = a!b;`.
    pub fn parse_template_mixin(&mut self) -> Parsed<DeclKind> {
        let assigned = self.eat_name_before(Tok::Assign);
        if !matches!(self.kind(), Tok::Identifier | Tok::Dot | Tok::Typeof | Tok::Mixin) {
            return self.expected("the name of a template");
        }
        let template = self.parse_basic_type()?;
        let name = assigned.or_else(|| self.eat_name());
        self.expect(Tok::Semicolon)?;
        Ok(DeclKind::TemplateMixin(self.alloc(TemplateMixin { template, name })))
    }
}
