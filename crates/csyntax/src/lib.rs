//! C for ImportC: running the preprocessor, and parsing what it gives.
//!
//! C cannot be parsed without knowing what each name is, so the parser binds names too. It knows no types.

pub mod ast;
mod directive;
mod lexer;
mod literal;
mod macros;
mod parser;
mod preprocess;

pub use parser::{Dialect, Unit, parse};
pub use preprocess::{is_c_file, read_source};
