//! Source texts, places in them, and the messages that point at those places.

mod diagnostic;
mod render;
mod source;
mod span;

pub use diagnostic::{Checked, Diagnostic, Note, Reported, Severity};
pub use render::RenderOptions;
pub use source::{Location, Source, SourceMap, SourcesTooLarge};
pub use span::Span;
