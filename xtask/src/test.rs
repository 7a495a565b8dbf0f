//! `cargo xtask test`: the Rust tests, then the fixtures, under one tally.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::compiler::{self, Profile};
use crate::fixture::{self, Mode};
use crate::generate;

/// Of each generator's, from the first seed.
const GENERATED_CASES: u64 = 100;

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

/// A filter selects fixtures by path, and leaves out the Rust tests and the generated cases.
pub fn run(filter: Option<&str>) -> Result<ExitCode> {
    let martite = compiler::build(Profile::Dev)?;
    let mut tally = if filter.is_none() { rust_tests()? } else { Tally::default() };

    for (_, check) in generate::GENERATORS.into_iter().filter(|_| filter.is_none()) {
        let has_passed = generate::failed_batches(check, &martite, 0..GENERATED_CASES) == 0;
        *if has_passed { &mut tally.passed } else { &mut tally.failed } += 1;
    }

    let mut cases = Vec::new();
    for (folder, modes) in [
        ("tests/check", &[Mode::Check][..]),
        ("tests/messages", &[Mode::Messages]),
        ("tests/run", &[Mode::Run, Mode::RunWithLlvm, Mode::RunOptimised]),
    ] {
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

/// Installs dub, gdb, Meson and Ninja in the target folder, once, and gives a PATH that starts with them.
fn path_with_build_tools() -> Result<OsString> {
    let prefix = compiler::target_folder()?.join("build-tools");
    let tools = ["dub", "gdb", "meson", "ninja"];
    if !tools.iter().all(|tool| prefix.join("bin").join(tool).exists()) {
        let is_installed = |name: &&str| Command::new(name).arg("--version").output().is_ok();
        let manager = ["micromamba", "mamba", "conda"].into_iter().find(is_installed);
        let mut create = Command::new(manager.context("the tests need micromamba, mamba or conda")?);
        create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        compiler::succeed(create.arg(&prefix).args(tools))?;
    }
    let rest = std::env::var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths(std::iter::once(prefix.join("bin")).chain(std::env::split_paths(&rest)))?)
}

fn rust_tests() -> Result<Tally> {
    let mut cargo = compiler::cargo()
        .env("PATH", path_with_build_tools()?)
        .args(["test", "--workspace", "--no-fail-fast"])
        .stdout(Stdio::piped())
        .spawn()?;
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
