//! Writes a relocatable ELF file front to back, with no second copy of its contents.

use object::LittleEndian as Le;
use object::elf::{
    self, FileHeader64, Rela64, RelocationType, SectionFlags, SectionHeader64, SectionType, Sym64, SymbolSection,
};
use object::endian::{I64, U16, U32, U64};
use object::pod::{bytes_of, bytes_of_slice};
use rustc_hash::FxHashMap;

use crate::bytes::Bytes;

/// The sections that others name by number come first.
const SYMBOLS: u32 = 1;
const SYMBOL_NAMES: u32 = 2;
const SECTION_NAMES: u32 = 3;
const FIRST_FREE_SECTION: usize = 4;
/// The null symbol and the file's name come first.
const FIRST_SECTION_SYMBOL: u32 = 2;

/// A section that symbols and relocations can refer to before it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SectionId(pub u32);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub section: SectionId,
    pub offset: u64,
}

pub(super) struct Header<'a> {
    pub name: &'a str,
    pub kind: SectionType,
    pub flags: SectionFlags,
    pub align: u64,
}

impl Header<'_> {
    pub fn has_bytes(&self) -> bool {
        self.kind != elf::SHT_NOBITS
    }
}

pub(super) struct ElfSymbol {
    pub binding: elf::SymbolBind,
    pub kind: elf::SymbolType,
    pub is_hidden: bool,
    pub place: Option<Place>,
    pub size: u64,
}

/// Those of the section being written, by their offsets in the file.
#[derive(Default)]
pub(crate) struct Relocations(Vec<Rela64<Le>>);

impl Relocations {
    pub fn add(&mut self, at: usize, kind: RelocationType, symbol: u32, addend: i64) {
        let r_info = Rela64::r_info(Le, false, symbol, kind);
        self.0.push(Rela64 { r_offset: U64::new(Le, at as u64), r_info, r_addend: I64::new(Le, addend) });
    }

    pub fn add_place(&mut self, at: usize, kind: RelocationType, place: Place, addend: i64) {
        self.add(at, kind, FIRST_SECTION_SYMBOL + place.section.0, addend.wrapping_add_unsigned(place.offset));
    }
}

pub(super) struct Writer {
    pub out: Vec<u8>,
    headers: Vec<SectionHeader64<Le>>,
    /// By `SectionId`: its place among the headers.
    numbers: Vec<u32>,
    symbols: Vec<(Sym64<Le>, Option<SectionId>)>,
    local_symbols: usize,
    section_names: Vec<u8>,
    /// The offset of each name after `.rela`, which serves both the section and its relocations.
    known_names: FxHashMap<String, u32>,
    /// Where the symbols' names end. They are the file's first contents.
    names_end: usize,
}

const NAMES_START: usize = size_of::<FileHeader64<Le>>();
const RELOCATIONS_PREFIX: &str = ".rela";

impl Writer {
    /// All symbols must be added, the local ones first, before any section is opened.
    pub fn new(file: &str, sections: usize) -> Self {
        let mut writer = Writer {
            out: vec![0; NAMES_START],
            headers: Vec::new(),
            numbers: vec![0; sections],
            symbols: Vec::new(),
            local_symbols: 0,
            section_names: vec![0],
            known_names: FxHashMap::default(),
            names_end: 0,
        };
        let empty = Header { name: "", kind: elf::SHT_NULL, flags: SectionFlags(0), align: 0 };
        writer.headers = vec![writer.header(&empty, 0, 0); FIRST_FREE_SECTION];
        writer.headers[0].sh_name = U32::new(Le, 0);
        writer.out.push(0);
        let local = |kind, place| ElfSymbol { binding: elf::STB_LOCAL, kind, is_hidden: false, place, size: 0 };
        writer.add_symbol(["", ""], local(elf::STT_NOTYPE, None));
        writer.add_symbol([file, ""], local(elf::STT_FILE, None));
        for section in (0..sections as u32).map(SectionId) {
            writer.add_symbol(["", ""], local(elf::STT_SECTION, Some(Place { section, offset: 0 })));
        }
        writer
    }

    /// The name comes in two parts.
    pub fn add_symbol(&mut self, name: [&str; 2], symbol: ElfSymbol) -> u32 {
        let name_offset = if name[0].is_empty() { 0 } else { self.out.len() - NAMES_START };
        if name_offset != 0 {
            self.out.extend_from_slice(name[0].as_bytes());
            self.out.put_string(name[1]);
        }
        self.names_end = self.out.len();
        let visibility = if symbol.is_hidden { elf::STV_HIDDEN } else { elf::STV_DEFAULT };
        let entry = Sym64 {
            st_name: U32::new(Le, name_offset as u32),
            st_info: elf::SymbolInfo::new(symbol.binding, symbol.kind),
            st_other: elf::SymbolOther(0).with_visibility(visibility),
            st_shndx: U16::new(Le, if symbol.kind == elf::STT_FILE { elf::SHN_ABS } else { elf::SHN_UNDEF }),
            st_value: U64::new(Le, symbol.place.map_or(0, |place| place.offset)),
            st_size: U64::new(Le, symbol.size),
        };
        self.symbols.push((entry, symbol.place.map(|place| place.section)));
        self.local_symbols += usize::from(symbol.binding == elf::STB_LOCAL);
        self.symbols.len() as u32 - 1
    }

    fn name(&mut self, name: &str) -> u32 {
        if let Some(&offset) = self.known_names.get(name) {
            return offset;
        }
        self.section_names.extend_from_slice(RELOCATIONS_PREFIX.as_bytes());
        let offset = self.section_names.len() as u32;
        self.section_names.put_string(name);
        self.known_names.insert(name.to_owned(), offset);
        offset
    }

    fn header(&mut self, header: &Header<'_>, start: usize, end: usize) -> SectionHeader64<Le> {
        let entry_size = match header.kind {
            elf::SHT_RELA => size_of::<Rela64<Le>>(),
            elf::SHT_SYMTAB => size_of::<Sym64<Le>>(),
            elf::SHT_GROUP | elf::SHT_SYMTAB_SHNDX => 4,
            _ => 0,
        };
        let refers_to_symbols = matches!(header.kind, elf::SHT_RELA | elf::SHT_GROUP | elf::SHT_SYMTAB_SHNDX);
        SectionHeader64 {
            sh_name: U32::new(
                Le,
                self.name(header.name) - if header.kind == elf::SHT_RELA { RELOCATIONS_PREFIX.len() as u32 } else { 0 },
            ),
            sh_type: U32::new(Le, header.kind),
            sh_flags: U64::new(Le, header.flags),
            sh_addr: U64::new(Le, 0),
            sh_offset: U64::new(Le, start as u64),
            sh_size: U64::new(Le, (end - start) as u64),
            sh_link: U32::new(Le, if refers_to_symbols { SYMBOLS } else { 0 }),
            sh_info: U32::new(Le, 0),
            sh_addralign: U64::new(Le, header.align),
            sh_entsize: U64::new(Le, entry_size as u64),
        }
    }

    /// Gives the offset in the file at which the section's contents are to be appended.
    pub fn open(&mut self, header: &Header<'_>) -> usize {
        self.out.pad_to(header.align.clamp(1, 16) as usize, 0);
        self.out.len()
    }

    /// Writes a whole section that only the linker reads.
    fn table(&mut self, header: &Header<'_>, info: u32, contents: &[u8]) -> SectionHeader64<Le> {
        let start = self.open(header);
        self.out.extend_from_slice(contents);
        SectionHeader64 { sh_info: U32::new(Le, info), ..self.header(header, start, self.out.len()) }
    }

    /// Ends a section, and empties `relocations`. `group` is the symbol that names its COMDAT group.
    pub fn close(
        &mut self,
        id: Option<SectionId>,
        header: &Header<'_>,
        start: usize,
        group: Option<u32>,
        relocations: &mut Relocations,
    ) {
        let in_group = if group.is_some() { elf::SHF_GROUP } else { SectionFlags(0) };
        let section = self.header(&Header { flags: header.flags | in_group, ..*header }, start, self.out.len());
        let number = self.headers.len() as u32 + u32::from(group.is_some());
        if let Some(symbol) = group {
            let words = [elf::GRP_COMDAT.0, number, number + 1].map(|word| U32::new(Le, word));
            let header = Header { name: ".group", kind: elf::SHT_GROUP, flags: SectionFlags(0), align: 4 };
            let group =
                self.table(&header, symbol, bytes_of_slice(&words[..2 + usize::from(!relocations.0.is_empty())]));
            self.headers.push(group);
        }
        self.headers.push(section);
        if let Some(id) = id {
            self.numbers[id.0 as usize] = number;
        }
        if !relocations.0.is_empty() {
            relocations.0.iter_mut().for_each(|it| it.r_offset.set(Le, it.r_offset.get(Le) - start as u64));
            let header =
                Header { name: header.name, kind: elf::SHT_RELA, flags: elf::SHF_INFO_LINK | in_group, align: 8 };
            let table = self.table(&header, number, bytes_of_slice(&relocations.0));
            self.headers.push(table);
            relocations.0.clear();
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        let plain = |name, kind, align| Header { name, kind, flags: SectionFlags(0), align };
        // Its presence says that the stack need not be executable.
        let stack_note = self.table(&plain(".note.GNU-stack", elf::SHT_PROGBITS, 1), 0, &[]);
        self.headers.push(stack_note);

        let number_of = |section: Option<SectionId>| section.map(|section| self.numbers[section.0 as usize]);
        let (mut symbols, mut large_numbers) =
            (Vec::with_capacity(self.symbols.len()), Vec::with_capacity(self.symbols.len()));
        for &(mut symbol, section) in &self.symbols {
            number_of(section).into_iter().for_each(|number| symbol.st_shndx.set(Le, SymbolSection::new(number)));
            large_numbers.push(U32::new(
                Le,
                number_of(section).filter(|_| symbol.st_shndx.get(Le) == elf::SHN_XINDEX).unwrap_or(0),
            ));
            symbols.push(symbol);
        }
        if large_numbers.iter().any(|number| number.get(Le) != 0) {
            let table =
                self.table(&plain(".symtab_shndx", elf::SHT_SYMTAB_SHNDX, 4), 0, bytes_of_slice(&large_numbers));
            self.headers.push(table);
        }
        let table =
            self.table(&plain(".symtab", elf::SHT_SYMTAB, 8), self.local_symbols as u32, bytes_of_slice(&symbols));
        self.headers[SYMBOLS as usize] = SectionHeader64 { sh_link: U32::new(Le, SYMBOL_NAMES), ..table };
        self.headers[SYMBOL_NAMES as usize] =
            self.header(&plain(".strtab", elf::SHT_STRTAB, 1), NAMES_START, self.names_end);
        self.name(".shstrtab");
        let names = std::mem::take(&mut self.section_names);
        self.headers[SECTION_NAMES as usize] = self.table(&plain(".shstrtab", elf::SHT_STRTAB, 1), 0, &names);

        // A count that does not fit the file's header goes in the null section.
        let total = self.headers.len() as u64;
        let count = u16::try_from(total).ok().filter(|&count| count < elf::SHN_LORESERVE);
        self.headers[0].sh_size.set(Le, if count.is_some() { 0 } else { total });
        self.out.pad_to(8, 0);
        let header = file_header(self.out.len(), count.unwrap_or(0));
        self.out.extend_from_slice(bytes_of_slice(&self.headers));
        self.out[..NAMES_START].copy_from_slice(bytes_of(&header));
        self.out
    }

    /// For a section that takes more room in memory than in the file.
    pub fn set_size(&mut self, id: SectionId, size: u64) {
        self.headers[self.numbers[id.0 as usize] as usize].sh_size.set(Le, size);
    }
}

fn file_header(headers_offset: usize, count: u16) -> FileHeader64<Le> {
    FileHeader64 {
        e_ident: elf::Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            // `SHF_GNU_RETAIN` is GNU's extension.
            os_abi: elf::ELFOSABI_GNU,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(Le, elf::ET_REL),
        e_machine: U16::new(Le, elf::EM_X86_64),
        e_version: U32::new(Le, elf::EV_CURRENT.0.into()),
        e_entry: U64::new(Le, 0),
        e_phoff: U64::new(Le, 0),
        e_shoff: U64::new(Le, headers_offset as u64),
        e_flags: U32::new(Le, elf::FileFlags(0)),
        e_ehsize: U16::new(Le, NAMES_START as u16),
        e_phentsize: U16::new(Le, 0),
        e_phnum: U16::new(Le, 0),
        e_shentsize: U16::new(Le, size_of::<SectionHeader64<Le>>() as u16),
        e_shnum: U16::new(Le, count),
        e_shstrndx: U16::new(Le, SymbolSection::new(SECTION_NAMES)),
    }
}
