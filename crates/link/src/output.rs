//! Files that appear atomically, and folders for those that do not last.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A linker may create a file while its folder is being removed.
const REMOVAL_ATTEMPTS: usize = 5;

/// Writes a run's files, and knows its temporary folders.
#[derive(Default)]
pub struct Files {
    temporary: Mutex<Vec<PathBuf>>,
}

/// A temporary folder, removed when this is dropped.
pub struct Scratch<'a> {
    files: &'a Files,
    folder: PathBuf,
}

impl Files {
    pub fn write(&self, path: &Path, contents: &[u8]) -> Result<(), String> {
        self.replace(path, |staged| fs::write(staged, contents).map_err(|error| cannot_write(path, error)))
    }

    pub fn scratch(&self) -> Result<Scratch<'_>, String> {
        let parent = std::env::temp_dir();
        let scratch = self.scratch_in(&parent);
        scratch.map_err(|error| format!("cannot create a temporary folder in `{}`: {error}", parent.display()))
    }

    /// For a process that is about to end: removes every temporary folder, and stops any thread that wants another.
    pub fn abandon(&self) {
        let temporary = self.lock();
        temporary.iter().for_each(|folder| remove(folder));
        std::mem::forget(temporary);
    }

    /// Has `fill` write a file beside `path`, then moves it into place. Missing folders are created.
    pub(crate) fn replace(&self, path: &Path, fill: impl FnOnce(&Path) -> Result<(), String>) -> Result<(), String> {
        let failed = |error| cannot_write(path, error);
        // A device or a pipe is written to, never replaced.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            let scratch = self.scratch()?;
            let staged = scratch.path("output");
            fill(&staged)?;
            return fs::read(staged).and_then(|contents| fs::write(path, contents)).map_err(failed);
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder).map_err(failed)?;
        // A folder, so that the file gets the usual permissions.
        let staging = self.scratch_in(folder).map_err(|error| failed(error.kind().into()))?;
        let staged = staging.path("output");
        fill(&staged)?;
        fs::rename(&staged, path).map_err(failed)
    }

    pub fn scratch_in(&self, parent: &Path) -> std::io::Result<Scratch<'_>> {
        let mut temporary = self.lock();
        let folder = tempfile::Builder::new().prefix(".martite-").tempdir_in(parent)?.keep();
        temporary.push(folder.clone());
        Ok(Scratch { files: self, folder })
    }

    fn lock(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        self.temporary.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Scratch<'_> {
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf, String> {
        let path = self.path(name);
        fs::write(&path, contents).map_err(|error| cannot_write(&path, error))?;
        Ok(path)
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let mut temporary = self.files.lock();
        remove(&self.folder);
        temporary.retain(|folder| *folder != self.folder);
    }
}

fn remove(folder: &Path) {
    (0..REMOVAL_ATTEMPTS).any(|_| fs::remove_dir_all(folder).is_ok());
}

pub(crate) fn cannot_write(path: &Path, error: std::io::Error) -> String {
    format!("cannot write `{}`: {error}", path.display())
}

/// Writes to standard output, which may be a closed pipe or a full disk.
pub fn print(text: &str) -> Result<(), String> {
    std::io::stdout().write_all(text.as_bytes()).map_err(|error| format!("cannot write to standard output: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_keeps_the_old_file_and_leaves_nothing_else() {
        let files = Files::default();
        let scratch = files.scratch().unwrap();
        let path = scratch.path("new folder/out");
        files.write(&path, b"old").unwrap();
        let outcome = files.replace(&path, |staged| {
            fs::write(staged, b"half").unwrap();
            Err("stopped".into())
        });
        assert_eq!(outcome, Err("stopped".into()));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(scratch.path("new folder")).unwrap().count(), 1);
    }
}
