//! Turns objects into executables, shared libraries, archives and single objects. Every output appears whole or not at all.

mod archive;
mod in_process;
mod linker;
mod output;
mod thread_locals;

pub use archive::{Member, write_archive};
pub use linker::{Input, Link, Linker, Product};
pub use output::{Files, Scratch, print};
