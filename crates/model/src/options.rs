//! The settings that change what a program means.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Target,
    /// Searched in order; the runtime's folder is among them.
    pub import_paths: Vec<PathBuf>,
    /// Where druntime and Phobos are. Modules found there are loaded and checked lazily.
    pub runtime_import_path: Option<PathBuf>,
    /// `-mv`: where a package or a module is, in place of what its name says.
    pub module_locations: Vec<(String, String)>,
    pub string_import_paths: Vec<PathBuf>,
    /// The program that preprocesses C files, and its flags.
    pub c_preprocessor: Vec<std::ffi::OsString>,
    /// Every version identifier that is set, the predefined ones included.
    pub versions: Vec<String>,
    pub debug: bool,
    pub debug_identifiers: Vec<String>,
    pub unittests: bool,
    pub better_c: bool,
    /// `-main`.
    pub add_main: bool,
    /// The patterns of `-i`, as written (`-std` excludes); an empty list is a bare `-i`.
    pub include_imports: Option<Vec<String>>,
    /// Which checks native code keeps. The IR holds them all.
    pub checks: RunTimeChecks,
    pub check_action: CheckAction,
    pub previews: Previews,
    /// `-revert=dtorfields`: a constructor that throws leaves its fields alone.
    pub reverts_field_destruction: bool,
    /// `-revert=intpromote`: `-`, `+` and `~` keep a narrow integer narrow.
    pub reverts_integer_promotion: bool,
    pub warnings: Strictness,
    pub deprecations: Strictness,
    pub refuses_unknown_pragmas: bool,
    /// The `__cplusplus` of `-extern-std`.
    pub cpp_standard: Option<u64>,
    /// `-verrors-spec`.
    pub shows_speculative_errors: bool,
    /// The text of the source that is named [`STANDARD_INPUT`].
    pub standard_input: Option<Vec<u8>>,
    /// `-template-depth`.
    pub template_depth: Option<usize>,
    pub evaluation: EvaluationLimits,
    /// `-threads`.
    pub threads: Option<usize>,
    pub coverage: Option<Coverage>,
    /// `-fdmd-trace-functions`.
    pub traces_functions: bool,
    /// Whether the checker keeps a list of import declarations.
    pub lists_imports: bool,
    /// The shortest task that the timeline records, if it records any.
    pub timeline_granularity: Option<std::time::Duration>,
    /// `-fdebug-prefix-map`: the starts of paths, and what debug information has in their place.
    pub debug_prefixes: Vec<(String, String)>,
}

pub const STANDARD_INPUT: &str = "__stdin.d";

/// What one compile-time evaluation may use.
#[derive(Clone, Copy, Debug)]
pub struct EvaluationLimits {
    pub call_depth: usize,
    pub memory_mebibytes: usize,
    pub time: Option<std::time::Duration>,
}

impl Default for EvaluationLimits {
    fn default() -> Self {
        Self { call_depth: 10_000, memory_mebibytes: 4096, time: None }
    }
}

impl Options {
    pub fn thread_count(&self) -> usize {
        self.threads
            .filter(|&count| count != 0)
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }

    /// The last prefix that matches applies.
    pub fn debug_path(&self, path: &str) -> String {
        let mut prefixes = self.debug_prefixes.iter().rev();
        prefixes.find_map(|(old, new)| Some(format!("{new}{}", path.strip_prefix(old)?))).unwrap_or_else(|| path.into())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    /// With less, the program fails as it exits.
    pub required_percent: u8,
    pub counts_evaluation: bool,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub triple: String,
    pub cpu: String,
    /// The enabled features, without their `+`.
    pub features: Vec<String>,
    pub pointer_size: u32,
    pub real_size: u32,
    pub real_align: u32,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            triple: "x86_64-unknown-linux-gnu".into(),
            cpu: "x86-64".into(),
            features: Vec::new(),
            pointer_size: 8,
            real_size: 16,
            real_align: 16,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RunTimeChecks {
    pub asserts: bool,
    pub preconditions: bool,
    pub postconditions: bool,
    pub invariants: bool,
    pub switch_errors: bool,
    pub bounds: BoundsChecks,
}

impl Default for RunTimeChecks {
    fn default() -> Self {
        Self {
            asserts: true,
            preconditions: true,
            postconditions: true,
            invariants: true,
            switch_errors: true,
            bounds: BoundsChecks::On,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoundsChecks {
    On,
    SafeOnly,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CheckAction {
    #[default]
    D,
    C,
    Halt,
    Context,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strictness {
    Silent,
    #[default]
    Inform,
    Error,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Previews: u32 {
        const DIP1000 = 1 << 0;
        const DIP1008 = 1 << 1;
        const DIP1021 = 1 << 2;
        const FIELDWISE = 1 << 3;
        const FIX_ALIAS_THIS = 1 << 4;
        const RVALUE_REF_PARAM = 1 << 5;
        const NO_SHARED_ACCESS = 1 << 6;
        const IN = 1 << 7;
        const INCLUSIVE_IN_CONTRACTS = 1 << 8;
        const FIX_IMMUTABLE_CONV = 1 << 9;
        const SYSTEM_VARIABLES = 1 << 10;
        const SAFER = 1 << 11;
    }
}
