//! Flags that measure a program or a build, or that change how messages and symbols look.

use std::process::Command;

use serde_json::Value;

use crate::{Project, two_modules};

const COVERED: &str = "\
int pick(bool first)
{
    if (first)
        return 1;
    return 2;
}
int unused() => 3;
int early() => 4;
enum four = early();
void main() { foreach (_; 0 .. 3)
    pick(true); }
";

fn counts(listing: &str) -> Vec<&str> {
    listing.lines().filter_map(|line| Some(line.split_once('|')?.0.trim())).collect()
}

#[test]
fn coverage_counts_lines_on_both_back_ends() {
    let project = Project::new(&[("app.d", COVERED)]);
    for flags in ["-cov", "-cov -O3"] {
        project.build(&format!("{flags} -run app.d"));
        let listing = project.read("app.lst");
        assert_eq!(counts(&listing)[..9], ["", "", "3", "3", "0000000", "", "0000000", "0000000", ""]);
        assert!(listing.ends_with("app.d is 57% covered\n"), "{listing}");
    }
    project.build("-cov=ctfe -run app.d");
    assert_eq!(counts(&project.read("app.lst"))[7], "1");
    assert_eq!(project.martite("-cov=90 -run app.d").status.code(), Some(1));
}

#[test]
fn coverage_counts_a_template_in_every_object() {
    let project = two_modules();
    project.build("-cov -c app.d pkg/lib.d");
    project.build("app.o lib.o");
    assert_eq!(project.status_of("app"), Some(42));
    assert_eq!(counts(&project.read("pkg-lib.lst")), ["2"]);
}

#[test]
fn tracing_counts_calls_that_throw_too() {
    let source =
        "void f() { throw new Exception(null); } void main() { foreach (_; 0 .. 7) try f(); catch (Exception) {} }";
    let project = Project::new(&[("app.d", source)]);
    project.build("-fdmd-trace-functions -run app.d");
    let log = project.read("trace.log");
    assert!(log.lines().any(|line| line.ends_with("void app.f()") && line.trim().starts_with("7 ")), "{log}");
}

#[test]
fn the_time_trace_names_imports_templates_and_evaluations() {
    let project = two_modules();
    std::fs::write(project.path("app.d"), "import pkg.lib; enum x = twice(1); alias s = same!int; void main() {}")
        .unwrap();
    project.build("-i -ftime-trace -ftime-trace-granularity=0 app.d");
    let trace: Value = serde_json::from_str(&project.read("app.time-trace")).unwrap();
    let names: Vec<_> =
        trace["traceEvents"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect();
    for name in ["Import pkg.lib", "Evaluate twice(1)", "Instantiate same!int", "Generate code and link"] {
        assert!(names.contains(&name), "{name} is not in {names:?}");
    }
}

#[test]
fn a_message_points_into_the_listing_of_mixins() {
    let project = Project::new(&[("app.d", "mixin(\"int a;\");\nmixin(\"int b;\\nint c = d;\");")]);
    let output = project.martite("-o- -mixin=mixins.txt app.d");
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("mixins.txt(6,9): Error"));
    assert_eq!(project.read("mixins.txt").lines().nth(5), Some("int c = d;"));
    assert!(project.refuse("-o- -mixin=app.d app.d").contains("overwrite"));
}

#[test]
fn imports_are_listed() {
    let project = Project::new(&[("a.d", "public import b : y = x; static import io = b;"), ("b.d", "int x;")]);
    project.build("-o- -deps=list a.d");
    let list = project.read("list");
    assert!(list.starts_with("a (a.d) : public : b (b.d):y=x\na (a.d) : private static : b (b.d) -> io\n"), "{list}");
}

#[test]
fn messages_come_in_colour_or_as_sarif() {
    let project = Project::new(&[("é.d", "module m;\nint a = b;")]);
    assert!(project.refuse("-o- -enable-color é.d").starts_with("é.d(2,9): \x1b[1;31mError:"));
    let log: Value = serde_json::from_slice(&project.martite("-o- -verror-style=sarif é.d").stdout).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!((&place["artifactLocation"]["uri"], &place["region"]["startLine"]), (&"%C3%A9.d".into(), &2.into()));
}

#[test]
fn a_library_can_show_only_what_it_exports() {
    let app = "extern (C) int shown(); extern (C) int kept(); int main() { version (Both) return kept(); else return shown(); }";
    let project =
        Project::new(&[("lib.d", "extern (C): export int shown() => kept(); int kept() => 5;"), ("app.d", app)]);
    project.build("-shared -fvisibility=hidden -soname=liblib.so lib.d");
    project.build("app.d liblib.so -L-rpath=$ORIGIN -link-defaultlib-shared");
    assert_eq!(project.status_of("app"), Some(5));
    assert!(project.refuse("-d-version=Both app.d liblib.so -link-defaultlib-shared").contains("kept"));
}

#[test]
fn debug_paths_are_mapped_and_fast_math_reaches_llvm() {
    let project = Project::new(&[("source/app.d", "double add(double a, double b) => a + b;")]);
    project.build("-g -ffast-math -fdebug-prefix-map=source=/elsewhere -output-ll source/app.d");
    let ir = project.read("app.ll");
    assert!(ir.contains("filename: \"/elsewhere/app.d\"") && ir.contains("fadd fast"), "{ir}");
}

#[test]
fn a_program_comes_from_standard_input_or_a_script() {
    let script = format!(
        "#!{} -run\nint main(string[] arguments) => cast(int) arguments.length;",
        env!("CARGO_BIN_EXE_martite")
    );
    let project = Project::new(&[("text", &script)]);
    // A copy, because a file that another test's child process still has open for writing cannot be run.
    let line = "\"$0\" -run - a < text; first=$?; cp text script; chmod +x script; ./script a b; exit $first$?";
    let status = project.command("sh").args(["-c", line, env!("CARGO_BIN_EXE_martite")]).status().unwrap();
    assert_eq!(status.code(), Some(23));
}

#[test]
fn a_missing_system_file_names_its_package() {
    let project = two_modules();
    assert!(project.refuse("-i -gcc=nowhere app.d").contains("libc6-dev"));
}

#[test]
fn a_refused_flag_says_why() {
    assert!(two_modules().refuse("-Dd=docs app.d").contains("documentation"));
    assert!(
        Command::new(env!("CARGO_BIN_EXE_martite")).arg("-fsanitize=address").output().unwrap().status.code()
            == Some(1)
    );
}
