//! Which definitions an object holds, and which symbols it only refers to.

use martite_machine::{Body, Definition, Linkage, ObjectId, Program, Symbol};

use super::Place;
use super::layout::Content;
use crate::code::Code;

const NONE: u32 = u32::MAX;

/// What all the objects of a program share.
pub(super) struct Catalogue<'a> {
    pub program: &'a Program,
    codes: &'a [Option<Code>],
    /// By symbol: its place among the definitions.
    definitions: Vec<u32>,
    /// By object: what it holds whether or not anything uses it.
    owned: Vec<Vec<&'a Definition>>,
}

impl<'a> Catalogue<'a> {
    pub fn new(program: &'a Program, codes: &'a [Option<Code>]) -> Self {
        let (mut definitions, mut owned) =
            (vec![NONE; program.symbols.count()], vec![Vec::new(); program.objects.len()]);
        for (definition, index) in program.definitions.iter().zip(0..) {
            definitions[definition.symbol.index()] = index;
            if let Some(owner) = definition.owner {
                owned[owner.0 as usize].push(definition);
            }
        }
        Catalogue { program, codes, definitions, owned }
    }
}

pub(super) struct Member<'a> {
    pub symbol: Symbol,
    /// `None` if it is defined elsewhere.
    pub definition: Option<&'a Definition>,
    pub code: Option<&'a Code>,
    /// The linker is sure to keep it, so it needs no section of its own.
    pub is_certain: bool,
    /// It is private, but the functions left to LLVM include or use it, so it gets a hidden name of the object's own.
    pub is_promoted: bool,
    pub place: Option<Place>,
}

impl<'a> Member<'a> {
    pub fn linkage(&self) -> Option<Linkage> {
        self.definition.map(|definition| definition.linkage)
    }

    fn is_private(&self) -> bool {
        matches!(self.linkage(), Some(Linkage::Private | Linkage::Literal))
    }

    pub fn is_local(&self) -> bool {
        self.is_private() && !self.is_promoted
    }

    pub fn is_hidden(&self) -> bool {
        self.is_private() || self.definition.is_some_and(|definition| definition.hidden)
    }

    pub fn content(&self) -> Option<Content<'a>> {
        match &self.definition?.body {
            Body::Data(data) => Some(Content::Data(data)),
            _ => self.code.map(Content::Code),
        }
    }

    pub fn left_to_llvm(&self) -> Option<&'a Definition> {
        self.definition.filter(|definition| matches!(definition.body, Body::Function(_)))
    }
}

pub(super) struct Members<'a> {
    pub catalogue: &'a Catalogue<'a>,
    pub list: Vec<Member<'a>>,
    /// By symbol: its place in `list`.
    indices: Vec<u32>,
    object: ObjectId,
}

impl<'a> Members<'a> {
    pub fn new(catalogue: &'a Catalogue<'a>) -> Self {
        Members { catalogue, list: Vec::new(), indices: vec![NONE; catalogue.definitions.len()], object: ObjectId(0) }
    }

    pub fn find(&self, symbol: Symbol) -> Option<usize> {
        Some(self.indices[symbol.index()]).filter(|&index| index != NONE).map(|index| index as usize)
    }

    pub fn index_of(&self, symbol: Symbol) -> usize {
        self.indices[symbol.index()] as usize
    }

    /// Replaces the list with that of `object`.
    pub fn gather(&mut self, object: ObjectId, for_executable: bool) {
        for member in self.list.drain(..) {
            self.indices[member.symbol.index()] = NONE;
        }
        self.object = object;
        let (program, owned) = (self.catalogue.program, &self.catalogue.owned[object.0 as usize]);
        let startups = program.constructors.iter().chain(&program.destructors).filter(|it| it.object == object);
        let kept = owned.iter().filter(|it| it.retained || it.symbol.name() == "main").map(|it| it.symbol);
        self.add_all(kept.chain(startups.map(|it| it.function)), for_executable);
        self.add_all(owned.iter().map(|it| it.symbol), false);
    }

    /// Adds `roots` and all that they use.
    fn add_all(&mut self, roots: impl Iterator<Item = Symbol>, are_certain: bool) {
        let mut next = self.list.len();
        roots.for_each(|symbol| self.add(symbol, are_certain));
        let mut replaceable = Vec::new();
        while let Some(member) = self.list.get_mut(next) {
            if member.linkage() == Some(Linkage::Replaceable) {
                member.is_certain = false;
                replaceable.push(next);
            } else {
                self.add_uses(next, are_certain);
            }
            next += 1;
        }
        // What these use is needed only if the linker chooses them.
        replaceable.into_iter().for_each(|index| self.add_uses(index, false));
        while next < self.list.len() {
            self.add_uses(next, false);
            next += 1;
        }
    }

    fn add_uses(&mut self, index: usize, are_certain: bool) {
        let member = &self.list[index];
        match (member.code, member.definition) {
            (Some(code), _) => {
                let personality = code.handlers.map(|handlers| handlers.personality);
                code.references
                    .iter()
                    .map(|it| it.symbol())
                    .chain(personality)
                    .for_each(|it| self.add(it, are_certain));
            }
            (None, Some(definition)) => {
                let is_for_llvm = member.left_to_llvm().is_some();
                let mut add = |symbol| {
                    self.add(symbol, are_certain);
                    let index = self.index_of(symbol);
                    self.list[index].is_promoted |= is_for_llvm && self.list[index].is_private();
                };
                add(definition.symbol);
                definition.for_each_use(|symbol, _| add(symbol));
            }
            (None, None) => {}
        }
    }

    fn add(&mut self, symbol: Symbol, is_certain: bool) {
        if self.find(symbol).is_some() {
            return;
        }
        let Catalogue { program, codes, definitions, .. } = self.catalogue;
        let index = definitions[symbol.index()] as usize;
        let code = codes.get(index).and_then(Option::as_ref);
        let definition = program.definitions.get(index).filter(|definition| match definition.linkage {
            Linkage::Strong | Linkage::Replaceable => definition.owner == Some(self.object),
            // Nothing is inlined here, so a weak copy stands in for a library that may not be linked.
            Linkage::Borrowed => code.is_some(),
            Linkage::Mergeable | Linkage::Private | Linkage::Literal => true,
        });
        self.indices[symbol.index()] = self.list.len() as u32;
        self.list.push(Member {
            symbol,
            definition,
            code: definition.and(code),
            is_certain,
            is_promoted: false,
            place: None,
        });
    }
}
