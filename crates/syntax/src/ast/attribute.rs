//! Storage classes and attributes.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use martite_diagnostics::Span;

use super::{Expr, TypeOrExpr};
use crate::Name;

/// The attributes that are only present or absent.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct StorageClasses(pub u64);

macro_rules! storage_classes {
    ($($(#[$doc:meta])* $name:ident = $bit:literal $spelling:literal,)*) => {
        impl StorageClasses {
            $($(#[$doc])* pub const $name: StorageClasses = StorageClasses(1 << $bit);)*
            const SPELLINGS: &[(StorageClasses, &str)] = &[$((Self::$name, $spelling)),*];
        }
    };
}

storage_classes! {
    AUTO = 0 "auto",
    RETURN = 1 "return",
    SCOPE = 2 "scope",
    STATIC = 3 "static",
    /// `extern` without a linkage.
    EXTERN = 4 "extern",
    FINAL = 5 "final",
    ABSTRACT = 6 "abstract",
    SYNCHRONIZED = 7 "synchronized",
    OVERRIDE = 8 "override",
    IN = 9 "in",
    OUT = 10 "out",
    LAZY = 11 "lazy",
    REF = 12 "ref",
    /// `enum` as the storage class of a constant or of a `foreach` variable.
    MANIFEST = 13 "enum",
    /// `alias` on a `foreach` variable.
    ALIAS = 14 "alias",
    SHARED = 15 "shared",
    INOUT = 16 "inout",
    CONST = 17 "const",
    IMMUTABLE = 18 "immutable",
    GSHARED = 19 "__gshared",
    PURE = 20 "pure",
    NOTHROW = 21 "nothrow",
    NOGC = 22 "@nogc",
    PROPERTY = 23 "@property",
    SAFE = 24 "@safe",
    TRUSTED = 25 "@trusted",
    SYSTEM = 26 "@system",
    LIVE = 27 "@live",
    DISABLE = 28 "@disable",
    FUTURE = 29 "@__future",
    RVALUE = 30 "__rvalue",
    /// Set beside `RETURN` and `SCOPE` when `scope` directly follows `return`.
    RETURN_SCOPE = 31 "",
    /// Set beside `RETURN` and `REF` when `ref` directly follows `return`.
    RETURN_REF = 32 "",
}

impl StorageClasses {
    pub const NONE: StorageClasses = StorageClasses(0);
    pub const QUALIFIERS: StorageClasses = Self::CONST.union(Self::IMMUTABLE).union(Self::SHARED).union(Self::INOUT);
    pub const SAFETY: StorageClasses = Self::SAFE.union(Self::TRUSTED).union(Self::SYSTEM);

    pub const fn union(self, other: StorageClasses) -> StorageClasses {
        StorageClasses(self.0 | other.0)
    }

    /// Whether all of `other` is present.
    pub const fn contains(self, other: StorageClasses) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether any of `other` is present.
    pub const fn intersects(self, other: StorageClasses) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        Self::SPELLINGS.iter().filter(move |(class, text)| self.contains(*class) && !text.is_empty()).map(|it| it.1)
    }
}

impl BitOr for StorageClasses {
    type Output = StorageClasses;
    fn bitor(self, other: StorageClasses) -> StorageClasses {
        self.union(other)
    }
}

impl BitOrAssign for StorageClasses {
    fn bitor_assign(&mut self, other: StorageClasses) {
        self.0 |= other.0;
    }
}

impl BitAnd for StorageClasses {
    type Output = StorageClasses;
    fn bitand(self, other: StorageClasses) -> StorageClasses {
        StorageClasses(self.0 & other.0)
    }
}

impl Sub for StorageClasses {
    type Output = StorageClasses;
    fn sub(self, other: StorageClasses) -> StorageClasses {
        StorageClasses(self.0 & !other.0)
    }
}

impl fmt::Display for StorageClasses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spellings().collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Debug for StorageClasses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{self}]")
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub storage: StorageClasses,
    /// The attributes that carry data, in source order.
    pub list: &'static [Attribute],
}

impl Attributes {
    pub const NONE: Attributes = Attributes { storage: StorageClasses::NONE, list: &[] };

    pub fn is_empty(&self) -> bool {
        self.storage.is_empty() && self.list.is_empty()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub span: Span,
    pub kind: AttributeKind,
}

#[derive(Clone, Copy, Debug)]
pub enum AttributeKind {
    Linkage(Linkage, CppScope),
    Visibility(Visibility),
    /// `align(n)`, or nothing for `align` and `align(default)`.
    Align(Option<&'static Expr>),
    /// `deprecated`, with its message.
    Deprecated(Option<&'static Expr>),
    Pragma(&'static Pragma),
    /// `@(a, b)`. The forms `@a`, `@a!b` and `@a(b)` have one element.
    User(&'static [TypeOrExpr]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    D,
    C,
    Cpp,
    Windows,
    System,
    ObjectiveC,
}

/// What follows the comma in `extern(C++, ...)`.
#[derive(Clone, Copy, Debug)]
pub enum CppScope {
    None,
    Class,
    Struct,
    /// `a.b`: namespaces that are D scopes too.
    Identifiers(&'static [Name]),
    /// `"a", "b"`: namespaces that only affect mangling.
    Strings(&'static [Expr]),
}

#[derive(Clone, Copy, Debug)]
pub enum Visibility {
    Private,
    /// `package(a.b)`; the path is empty for plain `package`.
    Package(&'static [Name]),
    Protected,
    Public,
    Export,
}

#[derive(Clone, Copy, Debug)]
pub struct Pragma {
    pub span: Span,
    pub name: Name,
    pub args: &'static [TypeOrExpr],
}
