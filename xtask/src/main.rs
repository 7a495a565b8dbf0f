//! The project's chores: testing, timing and packing it.
#![allow(clippy::print_stderr, clippy::print_stdout)]

mod bench;
mod compiler;
mod conformance;
mod dist;
mod fixture;
mod fuzz;
mod generate;
mod test;

use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo xtask test [FILTER]          run every test, or the fixtures whose path contains FILTER
       cargo xtask conformance [FILTER]   run D's own test suite and the library's unittests
       cargo xtask generate programs|signatures COUNT [SEED]
                                          check that the back ends agree on random cases
       cargo xtask generate mutants COUNT [SEED]
                                          check that damaged fixtures cause no crash and no hang
       cargo xtask fuzz parse_d|parse_c|check SECONDS
                                          the same under cargo-fuzz, which needs a nightly compiler
       cargo xtask bench [FILTER]         time martite beside the other D compilers on this machine
       cargo xtask dist                   pack martite and its runtime into one archive";

fn main() -> anyhow::Result<ExitCode> {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match *arguments.iter().map(String::as_str).collect::<Vec<_>>() {
        ["test"] => test::run(None),
        ["test", filter] => test::run(Some(filter)),
        ["conformance"] => conformance::run(""),
        ["conformance", filter] => conformance::run(filter),
        ["generate", kind, count] => generate::run(kind, count.parse()?, 0),
        ["generate", kind, count, seed] => generate::run(kind, count.parse()?, seed.parse()?),
        ["fuzz", target, seconds] => fuzz::run(target, seconds.parse()?),
        ["bench"] => bench::run(""),
        ["bench", filter] => bench::run(filter),
        ["dist"] => dist::run(),
        _ => {
            eprintln!("{USAGE}");
            Ok(ExitCode::from(2))
        }
    }
}
