//! Writes data as a packed structure of byte runs and pointers.

use martite_machine::{Data, Definition, Mutability, SymbolKind};

use super::UnitWriter;
use super::spelling::Escaped;
use crate::units::Placement;

/// A structure's fields, as the list of their types and the list of their values.
#[derive(Default)]
struct Fields {
    types: String,
    values: String,
}

impl Fields {
    fn push(&mut self, ty: impl std::fmt::Display, value: impl std::fmt::Display) {
        let separator = if self.types.is_empty() { "" } else { ", " };
        put!(self.types, "{separator}{ty}");
        put!(self.values, "{separator}{ty} {value}");
    }

    fn push_bytes(&mut self, data: &Data, start: u64, end: u64) {
        let stored = data.bytes.get(start as usize..data.bytes.len().min(end as usize)).unwrap_or_default();
        let stored = if stored.iter().all(|&byte| byte == 0) { &[] } else { stored };
        if !stored.is_empty() {
            self.push(format_args!("[{} x i8]", stored.len()), format_args!("c\"{}\"", Escaped(stored)));
        }
        let zeros = end - start - stored.len() as u64;
        if zeros != 0 {
            self.push(format_args!("[{zeros} x i8]"), "zeroinitializer");
        }
    }
}

impl UnitWriter<'_> {
    pub(super) fn write_data(&mut self, definition: &Definition, placement: Placement, data: &Data) {
        let mut fields = Fields::default();
        let mut offset = 0;
        for relocation in &data.relocations {
            fields.push_bytes(data, offset, relocation.offset);
            let target = self.name(relocation.target);
            match relocation.addend {
                0 => fields.push("ptr", target),
                addend => fields.push("ptr", format_args!("getelementptr (i8, ptr {target}, i64 {addend})")),
            }
            offset = relocation.offset + self.target.pointer_size;
        }
        fields.push_bytes(data, offset, data.size);

        let is_thread_local = definition.symbol.kind() == SymbolKind::ThreadLocal;
        let is_zero = data.relocations.is_empty() && data.bytes.iter().all(|&byte| byte == 0);
        let (kind, family) = match data.mutability {
            _ if is_thread_local => ("thread_local global", if is_zero { ".tbss" } else { ".tdata" }),
            Mutability::Writable => ("global", if is_zero { ".bss" } else { ".data" }),
            Mutability::ReadOnly if placement == Placement::Literal => ("unnamed_addr constant", ".rodata"),
            Mutability::ReadOnly => ("constant", if data.relocations.is_empty() { ".rodata" } else { ".data.rel.ro" }),
        };
        let (linkage, visibility) = self.open_definition(definition, placement);
        let name = self.name(definition.symbol);
        put!(self.out, "{name} = {linkage}{visibility}{kind} ");
        // LLVM merges and reads through a plain array of bytes more readily than through a structure.
        if data.relocations.is_empty() && !fields.types.is_empty() && !fields.types.contains(',') {
            self.out.push_str(&fields.values);
        } else {
            put!(self.out, "<{{ {} }}> <{{ {} }}>", fields.types, fields.values);
        }
        self.write_section(definition, placement, ", ", family);
        put!(self.out, ", align {}", data.align);
        let global = self.graph.globals.get(&definition.symbol).filter(|_| placement != Placement::AvailableExternally);
        if let (Some(metadata), Some(global)) = (&mut self.metadata, global) {
            put!(self.out, ", !dbg !{}", metadata.global(global));
        }
        self.out.push('\n');
    }
}
