//! `cargo xtask test`: the Rust tests, then the fixtures, under one tally.

use std::io::{BufRead, BufReader};
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::compiler::{self, Profile};
use crate::fixture::{self, Mode};

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

/// A filter selects fixtures by path, and leaves out the Rust tests.
pub fn run(filter: Option<&str>) -> Result<ExitCode> {
    let martite = compiler::build(Profile::Dev)?;
    let mut tally = if filter.is_none() { rust_tests()? } else { Tally::default() };

    let mut cases = Vec::new();
    for (folder, modes) in
        [("tests/check", &[Mode::Check][..]), ("tests/run", &[Mode::Run, Mode::RunWithLlvm, Mode::RunOptimised])]
    {
        for path in compiler::programs(folder, filter.unwrap_or(""))? {
            cases.extend(modes.iter().map(|&mode| (path.clone(), mode)));
        }
    }
    ensure!(!cases.is_empty(), "no fixture's path contains the filter");
    let outcomes: Vec<_> = cases.par_iter().map(|(path, mode)| fixture::run(&martite, path, *mode)).collect();
    for ((path, mode), outcome) in cases.iter().zip(outcomes) {
        match outcome {
            Ok(()) => tally.passed += 1,
            Err(failure) => {
                tally.failed += 1;
                println!("FAILED {} ({mode:?}): {failure:#}\n", path.display());
            }
        }
    }
    println!("{} passed, {} failed", tally.passed, tally.failed);
    Ok(if tally.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn rust_tests() -> Result<Tally> {
    let mut cargo = compiler::cargo().args(["test", "--workspace", "--no-fail-fast"]).stdout(Stdio::piped()).spawn()?;
    let mut tally = Tally::default();
    for line in BufReader::new(cargo.stdout.take().context("cargo has no output")?).lines() {
        let line = line?;
        if line.starts_with("test ") && line.ends_with("... ok") {
            tally.passed += 1;
        } else if line.starts_with("test ") && line.ends_with("... FAILED") {
            tally.failed += 1;
        } else if !["running ", "test result: ok"].iter().any(|noise| line.starts_with(noise)) && !line.is_empty() {
            println!("{line}");
        }
    }
    // A test that does not build, or that crashes, prints no verdict.
    if !cargo.wait()?.success() {
        tally.failed = tally.failed.max(1);
    }
    Ok(tally)
}
