//! The lexer, parser and printer, through the public entry points.

use martite_diagnostics::{Source, SourceMap};

use crate::ast::{BasicType, DeclKind, ExprKind, Initializer, StmtKind, TemplateForm, TypeOrExpr};
use crate::{Bodies, ParseOptions, Parser, STACK_SIZE};

fn setup(text: &str) -> (Parser, &'static Source) {
    let sources: &'static SourceMap = Box::leak(Box::default());
    let source = sources.add_file("test.d", text.to_owned()).unwrap();
    (Parser::new(Box::leak(Box::default()), sources, ParseOptions::default()), source)
}

fn expr(text: &str) -> ExprKind {
    let (mut parser, source) = setup(text);
    parser.parse_expr(source).unwrap().kind
}

fn error_name(text: &str) -> &'static str {
    let (mut parser, source) = setup(text);
    parser.parse_module(source, Bodies::Eager).map_or_else(|error| error.name, |module| module.errors[0].name)
}

const EXPRESSIONS: &[&str] = &[
    "a.b!(c, 1)(x: 2)[1..$, 3] += -y ^^ 2",
    "cast(const(int)*)p !is null ? new C(1) : &.d",
    "is(T U : V[n], V, size_t n) && is(T == struct)",
    "(int*).sizeof + int.max + typeof(a).b",
    "map!((a, ref int b) pure => a ~ \"\\n\"w)",
    "__traits(compiles, int delegate(scope A, ...) nothrow, [1:'x'])",
];

#[test]
fn expressions_print_as_written() {
    for text in EXPRESSIONS {
        let (mut parser, source) = setup(text);
        assert_eq!(&parser.parse_expr(source).unwrap().to_string(), text);
    }
}

#[test]
fn integer_types_follow_value_radix_and_suffix() {
    use BasicType::{Dchar, Int, Long, Uint, Ulong, Wchar};
    let cases = [("2147483647", Int), ("2147483648", Long), ("0x8000_0000", Uint), ("1UL", Ulong), ("'é'", Wchar)];
    for (text, expected) in cases.into_iter().chain([("'\\&amp;'", Dchar)]) {
        assert!(matches!(expr(text), ExprKind::Integer(_, ty) if ty == expected), "{text}");
    }
    assert!(matches!(expr("1_0.5e3L"), ExprKind::Float("10.5e3", BasicType::Real)));
    assert!(matches!(expr("0xF.abs"), ExprKind::Member(..)));
}

#[test]
fn every_string_form_is_decoded() {
    for text in ["\"a\\n\"", "`a\r\n`", "r\"a\n\"", "x\"61 0A\"", "q{a\n}", "q\"(a\n)\"", "q\"END\r\na\r\nEND\""] {
        assert!(matches!(expr(text), ExprKind::String(literal) if literal.bytes == b"a\n"), "{text}");
    }
    assert!(matches!(expr(r#"i"a$(f(")"))\$(b)""#), ExprKind::Interpolated([_, _, _])));
}

#[test]
fn whatever_parses_as_a_type_is_one() {
    for (text, is_type) in [("a.b[1].c", true), ("a*", true), ("a * b", false), ("a[1, 2]", false), ("int.max", false)]
    {
        let (mut parser, source) = setup(text);
        assert_eq!(matches!(parser.parse_type_or_expr(source).unwrap(), TypeOrExpr::Type(_)), is_type, "{text}");
    }
}

#[test]
fn short_forms_become_templates_and_lists_become_declarations() {
    let (mut parser, source) = setup("enum e(T) = 1; int[] a = [1], b; unittest { not D }");
    let [first, second, _, _] = parser.parse_decls(source).unwrap() else { panic!("expected four declarations") };
    assert!(matches!(first.kind, DeclKind::Template(template) if template.form == TemplateForm::Short));
    let DeclKind::Variable(variable) = second.kind else { panic!("expected a variable") };
    assert!(matches!(variable.init, Some(Initializer::Array(array)) if array.as_expr.is_some()));
}

#[test]
fn a_skipped_body_ends_at_its_own_brace() {
    let body = r#"{ f("}\"", r"\", `}`, '}', q"[}"]", q{ {} }, i"$("}")"); /* } */ /+ /+ } +/ } +/ // }
        g(); }"#;
    let (mut parser, source) = setup(&format!("void f() {body} int after;"));
    let [function, _] = parser.parse_module(source, Bodies::Lazy).unwrap().decls else { panic!("expected two") };
    let DeclKind::Function(function) = function.kind else { panic!("expected a function") };
    let block = function.body.unwrap();
    assert!(block.get().is_none());
    assert!(matches!(parser.force(block).unwrap().kind, StmtKind::Block([_, _])));
}

#[test]
fn mistakes_are_named() {
    assert_eq!(error_name("int a = 010;"), "octal-literal");
    assert_eq!(error_name("int a = b & c == d;"), "needs-parentheses");
    assert_eq!(error_name("int a[3];"), "c-style-array");
    assert_eq!(error_name("@safe @system void f();"), "conflicting-attributes");
    assert_eq!(error_name("void f() { if (a); }"), "empty-statement");
    assert_eq!(error_name("int a; /+ /+ +/"), "unterminated-comment");
    assert_eq!(error_name("int a\nint b;"), "unexpected-token");
}

#[test]
fn each_faulty_statement_is_reported_once() {
    let (mut parser, source) =
        setup("void f() {\n a b c;\n if (a +) { b; } else { c; }\n x = 09;\n y = 1;\n}\nint;\nint z;");
    let first = parser.parse_module(source, Bodies::Eager).unwrap_err();
    let lines = [&first].into_iter().chain(&first.followers).map(|error| parser.sources.location(error.span).line);
    assert_eq!(lines.collect::<Vec<_>>(), [2, 3, 4, 7]);
}

#[test]
fn deep_nesting_is_refused() {
    let check = || {
        for (start, repeated) in [
            ("int a = ", "("),
            ("int a = ", "[1,"),
            ("void f()", "{"),
            ("", "struct S{"),
            ("int a = ", "q{"),
            ("int a = ", "x=>"),
        ] {
            assert_eq!(error_name(&format!("{start}{}", repeated.repeat(3000))), "nesting-too-deep", "{repeated}");
        }
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(check).unwrap().join().unwrap();
}

#[test]
fn truncated_text_is_refused_without_a_panic() {
    let text =
        format!("void f() {{ g({}, 'é', q\"/é/\", \"\\u00e9\\&amp;\");\n#line 3 \"é\"\n}}", EXPRESSIONS.join(", "));
    for (end, _) in text.char_indices().skip(1) {
        for bodies in [Bodies::Eager, Bodies::Lazy] {
            let (mut parser, source) = setup(&text[..end]);
            assert!(parser.parse_module(source, bodies).is_err(), "{}", &text[..end]);
        }
    }
}
