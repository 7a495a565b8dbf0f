//! Drives libLLVM: targets, parsing, verification, optimisation and emission.
//!
//! Each `unsafe` block here calls LLVM with handles that it made and has not yet disposed of, from the one thread
//! that owns their context.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

use crate::api::{self, Api, Handle, Message};
use crate::{Compiled, Optimization, Relocation, Settings, TargetRequest};

const SUPPORTED_VERSIONS: std::ops::RangeInclusive<u32> = 19..=22;

/// The start of a triple's architecture, and LLVM's name for the back end that serves it.
const BACK_ENDS: &[(&str, &str)] = &[
    ("x86", "X86"),
    ("amd64", "X86"),
    ("i386", "X86"),
    ("i486", "X86"),
    ("i586", "X86"),
    ("i686", "X86"),
    ("aarch64", "AArch64"),
    ("arm64", "AArch64"),
    ("arm", "ARM"),
    ("thumb", "ARM"),
    ("riscv", "RISCV"),
    ("wasm", "WebAssembly"),
    ("powerpc", "PowerPC"),
    ("ppc", "PowerPC"),
    ("mips", "Mips"),
    ("loongarch", "LoongArch"),
    ("s390x", "SystemZ"),
    ("sparc", "Sparc"),
];

/// A loaded libLLVM.
pub struct Llvm {
    api: Api,
}

/// A target that the loaded LLVM supports.
#[derive(Clone, Debug)]
pub struct Target {
    pub triple: String,
    pub cpu: String,
    pub features: String,
    pub data_layout: String,
    pub pointer_size: u64,
}

impl Target {
    /// The data layout names the object format by the way that it mangles symbols.
    pub(crate) fn is_elf(&self) -> bool {
        self.data_layout.contains("-m:e") && !self.triple.starts_with("wasm")
    }

    pub(crate) fn has_comdats(&self) -> bool {
        !self.data_layout.contains("-m:o")
    }
}

fn c_string(text: &str) -> Result<CString, String> {
    CString::new(text).map_err(|_| format!("{text:?} holds a zero byte"))
}

/// Runs a disposal when it goes out of scope.
struct Owned(Handle, unsafe extern "C" fn(Handle));

impl Drop for Owned {
    fn drop(&mut self) {
        unsafe { (self.1)(self.0) }
    }
}

/// Collects the errors that LLVM finds while it emits code, such as those in inline assembly.
struct Errors<'a> {
    llvm: &'a Llvm,
    found: RefCell<Vec<String>>,
}

extern "C" fn on_diagnostic(info: Handle, errors: *mut c_void) {
    // SAFETY: `errors` is the `Errors` that was registered with this handler, and it outlives the context.
    unsafe {
        let errors = &*errors.cast::<Errors<'_>>();
        if (errors.llvm.api.LLVMGetDiagInfoSeverity)(info) == api::SEVERITY_ERROR {
            errors.found.borrow_mut().push(errors.llvm.take_text((errors.llvm.api.LLVMGetDiagInfoDescription)(info)));
        }
    }
}

impl Llvm {
    pub fn load(path: &Path) -> Result<Llvm, String> {
        let api = Api::load(path).map_err(|error| format!("cannot load LLVM: {error}"))?;
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        unsafe { (api.LLVMGetVersion)(&mut major, &mut minor, &mut patch) };
        if !SUPPORTED_VERSIONS.contains(&major) {
            let (oldest, newest) = SUPPORTED_VERSIONS.into_inner();
            return Err(format!("{} is LLVM {major}, but {oldest} to {newest} is needed", path.display()));
        }
        unsafe { (api.LLVMInstallFatalErrorHandler)(on_fatal_error) };
        Ok(Llvm { api })
    }

    unsafe fn take_text(&self, message: Message) -> String {
        if message.is_null() {
            return String::new();
        }
        unsafe {
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.api.LLVMDisposeMessage)(message);
            text
        }
    }

    unsafe fn take_bytes(&self, buffer: Handle) -> Vec<u8> {
        let buffer = Owned(buffer, self.api.LLVMDisposeMemoryBuffer);
        unsafe {
            std::slice::from_raw_parts((self.api.LLVMGetBufferStart)(buffer.0), (self.api.LLVMGetBufferSize)(buffer.0))
                .to_vec()
        }
    }

    /// Runs a call that gives a failure flag and a message.
    fn attempt(&self, call: impl FnOnce(*mut Message) -> c_int) -> Result<(), String> {
        let mut message = null_mut();
        let failed = call(&mut message) != 0;
        let message = unsafe { self.take_text(message) };
        if failed { Err(message.trim_end().to_owned()) } else { Ok(()) }
    }

    /// Starts the back end that `request` needs. Call it before any other thread uses LLVM.
    pub fn target(&self, request: &TargetRequest) -> Result<Target, String> {
        let api = &self.api;
        let triple = unsafe { self.take_text((api.LLVMNormalizeTargetTriple)(c_string(&request.triple)?.as_ptr())) };
        let unknown = || format!("LLVM has no back end for the target `{triple}`");
        let (_, back_end) = BACK_ENDS.iter().find(|(prefix, _)| triple.starts_with(prefix)).ok_or_else(unknown)?;
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
            let name = format!("LLVMInitialize{back_end}{part}");
            unsafe { api.library.get::<unsafe extern "C" fn()>(name.as_bytes()).map_err(|_| unknown())?() };
        }
        let (cpu, baseline) = match request.cpu.as_str() {
            "native" => unsafe {
                (self.take_text((api.LLVMGetHostCPUName)()), Some(self.take_text((api.LLVMGetHostCPUFeatures)())))
            },
            "" if triple.starts_with("x86_64") => ("x86-64".into(), Some("+cx16".into())),
            // LLVM warns of a processor that it does not know, and would then abort for want of 64-bit mode.
            cpu => (cpu.into(), triple.starts_with("x86_64").then(|| "+64bit".into())),
        };
        let features = baseline.into_iter().chain(request.features.iter().cloned()).collect::<Vec<_>>().join(",");
        let mut target = Target { triple, cpu, features, data_layout: String::new(), pointer_size: 0 };
        let machine = self.machine(&target, Optimization::None, Relocation::default())?;
        unsafe {
            let layout = Owned((api.LLVMCreateTargetDataLayout)(machine.0), api.LLVMDisposeTargetData);
            target.data_layout = self.take_text((api.LLVMCopyStringRepOfTargetData)(layout.0));
            target.pointer_size = (api.LLVMPointerSize)(layout.0).into();
        }
        Ok(target)
    }

    fn machine(&self, target: &Target, optimization: Optimization, relocation: Relocation) -> Result<Owned, String> {
        let (triple, cpu, features) = (c_string(&target.triple)?, c_string(&target.cpu)?, c_string(&target.features)?);
        let mut back_end = null_mut();
        self.attempt(|message| unsafe { (self.api.LLVMGetTargetFromTriple)(triple.as_ptr(), &mut back_end, message) })?;
        let level = match optimization {
            Optimization::None => 0,
            Optimization::Little => 1,
            Optimization::Standard | Optimization::Size | Optimization::MinimumSize => 2,
            Optimization::Aggressive => 3,
        };
        let relocation = match relocation {
            Relocation::Static => api::RELOCATION_STATIC,
            Relocation::PositionIndependent => api::RELOCATION_PIC,
        };
        let (triple, cpu, features) = (triple.as_ptr(), cpu.as_ptr(), features.as_ptr());
        let create = self.api.LLVMCreateTargetMachine;
        let machine = unsafe { create(back_end, triple, cpu, features, level, relocation, api::CODE_MODEL_DEFAULT) };
        Ok(Owned(machine, self.api.LLVMDisposeTargetMachine))
    }

    /// Turns one unit's text into the outputs that `settings` asks for.
    pub(crate) fn compile(&self, text: String, target: &Target, settings: &Settings) -> Result<Compiled, String> {
        let api = &self.api;
        let errors = Errors { llvm: self, found: RefCell::default() };
        let machine = self.machine(target, settings.optimization, settings.relocation)?;
        // The context owns its modules.
        let context = Owned(unsafe { (api.LLVMContextCreate)() }, api.LLVMContextDispose);
        let errors_address = std::ptr::from_ref(&errors).cast_mut().cast();
        unsafe { (api.LLVMContextSetDiagnosticHandler)(context.0, on_diagnostic, errors_address) };
        let module = self.parse(context.0, text)?;
        if settings.verify {
            self.attempt(|message| unsafe { (api.LLVMVerifyModule)(module, api::VERIFIER_RETURNS_STATUS, message) })
                .map_err(|message| format!("LLVM's verifier refused the code: {message}"))?;
        }
        unsafe { (api.LLVMContextSetDiscardValueNames)(context.0, (!settings.outputs.ir).into()) };
        self.optimize(module, machine.0, settings.optimization)?;
        if settings.optimizes() {
            crate::stack::promote_allocations(api, context.0, module);
        }

        let mut compiled = Compiled::default();
        if settings.outputs.ir {
            compiled.ir = unsafe { self.take_text((api.LLVMPrintModuleToString)(module)) }.into_bytes();
        }
        if settings.outputs.bitcode {
            compiled.bitcode = unsafe { self.take_bytes((api.LLVMWriteBitcodeToMemoryBuffer)(module)) };
        }
        if settings.outputs.assembly {
            // Emission changes the module.
            compiled.assembly = self.emit(unsafe { (api.LLVMCloneModule)(module) }, machine.0, api::ASSEMBLY_FILE)?;
        }
        if settings.outputs.object {
            compiled.units.push(self.emit(module, machine.0, api::OBJECT_FILE)?);
        }
        let found = errors.found.take();
        if found.is_empty() { Ok(compiled) } else { Err(found.join("\n")) }
    }

    fn parse(&self, context: Handle, mut text: String) -> Result<Handle, String> {
        let length = text.len();
        // LLVM's lexer stops at a zero after the end.
        text.push('\0');
        let mut module = null_mut();
        self.attempt(|message| unsafe {
            let buffer =
                (self.api.LLVMCreateMemoryBufferWithMemoryRange)(text.as_ptr().cast(), length, c"ir".as_ptr(), 1);
            (self.api.LLVMParseIRInContext)(context, buffer, &mut module, message)
        })
        .map_err(|message| placed(&text, &message).unwrap_or_else(|| format!("LLVM refused the code: {message}")))?;
        Ok(module)
    }

    fn optimize(&self, module: Handle, machine: Handle, optimization: Optimization) -> Result<(), String> {
        let api = &self.api;
        let pipeline = match optimization {
            Optimization::None => c"always-inline",
            Optimization::Little => c"default<O1>",
            Optimization::Standard => c"default<O2>",
            Optimization::Aggressive => c"default<O3>",
            Optimization::Size => c"default<Os>",
            Optimization::MinimumSize => c"default<Oz>",
        };
        let for_speed = matches!(optimization, Optimization::Standard | Optimization::Aggressive);
        let vectorize = c_int::from(for_speed || optimization == Optimization::Size);
        unsafe {
            let options = Owned((api.LLVMCreatePassBuilderOptions)(), api.LLVMDisposePassBuilderOptions);
            (api.LLVMPassBuilderOptionsSetLoopVectorization)(options.0, vectorize);
            (api.LLVMPassBuilderOptionsSetSLPVectorization)(options.0, vectorize);
            (api.LLVMPassBuilderOptionsSetLoopInterleaving)(options.0, for_speed.into());
            (api.LLVMPassBuilderOptionsSetLoopUnrolling)(options.0, for_speed.into());
            let error = (api.LLVMRunPasses)(module, pipeline.as_ptr(), machine, options.0);
            if error.is_null() {
                return Ok(());
            }
            let message = (api.LLVMGetErrorMessage)(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (api.LLVMDisposeErrorMessage)(message);
            Err(text)
        }
    }

    fn emit(&self, module: Handle, machine: Handle, kind: c_int) -> Result<Vec<u8>, String> {
        let mut buffer = null_mut();
        self.attempt(|message| unsafe {
            (self.api.LLVMTargetMachineEmitToMemoryBuffer)(machine, module, kind, message, &mut buffer)
        })?;
        Ok(unsafe { self.take_bytes(buffer) })
    }
}

/// Starts a line that says where the IR after it was written.
pub(crate) const PLACE_COMMENT: &str = "; written at ";

/// Moves a complaint of the form `ir:line:column: error: text` to the source, if it is about IR that the user wrote.
fn placed(ir: &str, message: &str) -> Option<String> {
    let (line, rest) = message.strip_prefix("ir:")?.split_once(':')?;
    let place = ir.lines().take(line.parse().ok()?).filter_map(|line| line.strip_prefix(PLACE_COMMENT)).last()?;
    Some(format!("{place}: LLVM refuses this inline IR: {}", rest.split_once("error: ")?.1.lines().next()?))
}

/// LLVM would abort. It gives up so on wrong inline assembly, or an intrinsic that the target lacks, and does that
/// before any file is written.
extern "C" fn on_fatal_error(reason: *const std::ffi::c_char) {
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    martite_diagnostics::tell!("Error: LLVM cannot generate code for this program: {}", reason.trim_end());
    // SAFETY: it has no preconditions, and runs none of LLVM's destructors under the other threads.
    unsafe { libc::_exit(1) }
}
