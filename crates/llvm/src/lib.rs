//! The LLVM back end: machine-level IR to LLVM's IR, bitcode, assembly and objects.
//!
//! libLLVM is loaded at run time and given IR as text, so any of several versions will do.

mod api;
mod session;
mod settings;
mod stack;
mod text;
mod units;

use std::sync::atomic::{AtomicUsize, Ordering};

use martite_machine::Program;

pub use session::{Llvm, Target};
pub use settings::{FramePointers, Optimization, Outputs, Relocation, Settings, TargetRequest};

/// LLVM's passes recurse over the code that they are given.
const WORKER_STACK: usize = 256 << 20;

/// What one of a program's objects became. Whatever was not asked for is empty.
#[derive(Default)]
pub struct Compiled {
    /// Object files that together make up the object.
    pub units: Vec<Vec<u8>>,
    pub ir: Vec<u8>,
    pub bitcode: Vec<u8>,
    pub assembly: Vec<u8>,
}

/// Compiles each of the program's objects, on up to `threads` threads. The result does not depend on their number.
pub fn compile(
    llvm: &Llvm,
    target: &Target,
    settings: &Settings,
    program: &Program,
    threads: usize,
) -> Result<Vec<Compiled>, String> {
    let graph = units::Graph::new(program);
    let units = graph.split(settings);
    let mut largest_first: Vec<usize> = (0..units.len()).collect();
    largest_first.sort_by_key(|&index| std::cmp::Reverse(units[index].size));
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        while let Some(&index) = largest_first.get(next.fetch_add(1, Ordering::Relaxed)) {
            let text = text::write_unit(&graph, &units[index], target, settings);
            done.push((index, llvm.compile(text, target, settings)));
        }
        done
    };
    let mut results = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(WORKER_STACK).spawn_scoped(scope, work);
        let workers: Vec<_> = (0..threads.min(units.len())).map(spawn).collect::<Result<_, _>>()?;
        let join = |worker: std::thread::ScopedJoinHandle<'_, _>| {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        Ok(workers.into_iter().flat_map(join).collect::<Vec<_>>())
    })
    .map_err(|error: std::io::Error| format!("cannot start a thread: {error}"))?;
    results.sort_by_key(|&(index, _)| index);

    let mut objects: Vec<Compiled> = program.objects.iter().map(|_| Compiled::default()).collect();
    for (index, result) in results {
        let (object, mut part) = (&mut objects[units[index].object.0 as usize], result?);
        object.units.append(&mut part.units);
        object.ir.append(&mut part.ir);
        object.bitcode.append(&mut part.bitcode);
        object.assembly.append(&mut part.assembly);
    }
    Ok(objects)
}
