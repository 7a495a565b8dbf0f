//! The fixtures with tokens and lines deleted, swapped, repeated and replaced. Each must build, or be refused.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::pick;
use crate::compiler::programs;
use crate::fixture::{add_flags, transcript};

const MOST_MUTATIONS: usize = 4;
/// A mutant that takes longer hangs. An endless loop at compile time is the program's, so the flags end that sooner.
const TIME_LIMIT_SECONDS: &str = "60";
const FLAGS: [&str; 4] = ["-c", "-verrors=0", "-ctfe-time=0.5", "-ctfe-memory=512"];

pub fn check(martite: &Path, seeds: Range<u64>, folder: &Path) -> Result<()> {
    let originals = programs("tests", "")?;
    let mut failures = Vec::new();
    for seed in seeds {
        let random = &mut Rng::with_seed(seed);
        let original = pick(random, &originals);
        let source = String::from_utf8_lossy(&std::fs::read(&original)?).into_owned();
        let mutant = folder.join(seed.to_string()).join(original.file_name().context("a fixture has a name")?);
        std::fs::create_dir(folder.join(seed.to_string()))?;
        std::fs::write(
            &mutant,
            (0..random.usize(1..=MOST_MUTATIONS)).fold(source.clone(), |text, _| mutate(random, &text)),
        )?;

        let mut compile = Command::new("timeout");
        compile.args(["--signal=KILL", TIME_LIMIT_SECONDS]).arg(martite).args(FLAGS).arg(&mutant);
        add_flags(&mut compile, &original, &source)?;
        let output = compile.arg(format!("-od={}", folder.display())).args(random.bool().then_some("-g")).output()?;
        let is_explained = output.status.code() == Some(1) && !output.stderr.is_empty();
        if !output.status.success() && !is_explained {
            failures.push(format!("{compile:?} {}", transcript(&output)));
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn mutate(random: &mut Rng, text: &str) -> String {
    let mut pieces = if random.u8(..3) == 0 { text.split_inclusive('\n').collect() } else { tokens(text) };
    let code: Vec<usize> = (0..pieces.len()).filter(|&index| !is_blank(pieces[index])).collect();
    let Some(&chosen) = random.choice(&code) else { return text.into() };
    // Most changes of punctuation are syntax errors, which never reach the checker. So like mostly replaces like.
    let alike: Vec<usize> = code.iter().copied().filter(|&it| class(pieces[it]) == class(pieces[chosen])).collect();
    let other = pick(random, &alike);
    match random.u8(..12) {
        0 => pieces[chosen] = " ",
        1 => drop(pieces.splice(chosen..chosen, [pieces[chosen], " "])),
        2 => pieces.swap(chosen, pick(random, &code)),
        3..=5 => pieces.swap(chosen, other),
        _ => pieces[chosen] = pieces[other],
    }
    pieces.concat()
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Words, line comments and single characters. A string's words count too, since it may be mixed in.
fn tokens(mut text: &str) -> Vec<&str> {
    std::iter::from_fn(|| {
        let length = match text.chars().next()? {
            _ if text.starts_with("//") => text.find('\n'),
            first if is_word_character(first) => text.find(|it| !is_word_character(it)),
            first => Some(first.len_utf8()),
        };
        let token;
        (token, text) = text.split_at(length.unwrap_or(text.len()));
        Some(token)
    })
    .collect()
}

fn is_blank(piece: &str) -> bool {
    piece.trim().is_empty() || piece.trim_start().starts_with("//")
}

#[derive(PartialEq)]
enum Class {
    Number,
    Word,
    Operator,
    /// Brackets, separators and lines are like those that end as they do.
    Ending(Option<char>),
}

fn class(piece: &str) -> Class {
    match piece.split("//").next().unwrap_or(piece).trim_end().chars().next_back() {
        _ if piece.starts_with(|it: char| it.is_ascii_digit()) => Class::Number,
        Some(last) if is_word_character(last) => Class::Word,
        Some(last) if "+-*/%&|^~<>=".contains(last) => Class::Operator,
        last => Class::Ending(last),
    }
}
