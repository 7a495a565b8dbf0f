//! D's lexer and parser, and the immutable tree that they build.

pub mod ast;
mod encoding;
mod lexer;
mod name;
mod parser;
pub mod print;
mod token;

pub use encoding::decode_source;
pub use name::{Interner, Name};
pub use parser::{Bodies, ParseOptions, Parser, STACK_SIZE};
pub use token::is_identifier;

/// The edition of a module that names none.
pub const BASE_EDITION: u64 = 2023;
/// The first that changes the language.
pub const REVISED_EDITION: u64 = 2024;
const LATEST_EDITION: u64 = 2025;
