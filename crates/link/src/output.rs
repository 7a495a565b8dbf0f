//! Files that appear atomically, and a folder for those that do not last.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A temporary folder, removed when this is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Scratch, String> {
        let folder = tempfile::Builder::new().prefix("martite-").tempdir();
        folder.map(Scratch).map_err(|error| format!("cannot create a temporary folder: {error}"))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf, String> {
        let path = self.path(name);
        fs::write(&path, contents).map_err(|error| cannot_write(&path, error))?;
        Ok(path)
    }
}

pub(crate) fn cannot_write(path: &Path, error: std::io::Error) -> String {
    format!("cannot write `{}`: {error}", path.display())
}

/// Has `fill` write a file beside `path`, then moves it into place. Missing folders are created.
pub(crate) fn replace(path: &Path, fill: impl FnOnce(&Path) -> Result<(), String>) -> Result<(), String> {
    let failed = |error| cannot_write(path, error);
    // A device or a pipe is written to, never replaced.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fill(path);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map_err(failed)?;
    // A folder, so that the file gets the usual permissions.
    let staging = tempfile::Builder::new().prefix(".martite-").tempdir_in(folder).map_err(failed)?;
    let staged = staging.path().join("output");
    fill(&staged)?;
    fs::rename(&staged, path).map_err(failed)
}

pub fn write_file(path: &Path, contents: &[u8]) -> Result<(), String> {
    replace(path, |staged| fs::write(staged, contents).map_err(|error| cannot_write(path, error)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_keeps_the_old_file_and_leaves_nothing_else() {
        let scratch = Scratch::new().unwrap();
        let path = scratch.path("new folder/out");
        write_file(&path, b"old").unwrap();
        let outcome = replace(&path, |staged| {
            fs::write(staged, b"half").unwrap();
            Err("stopped".into())
        });
        assert_eq!(outcome, Err("stopped".into()));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(scratch.path("new folder")).unwrap().count(), 1);
    }
}
