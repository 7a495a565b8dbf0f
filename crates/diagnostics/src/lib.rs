//! Source texts, places in them, and the messages that point at those places.

mod diagnostic;
mod focus;
mod render;
mod source;
mod span;

pub use diagnostic::{Checked, Diagnostic, Note, Reported, Severity};
pub use focus::{Focus, Focuses};
pub use render::RenderOptions;
pub use source::{Location, Source, SourceMap, SourcesTooLarge};
pub use span::Span;

/// As `eprintln!`, which panics if the reader has gone. There is then no one to tell.
#[macro_export]
macro_rules! tell {
    ($($format:tt)*) => {
        drop(std::io::Write::write_all(&mut std::io::stderr(), (format!($($format)*) + "\n").as_bytes()))
    };
}
