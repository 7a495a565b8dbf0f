//! What a run tells besides its product: `-v`, `-deps`, `-mixin` and `-ftime-trace`.

use std::fmt::Write;
use std::path::Path;

use martite_link::{Files, print};
use martite_model::{Checker, Model, Module, Visibility};
use martite_sema::Sema;
use serde_json::json;

use crate::command::Command;
use crate::outputs;
use crate::runtime::{LANGUAGE_VERSION, LDC_VERSION};

/// Build tools read these lines, and those of [`describe_files`].
pub fn describe_configuration(command: &Command) -> Result<(), String> {
    let binary = std::env::current_exe().unwrap_or_default();
    // dub keeps what it has built for as long as the version stays the same.
    let installed = binary.metadata().map_or(0, |metadata| std::os::unix::fs::MetadataExt::mtime(&metadata));
    let version = env!("CARGO_PKG_VERSION");
    print(&format!("binary    {}\n", binary.display()))?;
    print(&format!(
        "version   {LDC_VERSION}+martite.{version}.{installed} (DMD v{LANGUAGE_VERSION}, martite {version})\n"
    ))?;
    if let Some(path) = command.configuration.as_ref().filter(|path| !path.as_os_str().is_empty()) {
        print(&format!("config    {} ({})\n", path.display(), command.options.target.triple))?;
    }
    print(&format!("predefs   {}\n", command.options.versions.join(" ")))
}

pub fn describe_files(sema: &mut Sema) -> Result<(), String> {
    for (module, path) in sema.files_read() {
        match module {
            Some(module) if module.is_root.get() => print(&format!("parse     {}\n", module.name))?,
            Some(module) => print(&format!("import    {}\t({path})\n", module.qualified_name()))?,
            None => print(&format!("file      {path}\t({path})\n"))?,
        }
    }
    for module in sema.root_modules() {
        for library in sema.module_contents(module).map(|contents| contents.libraries).unwrap_or_default() {
            print(&format!("library   {library}\n"))?;
        }
    }
    Ok(())
}

/// A line for each import of a module that was read. On standard output, each starts with what it is.
pub fn write_imports(files: &Files, file: &Path, sema: &Sema) -> Result<(), String> {
    let described = |module: Module| {
        let path = module.path.get()?.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)");
        Some(format!("{} ({path})", module.qualified_name()))
    };
    let kind = if file.as_os_str().is_empty() { "depsImport " } else { "" };
    let mut text = String::new();
    for import in sema.imports_declared() {
        let Some((importer, imported)) = described(import.importer).zip(described(import.imported)) else { continue };
        let visibility = match import.visibility {
            Visibility::Private => "private",
            Visibility::Public | Visibility::Export => "public",
            Visibility::Protected => "protected",
            _ => "package",
        };
        let storage = if import.is_static { " static" } else { "" };
        let _ = write!(text, "{kind}{importer} : {visibility}{storage} : {imported}");
        for (index, binding) in import.syntax.bindings.iter().enumerate() {
            let rename = binding.rename.map(|name| format!("{name}=")).unwrap_or_default();
            let _ = write!(text, "{}{rename}{}", if index == 0 { ':' } else { ',' }, binding.name);
        }
        let _ = writeln!(text, "{}", import.syntax.rename.map(|name| format!(" -> {name}")).unwrap_or_default());
    }
    outputs::write_or_print(files, file, &text)
}

/// Writes the files that help most when the build fails.
pub fn write_on_exit(files: &Files, command: &Command, model: &Model) -> Result<(), String> {
    if let Some(file) = &command.mixin_file {
        files.write(file, model.sources.mixin_listing().as_bytes())?;
    }
    match outputs::time_trace(command) {
        Some(file) => files.write(&file, time_trace(model).as_bytes()),
        None => Ok(()),
    }
}

/// In the Trace Event Format, which Perfetto, speedscope and Chrome read.
fn time_trace(model: &Model) -> String {
    let event = |task: martite_model::Task| {
        let place = model.sources.location(task.span);
        let place = if task.span.is_none() { String::new() } else { format!("{}:{}", place.file, place.line) };
        json!({
            "ph": "X", "pid": 1, "tid": 1, "ts": task.start.as_micros(), "dur": task.length.as_micros(),
            "name": format!("{} {}", task.kind, task.subject).trim_end(), "cat": task.kind,
            "args": { "detail": task.subject, "loc": place },
        })
    };
    json!({ "traceEvents": model.timeline.take().into_iter().map(event).collect::<Vec<_>>() }).to_string()
}
