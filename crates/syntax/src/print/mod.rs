//! The tree as D source, for messages and `.stringof`.

mod expr;
mod literal;
mod ty;

use std::fmt::{self, Display};

pub use literal::{Quoted, QuotedCharacter};

/// Items with commas between them.
pub struct Commas<'a, T>(pub &'a [T]);

impl<T: Display> Display for Commas<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, item) in self.0.iter().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

/// A part that may be absent, between the texts that go with it.
struct Optional<T>(&'static str, Option<T>, &'static str);

impl<T: Display> Display for Optional<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.1.as_ref().map_or(Ok(()), |part| write!(f, "{}{part}{}", self.0, self.2))
    }
}
