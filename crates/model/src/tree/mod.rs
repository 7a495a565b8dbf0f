//! The typed tree: what checking makes of a function's body. Overloads, conversions, operators and `foreach` are resolved.

mod expr;
mod stmt;
mod walk;

pub use expr::*;
pub use stmt::*;
pub use walk::Part;
