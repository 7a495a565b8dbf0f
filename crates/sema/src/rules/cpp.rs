//! What C++ can spell: namespaces and ABI tags.

use crate::prelude::*;

pub(crate) fn is_identifier(text: &[u8]) -> bool {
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
                Symbol::Namespace(_) => "cannot be put on a namespace",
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
