//! What a target triple means to a D program: sizes and predefined versions.

use martite_llvm::{Optimization, Relocation};
use martite_model::{BoundsChecks, Target};

use crate::command::Command;

pub const DEFAULT_TRIPLE: &str = "x86_64-unknown-linux-gnu";

struct Architecture {
    /// How a triple that names it may start.
    prefixes: &'static [&'static str],
    pointer_size: u32,
    /// The size and alignment of `real`.
    real: (u32, u32),
    versions: &'static str,
}

/// All are little-endian.
#[rustfmt::skip]
const ARCHITECTURES: &[Architecture] = &[
    Architecture { prefixes: &["x86_64", "amd64"], pointer_size: 8, real: (16, 16), versions: "X86_64 D_InlineAsm_X86_64 D_HardFloat" },
    Architecture { prefixes: &["i386", "i486", "i586", "i686"], pointer_size: 4, real: (12, 4), versions: "X86 D_InlineAsm_X86 D_HardFloat" },
    Architecture { prefixes: &["aarch64-", "arm64"], pointer_size: 8, real: (16, 16), versions: "AArch64 ARM_HardFloat D_HardFloat" },
    Architecture { prefixes: &["arm-", "armv"], pointer_size: 4, real: (8, 8), versions: "ARM" },
    Architecture { prefixes: &["thumb-", "thumbv"], pointer_size: 4, real: (8, 8), versions: "ARM ARM_Thumb" },
    Architecture { prefixes: &["riscv64"], pointer_size: 8, real: (16, 16), versions: "RISCV64" },
    Architecture { prefixes: &["riscv32"], pointer_size: 4, real: (16, 16), versions: "RISCV32" },
    Architecture { prefixes: &["wasm32"], pointer_size: 4, real: (16, 16), versions: "WebAssembly" },
];

/// A word in a triple, and the versions that it brings. The first match counts.
const SYSTEMS: &[(&str, &str)] = &[
    ("linux-musl", "linux Posix CRuntime_Musl CppRuntime_GNU CppRuntime_Gcc"),
    ("linux-android", "linux Posix Android CRuntime_Bionic CppRuntime_LLVM CppRuntime_Clang"),
    ("linux", "linux Posix CRuntime_Glibc CppRuntime_GNU CppRuntime_Gcc"),
    ("freebsd", "FreeBSD Posix CppRuntime_LLVM CppRuntime_Clang"),
    ("macos", "OSX Apple darwin Posix CppRuntime_LLVM CppRuntime_Clang"),
    ("darwin", "OSX Apple darwin Posix CppRuntime_LLVM CppRuntime_Clang"),
    ("windows", "Windows CRuntime_Microsoft CppRuntime_Microsoft"),
    ("wasi", "WASI CRuntime_WASI"),
];

pub struct Platform {
    pub triple: String,
    architecture: &'static Architecture,
    /// `None` on bare metal.
    system: Option<&'static (&'static str, &'static str)>,
}

impl Platform {
    /// `architecture` is that of `-march`, which replaces the triple's.
    pub fn new(triple: Option<&str>, architecture: Option<&str>) -> Result<Platform, String> {
        let triple = triple.unwrap_or(DEFAULT_TRIPLE);
        let (own, rest) = triple.split_once('-').unwrap_or((triple, "unknown-unknown"));
        let name = match architecture.unwrap_or(own) {
            "x86-64" | "amd64" => "x86_64",
            "x86" => "i686",
            name => name,
        };
        let triple = format!("{name}-{rest}");
        let architecture = ARCHITECTURES.iter().find(|it| it.prefixes.iter().any(|prefix| triple.starts_with(prefix)));
        let architecture = architecture.ok_or_else(|| format!("the architecture `{name}` is not supported"))?;
        Ok(Platform { architecture, system: SYSTEMS.iter().find(|(word, _)| rest.contains(word)), triple })
    }

    fn runs(&self, system: &str) -> bool {
        self.system.is_some_and(|(word, _)| *word == system)
    }

    /// Whether the runtime's libraries were built for it.
    pub fn is_host(&self) -> bool {
        self.triple.starts_with("x86_64") && self.runs("linux")
    }

    pub fn default_relocation(&self) -> Relocation {
        if self.system.is_none() || self.runs("wasi") { Relocation::Static } else { Relocation::PositionIndependent }
    }

    pub fn describe(&self, cpu: &str, features: &[String]) -> Target {
        let is_x86 = self.architecture.versions.starts_with("X86");
        let real_is_double = self.runs("windows") || !is_x86 && (self.runs("macos") || self.runs("darwin"));
        let (real_size, real_align) = if real_is_double { (8, 8) } else { self.architecture.real };
        let baseline = if self.triple.starts_with("x86_64") { "x86-64" } else { "generic" };
        let mut enabled: Vec<String> = Vec::new();
        for (sign, name) in features.iter().map(|feature| feature.split_at(1)) {
            enabled.retain(|known| known != name);
            enabled.extend((sign == "+").then(|| name.to_owned()));
        }
        Target {
            triple: self.triple.clone(),
            cpu: if cpu.is_empty() { baseline } else { cpu }.into(),
            features: enabled,
            pointer_size: self.architecture.pointer_size,
            real_size,
            real_align,
        }
    }

    pub fn predefined_versions(&self, command: &Command) -> Vec<&'static str> {
        let (options, checks) = (&command.options, command.options.checks);
        let is_64_bit = self.architecture.pointer_size == 8;
        let is_arm = self.architecture.versions.starts_with("ARM");
        let groups = [
            (true, "LDC Martite all D_Version2"),
            (options.unittests, "unittest"),
            (options.coverage.is_some(), "D_Coverage"),
            (checks.asserts, "assert"),
            (checks.preconditions, "D_PreConditions"),
            (checks.postconditions, "D_PostConditions"),
            (checks.invariants, "D_Invariants"),
            (checks.bounds == BoundsChecks::Off, "D_NoBoundsChecks"),
            (true, if options.better_c { "D_BetterC" } else { "D_ModuleInfo D_Exceptions D_TypeInfo" }),
            (command.optimization != Optimization::None, "D_Optimized"),
            (true, self.architecture.versions),
            (
                is_arm,
                if self.triple.ends_with("hf") { "ARM_HardFloat D_HardFloat" } else { "ARM_SoftFloat D_SoftFloat" },
            ),
            (true, "LittleEndian"),
            (is_64_bit, "D_LP64"),
            (command.relocation == Some(Relocation::PositionIndependent), "D_PIC"),
            (true, self.system.map_or("FreeStanding", |(_, versions)| versions)),
            (self.runs("windows"), if is_64_bit { "Win64" } else { "Win32" }),
            // The runtime was built with this version, and later ones still take the intrinsics that it declares.
            (true, "LDC_LLVM_1901"),
        ];
        groups.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, versions)| versions.split(' ')).collect()
    }
}
