//! Links with wild, in this process, from the command that the C compiler would have given its own linker.

use martite_diagnostics::tell;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Only the C compiler knows where this system keeps its start-up files and libraries, and `-###` makes it say.
pub(crate) fn linker_command(driver: &mut Command) -> Result<Vec<String>, String> {
    let output = driver.arg("-###").output().map_err(|error| error.to_string())?;
    let listing = String::from_utf8(output.stderr).map_err(|_| "a path is not UTF-8")?;
    // Commands are the indented lines.
    match listing.lines().filter(|line| line.starts_with(' ')).collect::<Vec<_>>()[..] {
        [only] if output.status.success() => split_words(only).ok_or_else(|| "a path has a line break".into()),
        _ => Err("the C compiler has more to do than link".into()),
    }
}

/// A word is in double quotes if it needs to be, and then has backslashes before `"`, `\` and `$`.
fn split_words(line: &str) -> Option<Vec<String>> {
    let (mut words, mut rest) = (Vec::new(), line.chars());
    while let Some(first) = rest.find(|&it| it != ' ') {
        let mut word = String::new();
        if first == '"' {
            loop {
                word.push(match rest.next()? {
                    '"' => break,
                    '\\' => rest.next()?,
                    other => other,
                });
            }
        } else {
            word.extend([first].into_iter().chain(rest.by_ref().take_while(|&it| it != ' ')));
        }
        words.push(word);
    }
    Some(words)
}

/// `command` starts with the linker's name. It fails if wild would pass over any option.
pub(crate) fn link(command: &[String], threads: usize) -> Result<(), String> {
    if command.iter().any(|word| word == "-static") {
        return Err("with wild, a static glibc crashes as druntime starts".into());
    }
    let threads = format!("--threads={threads}");
    // Writing through a mapping would meet a full disk as a crash, not as an error.
    let words =
        || ["wild", &threads, "--no-mmap-output-file"].into_iter().chain(command.iter().skip(1).map(String::as_str));
    let explain = |error: libwild::error::Error| error.to_string();
    let mut arguments = libwild::Args::new(words).map_err(explain)?;
    let has_warned = Arc::new(AtomicBool::new(false));
    let flag = has_warned.clone();
    arguments.on_warning(Box::new(move |_| flag.store(true, Ordering::Relaxed)));
    arguments.parse(words).map_err(explain)?;
    if has_warned.load(Ordering::Relaxed) {
        return Err("wild does not support one of the options".into());
    }
    arguments.on_warning(Box::new(|warning| tell!("Warning: {}", warning.warning())));
    libwild::run(arguments).map_err(explain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_words_keep_their_spaces_and_escapes() {
        let words = split_words(r#" ld -o "my \"é\" \$x\\" "" -lc"#).unwrap();
        assert_eq!(words, ["ld", "-o", r#"my "é" $x\"#, "", "-lc"]);
        assert_eq!(split_words(r#" ld "cut"#), None);
    }
}
