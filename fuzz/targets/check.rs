//! Any module is checked, evaluated and lowered, or has errors that can be shown.
#![no_main]

use std::path::PathBuf;
use std::time::Duration;

use martite_diagnostics::SourceMap;
use martite_fuzz::{isolated, leak};
use martite_model::{EvaluationLimits, Model, Options, Previews, STANDARD_INPUT};
use martite_sema::Sema;

const VERSIONS: &str = "LDC all D_Version2 assert unittest linux Posix X86_64 D_LP64 LittleEndian D_HardFloat \
    CRuntime_Glibc CppRuntime_GNU D_InlineAsm_X86_64 D_ModuleInfo D_Exceptions D_TypeInfo";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| isolated(|| {
    let runtime = PathBuf::from(std::env::var_os("MARTITE_IMPORTS").expect("MARTITE_IMPORTS holds object.d"));
    let options = Options {
        import_paths: vec![runtime.clone()],
        runtime_import_path: Some(runtime),
        versions: VERSIONS.split(' ').map(String::from).collect(),
        unittests: true,
        previews: if bytes.len().is_multiple_of(2) { Previews::DIP1000 } else { Previews::empty() },
        standard_input: Some(bytes.to_vec()),
        evaluation: EvaluationLimits { call_depth: 500, memory_mebibytes: 32, time: Some(Duration::from_millis(100)) },
        threads: Some(1),
        ..Options::default()
    };
    let sources = &*leak(SourceMap::new());
    let model = Model::new(leak(options), sources, leak(Default::default()));
    let evaluator = &*leak(martite_vm::Vm::new(drop));
    let sema = leak(Sema::new(model, evaluator, Box::new(|diagnostic| drop(diagnostic.render(sources)))));
    if sema.check_program(&[STANDARD_INPUT.into()]).is_ok() {
        let _ = martite_native::emit(sema, evaluator, martite_native::Settings::default(), None);
    }
}));
