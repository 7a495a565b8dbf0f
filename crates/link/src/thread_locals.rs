//! Mends the places of thread-local variables in DWARF.
//!
//! wild 0.10 counts them from the end of the thread's block, and debuggers from its start. D's globals are thread-local
//! by default, so gdb would show wrong values for most of them.

use std::error::Error;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use object::elf::{FileHeader64, PT_TLS};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as Le, ReadCache};

/// The length of an expression of two operations, and `DW_OP_const8u`.
const BEFORE: [u8; 2] = [10, 0x0E];
/// `DW_OP_GNU_push_tls_address` and `DW_OP_form_tls_address`.
const AFTER: [u8; 2] = [0xE0, 0x9B];
const NEGATIVE_HALF: [u8; 4] = [0xFF; 4];

pub(crate) fn mend(path: &Path) -> Result<(), Box<dyn Error>> {
    let file = File::options().read(true).write(true).open(path)?;
    let cache = ReadCache::new(&file);
    let header = FileHeader64::<Le>::parse(&cache)?;
    let block = header.program_headers(Le, &cache)?.iter().find(|segment| segment.p_type(Le) == PT_TLS);
    let info = header.sections(Le, &cache)?.section_by_name(Le, b".debug_info");
    let (Some(block), Some((_, info))) = (block, info) else { return Ok(()) };
    let size = block.p_memsz(Le).next_multiple_of(block.p_align(Le).max(1));
    for (at, offset) in mended_offsets(info.data(Le, &cache)?, size) {
        file.write_all_at(&offset.to_le_bytes(), info.sh_offset(Le) + at as u64)?;
    }
    Ok(())
}

/// Where each wrong offset is, and what it should be. Nothing else in `.debug_info` has these eleven bytes' form.
fn mended_offsets(info: &[u8], size: u64) -> Vec<(usize, u64)> {
    let mut found = Vec::new();
    for operation in AFTER {
        for half in memchr::memmem::find_iter(info, &[&NEGATIVE_HALF[..], &[operation]].concat()) {
            let Some((before, field)) = half.checked_sub(6).and_then(|start| info[start..].split_first_chunk()) else {
                continue;
            };
            let offset = field.first_chunk().map(|&bytes| u64::from_le_bytes(bytes).wrapping_add(size));
            found.extend(offset.filter(|&offset| *before == BEFORE && offset <= size).map(|offset| (half - 4, offset)));
        }
    }
    found
}
