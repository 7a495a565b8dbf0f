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
