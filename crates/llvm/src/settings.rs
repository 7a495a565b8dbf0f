//! What the user may choose about code generation.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Optimization {
    #[default]
    None,
    Little,
    Standard,
    Aggressive,
    Size,
    MinimumSize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Relocation {
    Static,
    #[default]
    PositionIndependent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FramePointers {
    None,
    NonLeaf,
    All,
}

/// The forms in which to give each object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outputs {
    pub ir: bool,
    pub bitcode: bool,
    pub assembly: bool,
    pub object: bool,
}

/// A target in the terms of `-mtriple`, `-mcpu` and `-mattr`.
#[derive(Clone, Debug)]
pub struct TargetRequest {
    pub triple: String,
    /// Empty for the architecture's baseline, `native` for this machine's.
    pub cpu: String,
    pub features: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub optimization: Optimization,
    pub outputs: Outputs,
    pub relocation: Relocation,
    /// The objects go straight into an executable, where nothing can interpose on their symbols.
    pub for_executable: bool,
    /// Whether there is a linker for the target, so that an object may come in several units.
    pub units_can_be_merged: bool,
    /// By default they are kept only in unoptimised code.
    pub frame_pointers: Option<FramePointers>,
    pub verify: bool,
    /// When set, DWARF is emitted, with file names relative to this folder.
    pub debug_directory: Option<String>,
}

impl Settings {
    /// Only object files can be put together again from several units.
    pub(crate) fn allows_splitting(&self) -> bool {
        self.units_can_be_merged && !(self.outputs.ir || self.outputs.bitcode || self.outputs.assembly)
    }

    pub(crate) fn optimizes(&self) -> bool {
        self.optimization != Optimization::None
    }
}
