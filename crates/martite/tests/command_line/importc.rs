//! C files among the inputs.

use super::Project;

#[test]
fn errors_point_into_the_header_that_holds_them() {
    let project = Project::new(&[
        ("include/bad.h", "#define WIDTH 3\n\nint width = WIDTH +;\n"),
        ("app.c", "#include <stdio.h>\n#include \"bad.h\"\n"),
        ("late.c", "#include <stdio.h>\n/* two\nlines */ int main(void) { return missing; }"),
    ]);
    assert!(project.refuse("-P-Iinclude app.c").starts_with("include/bad.h(3,"));
    assert!(project.refuse("late.c").starts_with("late.c(3,"));
    assert!(project.refuse("app.c").contains("bad.h"));
    assert!(project.refuse("-gcc=no-such-compiler late.c").contains("cannot run the C preprocessor"));
}

#[test]
fn files_keep_their_statics_apart_and_share_inline_functions() {
    let shared = "inline int twice(int value) { return 2 * value; }\nstatic int own = OWN;\n";
    let project = Project::new(&[
        ("shared.h", shared),
        ("first-part.c", "#define OWN 1\n#include \"shared.h\"\nint first(void) { return twice(own); }"),
        ("second.i", "static int own = 20; int second(void) { return 2 * own; }"),
        (
            "app.c",
            "#define OWN 0\n#include \"shared.h\"\nint first(), second();\nint main() { return first() + second() + twice(own); }",
        ),
    ]);
    project.build("app.c first-part.c second.i -of=together");
    project.build("-c -makedeps=app.dep app.c first-part.c second.i");
    project.build("-defaultlib= app.o first-part.o second.o -of=apart");
    assert_eq!(["together", "apart"].map(|program| project.status_of(program)), [Some(42); 2]);
    assert!(project.read("app.dep").contains("shared.h"));
}

#[test]
fn a_file_gives_the_same_program_however_it_was_saved() {
    let project = Project::new(&[]);
    let text =
        b"\xEF\xBB\xBF#define SUM(a, b) \\\r\n  a + b\r\nint main(void) { return SUM(sizeof \"caf\xE9\", 37); }\r\n";
    std::fs::write(project.path("saved.c"), text).unwrap();
    project.build("saved.c");
    assert_eq!(project.status_of("saved"), Some(42));
}

#[test]
fn a_d_module_is_found_before_a_c_file_and_needs_no_preprocessor() {
    let project = Project::new(&[
        ("both.c", "#error"),
        ("source/both.d", "enum answer = 42;"),
        ("app.d", "import both; enum copy = answer;"),
    ]);
    project.build("-gcc=no-such-compiler -Isource -o- app.d");
}
