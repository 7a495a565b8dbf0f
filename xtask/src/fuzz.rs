//! `cargo xtask fuzz`: one of the targets in `fuzz/` under cargo-fuzz, starting from the fixtures.

use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::compiler::{self, Profile};

pub fn run(target: &str, seconds: u32) -> Result<ExitCode> {
    let imports = compiler::runtime_imports(&compiler::build(Profile::Dev)?)?;
    let folder = compiler::target_folder()?.join("fuzz");
    let corpus = folder.join("corpus").join(target);
    std::fs::create_dir_all(&corpus)?;
    let mut fuzz = Command::new("rustup");
    // The targets have their own allocator, which a sanitizer could not see into.
    fuzz.args(["run", "nightly", "cargo", "fuzz", "run", "--sanitizer=none", "--target-dir"]).arg(&folder);
    fuzz.arg(target).arg(corpus).arg("tests").env("MARTITE_IMPORTS", imports);
    fuzz.args(["--", "-max_len=4096", "-timeout=20", "-rss_limit_mb=4096", "-close_fd_mask=2", "-print_final_stats=1"]);
    compiler::succeed(fuzz.arg(format!("-max_total_time={seconds}")))?;
    Ok(ExitCode::SUCCESS)
}
