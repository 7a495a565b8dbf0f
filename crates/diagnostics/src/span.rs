//! Ranges of bytes in the one offset space that all sources share.

/// A half-open range of source bytes. Offset 0 belongs to no source, so the default span is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const NONE: Span = Span { start: 0, end: 0 };

    pub const fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    pub const fn is_none(self) -> bool {
        self.start == 0
    }

    /// From the start of this span to the end of `last`.
    pub const fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    /// The last byte, such as a block's closing brace.
    pub const fn last_byte(self) -> Span {
        if self.end > self.start { Span { start: self.end - 1, end: self.end } } else { self }
    }
}
