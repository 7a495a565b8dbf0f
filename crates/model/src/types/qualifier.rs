//! `const`, `immutable`, `shared` and `inout`, and how they combine.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const IMMUTABLE = 2;
        const SHARED = 4;
        const INOUT = 8;
    }
}

impl Qualifiers {
    pub const MUTABLE: Self = Self::empty();

    /// Both sets applied: `immutable` absorbs the others.
    pub fn with(self, other: Self) -> Self {
        let both = self | other;
        if both.contains(Self::IMMUTABLE) { Self::IMMUTABLE } else { both }
    }

    pub fn is_mutable(self) -> bool {
        !self.intersects(Self::CONST | Self::IMMUTABLE | Self::INOUT)
    }

    /// Whether data with these qualifiers may be viewed through a reference with `target`.
    pub fn converts_to(self, target: Self) -> bool {
        if self == target {
            return true;
        }
        if self == Self::IMMUTABLE {
            return target.contains(Self::CONST);
        }
        self.contains(Self::SHARED) == target.contains(Self::SHARED)
            && target.contains(Self::CONST)
            && (self.contains(Self::INOUT) || !target.contains(Self::INOUT))
    }

    /// The qualifiers through which data with either set can be viewed.
    pub fn common(self, other: Self) -> Self {
        if self == other {
            return self;
        }
        let keeps_inout = |side: Self| side.intersects(Self::INOUT | Self::IMMUTABLE);
        let inout = if keeps_inout(self) && keeps_inout(other) { Self::INOUT } else { Self::MUTABLE };
        Self::CONST | inout | ((self | other) & Self::SHARED)
    }
}
