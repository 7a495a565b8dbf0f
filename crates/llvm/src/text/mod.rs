//! Writes a unit as LLVM's textual IR.

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $out, format_args!($($format)*));
    }};
}

mod call;
mod data;
mod debug;
mod function;
mod spelling;

use std::hash::BuildHasher;

use martite_machine::{Body, Definition, Linkage, Mutability, Signature, Startup, Symbol, SymbolKind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::units::{Graph, Placement, Unit};
use crate::{FramePointers, Optimization, Relocation, Settings, Target};
use debug::Metadata;
use spelling::{Escaped, Name, ParameterTypes, Results};

struct UnitWriter<'a> {
    graph: &'a Graph<'a>,
    unit: &'a Unit,
    target: &'a Target,
    settings: &'a Settings,
    out: String,
    /// Declarations of intrinsics, and functions written in LLVM's IR.
    appendix: String,
    appended: FxHashSet<String>,
    /// The signature of the first call to each symbol, which a declaration then takes.
    called_as: FxHashMap<Symbol, &'a Signature>,
    metadata: Option<Metadata<'a>>,
    /// Sets promoted names apart from those of other objects.
    object_key: u64,
}

pub(crate) fn write_unit(graph: &Graph<'_>, unit: &Unit, target: &Target, settings: &Settings) -> String {
    let name = &graph.program.objects[unit.object.0 as usize];
    let mut writer = UnitWriter {
        graph,
        unit,
        target,
        settings,
        out: String::with_capacity(unit.size * 80),
        appendix: String::new(),
        appended: FxHashSet::default(),
        called_as: FxHashMap::default(),
        metadata: settings.debug_directory.as_deref().map(|folder| {
            Metadata::new(&graph.program.debug.types, target.pointer_size, name, folder, settings.optimizes())
        }),
        object_key: FxBuildHasher.hash_one(name),
    };
    put!(writer.out, "source_filename = \"{}\"\n", Escaped(name.as_bytes()));
    put!(writer.out, "target datalayout = \"{}\"\n", target.data_layout);
    put!(writer.out, "target triple = \"{}\"\n", Escaped(target.triple.as_bytes()));
    for &(index, placement) in &unit.members {
        let definition = &graph.program.definitions[index];
        match &definition.body {
            Body::Function(function) => writer.write_function(definition, placement, function),
            Body::Data(data) => writer.write_data(definition, placement, data),
            Body::Taken(_) => unreachable!("another back end has it"),
        }
    }
    writer.write_declarations();
    writer.write_lists();
    writer.write_attributes_and_flags();
    writer.out + &writer.appendix
}

impl<'a> UnitWriter<'a> {
    fn name(&self, symbol: Symbol) -> Name {
        Name {
            sigil: '@',
            text: symbol.name(),
            suffix: self.unit.promoted.contains(&symbol).then_some(self.object_key),
        }
    }

    fn members(&self) -> impl Iterator<Item = (&'a Definition, Placement)> + use<'a> {
        let definitions = &self.graph.program.definitions;
        self.unit.members.iter().map(|&(index, placement)| (&definitions[index], placement))
    }

    fn startups(&self, list: &'a [Startup]) -> impl Iterator<Item = &'a Startup> + use<'a> {
        let unit = self.unit;
        list.iter().filter(move |startup| unit.is_first && startup.object == unit.object)
    }

    fn visibility(&self, definition: &Definition) -> &'static str {
        match definition.linkage {
            Linkage::Borrowed => "",
            _ if definition.hidden || definition.linkage == Linkage::Private => "hidden ",
            _ if self.settings.for_executable => "dso_local ",
            _ => "",
        }
    }

    /// Starts a definition's line with its comdat, if it has one, and gives its linkage and visibility.
    fn open_definition(&mut self, definition: &Definition, placement: Placement) -> (&'static str, &'static str) {
        if self.has_comdat(placement) {
            let name = Name { sigil: '$', ..self.name(definition.symbol) };
            put!(self.out, "{name} = comdat any\n");
        }
        let linkage = match placement {
            Placement::Internal => return ("internal ", ""),
            Placement::Literal => return ("private ", ""),
            Placement::External => "",
            Placement::Weak => "weak ",
            Placement::WeakOdr => "weak_odr ",
            Placement::LinkOnceOdr => "linkonce_odr ",
            Placement::AvailableExternally => "available_externally ",
        };
        (linkage, self.visibility(definition))
    }

    fn has_comdat(&self, placement: Placement) -> bool {
        matches!(placement, Placement::WeakOdr | Placement::LinkOnceOdr) && self.target.has_comdats()
    }

    /// Writes a definition's section and comdat. Its own section lets the linker drop it, and LLVM's C API has no
    /// switch for that; a comdat brings one anyway.
    fn write_section(&mut self, definition: &Definition, placement: Placement, separator: &str, family: &str) {
        let occupies_space = !matches!(placement, Placement::AvailableExternally | Placement::Literal);
        if let Some(section) = &definition.section {
            put!(self.out, "{separator}section \"{}\"", Escaped(section.as_bytes()));
        } else if occupies_space && self.target.is_elf() && !self.has_comdat(placement) {
            put!(self.out, "{separator}section \"{family}.{}\"", definition.symbol.index());
        }
        if self.has_comdat(placement) {
            put!(self.out, "{separator}comdat");
        }
    }

    fn write_declarations(&mut self) {
        let mut known: FxHashSet<Symbol> = self.members().map(|(definition, _)| definition.symbol).collect();
        let program = self.graph.program;
        let mut used: Vec<Symbol> = self
            .startups(&program.constructors)
            .chain(self.startups(&program.destructors))
            .map(|it| it.function)
            .collect();
        for (definition, _) in self.members() {
            definition.for_each_use(|symbol, _| used.push(symbol));
        }
        for symbol in used {
            if known.insert(symbol) {
                self.write_declaration(symbol);
            }
        }
    }

    fn write_declaration(&mut self, symbol: Symbol) {
        let (name, definition) = (self.name(symbol), self.graph.definition(symbol));
        let linkage = if symbol.is_optional() && definition.is_none() { "extern_weak" } else { "external" };
        let visibility = definition.map_or("", |definition| self.visibility(definition));
        let unknown = Signature::default();
        let (signature, kind) = match definition.map(|definition| &definition.body) {
            Some(Body::Function(function)) => (&function.signature, ""),
            Some(Body::Data(data)) if data.mutability == Mutability::ReadOnly => (&unknown, "constant"),
            _ => (self.called_as.get(&symbol).copied().unwrap_or(&unknown), "global"),
        };
        match symbol.kind() {
            SymbolKind::Function => {
                let (results, parameters) = (Results(&signature.results), ParameterTypes(signature));
                let attributes = if symbol.returns_twice() { " returns_twice" } else { "" };
                put!(self.out, "declare {linkage} {visibility}{results} {name}({parameters}){attributes}\n");
            }
            // An empty array says nothing about the size.
            SymbolKind::Data => put!(self.out, "{name} = {linkage} {visibility}{kind} [0 x i8]\n"),
            SymbolKind::ThreadLocal => put!(self.out, "{name} = {linkage} {visibility}thread_local global [0 x i8]\n"),
        }
    }

    /// Writes the arrays through which LLVM learns of constructors, destructors and retained symbols.
    fn write_lists(&mut self) {
        let (program, outputs) = (self.graph.program, self.settings.outputs);
        let retained =
            self.members().filter(|&(it, placement)| it.retained && placement != Placement::AvailableExternally);
        let mut retained: Vec<_> = retained.map(|(definition, _)| self.name(definition.symbol).to_string()).collect();
        let lists = [
            ("global_ctors", ".init_array", &program.constructors),
            ("global_dtors", ".fini_array", &program.destructors),
        ];
        for (list, section, startups) in lists {
            // Through its C API, LLVM can only put these in `.ctors` and `.dtors`, which few loaders still read.
            if self.target.is_elf() && (outputs.object || outputs.assembly) {
                for startup in self.startups(startups) {
                    let (name, function) = (format!("@.startup.{}", retained.len()), self.name(startup.function));
                    let priority =
                        if startup.priority == u16::MAX { String::new() } else { format!(".{:05}", startup.priority) };
                    let align = self.target.pointer_size;
                    put!(
                        self.out,
                        "{name} = private global ptr {function}, section \"{section}{priority}\", align {align}\n"
                    );
                    retained.push(name);
                }
            } else {
                let entry =
                    |it: &Startup| format!("{{ i32 {}, ptr {}, ptr null }}", it.priority, self.name(it.function));
                let entries = self.startups(startups).map(entry).collect();
                self.write_list(list, "{ i32, ptr, ptr }", entries, "");
            }
        }
        self.write_list("used", "ptr", retained, ", section \"llvm.metadata\"");

        // Assembly may read arguments from their registers, so the optimiser must not think that it knows every use.
        let opaque = self.members().filter(|&(definition, placement)| {
            placement != Placement::AvailableExternally
                && matches!(&definition.body, Body::Function(function) if function.attributes.has_raw_assembly)
        });
        let opaque = opaque.map(|(definition, _)| self.name(definition.symbol).to_string()).collect();
        self.write_list("compiler.used", "ptr", opaque, ", section \"llvm.metadata\"");
    }

    fn write_list(&mut self, name: &str, ty: &str, entries: Vec<String>, section: &str) {
        if !entries.is_empty() {
            let (count, entries) = (entries.len(), entries.join(&format!(", {ty} ")));
            put!(self.out, "@llvm.{name} = appending global [{count} x {ty}] [{ty} {entries}]{section}\n");
        }
    }

    /// Writes the attributes that every function has, unless it says otherwise.
    fn write_common_attributes(&mut self) {
        let settings = self.settings;
        let frame_pointers = match settings.frame_pointers {
            Some(FramePointers::NonLeaf) => "non-leaf",
            Some(FramePointers::None) => "none",
            None if settings.optimizes() => "none",
            Some(FramePointers::All) | None => "all",
        };
        // Some processors forward a store to a load much more slowly if its address has a segment.
        put!(self.out, "uwtable \"indirect-tls-seg-refs\" \"frame-pointer\"=\"{frame_pointers}\"");
        for (key, value) in [("cpu", &self.target.cpu), ("features", &self.target.features)] {
            if !value.is_empty() {
                put!(self.out, " \"target-{key}\"=\"{}\"", Escaped(value.as_bytes()));
            }
        }
    }

    fn write_attributes_and_flags(&mut self) {
        let settings = self.settings;
        self.out.push_str("attributes #0 = { ");
        self.write_common_attributes();
        self.out.push_str(" }\n");

        // The numbers are LLVM's rules for merging a flag: 2 warns, 7 takes the maximum, 8 the minimum.
        let is_position_independent = settings.relocation == Relocation::PositionIndependent;
        let flags = [
            (is_position_independent, "i32 8, !\"PIC Level\", i32 2"),
            (is_position_independent && settings.for_executable, "i32 7, !\"PIE Level\", i32 2"),
            (self.metadata.is_some(), "i32 7, !\"Dwarf Version\", i32 4"),
            (self.metadata.is_some(), "i32 2, !\"Debug Info Version\", i32 3"),
        ];
        let mut list = Vec::new();
        for (index, (_, flag)) in flags.iter().enumerate().filter(|(_, (applies, _))| *applies) {
            put!(self.out, "!{index} = !{{{flag}}}\n");
            list.push(format!("!{index}"));
        }
        put!(self.out, "!llvm.module.flags = !{{{}}}\n", list.join(", "));
        if let Some(metadata) = self.metadata.take() {
            self.out.push_str(&metadata.finish());
        }
    }

    fn size_attributes(&self) -> &'static str {
        match self.settings.optimization {
            Optimization::Size => " optsize",
            Optimization::MinimumSize => " optsize minsize",
            _ => "",
        }
    }
}
