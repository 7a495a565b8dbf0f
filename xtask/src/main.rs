//! The project's chores: `cargo xtask test [FILTER]` and `cargo xtask bench [FILTER]`.

mod bench;
mod compiler;
mod fixture;
mod test;

use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo xtask test [FILTER]    run every test, or the fixtures whose path contains FILTER
       cargo xtask bench [FILTER]   time martite beside the other D compilers on this machine";

fn main() -> anyhow::Result<ExitCode> {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match *arguments.iter().map(String::as_str).collect::<Vec<_>>() {
        ["test"] => test::run(None),
        ["test", filter] => test::run(Some(filter)),
        ["bench"] => bench::run(""),
        ["bench", filter] => bench::run(filter),
        _ => {
            eprintln!("{USAGE}");
            Ok(ExitCode::from(2))
        }
    }
}
