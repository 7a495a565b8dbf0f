//! Finds, and on request installs, the LDC package whose druntime, Phobos and libLLVM martite uses.

use martite_diagnostics::tell;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;

pub const LDC_VERSION: &str = "1.42.0";
pub const LANGUAGE_VERSION: &str = "2.112.1";

/// Only the runtime of the right language version has a file of this name.
const VERSIONED_LIBRARY: &str = "lib/libdruntime-ldc-shared.so.112";
const PACKAGE_MANAGERS: [&str; 3] = ["micromamba", "mamba", "conda"];
/// The library that LDC's package brings.
const BUNDLED_LLVM: &str = "libLLVM.so.19.1";

/// The root of an LDC installation.
pub struct Runtime(PathBuf);

impl Runtime {
    fn at(root: PathBuf) -> Option<Runtime> {
        let is_complete = root.join("include/d/object.d").is_file() && root.join(VERSIONED_LIBRARY).exists();
        is_complete.then(|| Runtime(std::path::absolute(&root).unwrap_or(root)))
    }

    /// Looks where the user says; or else beside the binary, in the folder that `--setup` fills, and around an ldc2 on
    /// the PATH.
    pub fn find(given: Option<&Path>) -> Result<Runtime, String> {
        if let Some(root) = chosen_root(given) {
            return Runtime::at(root.clone()).ok_or_else(|| {
                format!(
                    "`{}` does not hold the runtime of LDC {LDC_VERSION} (include/d/object.d and {VERSIONED_LIBRARY}); \
                     drop -runtime and MARTITE_RUNTIME, and run `martite --setup`",
                    root.display()
                )
            });
        }
        let root_around = |program: PathBuf| Some(program.canonicalize().ok()?.parent()?.parent()?.to_owned());
        let beside_binary = env::current_exe().ok().and_then(root_around);
        let mut roots = beside_binary.into_iter().chain(setup_folder()).chain(on_path("ldc2").filter_map(root_around));
        roots
            .find_map(Runtime::at)
            .ok_or_else(|| format!("cannot find the runtime of LDC {LDC_VERSION}; run `martite --setup` to install it"))
    }

    pub fn imports(&self) -> PathBuf {
        self.0.join("include/d")
    }

    pub fn libraries(&self) -> PathBuf {
        self.0.join("lib")
    }
}

/// The libLLVM that MARTITE_LLVM names, or else the runtime's.
pub fn llvm_library(runtime: &Result<Runtime, String>) -> Result<PathBuf, String> {
    match variable("MARTITE_LLVM") {
        Some(path) => Ok(path),
        None => Ok(runtime.as_ref()?.libraries().join(BUNDLED_LLVM)),
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn chosen_root(given: Option<&Path>) -> Option<PathBuf> {
    given.map(Path::to_owned).or_else(|| variable("MARTITE_RUNTIME"))
}

fn setup_folder() -> Option<PathBuf> {
    let data = variable("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")))?;
    Some(data.join(format!("martite/ldc-{LDC_VERSION}")))
}

fn on_path(program: &'static str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(program)).filter(|path| path.is_file())
}

/// Installs the runtime unless one is found. It is moved into place only when whole, so stopping midway does no harm.
pub fn set_up(files: &martite_link::Files, given: Option<&Path>) -> Result<(), String> {
    let found = Runtime::find(given);
    if found.is_ok() || chosen_root(given).is_some() {
        return found.map(drop);
    }
    let folder = setup_folder().ok_or("--setup needs HOME or XDG_DATA_HOME to be set")?;
    let manager = PACKAGE_MANAGERS.into_iter().flat_map(on_path).next();
    let manager = manager.ok_or("--setup needs micromamba, mamba or conda on the PATH")?;
    let failed = |error: std::io::Error| format!("cannot install into `{}`: {error}", folder.display());
    let parent = folder.parent().unwrap_or(&folder);
    std::fs::create_dir_all(parent).map_err(failed)?;
    let staging = files.scratch_in(parent).map_err(failed)?;
    let prefix = staging.path("ldc");

    tell!("Installing the runtime of LDC {LDC_VERSION} from conda-forge into {}", folder.display());
    let status = std::process::Command::new(&manager)
        .args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(&prefix)
        .arg(format!("ldc={LDC_VERSION}"))
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .status()
        .map_err(|error| format!("cannot run `{}`: {error}", manager.display()))?;
    if !status.success() {
        return Err(format!("`{}` could not install LDC {LDC_VERSION}: {status}", manager.display()));
    }
    // Another run may have finished first.
    std::fs::rename(&prefix, &folder)
        .or_else(|error| Runtime::at(folder.clone()).map(drop).ok_or_else(|| failed(error)))
}
