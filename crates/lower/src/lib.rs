//! From the typed tree to the IR: order of evaluation, temporaries, destructors, unwinding and frames.
//!
//! An expression is lowered in the way that its user needs: as a `value`, as a `place`, to `build` it at an address, to
//! `branch` on it, or for its `effect`. After a jump, lowering goes on in a block that nothing reaches.

mod arithmetic;
mod array;
mod assign;
mod assoc;
mod builder;
mod call;
mod cast;
mod cleanup;
mod compare;
mod condition;
mod construct;
mod expr;
mod function;
mod lifetime;
mod place;
mod probe;
mod stmt;
mod switch;
mod table;
mod variable;

pub use function::{lower_expression, lower_function};
