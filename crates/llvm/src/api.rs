//! The part of LLVM's C API that martite calls. Every entry is the same in LLVM 19 to 22.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;

use libloading::Library;

/// Any of LLVM's opaque references.
pub(crate) type Handle = *mut c_void;
/// Text that LLVM allocated.
pub(crate) type Message = *mut c_char;
type Text = *const c_char;

macro_rules! c_api {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case, reason = "these are LLVM's names")]
        pub(crate) struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            pub library: Library,
        }

        impl Api {
            pub fn load(path: &Path) -> Result<Api, libloading::Error> {
                // SAFETY: the types are those of LLVM's headers, and `library` outlives the pointers beside it.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Api { $($name: *library.get(stringify!($name).as_bytes())?,)* library })
                }
            }
        }
    };
}

c_api! {
    fn LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    fn LLVMDisposeMessage(Message);
    fn LLVMContextCreate() -> Handle;
    fn LLVMContextDispose(Handle);
    fn LLVMContextSetDiscardValueNames(Handle, c_int);
    fn LLVMContextSetDiagnosticHandler(Handle, extern "C" fn(Handle, *mut c_void), *mut c_void);
    fn LLVMInstallFatalErrorHandler(extern "C" fn(Text));
    fn LLVMGetDiagInfoDescription(Handle) -> Message;
    fn LLVMGetDiagInfoSeverity(Handle) -> c_int;
    fn LLVMCreateMemoryBufferWithMemoryRange(Text, usize, Text, c_int) -> Handle;
    fn LLVMGetBufferStart(Handle) -> *const u8;
    fn LLVMGetBufferSize(Handle) -> usize;
    fn LLVMDisposeMemoryBuffer(Handle);
    fn LLVMParseIRInContext(Handle, Handle, *mut Handle, *mut Message) -> c_int;
    fn LLVMVerifyModule(Handle, c_int, *mut Message) -> c_int;
    fn LLVMCloneModule(Handle) -> Handle;
    fn LLVMPrintModuleToString(Handle) -> Message;
    fn LLVMWriteBitcodeToMemoryBuffer(Handle) -> Handle;
    fn LLVMNormalizeTargetTriple(Text) -> Message;
    fn LLVMGetHostCPUName() -> Message;
    fn LLVMGetHostCPUFeatures() -> Message;
    fn LLVMGetTargetFromTriple(Text, *mut Handle, *mut Message) -> c_int;
    fn LLVMCreateTargetMachine(Handle, Text, Text, Text, c_int, c_int, c_int) -> Handle;
    fn LLVMDisposeTargetMachine(Handle);
    fn LLVMCreateTargetDataLayout(Handle) -> Handle;
    fn LLVMCopyStringRepOfTargetData(Handle) -> Message;
    fn LLVMPointerSize(Handle) -> c_uint;
    fn LLVMDisposeTargetData(Handle);
    fn LLVMTargetMachineEmitToMemoryBuffer(Handle, Handle, c_int, *mut Message, *mut Handle) -> c_int;
    fn LLVMCreatePassBuilderOptions() -> Handle;
    fn LLVMPassBuilderOptionsSetLoopVectorization(Handle, c_int);
    fn LLVMPassBuilderOptionsSetLoopInterleaving(Handle, c_int);
    fn LLVMPassBuilderOptionsSetSLPVectorization(Handle, c_int);
    fn LLVMPassBuilderOptionsSetLoopUnrolling(Handle, c_int);
    fn LLVMDisposePassBuilderOptions(Handle);
    fn LLVMRunPasses(Handle, Text, Handle, Handle) -> Handle;
    fn LLVMGetErrorMessage(Handle) -> Message;
    fn LLVMDisposeErrorMessage(Message);
    fn LLVMGetFirstFunction(Handle) -> Handle;
    fn LLVMGetNextFunction(Handle) -> Handle;
    fn LLVMGetFirstBasicBlock(Handle) -> Handle;
    fn LLVMGetNextBasicBlock(Handle) -> Handle;
    fn LLVMGetFirstInstruction(Handle) -> Handle;
    fn LLVMGetNextInstruction(Handle) -> Handle;
    fn LLVMGetFirstUse(Handle) -> Handle;
    fn LLVMGetNextUse(Handle) -> Handle;
    fn LLVMGetUser(Handle) -> Handle;
    fn LLVMGetInstructionOpcode(Handle) -> c_uint;
    fn LLVMGetNumOperands(Handle) -> c_int;
    fn LLVMGetOperand(Handle, c_uint) -> Handle;
    fn LLVMGetNumArgOperands(Handle) -> c_uint;
    fn LLVMGetCalledValue(Handle) -> Handle;
    fn LLVMIsAFunction(Handle) -> Handle;
    fn LLVMGetEnumAttributeKindForName(Text, usize) -> c_uint;
    fn LLVMGetCallSiteEnumAttribute(Handle, c_uint, c_uint) -> Handle;
    fn LLVMGetEnumAttributeAtIndex(Handle, c_uint, c_uint) -> Handle;
    fn LLVMGetEnumAttributeValue(Handle) -> u64;
    fn LLVMGetCallSiteStringAttribute(Handle, c_uint, Text, c_uint) -> Handle;
    fn LLVMGetStringAttributeValue(Handle, *mut c_uint) -> *const u8;
    fn LLVMInt8TypeInContext(Handle) -> Handle;
    fn LLVMArrayType2(Handle, u64) -> Handle;
    fn LLVMCreateBuilderInContext(Handle) -> Handle;
    fn LLVMDisposeBuilder(Handle);
    fn LLVMPositionBuilderBefore(Handle, Handle);
    fn LLVMBuildAlloca(Handle, Handle, Text) -> Handle;
    fn LLVMSetAlignment(Handle, c_uint);
    fn LLVMSetTailCall(Handle, c_int);
    fn LLVMReplaceAllUsesWith(Handle, Handle);
    fn LLVMInstructionEraseFromParent(Handle);
}

pub(crate) const INVOKE: c_uint = 5;
pub(crate) const LOAD: c_uint = 27;
pub(crate) const STORE: c_uint = 28;
pub(crate) const ELEMENT_POINTER: c_uint = 29;
pub(crate) const COMPARE: c_uint = 42;
pub(crate) const PHI: c_uint = 44;
pub(crate) const CALL: c_uint = 45;
pub(crate) const SELECT: c_uint = 46;

pub(crate) const FUNCTION_INDEX: c_uint = !0;

pub(crate) const SEVERITY_ERROR: c_int = 0;
pub(crate) const VERIFIER_RETURNS_STATUS: c_int = 2;
pub(crate) const ASSEMBLY_FILE: c_int = 0;
pub(crate) const OBJECT_FILE: c_int = 1;
pub(crate) const RELOCATION_STATIC: c_int = 1;
pub(crate) const RELOCATION_PIC: c_int = 2;
pub(crate) const CODE_MODEL_DEFAULT: c_int = 0;
