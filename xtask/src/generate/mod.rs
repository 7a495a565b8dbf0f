//! `cargo xtask generate`: random programs and signatures, on which everything must agree, and damaged fixtures.
//!
//! A case depends only on its seed, so `cargo xtask generate programs 1 SEED` repeats one that failed.

mod mutant;
mod program;
mod signature;
mod statement;

use std::ops::Range;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::compiler::{self, Profile};
use crate::fixture::{limited, transcript};

/// So many cases share one compilation.
const BATCH: u64 = 100;

/// Writes and checks the cases with these seeds, in the given folder.
type Check = fn(martite: &Path, seeds: Range<u64>, folder: &Path) -> Result<()>;

pub const GENERATORS: [(&str, Check); 3] =
    [("mutants", mutant::check), ("programs", program::check), ("signatures", signature::check)];

pub fn run(name: &str, count: u64, first_seed: u64) -> Result<ExitCode> {
    let Some(&(_, check)) = GENERATORS.iter().find(|(known, _)| *known == name) else {
        bail!("there is no generator of `{name}`");
    };
    // A run is long, so it has a copy that a rebuild cannot disturb.
    let scratch = tempfile::tempdir()?;
    let martite = scratch.path().join("martite");
    std::fs::copy(compiler::build(Profile::Release)?, &martite)?;
    let failed = failed_batches(check, &martite, first_seed..first_seed + count);
    println!("{count} {name} from seed {first_seed}: {failed} batches failed");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints each failure, and keeps its files.
pub fn failed_batches(check: Check, martite: &Path, seeds: Range<u64>) -> usize {
    let check_batch = |batch: Range<u64>| {
        let folder = tempfile::tempdir()?;
        check(martite, batch.clone(), folder.path())
            .map_err(|error| error.context(format!("seeds {batch:?}, in {}", folder.keep().display())))
    };
    let starts: Vec<u64> = seeds.clone().step_by(BATCH as usize).collect();
    let failures = starts.into_par_iter().filter_map(|start| check_batch(start..seeds.end.min(start + BATCH)).err());
    failures.inspect(|failure| println!("FAILED {failure:#}\n")).count()
}

/// Runs a program in `folder`, and gives what it printed.
fn output_in(folder: &Path, program: impl AsRef<Path>, arguments: &[&str]) -> Result<String> {
    let mut command: Command = limited(program.as_ref());
    let output = command.args(arguments).current_dir(folder).output()?;
    ensure!(output.status.success(), "{command:?} {}", transcript(&output));
    Ok(String::from_utf8(output.stdout)?)
}

fn pick<T: Clone>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}
