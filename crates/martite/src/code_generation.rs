//! Runs the back end that was chosen, and LLVM for whatever x64 leaves.

use std::path::PathBuf;
use std::thread::JoinHandle;

use martite_llvm::{Compiled, Llvm, Settings, Target, TargetRequest};
use martite_machine::{CodeGenerator, Program};
use martite_x64::Generator;

use crate::command::{Backend, Command, Goal};
use crate::runtime::{self, Runtime};

/// Unloading LLVM would only take time.
type Loaded = &'static (Llvm, Target);

pub struct CodeGeneration {
    command: &'static Command,
    chosen: Chosen,
}

enum Chosen {
    /// With where libLLVM is, should it be needed.
    X64(Generator, Result<PathBuf, String>),
    /// It loads while the checker works.
    Llvm(JoinHandle<Result<Loaded, String>>),
}

fn load_llvm(command: &Command, library: Result<PathBuf, String>) -> Result<Loaded, String> {
    let llvm = Llvm::load(&library?)?;
    let (triple, cpu) = (command.options.target.triple.clone(), command.cpu.clone());
    let target = llvm.target(&TargetRequest { triple, cpu, features: command.features.clone() })?;
    Ok(Box::leak(Box::new((llvm, target))))
}

fn debug_directory(command: &Command) -> Option<String> {
    command
        .debug_info
        .map(|_| command.options.debug_path(&std::env::current_dir().unwrap_or_default().to_string_lossy()))
}

fn compile_with_llvm(command: &Command, (llvm, target): Loaded, program: &Program) -> Result<Vec<Compiled>, String> {
    let settings = Settings {
        optimization: command.optimization,
        outputs: command.outputs,
        relocation: command.relocation.unwrap_or_default(),
        for_executable: command.goal == Goal::Executable,
        units_can_be_merged: command.platform()?.is_host(),
        frame_pointers: command.frame_pointers,
        verify: !command.skips_verifier,
        debug_directory: debug_directory(command),
    };
    martite_llvm::compile(llvm, target, &settings, program, command.options.thread_count())
}

impl CodeGeneration {
    pub fn start(command: &'static Command, runtime: &Result<Runtime, String>) -> CodeGeneration {
        let library = runtime::llvm_library(runtime);
        let chosen = if command.backend == Some(Backend::X64) {
            let (for_executable, threads) = (command.goal == Goal::Executable, command.options.thread_count());
            let settings = martite_x64::Settings { for_executable, debug_directory: debug_directory(command), threads };
            Chosen::X64(Generator::new(settings), library)
        } else {
            Chosen::Llvm(std::thread::spawn(move || load_llvm(command, library)))
        };
        CodeGeneration { command, chosen }
    }

    /// What takes functions as they are made, if anything does.
    pub fn generator(&mut self) -> Option<&mut dyn CodeGenerator> {
        if let Chosen::X64(generator, _) = &mut self.chosen { Some(generator) } else { None }
    }

    pub fn finish(self, program: &mut Program) -> Result<Vec<Compiled>, String> {
        let command = self.command;
        let (generator, library) = match self.chosen {
            Chosen::X64(generator, library) => (generator, library),
            Chosen::Llvm(loading) => {
                return compile_with_llvm(command, loading.join().map_err(|_| "LLVM did not load")??, program);
            }
        };
        let llvm = std::cell::LazyCell::new(|| load_llvm(command, library));
        let complete = |object: martite_x64::Object| {
            let mut units = vec![object.contents];
            if let Some(remainder) = object.remainder {
                units.append(&mut compile_with_llvm(command, llvm.clone()?, &remainder)?.remove(0).units);
            }
            Ok(Compiled { units, ..Compiled::default() })
        };
        generator.finish(program).into_iter().map(complete).collect()
    }
}
