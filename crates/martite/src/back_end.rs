//! From machine-level IR to the files that were asked for, and on to running the program.

use martite_diagnostics::tell;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use martite_link::{Files, Input, Link, Linker, Member, Product};
use martite_llvm::{Compiled, Relocation};
use martite_machine::CodeGenerator;

use crate::Failure;
use crate::code_generation::CodeGeneration;
use crate::command::{Command, Goal};
use crate::front_end::Translation;
use crate::outputs::{self, Claims};
use crate::runtime::Runtime;

/// What the C library needs to serve druntime.
const SYSTEM_LIBRARIES: [&str; 4] = ["-lrt", "-ldl", "-lpthread", "-lm"];
/// Registers an image's modules with a shared druntime.
const IMAGE_REGISTRATION: &str = "ldc_rt.dso.o";

pub struct BackEnd {
    files: &'static Files,
    command: &'static Command,
    generation: Option<CodeGeneration>,
}

/// A form of object: its extension, whether it is wanted, and its contents unless it is the object file itself.
type Form = (&'static str, bool, Option<fn(&Compiled) -> &[u8]>);

impl BackEnd {
    pub fn start(command: &'static Command, files: &'static Files, runtime: &Result<Runtime, String>) -> BackEnd {
        let generates_code = command.goal != Goal::Check && (!command.sources.is_empty() || command.options.add_main);
        BackEnd { files, command, generation: generates_code.then(|| CodeGeneration::start(command, runtime)) }
    }

    pub fn generator(&mut self) -> Option<&mut dyn CodeGenerator> {
        self.generation.as_mut()?.generator()
    }

    /// Gives the exit status.
    pub fn finish(mut self, translation: Translation) -> Result<i32, Failure> {
        let command = self.command;
        self.claim_outputs(&translation)?;
        let generated = self.generation.take().map(|generation| generation.finish(translation.program));
        let mut objects = generated.transpose().map_err(report_assembly_errors)?.unwrap_or_default();
        // Merging can fail, so it comes before anything is written.
        if !command.links() {
            for object in objects.iter_mut().filter(|object| !object.units.is_empty()) {
                object.units = vec![self.linker().merge(std::mem::take(&mut object.units))?];
            }
        }
        for (module, object) in translation.objects.iter().zip(&objects) {
            for (extension, _, contents) in self.forms() {
                let contents = contents.map_or_else(|| &object.units[0][..], |contents| contents(object));
                self.files.write(&outputs::object(command, module, extension), contents)?;
            }
        }
        match command.goal {
            Goal::Check | Goal::Objects => {}
            Goal::StaticLibrary => self.archive(&translation, objects)?,
            Goal::Executable | Goal::SharedLibrary => match &command.run {
                Some(arguments) => return Ok(self.link_and_run(&translation, objects, arguments)?),
                None => self.link(&translation, objects, &outputs::product(command))?,
            },
        }
        if let Some(file) = &command.dependency_file {
            let target = match (command.goal, translation.objects.first()) {
                (Goal::Check | Goal::Objects, Some(first)) if command.output_file.is_none() => {
                    outputs::object(command, first, "o")
                }
                _ => outputs::product(command),
            };
            outputs::write_dependencies(self.files, file, &target, &translation.files_read)?;
        }
        Ok(0)
    }

    /// The forms in which each object is written.
    fn forms(&self) -> impl Iterator<Item = Form> + use<> {
        let (wanted, goal) = (self.command.outputs, self.command.goal);
        let forms: [Form; 4] = [
            ("ll", wanted.ir, Some(|object| &object.ir)),
            ("bc", wanted.bitcode, Some(|object| &object.bitcode)),
            ("s", wanted.assembly, Some(|object| &object.assembly)),
            ("o", wanted.object && goal == Goal::Objects, None),
        ];
        forms.into_iter().filter(move |&(_, is_wanted, _)| is_wanted && goal != Goal::Check)
    }

    fn claim_outputs(&self, translation: &Translation) -> Result<(), String> {
        let command = self.command;
        let objects = translation.objects.iter();
        let mut files: Vec<PathBuf> = objects
            .flat_map(|module| self.forms().map(|(extension, ..)| outputs::object(command, module, extension)))
            .collect();
        if !matches!(command.goal, Goal::Check | Goal::Objects) && command.run.is_none() {
            files.push(outputs::product(command));
        }
        files.extend(command.dependency_file.clone());
        if files.is_empty() {
            return Ok(());
        }
        let mut claims = Claims::new(translation.files_read.iter().chain(&command.binaries));
        files.iter().try_for_each(|file| claims.claim(file))
    }

    fn linker(&self) -> Linker {
        let linking = &self.command.linking;

        Linker {
            files: self.files,
            driver: self.command.c_compiler(),
            flavor: linking.flavor.clone().filter(|flavor| !flavor.is_empty()),
            is_external: [&linking.driver, &linking.flavor].into_iter().flatten().any(|name| !name.is_empty()),
            threads: self.command.options.thread_count(),
            verbose: self.command.verbose,
        }
    }

    fn archive(&self, translation: &Translation, objects: Vec<Compiled>) -> Result<(), String> {
        let modules = translation.objects.iter().zip(objects);
        let mut members: Vec<Member> = modules
            .map(|(module, mut object)| Member {
                name: format!("{}.o", module.qualified),
                contents: object.units.remove(0),
            })
            .collect();
        // Libraries that build tools pass along belong to the final link, not in this archive.
        for path in
            self.command.binaries.iter().filter(|path| path.extension().is_some_and(|it| it == "o" || it == "obj"))
        {
            let contents = std::fs::read(path).map_err(|error| format!("cannot read `{}`: {error}", path.display()))?;
            members.push(Member { name: path.file_name().unwrap_or_default().to_string_lossy().into(), contents });
        }
        martite_link::write_archive(self.files, &outputs::product(self.command), members)
    }

    fn link(&self, translation: &Translation, objects: Vec<Compiled>, output: &Path) -> Result<(), String> {
        let command = self.command;
        let units = objects.into_iter().flat_map(|object| object.units).map(Input::Object);
        let inputs = units.chain(command.binaries.iter().map(|path| Input::File(path))).collect();
        let product = if command.goal == Goal::SharedLibrary { Product::SharedLibrary } else { Product::Executable };
        self.linker().link(Link { product, inputs, arguments: link_arguments(command, &translation.libraries) }, output)
    }

    fn link_and_run(
        &self,
        translation: &Translation,
        objects: Vec<Compiled>,
        arguments: &[OsString],
    ) -> Result<i32, String> {
        let scratch = self.files.scratch()?;
        let program = scratch.path(outputs::product(self.command).file_name().unwrap_or("program".as_ref()));
        self.link(translation, objects, &program)?;
        let status = std::process::Command::new(&program).args(arguments).status();
        let status = status.map_err(|error| format!("cannot run the program: {error}"))?;
        status.code().ok_or_else(|| format!("the program was ended by signal {}", status.signal().unwrap_or(0)))
    }
}

/// Shows LLVM's `file:line:column: text` in the form of any other error.
fn report_assembly_errors(message: String) -> Failure {
    fn restate(line: &str) -> Option<String> {
        let (place, text) = line.split_once(": ")?;
        let (file, number) = place.rsplit_once(':')?.0.rsplit_once(':')?;
        Some(format!("{file}({}): Error: {text}", number.parse::<u32>().ok()?))
    }
    if message.lines().next().and_then(restate).is_none() {
        return message.into();
    }
    for line in message.lines().filter(|line| !line.is_empty()) {
        tell!("{}", restate(line).as_deref().unwrap_or(line));
    }
    Failure::Reported
}

/// Everything on the link line after the objects. `libraries` are those of `pragma(lib)`.
fn link_arguments(command: &Command, libraries: &[&str]) -> Vec<OsString> {
    let linking = &command.linking;
    let is_shared = linking.shared_libraries.unwrap_or(command.goal == Goal::SharedLibrary) && !linking.is_static;
    let defaults = linking.default_libraries.as_deref().filter(|_| !command.options.better_c).unwrap_or_default();
    let mut arguments = linking.arguments.clone();
    if is_shared && !defaults.is_empty() {
        let registration = linking.library_folders.iter().map(|it| it.join(IMAGE_REGISTRATION)).find(|it| it.exists());
        arguments.extend(registration.map(OsString::from));
        if let Some(folder) = &linking.run_path {
            arguments.extend(["-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder.into()]);
        }
    }
    for folder in &linking.library_folders {
        arguments.extend(["-L".into(), folder.into()]);
    }
    let (debug, shared) = (if linking.debug_libraries { "-debug" } else { "" }, if is_shared { "-shared" } else { "" });
    // The `-lto` builds hold the same code, as bitcode.
    arguments.extend(defaults.iter().map(|name| format!("-l{}{debug}{shared}", name.trim_end_matches("-lto")).into()));
    arguments.extend(libraries.iter().map(|name| format!("-l{name}").into()));
    let switches = [
        (!linking.keeps_dead_code, "-Wl,--gc-sections"),
        (linking.is_static, "-static"),
        (command.relocation == Some(Relocation::Static) && command.goal == Goal::Executable, "-no-pie"),
    ];
    arguments.extend(switches.into_iter().filter(|(applies, _)| *applies).map(|(_, switch)| switch.into()));
    arguments.extend(SYSTEM_LIBRARIES.map(OsString::from));
    arguments
}
