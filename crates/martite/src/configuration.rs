//! `-conf=file`: defaults from a file, or a folder of files, in the format of `ldc2.conf`.
//!
//! A section applies if it is `default` or its name, a regular expression, matches the target's triple. A setting is
//! replaced by `=` and extended by `~=`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::command::Command;
use crate::flags;

type Settings = BTreeMap<String, Vec<String>>;

pub fn apply(path: &Path, command: &mut Command) -> Result<(), String> {
    let failed = |problem: String| format!("cannot use the configuration `{}`: {problem}", path.display());
    let triple = command.platform()?.triple;
    let mut settings = Settings::new();
    for file in files(path).map_err(|error| failed(error.to_string()))? {
        let text = std::fs::read_to_string(&file).map_err(|error| failed(error.to_string()))?;
        let binary = std::env::current_exe().unwrap_or_default();
        let folder = |file: &Path| file.parent().unwrap_or(file).join(".").display().to_string();
        let text = text.replace("%%ldcconfigpath%%", &folder(&file)).replace("%%ldcbinarypath%%", &folder(&binary));
        read(&text, &triple, &mut settings).map_err(failed)?;
    }
    let mut take = |name: &str| settings.remove(name).unwrap_or_default();
    let mut arguments = |name: &str| take(name).into_iter().map(OsString::from).collect::<Vec<_>>();
    // The user's own flags come between the two lists, and so override the first.
    *command = flags::of_process(arguments("switches"))?;
    flags::apply(arguments("post-switches"), flags::Spelling::Ldc, command)?;
    command.linking.library_folders.extend(take("lib-dirs").into_iter().map(PathBuf::from));
    command.linking.run_path = take("rpath").pop().filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Ok(())
}

fn files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.is_file());
    files.sort();
    Ok(files)
}

fn read(text: &str, triple: &str, settings: &mut Settings) -> Result<(), String> {
    let token = Regex::new(r#"//.*|"(?:[^"\\]|\\.)*"|[\w-]+|~=|[^\s\x{feff}]"#).map_err(|error| error.to_string())?;
    let is_meaningful = |token: &&str| !token.starts_with("//") && !matches!(*token, ";" | ",");
    let mut tokens = token.find_iter(text).map(|token| token.as_str()).filter(is_meaningful).peekable();
    let unexpected = |token: Option<&str>| format!("unexpected {}", token.map_or("end".into(), |it| format!("`{it}`")));
    while let Some(section) = tokens.next().map(unquoted) {
        let applies = section == "default" || Regex::new(&section).map_err(|error| error.to_string())?.is_match(triple);
        tokens.next_if(|token| matches!(*token, ":" | "="));
        tokens.next_if_eq(&"{").ok_or_else(|| unexpected(tokens.peek().copied()))?;
        while tokens.next_if_eq(&"}").is_none() {
            let name = tokens.next().ok_or_else(|| unexpected(None))?;
            let operator = tokens.next_if(|it| matches!(*it, "=" | ":" | "~="));
            let operator = operator.ok_or_else(|| unexpected(tokens.peek().copied()))?;
            let is_list = tokens.next_if_eq(&"[").is_some();
            let strings = std::iter::from_fn(|| tokens.next_if(|token| token.starts_with('"')));
            let values: Vec<_> = strings.take(if is_list { usize::MAX } else { 1 }).map(unquoted).collect();
            if is_list {
                tokens.next_if_eq(&"]").ok_or_else(|| unexpected(tokens.peek().copied()))?;
            }
            if applies {
                let setting = settings.entry(unquoted(name)).or_default();
                setting.retain(|_| operator == "~=");
                setting.extend(values);
            }
        }
    }
    Ok(())
}

fn unquoted(token: &str) -> String {
    let inside = token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(token);
    inside.replace("\\\"", "\"").replace("\\\\", "\\")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matching_sections_replace_or_extend() {
        let text = r#"default: { switches = ["-a"]; lib-dirs = ["x"]; }; // a comment
            "^wasm": { switches = []; };
            "x86_64-.*": { switches ~= ["-b",]; lib-dirs = ["y"]; rpath = "z"; };"#;
        let mut settings = Settings::new();
        read(text, "x86_64-linux", &mut settings).unwrap();
        assert_eq!(settings.into_values().collect::<Vec<_>>(), [vec!["y"], vec!["z"], vec!["-a", "-b"]]);
        assert_eq!(read("default: { a = [", "", &mut Settings::new()), Err("unexpected end".into()));
    }
}
