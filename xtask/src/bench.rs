//! `cargo xtask bench`: wall time and peak memory of martite and its peers, building `benches/build` and running `benches/run`.
//!
//! A peer is the program that `$LDC2` or `$DMD` names, or else `ldc2` or `dmd` on the path.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::compiler::{self, Profile};

const ROUNDS: usize = 5;

struct Compiler {
    name: &'static str,
    program: OsString,
}

struct Mode {
    name: &'static str,
    flags: &'static [&'static str],
    /// DMD has no optimiser to compare with LLVM's.
    needs_llvm: bool,
    /// Whether it is the program that is timed, rather than its build.
    runs: bool,
}

const RUN_MODE: Mode = Mode { name: "run", flags: &["-O3", "-release"], needs_llvm: true, runs: true };

const BUILD_MODES: [Mode; 3] = [
    Mode { name: "check", flags: &["-o-"], needs_llvm: false, runs: false },
    Mode { name: "debug", flags: &["-g"], needs_llvm: false, runs: false },
    Mode { name: "release", flags: &["-O3", "-release"], needs_llvm: true, runs: false },
];

#[derive(Clone, Copy)]
struct Cost {
    time: Duration,
    peak_kibibytes: i64,
}

pub fn run(filter: &str) -> Result<ExitCode> {
    let mut compilers = vec![Compiler { name: "martite", program: compiler::build(Profile::Release)?.into() }];
    for name in ["ldc2", "dmd"] {
        let program = std::env::var_os(name.to_uppercase()).unwrap_or(name.into());
        match Command::new(&program).arg("--version").output() {
            Ok(_) => compilers.push(Compiler { name, program }),
            Err(_) => println!("{name} was not found; set {} to its path to compare with it", name.to_uppercase()),
        }
    }
    println!("Best of {ROUNDS} runs; the ratios are to martite.");
    let modes = [("benches/build", &BUILD_MODES[..]), ("benches/run", &[RUN_MODE])];
    for (folder, modes) in modes {
        for (path, mode) in
            compiler::programs(folder, filter)?.iter().flat_map(|path| modes.iter().map(move |mode| (path, mode)))
        {
            let entrants: Vec<_> = compilers.iter().filter(|it| !(mode.needs_llvm && it.name == "dmd")).collect();
            let costs = race(&entrants, path, mode)?;
            for (entrant, cost) in entrants.iter().zip(&costs) {
                println!(
                    "{:28} {:8} {:8} {:8.1} ms {:6.2}x {:6} MiB {:6.2}x",
                    path.display(),
                    mode.name,
                    entrant.name,
                    cost.time.as_secs_f64() * 1000.0,
                    cost.time.div_duration_f64(costs[0].time),
                    cost.peak_kibibytes / 1024,
                    cost.peak_kibibytes as f64 / costs[0].peak_kibibytes as f64,
                );
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The best cost of each entrant. They take turns, so that a busy spell slows them alike.
fn race(entrants: &[&Compiler], source: &Path, mode: &Mode) -> Result<Vec<Cost>> {
    let scratch = tempfile::tempdir()?;
    let source = source.canonicalize()?;
    let mut best = vec![Cost { time: Duration::MAX, peak_kibibytes: i64::MAX }; entrants.len()];
    let (mut commands, mut results) = (Vec::new(), Vec::new());
    for entrant in entrants {
        let program = scratch.path().join(entrant.name);
        let mut command = Command::new(&entrant.program);
        command.args(mode.flags).arg(&source).arg(format!("-of={}", program.display())).current_dir(&scratch);
        if mode.runs {
            compiler::succeed(&mut command)?;
            command = Command::new(program);
            results.push(compiler::output_of(&mut command)?);
            command.stdout(Stdio::null());
        }
        commands.push(command);
    }
    ensure!(results.windows(2).all(|pair| pair[0] == pair[1]), "{} prints different results", source.display());
    for _ in 0..ROUNDS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let cost = measure(command)?;
            *best =
                Cost { time: best.time.min(cost.time), peak_kibibytes: best.peak_kibibytes.min(cost.peak_kibibytes) };
        }
    }
    Ok(best)
}

fn measure(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let process = command.spawn()?.id() as libc::pid_t;
    let mut status = 0;
    // SAFETY: zero is a valid `rusage`, and both pointers are to locals. Only `wait4` reports a child's peak memory.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(process, &mut status, 0, &mut usage), usage)
    };
    ensure!(waited == process && ExitStatus::from_raw(status).success(), "{command:?} failed");
    Ok(Cost { time: start.elapsed(), peak_kibibytes: usage.ru_maxrss })
}
