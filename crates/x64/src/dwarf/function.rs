//! What DWARF says of one function: its lines, its scopes and its variables. Workers write this.

use std::ops::Range;
use std::sync::Arc;

use gimli::constants::*;
use martite_machine::{Position, Source, Value, Variable};

use super::entry::{Blank, Entries, Shape};
use crate::bytes::Bytes;

pub(super) const LINE_BASE: i64 = -5;
pub(super) const LINE_RANGE: u8 = 14;
pub(super) const OPCODE_BASE: u8 = 13;

/// How a slot is found from RBP.
pub(crate) enum SlotAddress {
    At(i32),
    StoredAt(i32),
}

pub(crate) struct FunctionDescription {
    pub(super) file: Arc<str>,
    pub(super) module: Arc<str>,
    pub(super) entries: Entries,
    /// A sequence of the line program, from after its address is set.
    pub(super) lines: Box<[u8]>,
    /// For each scope, its ranges of code and then an empty one.
    pub(super) ranges: Box<[Range<u32>]>,
}

/// The size of a list's entry in `.debug_ranges`. A list starts with one that gives the function's address.
pub(super) const RANGE_SIZE: u32 = 16;

/// `positions` says where the code of each source position starts.
pub(crate) fn describe_function(
    source: &Source,
    size: u32,
    positions: &[(u32, Position)],
    address_of: impl Fn(Value) -> SlotAddress,
) -> FunctionDescription {
    let mut entries = Entries::default();
    entries.bytes.reserve(source.name.len() + 32 + 24 * source.variables.len());
    entries.open(if source.result.is_some() { Shape::Function } else { Shape::Procedure });
    entries.text(&source.name).blank(Blank::File).number(source.line);
    entries.blank(Blank::Address).raw(&size.to_le_bytes()).raw(&[1, DW_OP_reg6.0]);
    source.result.into_iter().for_each(|result| _ = entries.ty(result));

    let mut variables = source.variables.iter().peekable();
    let (mut ranges, mut lists) = (Vec::new(), 0);
    let mut open_scopes = Vec::new();
    // Scopes come after their parents, and variables in the order of their scopes.
    for (code, index) in scope_ranges(source, size, positions).into_iter().zip(0..) {
        let (scope, has_code) = (&source.scopes[index as usize], index == 0 || !code.is_empty());
        if has_code && index != 0 {
            while open_scopes.pop_if(|open| *open != scope.parent).is_some() {
                entries.close();
            }
            open_scopes.push(index);
            entries.open(Shape::Scope).blank(Blank::Ranges((ranges.len() + lists) as u32 * RANGE_SIZE));
            ranges.extend(code);
            ranges.push(0..0);
            lists += 1;
        }
        while let Some(variable) = variables.next_if(|variable| variable.scope == index) {
            if has_code {
                describe_variable(&mut entries, variable, address_of(variable.slot));
            }
        }
    }
    (0..=open_scopes.len()).for_each(|_| entries.close());
    let (file, module) = (source.file.clone(), source.module.clone());
    FunctionDescription {
        file,
        module,
        entries,
        lines: line_program(source.line, size, positions),
        ranges: ranges.into(),
    }
}

/// For each scope but the function's own, the code in it and in the scopes within it.
fn scope_ranges(source: &Source, size: u32, positions: &[(u32, Position)]) -> Vec<Vec<Range<u32>>> {
    let mut ranges: Vec<Vec<Range<u32>>> = vec![Vec::new(); source.scopes.len()];
    let ends = positions.iter().skip(1).map(|&(start, _)| start).chain([size]);
    for (&(start, position), end) in
        positions.iter().zip(ends).filter(|&(&(start, _), end)| start < end && source.scopes.len() > 1)
    {
        let mut scope = source.scope_at(position);
        while scope != 0 {
            match ranges[scope as usize].last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => ranges[scope as usize].push(start..end),
            }
            scope = source.scopes[scope as usize].parent;
        }
    }
    ranges
}

fn describe_variable(entries: &mut Entries, variable: &Variable, slot: SlotAddress) {
    entries.open(if variable.is_parameter { Shape::Parameter } else { Shape::Local });
    entries.text(variable.name).number(variable.line).ty(variable.ty);
    let (length_field, bytes) = (entries.bytes.len(), &mut entries.bytes);
    let (SlotAddress::At(offset) | SlotAddress::StoredAt(offset)) = slot;
    bytes.extend_from_slice(&[0, DW_OP_fbreg.0]);
    bytes.put_signed(offset);
    bytes.extend(matches!(slot, SlotAddress::StoredAt(_)).then_some(DW_OP_deref.0));
    for (index, &offset) in variable.path.iter().enumerate() {
        bytes.extend((index != 0).then_some(DW_OP_deref.0));
        if offset != 0 {
            bytes.push(DW_OP_plus_uconst.0);
            bytes.put_unsigned(offset);
        }
    }
    // The longest path still leaves the length one byte.
    bytes[length_field] = (bytes.len() - length_field - 1) as u8;
}

fn line_program(first_line: u32, size: u32, positions: &[(u32, Position)]) -> Box<[u8]> {
    let mut out = Vec::with_capacity(16 + positions.len());
    let (mut address, mut line) = (0, 1);
    let mut add_row = |out: &mut Vec<u8>, at: u32, new_line: u32| {
        let (mut distance, mut change) = (u64::from(at - address), i64::from(new_line) - i64::from(line));
        (address, line) = (at, new_line);
        if !(LINE_BASE..LINE_BASE + i64::from(LINE_RANGE)).contains(&change) {
            out.push(DW_LNS_advance_line.0);
            out.put_signed(std::mem::take(&mut change));
        }
        let special =
            |distance: u64| (change - LINE_BASE) as u64 + u64::from(LINE_RANGE) * distance + u64::from(OPCODE_BASE);
        if special(distance) > 255 {
            out.push(DW_LNS_advance_pc.0);
            out.put_unsigned(std::mem::take(&mut distance));
        }
        out.push(special(distance) as u8);
    };
    add_row(&mut out, 0, first_line);
    let mut last = None;
    for &(at, position) in positions.iter().filter(|&&(at, _)| at < size) {
        if last.is_none_or(|(_, line)| line != position.line) {
            out.extend(last.is_none().then_some(DW_LNS_set_prologue_end.0));
            add_row(&mut out, at, position.line);
            last = Some((at, position.line));
        }
    }
    out.push(DW_LNS_advance_pc.0);
    out.put_unsigned(size - last.map_or(0, |(at, _)| at));
    out.extend_from_slice(&[0, 1, DW_LNE_end_sequence.0]);
    out.into()
}
