//! `cargo xtask dist`: one archive that holds all that martite needs, and works wherever it is unpacked.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::compiler::{self, Profile, output_of, succeed};

const LLVM: &str = "libLLVM.so.19.1";
const RUNTIME_PREFIXES: [&str; 3] = ["libdruntime-ldc", "libphobos2-ldc", "ldc_rt."];
const LICENCE_PREFIXES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"];

pub fn run() -> Result<ExitCode> {
    let martite = compiler::build(Profile::Release)?;
    let imports = compiler::runtime_imports(&martite)?;
    let runtime = imports.ancestors().nth(2).context("the runtime is not an LDC installation")?;
    let name = format!("martite-{}-linux-x86_64", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir_in(compiler::target_folder()?)?;
    let root = staging.path().join(&name);

    copy([martite], &root.join("bin"))?;
    copy([&imports], &root.join("include"))?;
    copy(["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "docs"], &root)?;
    copy(entries(&runtime.join("lib"), &RUNTIME_PREFIXES)?, &root.join("lib"))?;
    let libraries = llvm_libraries(runtime)?;
    for library in &libraries {
        // Each may be a link to a file with a longer name.
        fs::copy(runtime.join(library), root.join(library))?;
    }
    let mut index = package_licences(runtime, &libraries, &root.join("licences"))?;
    index.extend(crate_licences(&root.join("licences"))?);
    fs::write(root.join("licences/INDEX"), index.concat())?;
    succeed(Command::new(root.join("bin/martite")).arg("--setup").env_remove("MARTITE_RUNTIME"))?;

    let archive = compiler::target_folder()?.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--owner=0", "--group=0", "--mode=a+rX,go-w", "--file"]).arg(&archive);
    succeed(tar.arg("--directory").arg(staging.path()).arg(&name))?;
    println!("{}", archive.display());
    Ok(ExitCode::SUCCESS)
}

fn copy(paths: impl IntoIterator<Item = impl AsRef<OsStr>>, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    succeed(Command::new("cp").args(["--recursive", "--no-dereference", "--target-directory"]).arg(folder).args(paths))
}

fn entries(folder: &Path, prefixes: &[&str]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list `{}`", folder.display()))? {
        let entry = entry?;
        if prefixes.iter().any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix)) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// libLLVM, and what it loads from the runtime's folder, as paths from the runtime's root.
fn llvm_libraries(runtime: &Path) -> Result<Vec<String>> {
    let loaded = output_of(Command::new("ldd").arg(runtime.join("lib").join(LLVM)))?;
    let bundled = loaded.lines().filter_map(|line| line.trim().split_once(" => "));
    let bundled = bundled.filter(|(_, path)| Path::new(path).starts_with(runtime)).map(|(name, _)| name);
    Ok(bundled.chain([LLVM]).map(|name| format!("lib/{name}")).collect())
}

fn index_line(package: &Value) -> (String, String) {
    let field = |name: &str| package[name].as_str().unwrap_or_default();
    let name = format!("{}-{}", field("name"), field("version"));
    (format!("{name}: {}\n", field("license")), name)
}

/// Those of the conda packages that the files come from. Gives a line of the index for each.
fn package_licences(runtime: &Path, libraries: &[String], folder: &Path) -> Result<Vec<String>> {
    let mut index = Vec::new();
    for record in entries(&runtime.join("conda-meta"), &[""])?.iter().filter(|it| it.extension().is_some()) {
        let package: Value = serde_json::from_slice(&fs::read(record)?)?;
        let files: Vec<&str> = package["files"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        if !files.iter().any(|file| *file == "include/d/object.d" || libraries.iter().any(|library| library == file)) {
            continue;
        }
        let unpacked = package["extracted_package_dir"].as_str().map(|it| Path::new(it).join("info/licenses"));
        let installed = files.iter().filter(|file| file.starts_with("share/licenses/")).map(|file| runtime.join(file));
        let texts: Vec<PathBuf> = unpacked.into_iter().filter(|it| it.exists()).chain(installed).collect();
        let (line, name) = index_line(&package);
        ensure!(!texts.is_empty(), "the package cache no longer holds the licence of {name}; install the runtime anew");
        copy(texts, &folder.join(name))?;
        index.push(line);
    }
    Ok(index)
}

/// Those of the crates that martite is built from.
fn crate_licences(folder: &Path) -> Result<Vec<String>> {
    let arguments = ["metadata", "--format-version=1", "--locked", "--filter-platform=x86_64-unknown-linux-gnu"];
    let metadata: Value = serde_json::from_str(&output_of(compiler::cargo().args(arguments))?)?;
    let mut index = Vec::new();
    for package in metadata["packages"].as_array().into_iter().flatten().filter(|it| !it["source"].is_null()) {
        let manifest = Path::new(package["manifest_path"].as_str().context("a crate has no manifest")?);
        let (texts, (line, name)) = (entries(&manifest.with_file_name(""), &LICENCE_PREFIXES)?, index_line(package));
        if !texts.is_empty() {
            copy(texts, &folder.join(name))?;
        }
        index.push(line);
    }
    Ok(index)
}
