//! The real dub and Meson, which `cargo xtask test` puts on the PATH, and DMD's spelling of flags.

use std::process::Command;

use crate::{APP, LIBRARY, Project, two_modules};

const TESTED_LIBRARY: &str = "module pkg.lib;\nint twice(int value) => 2 * value;\nT same(T)(T value) => value;\n\
                              unittest { assert(twice(2) == 4); }\n";
const PRINTING_APP: &str = "import pkg.lib, std.stdio; void main() { writeln(twice(same(21))); }";

fn alias(name: &str) -> String {
    format!("{}-{name}", env!("CARGO_BIN_EXE_martite"))
}

/// Gives all that a command that must succeed prints.
fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; run `cargo xtask test`"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {text}");
    text
}

fn dub(project: &Project, line: &str) -> String {
    let mut dub = project.command("dub");
    dub.args(line.split(' ')).args(["--skip-registry=all", "--quiet"]).env("DUB_HOME", project.path("dub home"));
    printed(dub.env("DC", alias("ldc2")))
}

fn dub_packages(settings: &str) -> Project {
    let library = format!("name \"lib\"\n{settings}\ntoolchainRequirements ldc=\">=1.42.0\"");
    Project::new(&[
        ("lib/dub.sdl", &library),
        ("lib/source/pkg/lib.d", TESTED_LIBRARY),
        ("app/dub.sdl", "name \"app\"\ndependency \"lib\" path=\"../lib\""),
        ("app/source/app.d", PRINTING_APP),
    ])
}

#[test]
fn dub_runs_each_build_type_and_mode() {
    let project = dub_packages("");
    for choice in ["-b plain", "-b release-debug", "-b release-nobounds", "-b profile", "-b cov"] {
        assert_eq!(dub(&project, &format!("run --root=app {choice}")), "42\n", "{choice}");
    }
    for mode in ["separate", "allAtOnce", "singleFile"] {
        assert_eq!(dub(&project, &format!("run --root=app --force --build-mode={mode}")), "42\n", "{mode}");
    }
}

#[test]
fn dub_tests_with_coverage_and_builds_dynamic_libraries() {
    let project = dub_packages("");
    assert!(dub(&project, "test --root=lib -b unittest-cov").contains("1 modules passed"));
    assert!(project.read("lib/source-pkg-lib.lst").contains("100% covered"));
    let project = dub_packages("targetType \"dynamicLibrary\"\ndflags \"-link-defaultlib-shared\"");
    dub(&project, "build --root=app");
    assert_eq!(printed(project.command(project.path("app/app")).env("LD_LIBRARY_PATH", "app")), "42\n");
}

#[test]
fn dub_builds_a_single_file_in_either_spelling() {
    let project = Project::new(&[("one.d", "/+ dub.sdl: versions \"Set\" +/ version (Set) int main() => 9;")]);
    for name in ["ldc2", "ldmd2"] {
        let mut dub = project.command("dub");
        dub.args(["build", "--single", "one.d", "--force", "--skip-registry=all", "--compiler", &alias(name)]);
        printed(dub.env("DUB_HOME", project.path("dub home")));
        assert_eq!(project.status_of("one"), Some(9));
    }
}

#[test]
fn meson_builds_and_rebuilds_after_an_import_changes() {
    let recipe = "project('demo', 'd')\nlib = shared_library('pkg', 'pkg/lib.d')\n\
                  executable('app', 'app.d', link_with: lib)";
    let project = Project::new(&[("meson.build", recipe), ("pkg/lib.d", LIBRARY), ("app.d", APP)]);
    printed(project.command("meson").args(["setup", "build"]).env("DC", alias("ldc2")));
    printed(project.command("ninja").args(["-C", "build"]));
    assert_eq!(project.status_of("build/app"), Some(42));
    // Only the program's own object holds this template's instance.
    std::fs::write(project.path("pkg/lib.d"), LIBRARY.replace("=> value", "=> value + 1")).unwrap();
    printed(project.command("ninja").args(["-C", "build"]));
    assert_eq!(project.status_of("build/app"), Some(44));
}

#[test]
fn ldmd2_takes_the_flags_of_dmd_and_lists_what_rdmd_reads() {
    let project = two_modules();
    std::fs::write(project.path("app.d"), format!("pragma(lib, \"m\"); version (A) debug {{ {APP} }}")).unwrap();
    let ldmd2 = |line: &str| printed(project.command(alias("ldmd2")).args(line.split(' ')).env("DFLAGS", "-version=A"));
    let listing = ldmd2("-v -o- -debug app.d");
    assert!(listing.contains("import    pkg.lib\t(pkg/lib.d)\n") && listing.contains("library   m\n"), "{listing}");
    ldmd2("-lib -odobjects -oflibpkg.a -inline -check=off pkg/lib.d");
    ldmd2("-debug app.d objects/libpkg.a");
    assert_eq!(project.status_of("app"), Some(42));
}

#[test]
fn the_configuration_for_other_tools_works() {
    let project = two_modules();
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_martite")).with_file_name("martite-as-ldc");
    printed(project.command(folder.join("ldc2")).args(["-i", "app.d", "-conf"]).arg(folder.join("ldc2.conf")));
    assert_eq!(project.status_of("app"), Some(42));
}
