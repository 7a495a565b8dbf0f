//! What C++ can spell: namespaces and ABI tags.

use crate::prelude::*;

fn is_identifier(text: &[u8]) -> bool {
    let is_letter = |it: char| it.is_alphanumeric() || it == '_';
    str::from_utf8(text)
        .is_ok_and(|text| text.starts_with(|it: char| !it.is_ascii_digit()) && text.chars().all(is_letter))
}

fn is_tag(ty: Type) -> bool {
    ty.aggregate().is_some_and(|it| {
        it.name.as_str() == "gnuAbiTag" && Symbol::from(it).module().qualified_name() == "core.attribute"
    })
}

impl Sema {
    pub(crate) fn evaluate_namespaces(
        &mut self,
        scope: Scope,
        strings: &'static [ast::Expr],
    ) -> Checked<&'static [Name]> {
        let mut names = Vec::new();
        for value in self.check_arguments_of(scope.with(ScopeFlags::COMPILE_TIME), strings)? {
            let text = self.evaluate_text(scope, value.span, Operand::Value(value))?;
            if !is_identifier(text.as_bytes()) {
                fail!(self, value.span, "bad-namespace", "{text:?} cannot be the name of a C++ namespace");
            }
            names.push(self.name(&text));
        }
        Ok(self.m.slice(&names))
    }

    /// What no member of a block in a C++ namespace answers for.
    pub(crate) fn check_namespace_block(&mut self, scope: Scope, decl: &'static ast::Decl) -> Checked<()> {
        let mut tag = None;
        for attribute in decl.attrs.list {
            match attribute.kind {
                ast::AttributeKind::User(written) => {
                    let is_tagged = |entity: &Entity| match *entity {
                        Entity::Value(value) => is_tag(value.0.ty),
                        other => other.as_type().is_some_and(is_tag),
                    };
                    tag =
                        tag.or(self.resolve_entities(scope, written)?.iter().any(is_tagged).then_some(attribute.span));
                }
                ast::AttributeKind::Linkage(_, ast::CppScope::Identifiers(_) | ast::CppScope::Strings(_))
                    if let Some(tag) = tag =>
                {
                    fail!(self, tag, "bad-abi-tag", "`@gnuAbiTag` cannot be put on a namespace")
                }
                ast::AttributeKind::Linkage(_, ast::CppScope::Strings(strings))
                    if matches!(decl.kind, ast::DeclKind::Block([])) =>
                {
                    self.evaluate_namespaces(scope, strings)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn check_abi_tags(&mut self, symbol: Symbol) -> Checked<()> {
        let Some(origin) = self.origin(symbol) else { return Ok(()) };
        // A wrong attribute is reported with its symbol.
        let (mut count, all) = (0, self.attempt(|sema| sema.attributes_of(symbol)).unwrap_or_default());
        for (index, attribute) in all.iter().enumerate() {
            let tags = match *attribute {
                Entity::Value(value) if is_tag(value.0.ty) => match value.0.kind {
                    ExprKind::StructLiteral(&[Some(Expr(&ExprData { kind: ExprKind::ArrayLiteral(tags), .. }))]) => {
                        tags
                    }
                    _ => &[],
                },
                _ if attribute.as_type().is_some_and(is_tag) => &[],
                _ => continue,
            };
            count += 1;
            let problem = match symbol {
                _ if symbol.linkage.get() != Linkage::Cpp => "is only for `extern(C++)` symbols",
                _ if count > 1 && symbol.instance().is_none() => "can be given only once; list all the tags in it",
                _ if tags.is_empty() => "needs at least one tag",
                _ if !tags
                    .iter()
                    .all(|tag| matches!(tag.kind, ExprKind::String(text) if is_identifier(text.bytes))) =>
                {
                    "takes only identifiers"
                }
                _ => continue,
            };
            let written = origin.attrs.rest.user.get(index).filter(|_| origin.attrs.rest.user.len() == all.len());
            fail!(self, written.map_or(symbol.span, |it| it.span()), "bad-abi-tag", "`@gnuAbiTag` {problem}");
        }
        Ok(())
    }
}
