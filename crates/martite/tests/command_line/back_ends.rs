//! The two back ends together, and the two ways of linking.

use std::fs;

use crate::{Project, two_modules};

const SQUARES: &str = "import std.algorithm, std.range, std.conv; int main() => iota(4).map!(x => x * x).text == `[0, 1, 4, 9]` ? 42 : 1;";

fn printed(project: &Project, line: &str) -> String {
    let output = project.martite(line);
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn objects_from_both_back_ends_link_together() {
    let project = two_modules();
    for (first, second) in [("x64", "llvm"), ("llvm", "x64")] {
        project.build(&format!("-g -c --backend={first} pkg/lib.d -of=lib.o"));
        project.build(&format!("-g -c --backend={second} app.d -of=app.o"));
        for linker in ["", " -linker=bfd"] {
            project.build(&format!("app.o lib.o -of=app{linker}"));
            assert_eq!(project.status_of("app"), Some(42));
        }
    }
}

#[test]
fn a_function_left_to_llvm_shares_private_symbols_with_the_rest() {
    let source = "int outer(T)(T base) { int plain() => base; int inner() { asm { nop; } return plain() + \"\\2\".ptr[0]; } return inner(); }
                  int main() => outer(40);";
    let project = Project::new(&[("app.d", source)]);
    for steps in [&["-g app.d"][..], &["-g -c app.d", "app.o"]] {
        steps.iter().for_each(|line| project.build(line));
        assert_eq!(project.status_of("app"), Some(42));
    }
}

#[test]
fn plain_programs_load_no_llvm_and_run_no_linker() {
    let project = Project::new(&[("app.d", SQUARES)]);
    let output =
        project.command(env!("CARGO_BIN_EXE_martite")).args(["-g", "app.d"]).env("LD_DEBUG", "files").output().unwrap();
    let (log, loaded) = (printed(&project, "-g -v app.d"), String::from_utf8_lossy(&output.stderr));
    assert!(loaded.contains("libc.so") && !loaded.contains("libLLVM"));
    assert!(log.lines().last().is_some_and(|line| line.starts_with("wild ")), "{log}");
    assert_eq!(project.status_of("app"), Some(42));
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let project = Project::new(&[("app.d", SQUARES)]);
    let build = |threads| {
        project.build(&format!("-g app.d --threads={threads}"));
        fs::read(project.path("app")).unwrap()
    };
    assert!(build(1) == build(7));
}

#[test]
fn an_object_may_have_more_sections_than_its_header_can_count() {
    let source = "__gshared int* cell(int n) = &base; __gshared int base = 42;
                  static foreach (n; 0 .. 23_000) mixin(`__gshared int** p`, n, ` = &cell!`, n, `;`);
                  int main() => **p22999;";
    let project = Project::new(&[("app.d", source)]);
    project.build("-c app.d");
    project.build("app.o");
    assert_eq!(project.status_of("app"), Some(42));
}

#[test]
fn an_undefined_symbol_is_reported_by_its_d_name_unless_nothing_needs_it() {
    let project = Project::new(&[
        ("app.d", "struct S(T) {} void missing(S!int); void main() { missing(S!int()); }"),
        ("dead.d", "void missing(); extern (C) void unused() { missing(); } int main() => 42;"),
    ]);
    assert!(project.refuse("app.d").contains("app.missing(app.S!(int).S)"));
    project.build("dead.d");
    assert_eq!(project.status_of("dead"), Some(42));
}

#[test]
fn shared_libraries_link_in_process_with_the_flags_of_build_tools() {
    let project = Project::new(&[
        ("plug.d", "int calls = 41; extern (C) int shown() => ++calls; extern (C) int hidden() => 0;"),
        ("exports.map", "{ global: shown; local: *; };"),
        ("app.d", "extern (C) int shown(); int main() => shown();"),
        ("prying.d", "extern (C) int hidden(); int main() => hidden();"),
    ]);
    let rest = "-link-defaultlib-shared -L=-L. -L=-l:libplug.so.1 -L=-rpath -L=$ORIGIN -L=--export-dynamic";
    let library = "-shared plug.d -of=libplug.so.1 -L=-soname=libplug.so.1 -L=--version-script=exports.map";
    for line in [library, &format!("app.d {rest}")] {
        assert!(printed(&project, &format!("-v {line}")).lines().last().is_some_and(|last| last.starts_with("wild ")));
    }
    assert_eq!(project.status_of("app"), Some(42));
    assert!(project.refuse(&format!("prying.d {rest}")).contains("hidden"));
}

#[test]
fn what_wild_lacks_goes_to_the_system_s_linker() {
    let project = Project::new(&[("app.d", "int main() => 42;")]);
    for flag in ["-L=-Map=app.map", "-Xcc=-fuse-ld=bfd", "-gcc=cc", "-static"] {
        assert!(printed(&project, &format!("-v app.d {flag}")).lines().any(|line| line.starts_with("cc ")), "{flag}");
        assert_eq!(project.status_of("app"), Some(42));
    }
}
