//! Rules for templates, which hold whether or not anything instantiates them.

use ast::TemplateParameterKind as Kind;

use crate::decl::lexical_owner;
use crate::prelude::*;

/// The name that a type starts with, if it is a plain one.
fn leading_name(ty: &ast::Type) -> Option<&'static ast::Ident> {
    match ty.kind {
        ast::TypeKind::Named(ast::TypeRoot::Scope, [ast::Segment::Ident(ident), ..]) => Some(ident),
        ast::TypeKind::Pointer(inner) | ast::TypeKind::Array(inner) | ast::TypeKind::Qualified(_, inner) => {
            leading_name(inner)
        }
        _ => None,
    }
}

impl Sema {
    pub(super) fn check_template_rules(&mut self, template: Template) -> Checked<()> {
        let &TemplateState { origin, syntax } = self.template_state(template);
        for (index, param) in syntax.params.iter().enumerate() {
            if syntax.params[..index].iter().any(|earlier| earlier.name == param.name) {
                fail!(self, param.span, "duplicate-declaration", "`{}` is declared twice", param.name);
            }
            match param.kind {
                Kind::Sequence if index + 1 < syntax.params.len() => {
                    fail!(self, param.span, "bad-parameter", "a sequence must be a template's last parameter")
                }
                Kind::This
                    if !template.ancestors().any(|outer| outer.as_aggregate().is_some())
                        && matches!(lexical_owner(origin.scope.owner), Symbol::Module(_))
                        && syntax.form != ast::TemplateForm::Mixin =>
                {
                    fail!(
                        self,
                        param.span,
                        "bad-parameter",
                        "only a member of an aggregate can have a `this` parameter"
                    )
                }
                Kind::Value(ty)
                    if let Some(&ast::Ident { span, name, .. }) = leading_name(ty)
                        && syntax.params[..index].iter().all(|earlier| earlier.name != name)
                        && self.lookup(origin.scope.with(ScopeFlags::DEPRECATED), span, name)?.is_none() =>
                {
                    return Err(self.undefined_name(span, name));
                }
                _ => {}
            }
        }
        let is_inline_ir = origin.attrs.rest.pragmas.iter().any(|pragma| pragma.name.as_str() == "LDC_inline_ir");
        let is_text = |param: &ast::TemplateParameter| matches!(param.kind, Kind::Value(ty) if !matches!(ty.kind, ast::TypeKind::Basic(_)));
        let fits = matches!(syntax.params, [texts @ .., _, last] if matches!(texts.len(), 1 | 3) && texts.iter().all(is_text) && matches!(last.kind, Kind::Sequence));
        self.enforce(
            template.into(),
            &[(
                is_inline_ir && !fits,
                "bad-pragma",
                "is inline IR, so its parameters are one or three strings, a type and a sequence",
            )],
        )?;
        let only = syntax.members.first().filter(|_| syntax.form == ast::TemplateForm::Short);
        let is_overriding = only.is_some_and(|decl| matches!(decl.kind, ast::DeclKind::Function(it) if it.prefix.intersects(ast::StorageClasses::OVERRIDE | ast::StorageClasses::ABSTRACT)));
        self.deprecate(
            template.into(),
            &[(
                is_overriding,
                "misplaced-attribute",
                "is a template, so it is not virtual, and is neither `override` nor `abstract`",
            )],
        );
        let renaming = origin.attrs.rest.pragmas.iter().find(|pragma| pragma.name.as_str() == "mangle");
        if let Some(pragma) =
            renaming.filter(|_| only.is_some_and(|decl| matches!(decl.kind, ast::DeclKind::Aggregate(_))))
        {
            let text = "`pragma(mangle)` belongs inside the template, not on it".into();
            self.warn(origin.scope, martite_diagnostics::Severity::Deprecation, pragma.span, "bad-pragma", text);
        }
        Ok(())
    }
}
