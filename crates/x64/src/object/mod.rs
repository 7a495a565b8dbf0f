//! Puts compiled functions and data together into ELF objects.

mod elf;
mod layout;
mod members;
mod remainder;
mod unwind;

use std::hash::BuildHasher;

use martite_machine::{Data, Linkage, ObjectId, Program, Symbol, SymbolKind};
use object::elf::{
    R_X86_64_64, R_X86_64_GOTTPOFF, R_X86_64_PC32, R_X86_64_PLT32, R_X86_64_REX_GOTPCRELX, R_X86_64_TLSGD, SHF_ALLOC,
    SHT_PROGBITS, SHT_X86_64_UNWIND, STB_GLOBAL, STB_LOCAL, STB_WEAK, STT_FUNC, STT_NOTYPE, STT_OBJECT, STT_TLS,
    SectionFlags,
};
use rustc_hash::FxBuildHasher;

use crate::bytes::Bytes;
use crate::code::{Code, Field};
use crate::dwarf::{self, Unit};
use crate::function::PADDING;
use crate::{Object, Settings};
use elf::{ElfSymbol, Header, Writer};
pub(crate) use elf::{Place, Relocations, SectionId};
use layout::{Content, Layout, Section};
use members::{Catalogue, Member, Members};

const LOAD_ADDRESS: u8 = 0x8D;

/// `codes` has an entry for each definition.
pub(crate) fn assemble(program: &Program, codes: &[Option<Code>], settings: &Settings) -> Vec<Object> {
    let catalogue = Catalogue::new(program, codes);
    let mut members = Members::new(&catalogue);
    let assemble_one = |(index, name): (usize, &String)| {
        let object = ObjectId(index as u32);
        members.gather(object, settings.for_executable);
        let layout = Layout::new(&mut members, object, settings.debug_directory.is_some());
        let suffix = format!(".{:x}", FxBuildHasher.hash_one(name));
        let contents = ObjectWriter::new(&members, &layout, settings, name, &suffix).write(program, name);
        Object { contents, remainder: remainder::program_of(&members, name, &suffix) }
    };
    program.objects.iter().enumerate().map(assemble_one).collect()
}

struct ObjectWriter<'w, 'a> {
    members: &'w Members<'a>,
    layout: &'w Layout<'a>,
    settings: &'w Settings,
    elf: Writer,
    /// By member: its number in the symbol table, or 0 if it goes by its section's.
    numbers: Vec<u32>,
}

impl<'w, 'a> ObjectWriter<'w, 'a> {
    /// `suffix` sets promoted names apart from those of other objects.
    fn new(members: &'w Members<'a>, layout: &'w Layout<'a>, settings: &'w Settings, name: &str, suffix: &str) -> Self {
        let mut elf = Writer::new(name, layout.sections.len());
        let mut numbers = vec![0; members.list.len()];
        for wants_locals in [true, false] {
            for (member, number) in members.list.iter().zip(&mut numbers) {
                let is_anonymous = member.is_local() && member.linkage() == Some(Linkage::Literal);
                if member.is_local() == wants_locals && !is_anonymous {
                    *number = elf.add_symbol(
                        [member.symbol.name(), if member.is_promoted { suffix } else { "" }],
                        describe(member),
                    );
                }
            }
        }
        ObjectWriter { members, layout, settings, elf, numbers }
    }

    fn write(mut self, program: &Program, name: &str) -> Vec<u8> {
        let mut relocations = Relocations::default();
        for (section, id) in self.layout.sections.iter().zip(0..).filter(|(section, _)| !section.pieces.is_empty()) {
            self.write_section(SectionId(id), section, &mut relocations);
        }
        let functions = self.layout.functions();
        let header = Header { name: ".eh_frame", kind: SHT_X86_64_UNWIND, flags: SHF_ALLOC, align: 8 };
        let start = self.elf.open(&header);
        unwind::write(&mut self.elf.out, functions, |symbol| self.layout.cells[&symbol], &mut relocations);
        self.elf.close(None, &header, start, None, &mut relocations);
        if let Some(directory) = &self.settings.debug_directory {
            let is_here = |symbol| self.members.find(symbol).filter(|&index| self.members.list[index].place.is_some());
            let globals =
                program.debug.globals.iter().filter_map(|global| Some((global, self.numbers[is_here(global.symbol)?])));
            let unit = Unit {
                name,
                directory,
                types: &program.debug.types,
                functions: self
                    .layout
                    .functions()
                    .filter_map(|(code, place)| Some((code.description.as_ref()?, place)))
                    .collect(),
                globals: globals.collect(),
                code: self.layout.code_sections().collect(),
            };
            dwarf::write_unit(&unit, &mut |id, name, write| {
                let header = Header { name, kind: SHT_PROGBITS, flags: SectionFlags(0), align: 1 };
                let start = self.elf.open(&header);
                write(&mut self.elf.out, &mut relocations);
                self.elf.close(Some(id), &header, start, None, &mut relocations);
            });
        }
        self.elf.finish()
    }

    fn write_section(&mut self, id: SectionId, section: &Section<'_>, relocations: &mut Relocations) {
        let header = section.header();
        let start = self.elf.open(&header);
        for &(content, offset) in section.pieces.iter().filter(|_| header.has_bytes()) {
            self.elf.out.resize(start + offset as usize, if matches!(content, Content::Code(_)) { PADDING } else { 0 });
            match content {
                Content::Code(code) => self.write_code(code, Place { section: id, offset }, relocations),
                Content::Data(data) => self.write_data(data, relocations),
                Content::Pointer(symbol) => {
                    self.relocate(relocations, self.elf.out.len(), R_X86_64_64, symbol, 0);
                    self.elf.out.put_u64(0);
                }
            }
        }
        self.elf.close(Some(id), &header, start, section.group.map(|member| self.numbers[member]), relocations);
        self.elf.set_size(id, section.size);
    }

    fn relocate(
        &self,
        relocations: &mut Relocations,
        at: usize,
        kind: object::elf::RelocationType,
        symbol: Symbol,
        addend: i64,
    ) {
        let index = self.members.index_of(symbol);
        match (self.numbers[index], self.members.list[index].place) {
            (0, Some(place)) => relocations.add_place(at, kind, place, addend),
            (number, _) => relocations.add(at, kind, number, addend),
        }
    }

    fn write_data(&mut self, data: &Data, relocations: &mut Relocations) {
        let start = self.elf.out.len();
        self.elf.out.extend_from_slice(&data.bytes);
        self.elf.out.resize(start + data.size.max(1) as usize, 0);
        for it in &data.relocations {
            self.relocate(relocations, start + it.offset as usize, R_X86_64_64, it.target, it.addend);
        }
    }

    fn write_code(&mut self, code: &Code, place: Place, relocations: &mut Relocations) {
        let start = self.elf.out.len();
        self.elf.out.extend_from_slice(&code.bytes);
        for reference in &code.references {
            let (at, symbol) = (start + reference.offset as usize, reference.symbol());
            let target = &self.members.list[self.members.index_of(symbol)];
            let bound_here = target.place.filter(|_| self.settings.for_executable || target.is_hidden());
            let kind = match (reference.field, bound_here) {
                // A function in this very section is this one's equal, even if the linker picks another for its name.
                (Field::Call, Some(callee))
                    if callee.section == place.section && target.linkage() != Some(Linkage::Replaceable) =>
                {
                    let distance = callee.offset.wrapping_sub(place.offset + u64::from(reference.offset) + 4);
                    self.elf.out.patch_u32(at, distance as u32);
                    continue;
                }
                (Field::Indirect, _) => {
                    relocations.add_place(at, R_X86_64_PC32, self.layout.cells[&symbol], 0);
                    continue;
                }
                (Field::Call, _) => R_X86_64_PLT32,
                (Field::Address, Some(_)) => {
                    self.elf.out[at - 2] = LOAD_ADDRESS;
                    R_X86_64_PC32
                }
                (Field::Address, None) => R_X86_64_REX_GOTPCRELX,
                (Field::ThreadOffset, _) => R_X86_64_GOTTPOFF,
                (Field::ThreadDescriptor, _) => R_X86_64_TLSGD,
            };
            self.relocate(relocations, at, kind, symbol, -4);
        }
    }
}

fn describe(member: &Member<'_>) -> ElfSymbol {
    let binding = match member.linkage() {
        _ if member.is_local() => STB_LOCAL,
        Some(Linkage::Mergeable | Linkage::Replaceable | Linkage::Borrowed) if member.place.is_some() => STB_WEAK,
        None if member.symbol.is_optional() => STB_WEAK,
        _ => STB_GLOBAL,
    };
    let kind = match member.symbol.kind() {
        SymbolKind::ThreadLocal => STT_TLS,
        _ if member.place.is_none() => STT_NOTYPE,
        SymbolKind::Function => STT_FUNC,
        SymbolKind::Data => STT_OBJECT,
    };
    let size = match member.content() {
        Some(Content::Code(code)) => code.size.into(),
        Some(Content::Data(data)) => data.size,
        _ => 0,
    };
    ElfSymbol { binding, kind, is_hidden: member.is_hidden() && !member.is_local(), place: member.place, size }
}
