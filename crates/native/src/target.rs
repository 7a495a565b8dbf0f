//! What native code needs to know about the target.

use martite_machine::Type;

/// The calling conventions, by how much of each is implemented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// All of it.
    SystemV,
    /// Scalars, and slices and delegates while there are registers for them.
    EightRegisters,
    /// Scalars alone.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum System {
    Elf,
    Apple,
    Windows,
    /// With no loader to find the modules by their section.
    Bare,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    /// The integer that is as wide as a pointer.
    pub word: Type,
    pub word_size: u64,
    /// `None` where `real` has quadruple precision.
    pub real: Option<Type>,
    pub family: Family,
    pub system: System,
    pub tolerates_misalignment: bool,
}

impl Target {
    pub fn new(target: &martite_model::Target) -> Self {
        let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| target.triple.starts_with(prefix));
        let mentions = |words: &[&str]| words.iter().any(|word| target.triple.contains(word));
        let system = match () {
            _ if mentions(&["linux", "freebsd"]) => System::Elf,
            _ if mentions(&["macos", "darwin"]) => System::Apple,
            _ if mentions(&["windows"]) => System::Windows,
            _ => System::Bare,
        };
        let family = match () {
            _ if system == System::Windows => Family::Other,
            _ if starts_with(&["x86_64"]) => Family::SystemV,
            _ if starts_with(&["aarch64", "arm64", "riscv64"]) => Family::EightRegisters,
            _ => Family::Other,
        };
        let is_x86 = starts_with(&["x86_64", "i386", "i486", "i586", "i686"]);
        Target {
            word: if target.pointer_size == 8 { Type::I64 } else { Type::I32 },
            word_size: target.pointer_size.into(),
            real: if target.real_size == 8 { Some(Type::F64) } else { is_x86.then_some(Type::F80) },
            family,
            system,
            tolerates_misalignment: is_x86 || starts_with(&["aarch64", "arm64", "wasm"]),
        }
    }

    /// The alignment that may be assumed of a value in memory, which could be a field of a packed struct. Where misaligned
    /// scalars do no harm, only the alignment that vector instructions would insist on is withheld.
    pub fn assumed_alignment(&self, ty: Type) -> u32 {
        let bytes = ty.element().bits().map_or(self.word_size as u32, |bits| bits.div_ceil(8));
        if self.tolerates_misalignment { bytes.min(8) } else { 1 }
    }
}
