//! Binding names: C's scopes, its two name spaces, and linkage.

use martite_diagnostics::{Diagnostic, Span};
use martite_syntax::Name;
use rustc_hash::FxHashMap;

use super::Parser;
use crate::ast::{Entity, EntityKind, Tag, TagKind};

#[derive(Default)]
pub(super) struct Scope {
    entities: FxHashMap<Name, &'static Entity>,
    tags: FxHashMap<Name, &'static Tag>,
    /// That of a parameter list.
    pub is_prototype: bool,
}

impl Scope {
    pub fn in_order(&self) -> (Vec<&'static Entity>, Vec<&'static Tag>) {
        let mut entities: Vec<_> = self.entities.values().copied().collect();
        let mut tags: Vec<_> = self.tags.values().copied().collect();
        entities.sort_unstable_by_key(|entity| entity.span);
        tags.sort_unstable_by_key(|tag| tag.span);
        (entities, tags)
    }
}

impl Parser<'_> {
    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.len();
        self.scopes.push(Scope::default());
        let result = parse(self);
        self.scopes.truncate(outer);
        result
    }

    pub(super) fn innermost(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the file's scope is never left")
    }

    pub(super) fn lookup(&self, name: Name) -> Option<&'static Entity> {
        self.scopes.iter().rev().chain(self.outer).find_map(|scope| scope.entities.get(&name).copied())
    }

    pub(super) fn lookup_tag(&self, name: Name) -> Option<&'static Tag> {
        self.scopes.iter().rev().chain(self.outer).find_map(|scope| scope.tags.get(&name).copied())
    }

    pub(super) fn new_entity(&self, name: Name, span: Span, kind: EntityKind, is_local: bool) -> &'static Entity {
        self.alloc(Entity { name, span, kind, is_local, declarations: Default::default() })
    }

    pub(super) fn bind(&mut self, entity: &'static Entity) {
        self.innermost().entities.insert(entity.name, entity);
    }

    fn clash(&mut self, name: Name, span: Span, other: Span) {
        let error = Diagnostic::error(span, "duplicate-declaration", format!("`{name}` is declared twice"));
        self.diagnostics.push(error.with_note(other, "the other declaration is here"));
    }

    /// Declares something with no linkage. Only a typedef may be repeated.
    pub(super) fn declare(&mut self, name: Name, span: Span, kind: EntityKind) -> &'static Entity {
        match (self.innermost().entities.get(&name).copied(), kind) {
            (Some(known @ Entity { kind: EntityKind::Typedef { .. }, .. }), EntityKind::Typedef { .. }) => {
                return known;
            }
            (Some(known), _) if !name.as_str().is_empty() => self.clash(name, span, known.span),
            _ => {}
        }
        let entity = self.new_entity(name, span, kind, self.is_in_function || matches!(kind, EntityKind::Parameter));
        self.bind(entity);
        entity
    }

    /// Declares a function or an object that is the same one wherever the file declares it.
    pub(super) fn declare_linked(&mut self, name: Name, span: Span, kind: EntityKind) -> &'static Entity {
        let known = self.linked.get(&name).copied();
        let entity = known.filter(|known| std::mem::discriminant(&known.kind) == std::mem::discriminant(&kind));
        let entity = entity.unwrap_or_else(|| self.new_entity(name, span, kind, false));
        let visible = self.innermost().entities.get(&name).copied();
        if let Some(other) = visible.or(known).filter(|&other| !std::ptr::eq(other, entity)) {
            self.clash(name, span, other.span);
        }
        self.linked.insert(name, entity);
        self.bind(entity);
        entity
    }

    /// The tag that `struct name` means; with `is_new`, in a definition or in `struct name;`.
    pub(super) fn tag(&mut self, kind: TagKind, span: Span, name: Option<Name>, is_new: bool) -> &'static Tag {
        // A tag that is first named among parameters is meant for the scope around them.
        let home = self.scopes.iter().rposition(|scope| !scope.is_prototype).unwrap_or(0);
        let known = name
            .and_then(|name| if is_new { self.scopes[home].tags.get(&name).copied() } else { self.lookup_tag(name) });
        match known.zip(name) {
            Some((known, _)) if known.kind == kind => return known,
            Some((known, name)) => self.clash(name, span, known.span),
            None => {}
        }
        let (typedef, definition) = Default::default();
        let tag = self.alloc(Tag { kind, span, name, is_local: self.is_in_function, typedef, definition });
        self.scopes[home].tags.extend(name.filter(|_| known.is_none()).map(|name| (name, tag)));
        tag
    }
}
