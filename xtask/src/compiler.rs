//! Building martite, and finding the D files to give it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

pub fn cargo() -> Command {
    Command::new(env!("CARGO"))
}

/// Builds martite, installs its runtime if it has none, and returns the binary's path.
pub fn build(profile: Profile) -> Result<PathBuf> {
    let (name, folder) = match profile {
        Profile::Dev => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    succeed(cargo().args(["build", "--package", "martite", "--profile", name]))?;
    let martite = target_folder()?.join(folder).join("martite");
    // `--setup` does nothing when a runtime is found.
    succeed(Command::new(&martite).arg("--setup"))?;
    Ok(martite)
}

pub fn target_folder() -> Result<PathBuf> {
    let this_program = std::env::current_exe()?;
    Ok(this_program.ancestors().nth(2).context("xtask is not in a target folder")?.to_owned())
}

/// The folder with `object.d` that martite imports from.
pub fn runtime_imports(martite: &Path) -> Result<PathBuf> {
    let listing = output_of(Command::new(martite).args(["-v", "-o-", "-main"]))?;
    let folder = listing.lines().find_map(|line| line.split_once('(')?.1.strip_suffix("/object.d)"));
    folder.map(PathBuf::from).context("martite does not say where `object.d` is")
}

pub fn output_of(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(std::process::Stdio::inherit()).output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// The `.d` files under `folder` whose path contains `filter`, sorted. Folders named `imports` hold no programs.
pub fn programs(folder: impl AsRef<Path>, filter: &str) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|it| it.file_name() != "imports") {
        let path = entry?.into_path();
        if is_source(&path) && path.to_string_lossy().contains(filter) {
            paths.push(path);
        }
    }
    Ok(paths)
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "d" || extension == "c")
}
