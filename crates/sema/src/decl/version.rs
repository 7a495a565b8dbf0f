//! `version = name;` and `debug = name;`.

use crate::prelude::*;

/// What only the compiler may set, besides all that starts with `D_`.
const RESERVED: &str = "AArch64 AIX ARM ARM_HardFloat ARM_SoftFP ARM_SoftFloat ARM_Thumb AVR Alpha Alpha_HardFloat Alpha_SoftFloat \
    Android Apple AsmJS BSD BigEndian CRuntime_Bionic CRuntime_DigitalMars CRuntime_Glibc CRuntime_Microsoft \
    CRuntime_Musl CRuntime_Newlib CRuntime_UClibc CRuntime_WASI CppRuntime_DigitalMars CppRuntime_GNU \
    CppRuntime_LLVM CppRuntime_Microsoft CppRuntime_Sun Cygwin DigitalMars DragonFlyBSD ELFv1 ELFv2 Emscripten \
    Epiphany FreeBSD FreeStanding GNU HPPA HPPA64 Haiku Hurd IA64 LDC LittleEndian LoongArch32 LoongArch64 \
    LoongArch_HardFloat LoongArch_SoftFloat MIPS32 MIPS64 MIPS_EABI MIPS_HardFloat MIPS_N32 MIPS_N64 MIPS_O32 \
    MIPS_O64 MIPS_SoftFloat MSP430 MinGW NVPTX NVPTX64 NetBSD OSX OpenBSD PPC PPC64 PPC_HardFloat PPC_SoftFloat \
    PlayStation PlayStation4 Posix RISCV32 RISCV64 S390 S390X SDC SH SPARC SPARC64 SPARC_HardFloat \
    SPARC_SoftFloat SPARC_V8Plus SkyOS Solaris SysV3 SysV4 SystemZ TVOS VisionOS WASI WatchOS WebAssembly Win32 \
    Win64 Windows X86 X86_64 Xtensa all iOS linux none";

impl Sema {
    pub(super) fn declare_condition_name(&mut self, scope: Scope, decl: &ast::Decl) {
        let (module, span) = (self.module_state(scope.module), decl.span);
        let (name, is_version) = match decl.kind {
            ast::DeclKind::SetVersion(name) => (name, true),
            ast::DeclKind::SetDebug(name) => (name, false),
            _ => return,
        };
        let is_reserved = || name.as_str().starts_with("D_") || RESERVED.split(' ').any(|word| word == name.as_str());
        let tested =
            module.unset_conditions.borrow().iter().find(|it| (it.0, it.1) == (name, is_version)).map(|it| it.2);
        let names = if is_version { &module.versions } else { &module.debug_identifiers };
        if is_version && !scope.module.is_runtime.get() && is_reserved() {
            error!(self, span, "reserved-name", "the version `{name}` is reserved for the compiler");
        } else if let Some(tested) =
            tested.filter(|tested| tested.start < span.start && !names.borrow().contains(&name))
        {
            self.report_lazily(move || {
                Diagnostic::error(
                    span,
                    "set-after-use",
                    format!("`{name}` is set after a condition has found it unset"),
                )
                .with_note(tested, "the condition is here")
            });
        }
        names.borrow_mut().push(name);
    }

    /// Notes that a condition among a module's declarations has found its name unset.
    pub(super) fn note_unset_condition(&self, scope: Scope, span: Span, condition: ast::Condition) {
        let (name, is_version) = match condition {
            ast::Condition::Version(name) => (name, true),
            ast::Condition::Debug(Some(name)) => (name, false),
            _ => return,
        };
        if scope.parent().is_none() && !scope.module.is_runtime.get() {
            self.module_state(scope.module).unset_conditions.borrow_mut().push((name, is_version, span));
        }
    }
}
