//! `cargo xtask conformance`: D's own test suite and the library's unittests, against the list of known failures.

mod language;
mod library;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::compiler::{self, Profile};

/// One name on each line. A run removes those that pass, and never adds any.
const KNOWN_FAILURES: &str = "tests/conformance/known-failures.txt";
const LIBRARY: &str = "library/";

pub fn run(filter: &str) -> Result<ExitCode> {
    // A run is long, so it has a copy that a rebuild cannot disturb.
    let scratch = tempfile::tempdir()?;
    let martite = scratch.path().join("martite");
    std::fs::copy(compiler::build(Profile::Dev)?, &martite)?;
    let (suite, imports) = (source::language_suite()?, compiler::runtime_imports(&martite)?);
    let mut names = language::names(&suite)?;
    names.extend(library::modules(&imports)?.into_iter().map(|module| format!("{LIBRARY}{module}")));
    names.retain(|name| name.contains(filter));
    ensure!(!names.is_empty(), "no test's name contains the filter");

    let run_one = |name: &String| match name.strip_prefix(LIBRARY) {
        Some(module) => library::run(&martite, &imports, module),
        None => language::run(&martite, &suite, name),
    };
    let outcomes: Vec<Result<()>> = names.par_iter().with_max_len(1).map(run_one).collect();

    let list = std::fs::read_to_string(KNOWN_FAILURES)?;
    let mut known: BTreeSet<&str> = list.lines().collect();
    let (mut groups, mut new_failures) = (BTreeMap::<&str, (usize, usize)>::new(), 0);
    for (name, outcome) in names.iter().zip(outcomes) {
        let (passed, total) = groups.entry(name.split_once('/').map_or("", |parts| parts.0)).or_default();
        (*passed, *total) = (*passed + usize::from(outcome.is_ok()), *total + 1);
        match outcome {
            Ok(()) if known.remove(name.as_str()) => println!("NOW PASSES {name}"),
            Err(failure) if !known.contains(name.as_str()) => {
                new_failures += 1;
                println!("FAILED {name}: {failure:#}\n");
            }
            _ => {}
        }
    }
    std::fs::write(KNOWN_FAILURES, known.iter().flat_map(|name| [*name, "\n"]).collect::<String>())?;
    for (group, (passed, total)) in groups {
        println!("{group}: {passed} of {total}");
    }
    println!("{new_failures} new failures");
    Ok(if new_failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
