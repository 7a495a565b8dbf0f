//! Compile-time evaluation: a register machine that runs the IR.
//!
//! A function is lowered and translated to bytecode when it is first called, and kept. Values have the layout that they
//! have at run time, but a pointer names its allocation, so every access is checked. What an evaluation allocates is
//! collected while it runs and freed when it ends; its result leaves as a constant of the typed tree.

mod access;
mod array;
mod assoc;
mod builtin;
mod bytecode;
mod clock;
mod collect;
mod compile;
mod execute;
mod export;
mod fault;
mod flight;
mod import;
mod key;
mod machine;
mod memory;
mod number;
mod object;
mod operation;
mod overlap;

pub use clock::Progress;
pub use machine::Vm;
