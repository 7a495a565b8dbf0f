//! What a debugger is told of the source: functions, scopes, variables and types. Each back end turns it into DWARF.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Symbol, Value};

/// A place in the function's source file. Line 0 means none, as in the code that receives the parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// An index into [`DebugInfo::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// Within its module. No symbol goes with it: gdb would prefer that, and cannot demangle most of them.
    pub name: String,
    pub module: Arc<str>,
    pub file: Arc<str>,
    pub line: u32,
    pub result: Option<TypeId>,
    /// In order of their starts, so each follows its parent. The first is the function's own, and holds everything.
    pub scopes: Vec<Scope>,
    /// In the order of their scopes, parameters first.
    pub variables: Vec<Variable>,
}

/// An instruction is in the scopes that hold its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub parent: u32,
    pub start: Position,
    /// The last position within it.
    pub end: Position,
}

impl Source {
    /// The innermost scope that holds the position.
    pub fn scope_at(&self, position: Position) -> u32 {
        let mut index = self.scopes[1..].partition_point(|scope| scope.start <= position);
        while index != 0 && self.scopes[index].end < position {
            index = self.scopes[index].parent as usize;
        }
        index as u32
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: &'static str,
    pub line: u32,
    pub ty: TypeId,
    pub scope: u32,
    pub is_parameter: bool,
    pub slot: Value,
    /// The way from the slot to the variable: up to [`Variable::LONGEST_PATH`] offsets, with a pointer to follow between each two.
    pub path: SmallVec<[u32; 4]>,
}

impl Variable {
    pub const LONGEST_PATH: usize = 16;
}

#[derive(Debug)]
pub struct Global {
    pub symbol: Symbol,
    pub name: String,
    pub module: Arc<str>,
    pub file: Arc<str>,
    pub line: u32,
    pub ty: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Boolean,
    Signed,
    Unsigned,
    Character,
    Float,
    Complex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Struct,
    Union,
    Class,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: &'static str,
    pub ty: TypeId,
    pub offset: u64,
    /// Of a bit field, its shift and its width.
    pub bits: Option<(u8, u8)>,
}

/// Sizes are in bytes.
#[derive(Clone, Debug)]
pub enum SourceType {
    Void,
    Basic {
        name: &'static str,
        size: u64,
        encoding: Encoding,
    },
    Pointer(TypeId),
    Reference(TypeId),
    Alias {
        name: String,
        target: TypeId,
    },
    Array {
        element: TypeId,
        length: u64,
        size: u64,
        is_vector: bool,
    },
    Record {
        name: String,
        kind: RecordKind,
        size: u64,
        base: Option<TypeId>,
        fields: Vec<Field>,
    },
    /// A record whose contents are unknown.
    Opaque {
        name: String,
    },
    Enum {
        name: String,
        base: TypeId,
        size: u64,
        members: Vec<(&'static str, i64)>,
    },
    Function {
        result: TypeId,
        parameters: Vec<TypeId>,
    },
}

#[derive(Debug, Default)]
pub struct DebugInfo {
    pub types: Arc<Vec<SourceType>>,
    pub globals: Vec<Global>,
}
