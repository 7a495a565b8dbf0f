//! Storage classes, linkage and visibility.

use crate::Module;

const INFERRED_SHIFT: u32 = 14;

bitflags::bitflags! {
    /// Qualifiers are not here: they are part of a type.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Storage: u32 {
        const STATIC = 1 << 0;
        const EXTERN = 1 << 1;
        const GSHARED = 1 << 2;
        const FINAL = 1 << 3;
        const ABSTRACT = 1 << 4;
        const OVERRIDE = 1 << 5;
        const SYNCHRONIZED = 1 << 6;
        const DEPRECATED = 1 << 7;
        const DISABLE = 1 << 8;
        const AUTO = 1 << 9;
        const REF = 1 << 10;
        const OUT = 1 << 11;
        const LAZY = 1 << 12;
        const IN = 1 << 13;
        const SCOPE = 1 << 14;
        const RETURN = 1 << 15;
        /// `return scope`, in that order; `RETURN` and `SCOPE` are set too.
        const RETURN_SCOPE = 1 << 16;
        const PURE = 1 << 17;
        const NOTHROW = 1 << 18;
        const NOGC = 1 << 19;
        const SAFE = 1 << 20;
        const TRUSTED = 1 << 21;
        /// Written `@system`. No function type has it, since it means the same as no safety attribute.
        const SYSTEM = 1 << 22;
        const PROPERTY = 1 << 23;
        const LIVE = 1 << 24;
        const RVALUE = 1 << 25;
        const FUTURE = 1 << 26;
        const EXPORT = 1 << 27;
        /// The `ESCAPE` bits that were inferred, which the type of a function's address carries along without counting them.
        const INFERRED_ESCAPE = Self::ESCAPE.bits() << INFERRED_SHIFT;
        /// `scope ...`, among a signature's attributes.
        const SCOPE_REST = 1 << 31;
        /// What is no part of a function type's identity.
        const DECORATION = Self::SYSTEM.bits() | Self::INFERRED_ESCAPE.bits() | Self::SCOPE_REST.bits();

        const SAFETY = Self::SAFE.bits() | Self::TRUSTED.bits() | Self::SYSTEM.bits();
        const ESCAPE = Self::SCOPE.bits() | Self::RETURN.bits() | Self::RETURN_SCOPE.bits();
        const INFERABLE = Self::PURE.bits() | Self::NOTHROW.bits() | Self::NOGC.bits() | Self::SAFE.bits();
        const FUNCTION_TYPE = Self::INFERABLE.bits() | Self::TRUSTED.bits() | Self::PROPERTY.bits() | Self::LIVE.bits()
            | Self::REF.bits() | Self::ESCAPE.bits() | Self::RVALUE.bits();
        const PARAMETER = Self::REF.bits() | Self::OUT.bits() | Self::LAZY.bits() | Self::IN.bits() | Self::ESCAPE.bits();
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Linkage {
    #[default]
    D,
    C,
    Cpp,
    Windows,
    ObjectiveC,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Visibility {
    Private,
    /// With the package, if one is named.
    Package(Option<Module>),
    Protected,
    #[default]
    Public,
    Export,
}

impl Storage {
    /// The `ESCAPE` bits, written or inferred.
    pub fn escape(self) -> Self {
        (self | Self::from_bits_retain(self.bits() >> INFERRED_SHIFT)) & Self::ESCAPE
    }

    /// The `ESCAPE` bits, marked as inferred.
    pub fn as_inferred(self) -> Self {
        Self::from_bits_retain((self & Self::ESCAPE).bits() << INFERRED_SHIFT)
    }
}
