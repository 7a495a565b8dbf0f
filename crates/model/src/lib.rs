//! What a checked D program is made of: types, declarations, the typed tree and constants.
//!
//! Everything is a `Copy` handle into an arena that lasts for the whole run. The cells behind a handle are written by the
//! checker alone; other phases ask the [`Checker`] first, and read afterwards.

mod arena;
mod checker;
mod decl;
mod display;
mod entity;
pub mod mangle;
mod model;
mod options;
mod real;
mod registers;
mod timeline;
mod tree;
mod types;

pub use checker::*;
pub use decl::*;
pub use display::utf8_text;
pub use entity::*;
pub use martite_diagnostics::{Checked, Diagnostic, Reported, Span};
pub use martite_syntax::Name;
pub use model::Model;
pub use options::*;
pub use real::*;
pub use registers::{Register, registers_of};
pub use timeline::{Task, Timeline};
pub use tree::*;
pub use types::*;
