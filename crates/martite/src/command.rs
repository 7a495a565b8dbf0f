//! Everything that one run was asked to do.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use martite_llvm::{FramePointers, Optimization, Outputs, Relocation};
use martite_model::{BoundsChecks, CheckAction, Options, RunTimeChecks};

use crate::messages::Messages;
use crate::runtime::Runtime;
use crate::target::Platform;

const DEFAULT_TRACE_GRANULARITY: usize = 500;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Build,
    Help,
    Version,
}

/// Where a build ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    Check,
    Objects,
    StaticLibrary,
    SharedLibrary,
    #[default]
    Executable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    X64,
    Llvm,
}

/// Run-time checks that were switched one by one, which overrides `-release`.
#[derive(Debug, Default)]
pub struct CheckSwitches {
    pub asserts: Option<bool>,
    pub preconditions: Option<bool>,
    pub postconditions: Option<bool>,
    pub invariants: Option<bool>,
    pub switch_errors: Option<bool>,
    pub bounds: Option<BoundsChecks>,
}

#[derive(Debug, Default)]
pub struct Linking {
    /// Arguments for the C compiler driver, in order.
    pub arguments: Vec<OsString>,
    pub driver: Option<String>,
    pub flavor: Option<String>,
    pub default_libraries: Option<Vec<String>>,
    pub debug_libraries: bool,
    pub shared_libraries: Option<bool>,
    pub library_folders: Vec<PathBuf>,
    pub run_path: Option<PathBuf>,
    pub is_static: bool,
    pub keeps_dead_code: bool,
}

#[derive(Debug, Default)]
pub struct Command {
    pub action: Action,
    pub setup: bool,
    pub runtime: Option<PathBuf>,
    /// `-conf`. An empty path means no configuration at all.
    pub configuration: Option<PathBuf>,
    pub verbose: bool,
    pub messages: Messages,

    pub sources: Vec<PathBuf>,
    /// Objects and libraries.
    pub binaries: Vec<PathBuf>,
    pub options: Options,
    pub release: bool,
    pub checks: CheckSwitches,

    pub triple: Option<String>,
    pub architecture: Option<String>,
    pub cpu: String,
    pub features: Vec<String>,
    pub optimization: Optimization,
    /// Chosen by `settle`, if no flag does.
    pub backend: Option<Backend>,
    pub debug_info: Option<martite_native::DebugInfo>,
    pub skips_verifier: bool,
    pub relocation: Option<Relocation>,
    pub frame_pointers: Option<FramePointers>,

    pub dumps_machine_ir: bool,
    pub hides_symbols: bool,
    pub fast_math: bool,

    /// Worked out by `settle` from the three fields after it.
    pub goal: Goal,
    pub writes_nothing: bool,
    pub skips_linking: bool,
    pub library: Option<Goal>,
    pub outputs: Outputs,
    pub output_file: Option<PathBuf>,
    pub object_folder: Option<PathBuf>,
    pub qualifies_object_names: bool,
    pub keeps_source_folders: bool,
    pub single_object: bool,
    /// `-makedeps`. An empty path means standard output.
    pub dependency_file: Option<PathBuf>,
    /// `-deps`, likewise.
    pub imports_file: Option<PathBuf>,
    pub mixin_file: Option<PathBuf>,
    pub traces_time: bool,
    pub time_trace_file: Option<PathBuf>,
    /// In microseconds.
    pub time_trace_granularity: Option<usize>,
    /// As with DMD, `-od` also places a static library.
    pub library_joins_objects: bool,
    pub linking: Linking,
    /// The arguments of the program, under `-run`.
    pub run: Option<Vec<OsString>>,
}

impl Command {
    pub fn has_no_input(&self) -> bool {
        self.sources.is_empty() && self.binaries.is_empty() && !self.options.add_main
    }

    pub fn add_input(&mut self, path: PathBuf) -> Result<(), String> {
        let is_versioned_library = path.file_name().is_some_and(|name| name.to_string_lossy().contains(".so."));
        match path.extension().map(|extension| extension.to_string_lossy()).as_deref() {
            Some("d" | "di" | "c" | "h" | "i") => self.sources.push(path),
            None if path.as_os_str() == "-" => {
                self.options.standard_input = Some(Vec::new());
                self.sources.push(martite_model::STANDARD_INPUT.into());
            }
            // A script needs no extension.
            None if self.run.is_some() && !path.with_extension("d").exists() && path.is_file() => {
                self.sources.push(path)
            }
            None => self.sources.push(path.with_extension("d")),
            Some("o" | "obj" | "a" | "so") => self.binaries.push(path),
            _ if is_versioned_library => self.binaries.push(path),

            Some(_) => return Err(format!("`{}` is not a D or C source, an object or a library", path.display())),
        }
        Ok(())
    }

    pub fn platform(&self) -> Result<Platform, String> {
        Platform::new(self.triple.as_deref(), self.architecture.as_deref())
    }

    pub fn links(&self) -> bool {
        matches!(self.goal, Goal::Executable | Goal::SharedLibrary)
    }

    /// Works out what depends on several flags, once all are known.
    pub fn settle(&mut self, runtime: &Result<Runtime, String>) -> Result<(), String> {
        match self.configuration.clone() {
            None => self.use_runtime(runtime.as_ref()?),
            Some(path) if path.as_os_str().is_empty() => {}
            Some(path) => crate::configuration::apply(&path, self)?,
        }
        if let Ok(runtime) = runtime {
            self.options.runtime_import_path = Some(runtime.imports());
        }
        self.settle_goal()?;
        self.settle_checks();
        self.settle_reports()?;
        if let Some(text) = &mut self.options.standard_input {
            std::io::Read::read_to_end(&mut std::io::stdin(), text)
                .map_err(|error| format!("cannot read standard input: {error}"))?;
        }
        let platform = self.platform()?;
        if self.links() && !platform.is_host() {
            return Err(format!("cannot link for `{}`; compile with -c and link with its own tools", platform.triple));
        }
        self.settle_backend(&platform)?;
        self.relocation.get_or_insert(platform.default_relocation());
        self.options.target = platform.describe(&self.cpu, &self.features);
        self.settle_preprocessor(&platform);
        let versions = platform.predefined_versions(self);
        self.options.versions.splice(0..0, versions.into_iter().map(String::from));
        Ok(())
    }

    /// The C compiler that preprocesses and links.
    pub fn c_compiler(&self) -> OsString {
        let chosen = self.linking.driver.clone().map(OsString::from).or_else(|| std::env::var_os("CC"));
        chosen.filter(|driver| !driver.is_empty()).unwrap_or_else(|| "cc".into())
    }

    /// Puts the program and ldc2's flags before those of `-P`, which can then override them.
    fn settle_preprocessor(&mut self, platform: &Platform) {
        let mut start = vec![self.c_compiler(), "-std=c11".into(), "-Wno-builtin-macro-redefined".into()];
        start.extend(platform.triple.starts_with('i').then(|| "-m32".into()));
        let folders = self.options.runtime_import_path.iter().chain(&self.options.import_paths);
        if let Some(adjustments) = folders.map(|folder| folder.join("importc.h")).find(|header| header.is_file()) {
            start.extend(["-include".into(), adjustments.into()]);
        }
        self.options.c_preprocessor.splice(..0, start);
    }

    fn use_runtime(&mut self, runtime: &Runtime) {
        self.options.import_paths.push(runtime.imports());
        self.linking.library_folders.push(runtime.libraries());
        self.linking.run_path = Some(runtime.libraries());
        self.linking.default_libraries.get_or_insert_with(|| vec!["phobos2-ldc".into(), "druntime-ldc".into()]);
    }

    fn settle_goal(&mut self) -> Result<(), String> {
        let extension = self.output_file.as_deref().and_then(Path::extension).and_then(|it| it.to_str());
        if self.outputs == Outputs::default() {
            match extension {
                Some("ll") => self.outputs.ir = true,
                Some("bc") => self.outputs.bitcode = true,
                Some("s") => self.outputs.assembly = true,
                _ => self.outputs.object = true,
            }
        }
        self.goal = match self.library {
            _ if self.writes_nothing => Goal::Check,
            _ if !self.outputs.object => Goal::Objects,
            Some(Goal::StaticLibrary) => Goal::StaticLibrary,
            _ if self.skips_linking || matches!(extension, Some("o" | "obj")) => Goal::Objects,
            library => library.unwrap_or(Goal::Executable),
        };
        self.single_object |= self.links() || self.goal == Goal::Objects && self.output_file.is_some();
        if self.run.is_some() && self.goal != Goal::Executable {
            return Err("-run needs an executable, which the other flags rule out".into());
        }
        Ok(())
    }

    fn settle_backend(&mut self, platform: &Platform) -> Result<(), String> {
        let only_objects = Outputs { object: true, ..Outputs::default() };
        // It uses SSE2 and the x87, so it cannot do without a feature.
        let fits_x64 = platform.is_host()
            && self.optimization == Optimization::None
            && self.outputs == only_objects
            && !self.features.iter().any(|feature| feature.starts_with('-'));
        match self.backend.get_or_insert(if fits_x64 { Backend::X64 } else { Backend::Llvm }) {
            Backend::X64 if !fits_x64 => Err("--backend=x64 only makes unoptimised objects for x86-64 Linux".into()),
            _ => Ok(()),
        }
    }

    fn settle_reports(&mut self) -> Result<(), String> {
        if self.options.better_c && (self.options.coverage.is_some() || self.options.traces_functions) {
            return Err("-cov and -fdmd-trace-functions need druntime, which -betterC leaves out".into());
        }
        self.options.lists_imports = self.imports_file.is_some();
        let granularity = self.time_trace_granularity.unwrap_or(DEFAULT_TRACE_GRANULARITY);
        self.options.timeline_granularity =
            self.traces_time.then(|| std::time::Duration::from_micros(granularity as u64));
        let mut claims = crate::outputs::Claims::new(self.sources.iter().chain(&self.binaries));
        let files = [self.imports_file.clone(), self.mixin_file.clone(), crate::outputs::time_trace(self)];
        files.iter().flatten().try_for_each(|file| claims.claim(file))
    }

    fn settle_checks(&mut self) {
        let (switches, default) = (&self.checks, !self.release);
        self.options.checks = RunTimeChecks {
            asserts: switches.asserts.unwrap_or(default || self.options.unittests),
            preconditions: switches.preconditions.unwrap_or(default),
            postconditions: switches.postconditions.unwrap_or(default),
            invariants: switches.invariants.unwrap_or(default),
            switch_errors: switches.switch_errors.unwrap_or(default),
            bounds: switches.bounds.unwrap_or(if default { BoundsChecks::On } else { BoundsChecks::SafeOnly }),
        };
        if self.options.better_c && self.options.check_action != CheckAction::Halt {
            self.options.check_action = CheckAction::C;
        }
    }
}
