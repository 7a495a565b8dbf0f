//! Wires the checker to the evaluator and to native code, and shows their diagnostics.

use std::path::PathBuf;

use martite_diagnostics::{Diagnostic, RenderOptions, Severity, SourceMap};
use martite_llvm::Optimization;
use martite_machine::{CodeGenerator, Program};
use martite_model::{Checked, Checker, Evaluator, Model, Module, Reported};
use martite_native::{Output, Settings};
use martite_sema::Sema;
use martite_syntax::Interner;

use crate::Failure;
use crate::command::{Command, Goal, Messages};
use crate::outputs::ModuleName;
use crate::runtime::{LANGUAGE_VERSION, LDC_VERSION};

const DEFAULT_ERROR_LIMIT: usize = 20;

/// What the sources came to. Nothing large in it is ever freed, since the process is about to end.
pub struct Translation {
    pub program: &'static mut Program,
    /// For each object, the module that gives it its name.
    pub objects: Vec<ModuleName>,
    /// Those of `pragma(lib)`.
    pub libraries: Vec<&'static str>,
    pub files_read: Vec<PathBuf>,
}

pub fn translate(command: &'static Command, generator: Option<&mut dyn CodeGenerator>) -> Result<Translation, Failure> {
    if command.verbose {
        describe_configuration(command);
    }
    let sources: &'static SourceMap = Box::leak(Box::default());
    let names: &'static Interner = Box::leak(Box::default());
    let model = Model::new(&command.options, sources, names);
    let evaluator: &'static dyn Evaluator = Box::leak(Box::new(martite_vm::Vm::new()));
    let sema = Box::leak(Box::new(Sema::new(model, evaluator, Box::new(show_diagnostics(&command.messages, sources)))));
    if !command.sources.is_empty() || command.options.add_main {
        sema.check_program(&command.sources)?;
    }
    let Output { program, libraries } = match command.goal {
        Goal::Check => Output::default(),
        _ => emit(sema, evaluator, command, generator)?,
    };
    let mut roots = sema.root_modules();
    if command.single_object || command.goal == Goal::Check {
        roots.truncate(1);
    }
    let files = sema.files_read();
    if command.verbose {
        describe_files(&files);
    }
    let name = |module: Module| ModuleName {
        qualified: module.qualified_name(),
        source: module.path.get().unwrap_or_default().into(),
    };
    Ok(Translation {
        program: Box::leak(Box::new(program)),
        objects: roots.into_iter().map(name).collect(),
        libraries,
        files_read: files.into_iter().map(|(_, path)| path.into()).collect(),
    })
}

fn emit(
    sema: &mut Sema,
    evaluator: &dyn Evaluator,
    command: &Command,
    generator: Option<&mut dyn CodeGenerator>,
) -> Checked<Output> {
    let has_other_inputs = !command.binaries.is_empty() || !command.linking.arguments.is_empty();
    let settings = Settings {
        single_object: command.single_object,
        is_whole_program: command.goal == Goal::Executable && !has_other_inputs && !command.linking.keeps_dead_code,
        optimizes: command.optimization != Optimization::None,
        debug_info: command.debug_info,
        readable: command.outputs.ir,
    };
    let generator = generator.filter(|_| !command.dumps_machine_ir).map(|generator| generator as _);
    let output = martite_native::emit(sema, evaluator, settings, generator)?;
    // The checker recovers from an error in a body, so emission can succeed in spite of one.
    if sema.error_count() != 0 {
        return Err(Reported);
    }
    if command.dumps_machine_ir {
        print!("{}", output.program);
    }
    if cfg!(debug_assertions)
        && let Err(malformed) = martite_machine::verify(&output.program)
    {
        panic!("{malformed}");
    }
    Ok(output)
}

/// Prints each diagnostic as it comes, and ends the run at the limit on errors.
fn show_diagnostics(messages: &'static Messages, sources: &'static SourceMap) -> impl FnMut(Diagnostic) {
    let options = RenderOptions {
        columns: !messages.omits_columns,
        context: !messages.omits_context,
        gnu_style: messages.gnu_style,
    };
    let mut errors = 0;
    move |diagnostic| {
        let mut text = diagnostic.render_with(sources, options);
        if messages.shows_names {
            text.insert_str(text.find('\n').unwrap_or(text.len()), &format!(" [{}]", diagnostic.name));
        }
        eprint!("{text}");
        if diagnostic.severity == Severity::Error {
            errors += 1;
            if errors == messages.limit.unwrap_or(DEFAULT_ERROR_LIMIT) {
                eprintln!("Stopping after {errors} errors; -verrors=0 shows them all.");
                crate::exit(1);
            }
        }
    }
}

/// Build tools read these lines, and those of `describe_files`.
fn describe_configuration(command: &Command) {
    println!("binary    {}", std::env::current_exe().unwrap_or_default().display());
    println!("version   {LDC_VERSION} (DMD v{LANGUAGE_VERSION}, martite {})", env!("CARGO_PKG_VERSION"));
    println!("predefs   {}", command.options.versions.join(" "));
}

fn describe_files(files: &[(Option<Module>, &str)]) {
    for (module, path) in files {
        match module {
            Some(module) if module.is_root.get() => println!("parse     {}", module.name),
            Some(module) => println!("import    {}\t({path})", module.qualified_name()),
            None => println!("file      {path}\t({path})"),
        }
    }
}
