//! The language's test suite. Each file says in a comment how it is built.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::fixture::{limited, transcript};

const GROUPS: [&str; 3] = ["compilable", "fail_compilation", "runnable"];
/// Tests that ask for these are about side files, other targets or tracing, and not about the language.
const OTHER_SUBJECTS: [&str; 22] = [
    "-D",
    "-H",
    "-X",
    "-conf",
    "-cov",
    "-deps",
    "-lib",
    "-m32",
    "-makedeps",
    "-mixin",
    "-os",
    "-profile",
    "-run",
    "-transition",
    "-vcg",
    "-vtemplates",
    "-vgc",
    "-vtls",
    "-verror-supplements",
    "-identifiers",
    "-nogc",
    "-nothrow",
];
/// How a flag begins for dmd, and for martite.
const SPELLINGS: [(&str, &str); 8] = [
    ("-version=", "-d-version="),
    ("-debug", "-d-debug"),
    ("-inline", "-enable-inlining"),
    ("-noboundscheck", "-boundscheck=off"),
    ("-check=assert=on", "-enable-asserts"),
    ("-check=in=off", "-disable-preconditions"),
    ("-check=invariant=off", "-disable-invariants"),
    ("-fPIC", "-relocation-model=pic"),
];

fn read(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&std::fs::read(path)?).into_owned())
}

/// The words after each `NAME:`, and after each `NAME(systems):` whose systems include Linux.
fn directive<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let values = text.lines().filter_map(move |line| {
        let (systems, value) = line.split_once(name)?.1.split_once(':')?;
        (systems.trim().is_empty() || systems.starts_with('(') && systems.contains("linux")).then_some(value)
    });
    values.flat_map(|value| value.split_whitespace().take_while(|word| !["*/", "//"].contains(word)))
}

fn is_relevant(text: &str) -> bool {
    let is_disabled =
        directive(text, "DISABLED").any(|system| ["LDC", "LDC_linux", "linux", "linux64"].contains(&system));
    let has_other_subject =
        directive(text, "REQUIRED_ARGS").any(|flag| OTHER_SUBJECTS.iter().any(|prefix| flag.starts_with(prefix)));
    !is_disabled && !has_other_subject && !text.contains("GDB_SCRIPT") && !text.contains("EXTRA_OBJC_SOURCES")
}

fn respelled(flag: &str) -> String {
    let respelled = SPELLINGS.iter().find_map(|(theirs, ours)| Some(format!("{ours}{}", flag.strip_prefix(theirs)?)));
    respelled.unwrap_or_else(|| flag.to_owned())
}

pub fn names(suite: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for group in GROUPS {
        for entry in std::fs::read_dir(suite.join(group))? {
            let name = format!("{group}/{}", entry?.file_name().display());
            if [".d", ".c", ".i"].iter().any(|ending| name.ends_with(ending)) && is_relevant(&read(&suite.join(&name))?)
            {
                names.push(name);
            }
        }
    }
    names.sort();
    Ok(names)
}

pub fn run(martite: &Path, suite: &Path, name: &str) -> Result<()> {
    let (text, scratch) = (read(&suite.join(name))?, tempfile::tempdir()?);
    let (group, program) = (name.split_once('/').map_or("", |parts| parts.0), scratch.path().join("program"));
    let others = directive(&text, "EXTRA_SOURCES").chain(directive(&text, "COMPILED_IMPORTS"));
    let mut compile = limited(martite);
    compile.current_dir(suite).arg(name).args(others.map(|source| format!("{group}/{source}")));
    compile.args(directive(&text, "REQUIRED_ARGS").map(respelled));
    compile.args([format!("-I{group}"), format!("-od={}", scratch.path().display()), "-oq".to_owned()]);
    compile.arg(if group == "runnable" { format!("-of={}", program.display()) } else { "-c".to_owned() });
    let built = compile.output()?;
    if group == "fail_compilation" {
        // A refused flag ends the same way, but names no line.
        let is_rejected = built.status.code() == Some(1) && String::from_utf8_lossy(&built.stderr).contains("): ");
        ensure!(is_rejected, "is not rejected\n{}", transcript(&built));
        return Ok(());
    }
    ensure!(built.status.success(), "does not build\n{}", transcript(&built));
    if group == "runnable" {
        let ran = limited(&program).current_dir(suite).args(directive(&text, "EXECUTE_ARGS")).output()?;
        ensure!(ran.status.success(), "{}", transcript(&ran));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_for_other_systems_are_ignored() {
        let text =
            "/* REQUIRED_ARGS: -debug=x -g */\n// REQUIRED_ARGS(osx): -a\n// REQUIRED_ARGS(linux osx): -b // why";
        let flags: Vec<String> = directive(text, "REQUIRED_ARGS").map(respelled).collect();
        assert_eq!(flags, ["-d-debug=x", "-g", "-b"]);
    }
}
