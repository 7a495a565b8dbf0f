//! Any bytes are a D module, or have errors that can be shown.
#![no_main]

use martite_diagnostics::SourceMap;
use martite_fuzz::{isolated, leak};
use martite_syntax::{Bodies, ParseOptions, Parser, decode_source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| isolated(|| {
    let Ok(text) = decode_source(bytes.to_vec()) else { return };
    let sources = leak(SourceMap::new());
    let source = sources.add_file("a.d", text).unwrap();
    let mut parser =
        Parser::new(leak(Default::default()), sources, ParseOptions { unittests: true, ..Default::default() });
    let errors = [
        parser.parse_module(source, Bodies::Eager).err(),
        parser.parse_module(source, Bodies::Lazy).err(),
        parser.parse_stmts(source).err(),
        parser.parse_expr(source).map(ToString::to_string).err(),
    ];
    errors.iter().flatten().for_each(|error| drop(error.render(sources)));
}));
