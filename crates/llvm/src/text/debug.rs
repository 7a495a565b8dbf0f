//! The metadata from which LLVM makes DWARF line tables.

use std::sync::Arc;

use martite_machine::{Position, Source};
use rustc_hash::FxHashMap;

use super::spelling::Escaped;

/// The number of a metadata node. Those below `COMPILE_UNIT` are the module's flags.
pub(super) type Node = u32;

const COMPILE_UNIT: Node = 8;
const FUNCTION_TYPE: Node = 9;

pub(super) struct LineTables {
    text: String,
    next: Node,
    directory: String,
    optimized: bool,
    files: FxHashMap<Arc<str>, Node>,
}

impl LineTables {
    pub fn new(name: &str, directory: &str, optimized: bool) -> Self {
        let directory = Escaped(directory.as_bytes()).to_string();
        let mut tables = LineTables {
            text: String::new(),
            next: FUNCTION_TYPE + 1,
            directory,
            optimized,
            files: FxHashMap::default(),
        };
        let file = tables.file(&name.into());
        put!(
            tables.text,
            "!llvm.dbg.cu = !{{!{COMPILE_UNIT}}}\n\
             !{COMPILE_UNIT} = distinct !DICompileUnit(language: DW_LANG_D, file: !{file}, producer: \"martite\", \
             isOptimized: {optimized}, emissionKind: FullDebug, nameTableKind: None)\n\
             !{FUNCTION_TYPE} = !DISubroutineType(types: !{{}})\n"
        );
        tables
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn add(&mut self, node: std::fmt::Arguments<'_>) -> Node {
        put!(self.text, "!{} = {node}\n", self.next);
        self.next += 1;
        self.next - 1
    }

    fn file(&mut self, path: &Arc<str>) -> Node {
        if let Some(&node) = self.files.get(path) {
            return node;
        }
        let (name, directory) = (Escaped(path.as_bytes()), self.directory.clone());
        let node = self.add(format_args!("!DIFile(filename: \"{name}\", directory: \"{directory}\")"));
        self.files.insert(path.clone(), node);
        node
    }

    pub fn function(&mut self, source: &Source, symbol: &str) -> Node {
        let (file, line) = (self.file(&source.file), source.line);
        let (name, symbol) = (Escaped(source.name.as_bytes()), Escaped(symbol.as_bytes()));
        let optimized = if self.optimized { " | DISPFlagOptimized" } else { "" };
        self.add(format_args!(
            "distinct !DISubprogram(name: \"{name}\", linkageName: \"{symbol}\", scope: !{file}, file: !{file}, \
             line: {line}, type: !{FUNCTION_TYPE}, scopeLine: {line}, spFlags: DISPFlagDefinition{optimized}, \
             unit: !{COMPILE_UNIT})"
        ))
    }

    pub fn location(&mut self, function: Node, position: Position) -> Node {
        // LLVM keeps a column in 16 bits.
        let (line, column) = (position.line, u16::try_from(position.column).unwrap_or(0));
        self.add(format_args!("!DILocation(line: {line}, column: {column}, scope: !{function})"))
    }
}
