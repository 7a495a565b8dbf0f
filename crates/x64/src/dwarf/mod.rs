//! DWARF 4, which is what druntime reads for its stack traces. An object is one compilation unit.

mod entry;
mod function;
mod types;

use gimli::constants::*;
use martite_machine::{Global, SourceType, SymbolKind, TypeId};
use object::elf::{R_X86_64_32, R_X86_64_64, R_X86_64_DTPOFF64};
use rustc_hash::FxHashMap;

use crate::bytes::Bytes;
use crate::object::{Place, Relocations, SectionId};
use entry::{Blank, Entries, Shape};
pub(crate) use function::{FunctionDescription, SlotAddress, describe_function};
use function::{LINE_BASE, LINE_RANGE, OPCODE_BASE};

const VERSION: u16 = 4;
const ABBREVIATIONS: SectionId = SectionId(0);
const LINES: SectionId = SectionId(1);
const RANGES: SectionId = SectionId(2);
const INFO: SectionId = SectionId(3);
pub(crate) const SECTIONS: usize = 4;

pub(crate) struct Unit<'a> {
    pub name: &'a str,
    pub directory: &'a str,
    pub types: &'a [SourceType],
    pub functions: Vec<(&'a FunctionDescription, Place)>,
    /// Each with its number in the symbol table.
    pub globals: Vec<(&'a Global, u32)>,
    /// The sections of code, and their sizes.
    pub code: Vec<(SectionId, u64)>,
}

/// Appends a section's contents to the file.
type Fill<'a> = &'a mut dyn FnMut(&mut Vec<u8>, &mut Relocations);

/// `section` writes a section of the given name.
pub(crate) fn write_unit(unit: &Unit<'_>, section: &mut dyn FnMut(SectionId, &str, Fill<'_>)) {
    let mut files = Files::default();
    let names = unit.functions.iter().map(|(it, _)| &*it.file).chain(unit.globals.iter().map(|(it, _)| &*it.file));
    let numbers: Vec<u32> = names.map(|name| files.number(name)).collect();
    let mut range_offsets = Vec::new();
    section(ABBREVIATIONS, ".debug_abbrev", &mut |out, _| entry::write_abbreviations(out));
    section(LINES, ".debug_line", &mut |out, relocations| write_lines(unit, &files, &numbers, out, relocations));
    section(RANGES, ".debug_ranges", &mut |out, relocations| range_offsets = write_ranges(unit, out, relocations));
    section(INFO, ".debug_info", &mut |out, relocations| {
        let start = out.len();
        InfoWriter { out, relocations, start, module: None, type_fields: Vec::new() }.write(
            unit,
            &numbers,
            &range_offsets,
        );
    });
}

#[derive(Default)]
struct Files<'a> {
    names: Vec<&'a str>,
    numbers: FxHashMap<&'a str, u32>,
}

impl<'a> Files<'a> {
    fn number(&mut self, name: &'a str) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() as u32
        })
    }
}

fn put_address(out: &mut Vec<u8>, relocations: &mut Relocations, place: Place) {
    relocations.add_place(out.len(), R_X86_64_64, place, 0);
    out.put_u64(0);
}

fn write_lines(unit: &Unit<'_>, files: &Files<'_>, numbers: &[u32], out: &mut Vec<u8>, relocations: &mut Relocations) {
    let start = out.len();
    out.put_u32(0);
    out.put_u16(VERSION);
    out.put_u32(0);
    // One byte and one operation to an instruction, and every row is a statement.
    out.extend_from_slice(&[1, 1, 1, LINE_BASE as u8, LINE_RANGE, OPCODE_BASE]);
    // How many operands each standard opcode takes, then no folders.
    out.extend_from_slice(&[0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0]);
    for name in &files.names {
        out.put_string(name);
        out.extend_from_slice(&[0; 3]);
    }
    out.push(0);
    out.close_length(start + 6);
    for (&(function, place), &file) in unit.functions.iter().zip(numbers) {
        out.push(DW_LNS_set_file.0);
        out.put_unsigned(file);
        out.extend_from_slice(&[0, 9, DW_LNE_set_address.0]);
        put_address(out, relocations, place);
        out.extend_from_slice(&function.lines);
    }
    out.close_length(start);
}

/// The unit's own list comes first. Gives where each function's lists start.
fn write_ranges(unit: &Unit<'_>, out: &mut Vec<u8>, relocations: &mut Relocations) -> Vec<u64> {
    let start = out.len();
    for &(section, size) in &unit.code {
        [0, size].into_iter().for_each(|offset| put_address(out, relocations, Place { section, offset }));
    }
    out.extend_from_slice(&[0; 16]);
    let write_lists = |&(function, place): &(&FunctionDescription, Place)| {
        let offset = (out.len() - start) as u64;
        for list in function.ranges.split_inclusive(|range| range.end == 0) {
            out.put_u64(u64::MAX);
            put_address(out, relocations, place);
            list.iter().flat_map(|range| [range.start, range.end]).for_each(|offset| out.put_u64(offset.into()));
        }
        offset
    };
    unit.functions.iter().map(write_lists).collect()
}

struct InfoWriter<'a> {
    out: &'a mut Vec<u8>,
    relocations: &'a mut Relocations,
    /// Where the unit starts in `out`.
    start: usize,
    /// The module whose entry is open.
    module: Option<&'a str>,
    /// The fields that wait for a type's offset.
    type_fields: Vec<(usize, TypeId)>,
}

/// What the blanks of a function or a global stand for.
#[derive(Clone, Copy, Default)]
struct Context {
    file: u32,
    place: Option<Place>,
    ranges: u64,
}

impl<'a> InfoWriter<'a> {
    fn put_offset(&mut self, section: SectionId) {
        self.relocations.add_place(self.out.len(), R_X86_64_32, Place { section, offset: 0 }, 0);
        self.out.put_u32(0);
    }

    fn append(&mut self, entries: &Entries, context: Context) {
        let start = self.out.len();
        self.out.extend_from_slice(&entries.bytes);
        for &(offset, blank) in &entries.blanks {
            let at = start + offset as usize;
            match blank {
                Blank::Type(ty) => self.type_fields.push((at, ty)),
                Blank::File => self.out.patch_u32(at, context.file),
                Blank::Address => {
                    self.relocations.add_place(at, R_X86_64_64, context.place.expect("it is a function"), 0)
                }
                Blank::Ranges(list) => {
                    self.relocations.add_place(
                        at,
                        R_X86_64_32,
                        Place { section: RANGES, offset: context.ranges },
                        list.into(),
                    );
                }
            }
        }
    }

    /// A debugger looks up a plain name in the module of the function that it has stopped in.
    fn enter(&mut self, module: Option<&'a str>) {
        if module != self.module {
            self.out.extend(self.module.map(|_| 0));
            if let Some(name) = module {
                self.append(Entries::default().open(Shape::Module).text(name), Context::default());
            }
            self.module = module;
        }
    }

    fn write(mut self, unit: &'a Unit<'_>, files: &[u32], range_offsets: &[u64]) {
        self.out.put_u32(0);
        self.out.put_u16(VERSION);
        self.put_offset(ABBREVIATIONS);
        self.out.push(8);
        let mut head = Entries::default();
        head.open(Shape::Unit).text("martite").raw(&DW_LANG_D.0.to_le_bytes()).text(unit.name).text(unit.directory);
        self.append(&head, Context::default());
        self.put_offset(LINES);
        self.out.put_u64(0);
        self.put_offset(RANGES);
        let (function_files, global_files) = files.split_at(unit.functions.len());
        for ((&(function, place), &file), &ranges) in unit.functions.iter().zip(function_files).zip(range_offsets) {
            self.enter(Some(&function.module));
            self.append(&function.entries, Context { file, place: Some(place), ranges });
        }
        for (&(global, symbol), &file) in unit.globals.iter().zip(global_files) {
            self.write_global(global, symbol, file);
        }
        self.enter(None);
        self.write_types(unit.types);
        self.out.push(0);
        self.out.close_length(self.start);
    }

    fn write_global(&mut self, global: &'a Global, symbol: u32, file: u32) {
        let mut entries = Entries::default();
        entries.open(Shape::Global).text(&global.name).blank(Blank::File).number(global.line).ty(global.ty);
        let is_thread_local = global.symbol.kind() == SymbolKind::ThreadLocal;
        entries.raw(if is_thread_local { &[10, DW_OP_const8u.0] } else { &[9, DW_OP_addr.0] });
        self.enter(Some(&global.module));
        self.append(&entries, Context { file, ..Context::default() });
        self.relocations.add(self.out.len(), if is_thread_local { R_X86_64_DTPOFF64 } else { R_X86_64_64 }, symbol, 0);
        self.out.put_u64(0);
        self.out.extend(is_thread_local.then_some(DW_OP_GNU_push_tls_address.0));
    }

    /// Writes the types that have been referred to, and those that they refer to.
    fn write_types(&mut self, types: &[SourceType]) {
        let mut offsets: FxHashMap<TypeId, u32> = FxHashMap::default();
        let mut entries = Entries::default();
        while let Some((at, ty)) = self.type_fields.pop() {
            let offset = *offsets.entry(ty).or_insert_with(|| {
                let offset = self.out.len() - self.start;
                entries.bytes.clear();
                entries.blanks.clear();
                types::describe_type(&mut entries, &types[ty.0 as usize]);
                self.append(&entries, Context::default());
                offset as u32
            });
            self.out.patch_u32(at, offset);
        }
    }
}
