//! The metadata from which LLVM makes DWARF.

use std::fmt::{Arguments, Display};
use std::sync::Arc;

use martite_machine::{Encoding, Field, Global, Position, RecordKind, Source, SourceType, TypeId, Variable};
use rustc_hash::FxHashMap;

use super::spelling::Escaped;

/// The number of a metadata node. Those below `COMPILE_UNIT` are the module's flags.
pub(super) type Node = u32;

const COMPILE_UNIT: Node = 8;
const GLOBALS: Node = 9;

pub(super) struct Metadata<'a> {
    text: String,
    next: Node,
    directory: String,
    optimized: bool,
    pointer_size: u64,
    files: FxHashMap<Arc<str>, Node>,
    modules: FxHashMap<Arc<str>, Node>,
    types: &'a [SourceType],
    type_nodes: FxHashMap<TypeId, Node>,
    /// Those that have a number but are not yet written.
    pending_types: Vec<(TypeId, Node)>,
    globals: Vec<Node>,
}

fn quoted(text: &str) -> impl Display {
    std::fmt::from_fn(move |f| write!(f, "\"{}\"", Escaped(text.as_bytes())))
}

fn list(nodes: &[Node]) -> String {
    format!("!{{{}}}", nodes.iter().map(|node| format!("!{node}")).collect::<Vec<_>>().join(", "))
}

fn encoding_word(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::Boolean => "boolean",
        Encoding::Signed => "signed",
        Encoding::Unsigned => "unsigned",
        Encoding::Character => "UTF",
        Encoding::Float => "float",
        Encoding::Complex => "complex_float",
    }
}

impl<'a> Metadata<'a> {
    pub fn new(types: &'a [SourceType], pointer_size: u64, name: &str, directory: &str, optimized: bool) -> Self {
        let mut metadata = Metadata {
            text: String::new(),
            next: GLOBALS + 1,
            directory: quoted(directory).to_string(),
            optimized,
            pointer_size,
            files: FxHashMap::default(),
            modules: FxHashMap::default(),
            types,
            type_nodes: FxHashMap::default(),
            pending_types: Vec::new(),
            globals: Vec::new(),
        };
        let file = metadata.file(&name.into());
        put!(
            metadata.text,
            "!llvm.dbg.cu = !{{!{COMPILE_UNIT}}}\n\
             !{COMPILE_UNIT} = distinct !DICompileUnit(language: DW_LANG_D, file: !{file}, producer: \"martite\", \
             isOptimized: {optimized}, emissionKind: FullDebug, nameTableKind: None, globals: !{GLOBALS})\n"
        );
        metadata
    }

    pub fn finish(mut self) -> String {
        while let Some((ty, node)) = self.pending_types.pop() {
            let text = self.describe_type(&self.types[ty.0 as usize], node);
            put!(self.text, "!{node} = {text}\n");
        }
        put!(self.text, "!{GLOBALS} = {}\n", list(&self.globals));
        self.text
    }

    fn add(&mut self, node: Arguments<'_>) -> Node {
        put!(self.text, "!{} = {node}\n", self.next);
        self.next += 1;
        self.next - 1
    }

    fn file(&mut self, path: &Arc<str>) -> Node {
        if let Some(&node) = self.files.get(path) {
            return node;
        }
        let directory = self.directory.clone();
        let node = self.add(format_args!("!DIFile(filename: {}, directory: {directory})", quoted(path)));
        *self.files.entry(path.clone()).or_insert(node)
    }

    fn module(&mut self, name: &Arc<str>) -> Node {
        if let Some(&node) = self.modules.get(name) {
            return node;
        }
        let node = self.add(format_args!("!DIModule(scope: null, name: {})", quoted(name)));
        *self.modules.entry(name.clone()).or_insert(node)
    }

    /// Gives a node for each scope, the function's own first.
    pub fn function(&mut self, source: &Source) -> Vec<Node> {
        let (module, file, line) = (self.module(&source.module), self.file(&source.file), source.line);
        let name = quoted(&source.name);
        let optimized = if self.optimized { " | DISPFlagOptimized" } else { "" };
        let result = source.result.map_or("null".into(), |result| format!("!{}", self.ty(result)));
        let mut scopes = vec![self.add(format_args!(
            "distinct !DISubprogram(name: {name}, scope: !{module}, file: !{file}, line: {line}, \
             type: !DISubroutineType(types: !{{{result}}}), scopeLine: {line}, spFlags: DISPFlagDefinition{optimized}, \
             unit: !{COMPILE_UNIT})"
        ))];
        for scope in &source.scopes[1..] {
            let (parent, line) = (scopes[scope.parent as usize], scope.start.line);
            scopes.push(
                self.add(format_args!("distinct !DILexicalBlock(scope: !{parent}, file: !{file}, line: {line})")),
            );
        }
        scopes
    }

    pub fn location(&mut self, scope: Node, position: Position) -> Node {
        // LLVM keeps a column in 16 bits.
        let (line, column) = (position.line, u16::try_from(position.column).unwrap_or(0));
        self.add(format_args!("!DILocation(line: {line}, column: {column}, scope: !{scope})"))
    }

    /// The operands of `#dbg_declare` after the slot. `number` counts from 1.
    pub fn variable(&mut self, source: &Source, variable: &Variable, number: u32, scope: Node) -> String {
        let (name, file, line, ty) =
            (quoted(variable.name), self.file(&source.file), variable.line, self.ty(variable.ty));
        let argument = u16::try_from(number).ok().filter(|_| variable.is_parameter).unwrap_or(0);
        let node = self.add(format_args!(
            "distinct !DILocalVariable(name: {name}, arg: {argument}, scope: !{scope}, file: !{file}, line: {line}, \
             type: !{ty})"
        ));
        let mut steps = Vec::new();
        for (index, &offset) in variable.path.iter().enumerate() {
            steps.extend((index != 0).then(|| "DW_OP_deref".into()));
            steps.extend((offset != 0).then(|| format!("DW_OP_plus_uconst, {offset}")));
        }
        format!("!{node}, !DIExpression({}), !{}", steps.join(", "), self.location(scope, Position { line, column: 0 }))
    }

    pub fn global(&mut self, global: &Global) -> Node {
        let (module, file, line, ty) =
            (self.module(&global.module), self.file(&global.file), global.line, self.ty(global.ty));
        let name = quoted(&global.name);
        let variable = self.add(format_args!(
            "distinct !DIGlobalVariable(name: {name}, scope: !{module}, file: !{file}, line: {line}, \
             type: !{ty}, isLocal: false, isDefinition: true)"
        ));
        let node = self.add(format_args!("!DIGlobalVariableExpression(var: !{variable}, expr: !DIExpression())"));
        self.globals.push(node);
        node
    }

    fn ty(&mut self, ty: TypeId) -> Node {
        *self.type_nodes.entry(ty).or_insert_with(|| {
            self.pending_types.push((ty, self.next));
            self.next += 1;
            self.next - 1
        })
    }

    fn size_of(&self, ty: TypeId) -> u64 {
        match self.types[ty.0 as usize] {
            SourceType::Void | SourceType::Opaque { .. } | SourceType::Function { .. } => 0,
            SourceType::Pointer(_) | SourceType::Reference(_) => self.pointer_size,
            SourceType::Alias { target, .. } => self.size_of(target),
            SourceType::Basic { size, .. }
            | SourceType::Array { size, .. }
            | SourceType::Record { size, .. }
            | SourceType::Enum { size, .. } => size,
        }
    }

    fn field(&mut self, field: &Field, record: Node) -> Node {
        let (name, ty, start) = (quoted(field.name), self.ty(field.ty), field.offset * 8);
        let place = match field.bits {
            Some((shift, width)) => format!(
                "size: {width}, offset: {}, flags: DIFlagBitField, extraData: i64 {start}",
                start + u64::from(shift)
            ),
            None => format!("size: {}, offset: {start}", self.size_of(field.ty) * 8),
        };
        self.add(format_args!(
            "!DIDerivedType(tag: DW_TAG_member, name: {name}, scope: !{record}, baseType: !{ty}, {place})"
        ))
    }

    fn describe_type(&mut self, ty: &SourceType, node: Node) -> String {
        let composite =
            |tag: &str, rest: Arguments<'_>| format!("distinct !DICompositeType(tag: DW_TAG_{tag}_type, {rest})");
        let pointer_bits = self.pointer_size * 8;
        match *ty {
            SourceType::Void => "!DIBasicType(tag: DW_TAG_unspecified_type, name: \"void\")".into(),
            SourceType::Basic { name, size, encoding } => {
                format!(
                    "!DIBasicType(name: \"{name}\", size: {}, encoding: DW_ATE_{})",
                    size * 8,
                    encoding_word(encoding)
                )
            }
            SourceType::Pointer(to) => {
                format!("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: !{}, size: {pointer_bits})", self.ty(to))
            }
            SourceType::Reference(to) => {
                format!("!DIDerivedType(tag: DW_TAG_reference_type, baseType: !{}, size: {pointer_bits})", self.ty(to))
            }
            SourceType::Alias { ref name, target } => {
                format!("!DIDerivedType(tag: DW_TAG_typedef, name: {}, baseType: !{})", quoted(name), self.ty(target))
            }
            SourceType::Opaque { ref name } => {
                composite("structure", format_args!("name: {}, flags: DIFlagFwdDecl", quoted(name)))
            }
            SourceType::Array { element, length, size, is_vector } => {
                let (element, flags) = (self.ty(element), if is_vector { "DIFlagVector" } else { "0" });
                let rest = format_args!(
                    "baseType: !{element}, size: {}, flags: {flags}, elements: !{{!DISubrange(count: {length})}}",
                    size * 8
                );
                composite("array", rest)
            }
            SourceType::Record { ref name, kind, size, base, ref fields } => {
                let mut members = Vec::new();
                if let Some(base) = base.map(|base| self.ty(base)) {
                    members.push(self.add(format_args!(
                        "!DIDerivedType(tag: DW_TAG_inheritance, scope: !{node}, baseType: !{base})"
                    )));
                }
                members.extend(fields.iter().map(|field| self.field(field, node)));
                let tag = match kind {
                    RecordKind::Struct => "structure",
                    RecordKind::Union => "union",
                    RecordKind::Class => "class",
                };
                composite(tag, format_args!("name: {}, size: {}, elements: {}", quoted(name), size * 8, list(&members)))
            }
            SourceType::Enum { ref name, base, size, ref members } => {
                let member = |&(name, value): &(&str, i64)| {
                    self.add(format_args!("!DIEnumerator(name: {}, value: {value})", quoted(name)))
                };
                let (members, base) = (list(&members.iter().map(member).collect::<Vec<_>>()), self.ty(base));
                let rest = format_args!(
                    "name: {}, baseType: !{base}, size: {}, flags: DIFlagEnumClass, elements: {members}",
                    quoted(name),
                    size * 8
                );
                composite("enumeration", rest)
            }
            SourceType::Function { result, ref parameters } => {
                let types: Vec<_> = [&result].into_iter().chain(parameters).map(|&ty| self.ty(ty)).collect();
                format!("!DISubroutineType(types: {})", list(&types))
            }
        }
    }
}
