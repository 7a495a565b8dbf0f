//! Wires the checker to the evaluator and to native code.

use std::cell::RefCell;
use std::path::PathBuf;

use martite_diagnostics::{Diagnostic, SourceMap, Span};
use martite_llvm::Optimization;
use martite_machine::{CodeGenerator, Program};
use martite_model::{Checker, Evaluator, Model, Module};
use martite_native::{Output, Settings};
use martite_sema::Sema;

use crate::command::{Command, Goal};
use crate::messages::Printer;
use crate::outputs::ModuleName;
use crate::{Failure, reports};

/// What the sources came to. Nothing large in it is ever freed, since the process is about to end.
pub struct Translation {
    pub program: &'static mut Program,
    /// For each object, the module that gives it its name.
    pub objects: Vec<ModuleName>,
    /// Those of `pragma(lib)`.
    pub libraries: Vec<&'static str>,
    pub files_read: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct FrontEnd {
    files: &'static martite_link::Files,
    command: &'static Command,
    pub model: &'static Model,
    printer: &'static RefCell<Printer>,
}

impl FrontEnd {
    pub fn new(command: &'static Command, guard: &'static crate::Guard) -> FrontEnd {
        let mixin_file = command.mixin_file.as_ref().map(|file| &*file.display().to_string().leak());
        let sources: &'static SourceMap = Box::leak(Box::new(SourceMap::with_mixin_listing(mixin_file)));
        let model = Model::new(&command.options, sources, Box::leak(Box::default()));
        guard.sources.get_or_init(|| sources);
        FrontEnd {
            files: &guard.files,
            command,
            model,
            printer: Box::leak(Box::new(RefCell::new(Printer::new(&command.messages, sources)))),
        }
    }

    pub fn translate(self, generator: Option<&mut dyn CodeGenerator>) -> Result<Translation, Failure> {
        let (command, timeline) = (self.command, &self.model.timeline);
        if command.verbose {
            reports::describe_configuration(command)?;
        }
        let evaluator: &'static dyn Evaluator =
            Box::leak(Box::new(martite_vm::Vm::new(move |progress| self.printer.borrow().show_progress(progress))));
        let sema = Box::leak(Box::new(Sema::new(self.model, evaluator, Box::new(move |it| self.show(it)))));
        if !command.sources.is_empty() || command.options.add_main {
            let start = timeline.start();
            let checked = sema.check_program(&command.sources);
            timeline.end(start, "Check", Span::NONE, String::new);
            checked?;
        }
        let start = timeline.start();
        let Output { program, libraries } = match command.goal {
            Goal::Check => Output::default(),
            _ => emit(sema, evaluator, command, generator)?,
        };
        timeline.end(start, "Lower", Span::NONE, String::new);
        if command.verbose {
            reports::describe_files(sema)?;
        }
        if let Some(file) = &command.imports_file {
            reports::write_imports(self.files, file, sema)?;
        }
        let mut roots = sema.root_modules();
        if command.single_object || command.goal == Goal::Check {
            roots.truncate(1);
        }
        let name = |module: Module| ModuleName {
            qualified: module.qualified_name(),
            source: module.path.get().unwrap_or_default().into(),
        };
        Ok(Translation {
            program: Box::leak(Box::new(program)),
            objects: roots.into_iter().map(name).collect(),
            libraries,
            files_read: sema.files_read().into_iter().map(|(_, path)| path.into()).collect(),
        })
    }

    /// Ends the run at the limit on errors.
    fn show(self, diagnostic: Diagnostic) {
        if !self.printer.borrow_mut().show(diagnostic) {
            crate::finish(self.finish(Err(Failure::Reported)));
        }
    }

    /// Writes what is written however the run ends.
    pub fn finish(self, outcome: Result<i32, Failure>) -> Result<i32, Failure> {
        self.printer.borrow().finish()?;
        reports::write_on_exit(self.files, self.command, self.model)?;
        outcome
    }
}

fn emit(
    sema: &mut Sema,
    evaluator: &dyn Evaluator,
    command: &Command,
    generator: Option<&mut dyn CodeGenerator>,
) -> Result<Output, Failure> {
    let has_other_inputs = !command.binaries.is_empty() || !command.linking.arguments.is_empty();
    let keeps_all_code = command.linking.keeps_dead_code || command.options.coverage.is_some();
    let settings = Settings {
        single_object: command.single_object,
        is_whole_program: command.goal == Goal::Executable && !has_other_inputs && !keeps_all_code,
        optimizes: command.optimization != Optimization::None,
        debug_info: command.debug_info,
        readable: command.outputs.ir,
        hides_symbols: command.hides_symbols,
        fast_math: command.fast_math,
    };
    let generator = generator.filter(|_| !command.dumps_machine_ir).map(|generator| generator as _);
    let output = martite_native::emit(sema, evaluator, settings, generator)?;
    // The checker recovers from an error in a body, so emission can succeed in spite of one.
    if sema.error_count() != 0 {
        return Err(Failure::Reported);
    }
    if command.dumps_machine_ir {
        martite_link::print(&output.program.to_string())?;
    }
    if cfg!(debug_assertions)
        && let Err(malformed) = martite_machine::verify(&output.program)
    {
        panic!("{malformed}");
    }
    Ok(output)
}
