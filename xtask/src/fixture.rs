//! One-file tests: a D or C source that holds its own flags and expectations.
//!
//! | Comment | Meaning |
//! |---|---|
//! | `// flags: -release` | more flags for martite; the fixture's folder is always on the import paths |
//! | `// c++: imports/a.cpp` | a file for `c++` to compile, and to link with |
//! | `// error: name, name` | the diagnostics on this line; likewise `// warning:` and `// deprecation:` |
//! | `// output: text` | the next line of standard output; with none, output is not compared |
//! | `// status: 1` | the program's exit status, if not 0 |

use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};

/// Long enough for any fixture on a busy machine; it only stops endless loops.
const TIME_LIMIT_SECONDS: &str = "300";
const SEVERITIES: [&str; 3] = ["error", "warning", "deprecation"];

#[derive(Clone, Copy, Debug)]
pub enum Mode {
    Check,
    /// The messages must be those in the `.txt` file of the same name. Under `UPDATE_MESSAGES=1`, that is rewritten.
    Messages,
    Run,
    RunWithLlvm,
    RunOptimised,
}

pub fn run(martite: &Path, path: &Path, mode: Mode) -> Result<()> {
    let source = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
    let mut compile = limited(martite);
    add_flags(compile.arg(path), path, &source)?;
    let scratch = tempfile::tempdir()?;
    for (line, file) in directives(&source, "c++") {
        let object = scratch.path().join(format!("{line}.o"));
        let built = Command::new("c++").arg("-c").arg(path.with_file_name(file)).arg("-o").arg(&object).output()?;
        ensure!(built.status.success(), "`{file}` does not build\n{}", transcript(&built));
        compile.arg(object).arg("-L-lstdc++");
    }
    match mode {
        Mode::Check => check_diagnostics(&mut compile, path, &source),
        Mode::Messages => check_messages(martite, path),
        Mode::Run => build_and_run(compile.arg("-g"), &source),
        Mode::RunWithLlvm => build_and_run(compile.args(["-g", "--backend=llvm"]), &source),
        Mode::RunOptimised => build_and_run(compile.arg("-O3"), &source),
    }
}

pub fn add_flags(compile: &mut Command, path: &Path, source: &str) -> Result<()> {
    let folder = path.parent().context("a fixture is in a folder")?.display();
    compile.arg(format!("-I{folder}")).arg(format!("-J{folder}"));
    compile.args(directives(source, "flags").flat_map(|(_, flags)| flags.split_whitespace()));
    Ok(())
}

pub fn limited(program: &Path) -> Command {
    let mut command = Command::new("timeout");
    command.arg(TIME_LIMIT_SECONDS).arg(program).stdin(Stdio::null());
    command
}

/// The line number and text of each `// name: text` comment.
fn directives<'a>(source: &'a str, name: &str) -> impl Iterator<Item = (usize, &'a str)> {
    let marker = format!("// {name}:");
    source.lines().zip(1..).filter_map(move |(line, number)| {
        let text = line.split_once(&marker)?.1;
        Some((number, text.strip_prefix(' ').unwrap_or(text)))
    })
}

fn check_diagnostics(compile: &mut Command, path: &Path, source: &str) -> Result<()> {
    let mut expected = Vec::new();
    for severity in SEVERITIES {
        for (line, names) in directives(source, severity) {
            expected
                .extend(names.split(',').map(|name| format!("{}:{line} {severity} {}", path.display(), name.trim())));
        }
    }
    let output = compile.args(["-o-", "-verrors=0", "--diagnostic-names"]).output()?;
    let mut found: Vec<String> = String::from_utf8_lossy(&output.stderr).lines().filter_map(summarise).collect();
    expected.sort();
    found.sort();
    ensure!(found == expected, "expected {expected:#?}\nfound {found:#?}\n{}", transcript(&output));
    let status = i32::from(directives(source, "error").next().is_some());
    ensure!(output.status.code() == Some(status), "expected status {status}\n{}", transcript(&output));
    Ok(())
}

fn check_messages(martite: &Path, path: &Path) -> Result<()> {
    let (folder, name) = path.parent().zip(path.file_name()).context("a fixture is in a folder")?;
    let output = limited(martite).arg("-o-").arg(name).current_dir(folder).output()?;
    let runtime = format!("{}/", crate::compiler::runtime_imports(martite)?.display());
    let (found, snapshot) = (String::from_utf8_lossy(&output.stderr).replace(&runtime, ""), path.with_extension("txt"));
    if std::env::var_os("UPDATE_MESSAGES").is_some() {
        std::fs::write(&snapshot, &found)?;
    }
    ensure!(output.status.code() == Some(1) && std::fs::read_to_string(&snapshot)? == found, "{}", transcript(&output));
    Ok(())
}

/// Turns `file(3,5): Error: text [name]` into `file:3 error name`.
fn summarise(message: &str) -> Option<String> {
    let (location, rest) = message.split_once("): ")?;
    let (file, position) = location.rsplit_once('(')?;
    let line = position.split(',').next()?;
    let severity = rest.split_once(':')?.0.to_lowercase();
    let name = rest.strip_suffix(']')?.rsplit_once('[')?.1;
    SEVERITIES.contains(&severity.as_str()).then(|| format!("{file}:{line} {severity} {name}"))
}

fn build_and_run(compile: &mut Command, source: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let program = scratch.path().join("program");
    let folder = scratch.path().display();
    let built = compile.arg(format!("-of={}", program.display())).arg(format!("-od={folder}")).output()?;
    ensure!(built.status.success(), "does not build\n{}", transcript(&built));

    let ran = limited(&program).current_dir(&scratch).output()?;
    let status = directives(source, "status").next().map_or(Ok(0), |(_, status)| status.trim().parse())?;
    ensure!(ran.status.code() == Some(status), "expected status {status}\n{}", transcript(&ran));
    let expected: Vec<&str> = directives(source, "output").map(|(_, line)| line).collect();
    let is_expected = expected.is_empty() || String::from_utf8_lossy(&ran.stdout).lines().eq(expected.iter().copied());
    ensure!(is_expected, "expected output:\n{}\n{}", expected.join("\n"), transcript(&ran));
    Ok(())
}

pub fn transcript(output: &Output) -> String {
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    format!("ended with {}:\n{stdout}{stderr}", output.status)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_named_diagnostics_are_compared() {
        assert_eq!(summarise("a.d(3,5): Error: `a[i]` is bad [bad-index]").unwrap(), "a.d:3 error bad-index");
        assert_eq!(summarise("a.d(9,1):        called from here: `f([1])`"), None);
    }
}
