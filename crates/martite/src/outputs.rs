//! What the output files are called, and the Makefile rule that says what they depend on.

use std::collections::HashSet;

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use martite_link::Files;

use crate::command::{Command, Goal};

/// The module that an object file is named after.
pub struct ModuleName {
    pub qualified: String,
    pub source: PathBuf,
}

fn with_suffix(path: &Path, extension: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(format!(".{extension}"));
    path.into()
}

/// The executable or library.
pub fn product(command: &Command) -> PathBuf {
    let first = command.sources.iter().chain(&command.binaries).next();
    let stem = first.and_then(|path| path.file_stem()).map_or("__main".into(), |stem| stem.to_string_lossy());
    let file = command.output_file.clone().unwrap_or_else(|| match command.goal {
        Goal::StaticLibrary => format!("{stem}.a").into(),
        Goal::SharedLibrary => format!("lib{stem}.so").into(),
        _ => stem.into_owned().into(),
    });
    match &command.object_folder {
        Some(folder) if command.library_joins_objects && command.goal == Goal::StaticLibrary => folder.join(file),
        _ => file,
    }
}

pub fn time_trace(command: &Command) -> Option<PathBuf> {
    let beside_product = || with_suffix(&product(command), "time-trace");
    command.traces_time.then(|| command.time_trace_file.clone().unwrap_or_else(beside_product))
}

/// Where one form of a module's object goes.
pub fn object(command: &Command, module: &ModuleName, extension: &str) -> PathBuf {
    let outputs = command.outputs;
    let forms = [outputs.ir, outputs.bitcode, outputs.assembly, outputs.object].into_iter().filter(|&on| on).count();
    if let Some(file) = command.output_file.as_ref().filter(|_| command.single_object) {
        return if forms == 1 && command.goal == Goal::Objects { file.clone() } else { file.with_extension(extension) };
    }
    let stem = match module.source.file_stem() {
        Some(stem) if !command.qualifies_object_names => Path::new(stem),
        _ => Path::new(&module.qualified),
    };
    let source_folder = module.source.parent().filter(|_| command.keeps_source_folders).unwrap_or(Path::new(""));
    let folder = match &command.object_folder {
        Some(folder) => {
            folder.components().chain(source_folder.components().filter(|it| *it != Component::RootDir)).collect()
        }
        None => source_folder.to_owned(),
    };
    with_suffix(&folder.join(stem), extension)
}

/// The files that a run reads, which it must not write, and those that it has claimed for writing.
pub struct Claims {
    inputs: HashSet<(u64, u64)>,
    outputs: HashSet<PathBuf>,
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| (metadata.dev(), metadata.ino()))
}

impl Claims {
    pub fn new<'a>(inputs: impl Iterator<Item = &'a PathBuf>) -> Self {
        Claims { inputs: inputs.filter_map(|path| identity(path)).collect(), outputs: HashSet::new() }
    }

    pub fn claim(&mut self, path: &Path) -> Result<(), String> {
        let is_source = path
            .extension()
            .is_some_and(|extension| ["d", "di", "c", "h", "i"].iter().any(|source| extension == *source));
        if identity(path).is_some_and(|file| is_source || self.inputs.contains(&file)) {
            return Err(format!("the output `{}` would overwrite a source or another input", path.display()));
        }
        if !self.outputs.insert(path.to_owned()) {
            return Err(format!("two outputs are both named `{}`; -oq or -op tells modules apart", path.display()));
        }
        Ok(())
    }
}

pub fn write_dependencies(files: &Files, file: &Path, target: &Path, inputs: &[PathBuf]) -> Result<(), String> {
    let escaped = |path: &Path| {
        let path = path.to_string_lossy();
        path.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:")
    };
    let prerequisites: String = inputs.iter().map(|path| format!(" \\\n  {}", escaped(path))).collect();
    write_or_print(files, file, &format!("{}:{prerequisites}\n", escaped(target)))
}

/// An empty path means standard output.
pub fn write_or_print(files: &Files, file: &Path, text: &str) -> Result<(), String> {
    if file.as_os_str().is_empty() { martite_link::print(text) } else { files.write(file, text.as_bytes()) }
}
