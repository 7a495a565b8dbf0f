//! Reduces a checked program to machine-level IR: what is reachable from the root modules, with ldc2's calling convention,
//! frames, run-time type information and start-up.

mod abi;
mod attributes;
mod coverage;
mod data;
mod debug;
mod emitter;
mod function;
mod item;
mod modules;
mod startup;
mod target;

use martite_machine::{CodeGenerator, Program};
use martite_model::{Checked, Checker, Evaluator};

use emitter::Emitter;

/// How much a debugger is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugInfo {
    Lines,
    /// Variables and types too.
    Full,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// All root modules share one object, rather than each having its own.
    pub single_object: bool,
    /// Only the runtime's libraries will be linked with it, so D code that it does not reach itself is never needed.
    pub is_whole_program: bool,
    pub optimizes: bool,
    pub debug_info: Option<DebugInfo>,
    /// Record parameters' names.
    pub readable: bool,
    /// Only what is marked `export` is seen outside the library or program.
    pub hides_symbols: bool,
    pub fast_math: bool,
}

#[derive(Default)]
pub struct Output {
    /// Its objects are in the order of the root modules.
    pub program: Program,
    /// Those of `pragma(lib)`.
    pub libraries: Vec<&'static str>,
}

/// Checks what is reachable and not yet checked, so it can report any error that the checker can.
/// A `generator` is given each function as soon as it is complete.
pub fn emit<'a>(
    checker: &'a mut dyn Checker,
    evaluator: &'a dyn Evaluator,
    settings: Settings,
    generator: Option<&'a mut dyn CodeGenerator>,
) -> Checked<Output> {
    let mut output = Emitter::new(checker, evaluator, settings, generator).emit_modules()?;
    // Unoptimised code keeps each instance, so that a stack trace names the right one.
    if settings.optimizes {
        martite_machine::fold_identical(&mut output.program);
        martite_machine::isolate_handlers(&mut output.program);
    }
    Ok(output)
}
