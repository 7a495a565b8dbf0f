//! Any text is preprocessed C, or has an error that can be shown.
#![no_main]

use martite_csyntax::{Dialect, parse};
use martite_diagnostics::SourceMap;
use martite_fuzz::{isolated, leak};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| isolated(|| {
    let sources = SourceMap::new();
    let source = sources.add_file("a.i", String::from_utf8_lossy(bytes).into()).unwrap();
    if let Err(error) =
        parse(source, leak(Default::default()), Dialect { has_wide_long: true, has_narrow_wchar: false })
    {
        error.render(&sources);
    }
}));
