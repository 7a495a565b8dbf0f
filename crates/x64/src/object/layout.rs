//! Gives each definition a section and an offset.
//!
//! A section for each definition lets the linker drop what is unused, but costs it most of its time. So what is sure to
//! be kept shares one section of each kind.

use std::borrow::Cow;

use martite_machine::{Data, Linkage, Mutability, ObjectId, Startup, Symbol, SymbolKind};
use object::elf::{
    SHF_ALLOC, SHF_EXECINSTR, SHF_GNU_RETAIN, SHF_TLS, SHF_WRITE, SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_NOBITS,
    SHT_PROGBITS, SectionFlags,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::elf::Header;
use super::members::{Member, Members};
use super::{Place, SectionId};
use crate::code::{Code, Field};
use crate::dwarf;
use crate::function::FUNCTION_ALIGNMENT;

#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Code(&'a Code),
    Data(&'a Data),
    Pointer(Symbol),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Kind {
    #[default]
    Code,
    ReadOnly,
    /// Read-only once the loader has relocated it.
    Relocated,
    Writable,
    Zero,
    ThreadLocal,
    ThreadLocalZero,
    Constructors,
    Destructors,
}

impl Kind {
    fn of(member: &Member<'_>, content: Content<'_>, section: Option<&str>) -> Kind {
        let Content::Data(data) = content else { return Kind::Code };
        let is_zero = section.is_none_or(|name| name.starts_with(".bss") || name.starts_with(".tbss"))
            && data.relocations.is_empty()
            && data.bytes.iter().all(|&byte| byte == 0);
        match (member.symbol.kind(), data.mutability) {
            (SymbolKind::ThreadLocal, _) if is_zero => Kind::ThreadLocalZero,
            (SymbolKind::ThreadLocal, _) => Kind::ThreadLocal,
            (_, Mutability::Writable) if is_zero => Kind::Zero,
            (_, Mutability::Writable) => Kind::Writable,
            _ if data.relocations.is_empty() => Kind::ReadOnly,
            _ => Kind::Relocated,
        }
    }
}

#[derive(Default)]
pub(super) struct Section<'a> {
    kind: Kind,
    /// By default, the kind's.
    name: Option<Cow<'a, str>>,
    is_retained: bool,
    align: u64,
    pub size: u64,
    /// The member that names its COMDAT group.
    pub group: Option<usize>,
    pub pieces: SmallVec<[(Content<'a>, u64); 1]>,
}

impl Section<'_> {
    pub fn header(&self) -> Header<'_> {
        let none = SectionFlags(0);
        let (name, kind, flags) = match self.kind {
            Kind::Code => (".text", SHT_PROGBITS, SHF_EXECINSTR),
            Kind::ReadOnly => (".rodata", SHT_PROGBITS, none),
            Kind::Relocated => (".data.rel.ro", SHT_PROGBITS, SHF_WRITE),
            Kind::Writable => (".data", SHT_PROGBITS, SHF_WRITE),
            Kind::Zero => (".bss", SHT_NOBITS, SHF_WRITE),
            Kind::ThreadLocal => (".tdata", SHT_PROGBITS, SHF_WRITE | SHF_TLS),
            Kind::ThreadLocalZero => (".tbss", SHT_NOBITS, SHF_WRITE | SHF_TLS),
            Kind::Constructors => (".init_array", SHT_INIT_ARRAY, SHF_WRITE),
            Kind::Destructors => (".fini_array", SHT_FINI_ARRAY, SHF_WRITE),
        };
        let flags = flags | SHF_ALLOC | if self.is_retained { SHF_GNU_RETAIN } else { none };
        Header { name: self.name.as_deref().unwrap_or(name), kind, flags, align: self.align }
    }
}

#[derive(Default)]
pub(super) struct Layout<'a> {
    /// Those of DWARF come first, and have no pieces.
    pub sections: Vec<Section<'a>>,
    shared: FxHashMap<Kind, SectionId>,
    /// Where a pointer to each personality routine and each caught class is kept.
    pub cells: FxHashMap<Symbol, Place>,
}

impl<'a> Layout<'a> {
    pub fn new(members: &mut Members<'a>, object: ObjectId, has_dwarf: bool) -> Self {
        let mut layout = Layout::default();
        layout.sections.resize_with(if has_dwarf { dwarf::SECTIONS } else { 0 }, Section::default);
        for (index, member) in members.list.iter_mut().enumerate() {
            member.place = layout.place_member(member, index);
        }
        let program = members.catalogue.program;
        for (kind, list) in [(Kind::Constructors, &program.constructors), (Kind::Destructors, &program.destructors)] {
            list.iter()
                .filter(|startup| startup.object == object)
                .for_each(|startup| layout.place_startup(kind, startup));
        }
        layout
    }

    fn add(&mut self, section: Section<'a>) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    fn append(&mut self, id: SectionId, content: Content<'a>) -> Place {
        let (size, align) = match content {
            Content::Code(code) => (code.bytes.len() as u64, FUNCTION_ALIGNMENT as u64),
            // Distinct variables have distinct addresses.
            Content::Data(data) => (data.size.max(1), data.align.into()),
            Content::Pointer(_) => (8, 8),
        };
        let section = &mut self.sections[id.0 as usize];
        let offset = section.size.next_multiple_of(align);
        (section.size, section.align) = (offset + size, section.align.max(align));
        section.pieces.push((content, offset));
        Place { section: id, offset }
    }

    fn place_member(&mut self, member: &Member<'a>, index: usize) -> Option<Place> {
        let (definition, content) = (member.definition?, member.content()?);
        let name = definition.section.as_deref();
        let kind = Kind::of(member, content, name);
        let is_plain_literal = definition.linkage == Linkage::Literal && kind == Kind::ReadOnly;
        let id = match self.shared.get(&kind) {
            _ if name.is_some() || definition.retained || !(member.is_certain || is_plain_literal) => {
                let group = matches!(definition.linkage, Linkage::Mergeable | Linkage::Borrowed).then_some(index);
                self.add(Section {
                    kind,
                    name: name.map(Cow::from),
                    is_retained: definition.retained,
                    group,
                    ..Section::default()
                })
            }
            Some(&id) => id,
            None => {
                let id = self.add(Section { kind, ..Section::default() });
                *self.shared.entry(kind).or_insert(id)
            }
        };
        if let Some((code, handlers)) = member.code.and_then(|code| Some((code, code.handlers?))) {
            let caught =
                code.references.iter().rev().take_while(|it| it.field == Field::Indirect).map(|it| it.symbol());
            caught.chain([handlers.personality]).for_each(|symbol| self.place_cell(symbol));
        }
        Some(self.append(id, content))
    }

    fn place_cell(&mut self, symbol: Symbol) {
        if !self.cells.contains_key(&symbol) {
            let id = self.add(Section { kind: Kind::Relocated, ..Section::default() });
            let place = self.append(id, Content::Pointer(symbol));
            self.cells.insert(symbol, place);
        }
    }

    fn place_startup(&mut self, kind: Kind, startup: &Startup) {
        let mut section = Section { kind, ..Section::default() };
        if startup.priority != u16::MAX {
            section.name = Some(format!("{}.{:05}", section.header().name, startup.priority).into());
        }
        let id = self.add(section);
        self.append(id, Content::Pointer(startup.function));
    }

    fn numbered(&self) -> impl Iterator<Item = (&Section<'a>, SectionId)> {
        self.sections.iter().zip((0..).map(SectionId))
    }

    pub fn functions(&self) -> impl Iterator<Item = (&'a Code, Place)> {
        self.numbered().flat_map(|(section, id)| {
            section.pieces.iter().filter_map(move |&(content, offset)| match content {
                Content::Code(code) => Some((code, Place { section: id, offset })),
                _ => None,
            })
        })
    }

    /// With their sizes.
    pub fn code_sections(&self) -> impl Iterator<Item = (SectionId, u64)> {
        self.numbered()
            .filter(|(section, _)| section.kind == Kind::Code && section.size != 0)
            .map(|(section, id)| (id, section.size))
    }
}
