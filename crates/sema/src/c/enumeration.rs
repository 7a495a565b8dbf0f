//! Enums. To C an enumerator is an integer; to D it is a member of its enum, and is seen beside it too.

use super::{C, Site, Source, c};
use crate::prelude::*;

fn is_anonymous(tag: &c::Tag) -> bool {
    tag.name.is_none() && tag.typedef.get().is_none()
}

fn holds(basic: Basic, value: i128) -> bool {
    (basic.range().0..=basic.range().1).contains(&value)
}

impl C<'_> {
    pub(super) fn new_enum(&mut self, site: Site, name: Name, tag: &'static c::Tag) -> Enum {
        let members = tag.definition.get().map(|_| &[][..]);
        let outline = self.m.alloc(ast::Enum { span: tag.span, name: Some(name), base: None, members });
        let declaration = self.sema.new_enum(Origin { scope: site.scope, attrs: Attrs::NONE }, name, outline);
        declaration.linkage.set(Linkage::C);
        self.sema.c.sources.insert(declaration.into(), (site, Source::Enum(tag)));
        let scope = site.scope.enter_members(self.m, declaration.into());
        let parent = if is_anonymous(tag) { site } else { Site { scope, ..site } };
        let mut members = Vec::new();
        for &c::Enumerator { entity, .. } in tag.definition.get().map_or(&[][..], |it| it.enumerators) {
            let var = Var::new(self.m, self.head(parent, entity.name, entity.span), VarKind::Constant, None);
            self.sema.attach_variable(var, Origin { scope: parent.scope, attrs: Attrs::NONE }, VarSyntax::C);
            self.sema.c.sources.insert(var.into(), (site, Source::Entity(entity)));
            self.home(entity.is_local).1.borrow_mut().insert(std::ptr::from_ref(entity).cast(), var.into());
            scope.bind(entity.name, Entity::Symbol(var.into()));
            members.push(var);
        }
        self.sema.enum_state(declaration).members.set(Some((scope, self.m.slice(&members))));
        declaration
    }

    /// Works out the values, and then the type that holds them all.
    pub(super) fn enum_base(&mut self, declaration: Enum, tag: &'static c::Tag) -> Checked<Option<Type>> {
        let Some(definition) = tag.definition.get() else { return Ok(None) };
        let fixed = definition.base.map(|base| self.resolve(base)).transpose()?;
        if let Some(base) = fixed.filter(|base| !base.is_integral()) {
            fail!(self, tag.span, "bad-enum-base", "an enum cannot be based on `{base}`");
        }
        declaration.base.set(fixed);
        let (mut previous, mut least, mut greatest) = (-1, 0, 0);
        for (enumerator, &var) in definition.enumerators.iter().zip(self.sema.enum_members(declaration)?) {
            let value = enumerator.value.map_or(Ok(previous + 1), |value| self.integer(value))?;
            let fits = match fixed {
                Some(base) => self.as_number(base).basic().is_some_and(|basic| holds(basic, value)),
                None => enumerator.value.is_some() || previous != i32::MAX.into() && previous != u64::MAX.into(),
            };
            if !fits {
                fail!(self, var.span, "enum-overflow", "`{}` would be {value}, which its type cannot hold", var.name);
            }
            self.sema.c.enumerators.insert(var, value);
            declaration.integer_members.borrow_mut().push((var.name, value as u64));
            (previous, least, greatest) = (value, least.min(value), greatest.max(value));
        }
        let narrow = [Basic::Ubyte, Basic::Byte, Basic::Ushort, Basic::Short];
        let narrow = narrow.into_iter().filter(|_| definition.attrs.has(c::Flags::PACKED));
        let mut candidates = narrow.chain([Basic::Int, Basic::Uint, Basic::Long]);
        let base = candidates.find(|&basic| holds(basic, least) && holds(basic, greatest)).unwrap_or(Basic::Ulong);
        Ok(fixed.or(Some(self.m.basic(base))))
    }

    fn enum_of(&mut self, tag: &'static c::Tag) -> Checked<Type> {
        self.resolve(self.m.alloc(c::Type { span: tag.span, kind: c::TypeKind::Tag(tag) }))
    }

    /// As D sees it.
    pub(super) fn enumerator_type(&mut self, tag: &'static c::Tag) -> Checked<Type> {
        let ty = self.enum_of(tag)?;
        if ty.as_enum().is_some_and(|declaration| self.sema.enum_state(declaration).base.is_running()) {
            fail!(self, tag.span, "circular-reference", "the values of this enum depend on its type");
        }
        Ok(if is_anonymous(tag) { ty.base() } else { ty })
    }

    /// As C sees it, even while its enum is being worked out.
    pub(super) fn enumerator(&mut self, span: Span, var: Var, tag: &'static c::Tag) -> Checked<Expr> {
        let base = self.enum_of(tag)?.base();
        let Some(&value) = self.sema.c.enumerators.get(&var) else {
            fail!(self, span, "circular-reference", "the value of `{}` depends on itself", var.name)
        };
        let ty = match [Basic::Int, Basic::Uint, Basic::Long].into_iter().find(|&basic| holds(basic, value)) {
            _ if tag.definition.get().is_some_and(|definition| definition.base.is_some()) => base,
            Some(Basic::Int) => self.m.int(),
            _ if base.is_integral() => base,
            basic => self.m.basic(basic.unwrap_or(Basic::Ulong)),
        };
        Ok(self.sema.int_expr(span, ty, value as u64))
    }
}
