//! `.eh_frame`: how to find each function's caller. Every frame hangs from RBP and saves no other register.

use gimli::X86_64;
use gimli::constants::{
    DW_CFA_advance_loc, DW_CFA_advance_loc4, DW_CFA_def_cfa, DW_CFA_def_cfa_offset, DW_CFA_def_cfa_register,
    DW_CFA_nop, DW_CFA_offset, DW_EH_PE_indirect, DW_EH_PE_pcrel, DW_EH_PE_sdata4,
};
use martite_machine::Symbol;
use object::elf::R_X86_64_PC32;
use rustc_hash::FxHashMap;

use super::{Place, Relocations};
use crate::bytes::Bytes;
use crate::code::Code;

const RELATIVE: u8 = DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0;
const RBP: u8 = X86_64::RBP.0 as u8;
const RSP: u8 = X86_64::RSP.0 as u8;
const RETURN_ADDRESS: u8 = X86_64::RA.0 as u8;
/// What `push rbp; mov rbp, rsp` does, and its length.
const PROLOGUE: [u8; 8] = [
    DW_CFA_advance_loc.0 | 1,
    DW_CFA_def_cfa_offset.0,
    16,
    DW_CFA_offset.0 | RBP,
    2,
    DW_CFA_advance_loc.0 | 3,
    DW_CFA_def_cfa_register.0,
    RBP,
];
const PROLOGUE_SIZE: u32 = 4;

/// `cell_of` gives the place of a pointer to a personality routine.
pub(super) fn write<'a>(
    out: &mut Vec<u8>,
    functions: impl Iterator<Item = (&'a Code, Place)>,
    cell_of: impl Fn(Symbol) -> Place,
    relocations: &mut Relocations,
) {
    let mut common_entries = FxHashMap::default();
    for (code, place) in functions {
        let personality = code.handlers.map(|handlers| handlers.personality);
        let common = *common_entries
            .entry(personality)
            .or_insert_with(|| write_common(out, personality.map(&cell_of), relocations));
        let start = out.len();
        out.put_u32(0);
        out.put_u32((start + 4 - common) as u32);
        put_relative(out, place, 0, relocations);
        out.put_u32(code.size);
        out.push(if code.handlers.is_some() { 4 } else { 0 });
        if let Some(handlers) = code.handlers {
            put_relative(out, place, handlers.table, relocations);
        }
        out.extend_from_slice(&PROLOGUE);
        let mut position = PROLOGUE_SIZE;
        for &at in &code.returns {
            match at - position {
                distance @ 0..64 => out.push(DW_CFA_advance_loc.0 | distance as u8),
                distance => {
                    out.push(DW_CFA_advance_loc4.0);
                    out.put_u32(distance);
                }
            }
            out.extend_from_slice(&[DW_CFA_def_cfa.0, RSP, 8]);
            position = at + 1;
            if position < code.size {
                out.extend_from_slice(&[DW_CFA_advance_loc.0 | 1, DW_CFA_def_cfa.0, RBP, 16]);
            }
        }
        close_entry(out, start);
    }
}

fn put_relative(out: &mut Vec<u8>, place: Place, offset: u32, relocations: &mut Relocations) {
    relocations.add_place(out.len(), R_X86_64_PC32, place, offset.into());
    out.put_u32(0);
}

fn close_entry(out: &mut Vec<u8>, start: usize) {
    out.pad_to(8, DW_CFA_nop.0);
    out.close_length(start);
}

/// Writes a Common Information Entry, and gives where it starts.
fn write_common(out: &mut Vec<u8>, personality: Option<Place>, relocations: &mut Relocations) -> usize {
    let start = out.len();
    // Its length, its mark and its version.
    out.extend_from_slice(&[0, 0, 0, 0, 0, 0, 0, 0, 1]);
    out.put_string(if personality.is_some() { "zPLR" } else { "zR" });
    out.put_unsigned(1u8);
    out.put_signed(-8);
    out.push(RETURN_ADDRESS);
    match personality {
        Some(cell) => {
            out.extend_from_slice(&[7, DW_EH_PE_indirect.0 | RELATIVE]);
            put_relative(out, cell, 0, relocations);
            out.extend_from_slice(&[RELATIVE, RELATIVE]);
        }
        None => out.extend_from_slice(&[1, RELATIVE]),
    }
    out.extend_from_slice(&[DW_CFA_def_cfa.0, RSP, 8, DW_CFA_offset.0 | RETURN_ADDRESS, 1]);
    close_entry(out, start);
    start
}
