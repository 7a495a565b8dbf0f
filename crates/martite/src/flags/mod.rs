//! Reads a command line as ldc2 does. One table drives both parsing and `--help`.

mod dmd;
mod response_file;
mod table;

use std::ffi::OsString;
use std::fmt::Write;

use martite_model::Strictness;

use crate::command::Command;
use table::GROUPS;

type Outcome = Result<(), String>;

/// What follows a flag's name, and what to do with it.
#[derive(Clone, Copy)]
enum Takes {
    /// Nothing, `=true` or `=false`.
    Switch(fn(&mut Command, bool)),
    /// `=value`, or the next argument.
    Value(fn(&mut Command, &str) -> Outcome),
    /// Like `Value`, but the value may also follow the name directly.
    Joined(fn(&mut Command, &str) -> Outcome),
    /// `=value`, or nothing.
    Optional(fn(&mut Command, Option<&str>) -> Outcome),
    /// A source file, then the arguments of the program.
    Rest,
    /// Whatever follows, the flag is an error, for the reason that its help gives.
    Refused,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    Ldc,
    Dmd,
}

struct Flag {
    /// Its names, separated by spaces, the last followed by `=` and what the value stands for.
    spelling: &'static str,
    help: &'static str,
    takes: Takes,
}

impl Flag {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.spelling.split('=').take(1).flat_map(|names| names.split(' '))
    }
}

fn flags() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|(_, flags)| *flags)
}

/// What this process was asked to do, after `defaults`.
pub fn of_process(defaults: Vec<OsString>) -> Result<Command, String> {
    let mut command = parse(defaults)?;
    let mut given = std::env::args_os();
    let name = given.next().unwrap_or_default();
    let is_dmd = ["dmd", "ldmd2"].iter().any(|ending| name.as_encoded_bytes().ends_with(ending.as_bytes()));
    let spelling = if is_dmd { Spelling::Dmd } else { Spelling::Ldc };
    if is_dmd {
        command.library_joins_objects = true;
        let flags = response_file::split(&text(std::env::var_os("DFLAGS").unwrap_or_default())?);
        apply(flags.into_iter().map(OsString::from).collect(), spelling, &mut command)?;
    }
    apply(given.collect(), spelling, &mut command)?;
    Ok(command)
}

fn parse(arguments: Vec<OsString>) -> Result<Command, String> {
    let mut command = Command::default();
    command.options.warnings = Strictness::Silent;
    apply(arguments, Spelling::Ldc, &mut command)?;
    Ok(command)
}

/// Changes `command` as `arguments` say.
pub fn apply(mut arguments: Vec<OsString>, spelling: Spelling, command: &mut Command) -> Outcome {
    // A stack, so that a response file's arguments can take its place.
    arguments.reverse();
    let mut response_files = 0;
    while let Some(argument) = arguments.pop() {
        match argument.as_encoded_bytes() {
            [b'@', ..] => arguments.extend(response_file::read(&text(argument)?[1..], &mut response_files)?.rev()),
            [b'-', _, ..] if spelling == Spelling::Dmd => {
                dmd::translate(&text(argument)?)
                    .iter()
                    .try_for_each(|flag| apply_flag(flag, &mut arguments, command))?;
            }
            [b'-', _, ..] => apply_flag(&text(argument)?, &mut arguments, command)?,
            [] => {}
            _ => command.add_input(argument.into())?,
        }
    }
    Ok(())
}

fn text(argument: OsString) -> Result<String, String> {
    argument.into_string().map_err(|argument| format!("the argument `{}` is not UTF-8", argument.display()))
}

fn find(spelled: &str) -> Option<(&'static Flag, Option<&str>)> {
    let (name, value) = spelled.split_once('=').map_or((spelled, None), |(name, value)| (name, Some(value)));
    if let Some(flag) = flags().find(|flag| flag.names().any(|known| known == name)) {
        return Some((flag, value));
    }
    let mut joined = flags().filter(|flag| matches!(flag.takes, Takes::Joined(_) | Takes::Refused));
    joined.find_map(|flag| Some((flag, Some(flag.names().find_map(|known| spelled.strip_prefix(known))?))))
}

fn apply_flag(argument: &str, rest: &mut Vec<OsString>, command: &mut Command) -> Outcome {
    let spelled = argument.strip_prefix("--").unwrap_or(&argument[1..]);
    let Some((flag, value)) = find(spelled) else {
        return Err(format!("unknown or unsupported flag `{argument}`; `martite --help` lists the flags"));
    };
    let mut required = || match value {
        Some(value) => Ok(value.to_owned()),
        None => text(rest.pop().ok_or("it needs a value")?),
    };
    let outcome = match flag.takes {
        Takes::Switch(set) => match value {
            None | Some("true" | "True" | "TRUE" | "1") => Ok(true),
            Some("false" | "False" | "FALSE" | "0") => Ok(false),
            Some(_) => Err("expected `true` or `false`".into()),
        }
        .map(|on| set(command, on)),
        Takes::Value(set) | Takes::Joined(set) => required().and_then(|value| set(command, &value)),
        Takes::Optional(set) => set(command, value),
        Takes::Refused => Err(flag.help.into()),
        Takes::Rest => required().and_then(|source| {
            command.run = Some(rest.drain(..).rev().collect());
            command.add_input(source.into())
        }),
    };
    outcome.map_err(|problem| format!("`{argument}`: {problem}"))
}

pub fn help() -> String {
    let mut text = String::from(
        "Usage: martite [flags] files... [-run file.d arguments...]\n\n\
         Files are D sources, objects and libraries. `@file` reads more arguments from a file.\n\
         A flag takes one dash or two, and a switch also takes `=false`.\n",
    );
    for (title, flags) in GROUPS {
        let _ = write!(text, "\n{title}:\n");
        for flag in *flags {
            let names: Vec<_> = flag.names().map(|name| format!("-{name}")).collect();
            let value = match (flag.spelling.split_once('='), flag.takes) {
                (None, _) => String::new(),
                (Some((_, value)), Takes::Optional(_)) => format!("[=<{value}>]"),
                (Some((_, value)), Takes::Rest) => format!(" <{value}> ..."),
                (Some((_, value)), _) => format!("=<{value}>"),
            };
            let usage = names.join(", ") + &value;
            let usage = if usage.len() > 32 && !flag.help.is_empty() { format!("{usage}\n{:34}", "") } else { usage };
            let _ = writeln!(text, "{}", format!("  {usage:<32} {}", flag.help).trim_end());
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn parsed(line: &str) -> Result<Command, String> {
        parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn a_value_may_be_joined_follow_an_equals_sign_or_come_next() {
        for line in ["-ofa=b", "-of=a=b", "--of a=b"] {
            assert_eq!(parsed(line).unwrap().output_file.as_deref(), Some(Path::new("a=b")));
        }
        assert_eq!(parsed("-d-version=A,B -d-version C").unwrap().options.versions, ["A", "B", "C"]);
    }

    #[test]
    fn the_last_switch_wins() {
        assert!(!parsed("-release --release=false").unwrap().release);
    }

    #[test]
    fn run_hands_the_rest_to_the_program() {
        let command = parsed("-g -run app -O3 @x").unwrap();
        assert_eq!(command.sources, [Path::new("app.d")]);
        assert_eq!(command.run.unwrap(), ["-O3", "@x"]);
    }

    #[test]
    fn bad_flags_are_named() {
        for line in ["-fsanitize=address", "-boundscheck=maybe", "-of", "-c=2", "-preview=nothing"] {
            assert!(parsed(line).unwrap_err().contains(line));
        }
    }

    #[test]
    fn the_manual_lists_the_flags() {
        assert!(
            include_str!("../../../../docs/flags.md").contains(&help()),
            "paste `martite --help` into docs/flags.md"
        );
    }

    #[test]
    fn no_two_flags_share_a_name() {
        let mut names: Vec<_> = flags().flat_map(Flag::names).collect();
        names.sort_unstable();
        assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
    }
}
