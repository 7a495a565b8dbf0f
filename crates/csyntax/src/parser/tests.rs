//! The parser on text that is not C.

use martite_diagnostics::SourceMap;

use super::*;

const SAMPLE: &str = r#"# 1 "a.c"
#pragma pack(push, 2)
#define TWICE(x) (CAT(x, 0) * 2)
#define CAT(a, b) a ## b
typedef struct S { int a : 3, *b[2]; union { char c; }; } T;
enum E : short { A = 'x', B };
static int f(a, g) int a; int (*g)(T, ...); {
    for (T t = { .b[1] = 0 }; a--;) switch (a) { case 1 ... 2: goto end; default: asm("" : "=r"(a)); }
    end: return ({ sizeof(T) + _Generic(a, int: L"é\n"[0], default: 0x1p3f); });
}"#;

fn parsed(text: String) -> Result<Unit, Diagnostic> {
    let source = SourceMap::new().add_file("a.i", text).unwrap();
    parse(source, Box::leak(Box::default()), Dialect { has_wide_long: true, has_narrow_wchar: false })
}

#[test]
fn damaged_text_gives_a_tree_or_an_error() {
    assert_eq!(parsed(SAMPLE.into()).unwrap().entities.len(), 4);
    let characters: Vec<char> = SAMPLE.chars().collect();
    for cut in 0..characters.len() {
        for rest in [characters.len(), cut + 1, (cut + 7).min(characters.len())] {
            match parsed(characters[..cut].iter().chain(&characters[rest..]).collect()) {
                Ok(unit) => {
                    unit.macro_names().into_iter().for_each(|name| _ = unit.parse_macro(unit.names.intern(name)))
                }
                Err(error) => assert!(!error.span.is_none(), "{}", error.message),
            }
        }
    }
}

#[test]
fn deep_nesting_is_refused() {
    let check = || {
        for (start, unit) in [("int x = ", "("), ("int ", "("), ("int x = ", "{"), ("void f() ", "{"), ("", "struct {")]
        {
            let error = parsed(start.to_owned() + &unit.repeat(100_000)).err().unwrap();
            assert!(error.message.contains("nested more than"), "{}", error.message);
        }
    };
    std::thread::Builder::new().stack_size(martite_syntax::STACK_SIZE).spawn(check).unwrap().join().unwrap();
}
