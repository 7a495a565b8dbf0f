//! Where the tests come from. None of them is kept in this repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::compiler::{succeed, target_folder};

/// The Debian release whose `ldc` source package holds the suite.
const RELEASE: &str = "trixie";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// The folder with `runnable`, `compilable` and `fail_compilation`, downloaded on first use.
pub fn language_suite() -> Result<PathBuf> {
    let target = target_folder()?;
    let suite = target.join(format!("language-suite-{RELEASE}"));
    if !suite.exists() {
        let scratch = tempfile::tempdir_in(target)?;
        let tarball = download(scratch.path())?;
        let mut tar = Command::new("tar");
        tar.args(["--extract", "--strip-components=2", "--wildcards", "--file"]).arg(tarball).arg("*/tests/dmd");
        succeed(tar.current_dir(&scratch))?;
        std::fs::rename(scratch.path().join("dmd"), &suite)?;
    }
    Ok(suite)
}

/// Fetches from the system's own Debian mirror, with lists of its own so that it needs no privileges.
fn download(folder: &Path) -> Result<PathBuf> {
    let mirrors = Command::new("apt-get")
        .args(["indextargets", "--no-release-info", "--format", "$(REPO_URI)"])
        .output()
        .context("the language suite is fetched with apt-get")?;
    let mirrors = String::from_utf8(mirrors.stdout)?;
    let mirror = mirrors.lines().find(|uri| uri.ends_with("/debian/")).context("apt knows no Debian mirror")?;
    std::fs::create_dir_all(folder.join("lists/partial"))?;
    std::fs::write(folder.join("sources.list"), format!("deb-src [signed-by={KEYRING}] {mirror} {RELEASE} main\n"))?;

    let settings =
        [("Etc::sourcelist", "sources.list"), ("Etc::sourceparts", "none"), ("State::lists", "lists"), ("Cache", "")];
    let settings = settings.map(|(key, path)| format!("-oDir::{key}={}", folder.join(path).display()));
    for action in [&["update"][..], &["source", "--download-only", "--tar-only", "ldc"]] {
        succeed(Command::new("apt-get").arg("-qq").args(&settings).args(action).current_dir(folder))?;
    }
    let mut files = std::fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    files.find(|path| path.to_string_lossy().ends_with(".orig.tar.gz")).context("the package has no upstream tarball")
}
