//! D's lexer and parser, and the immutable tree that they build.

pub mod ast;
mod name;

pub use name::{Interner, Name};
