//! Builds that involve several files or several runs, which one-file fixtures cannot describe.

mod back_ends;
mod build_tools;
mod debugging;
mod importc;
mod mishaps;
mod reports;
mod startup;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

const LIBRARY: &str = "module pkg.lib; int twice(int value) => 2 * value; T same(T)(T value) => value;";
const APP: &str = "import pkg.lib; int main() => twice(same(21));";

/// A folder of sources, with an awkward name.
struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let project = Project(tempfile::Builder::new().prefix("my café ").tempdir().unwrap());
        for (name, text) in files {
            fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
            fs::write(project.path(name), text).unwrap();
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into()
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0);
        command
    }

    fn martite(&self, line: &str) -> Output {
        self.command(env!("CARGO_BIN_EXE_martite")).args(line.split(' ')).output().unwrap()
    }

    fn build(&self, line: &str) {
        let output = self.martite(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Gives the message of a build that must fail, and must leave the folder as it was.
    fn refuse(&self, line: &str) -> String {
        let count = || fs::read_dir(&self.0).unwrap().count();
        let (before, output) = (count(), self.martite(line));
        assert_eq!((output.status.code(), count()), (Some(1), before), "{line}");
        String::from_utf8(output.stderr).unwrap()
    }

    fn status_of(&self, program: &str) -> Option<i32> {
        self.command(self.path(program)).status().unwrap().code()
    }
}

fn two_modules() -> Project {
    Project::new(&[("pkg/lib.d", LIBRARY), ("app.d", APP)])
}

#[test]
fn objects_and_archives_link_later() {
    let project = two_modules();
    project.build("-c -oq -od=objects app.d pkg/lib.d");
    project.build("objects/app.o objects/pkg.lib.o -of=apart");
    project.build("-lib pkg/lib.d -of=libpkg.a");
    project.build("app.d libpkg.a -of=archived");
    project.build("-c -O3 app.d pkg/lib.d -of=both.o");
    project.build("both.o");
    assert_eq!(["apart", "archived", "both"].map(|program| project.status_of(program)), [Some(42); 3]);
}

#[test]
fn run_gives_the_status_of_the_program_and_hands_it_arguments() {
    let project =
        Project::new(&[("count.d", "int main(string[] args) => cast(int) args.length;"), ("flags", "'-O1'\r\n-g")]);
    assert_eq!(project.martite("@flags -run count.d -c @two").status.code(), Some(3));
    assert!(!project.path("count").exists());
}

#[test]
fn one_run_writes_every_form() {
    let project = two_modules();
    project.build("-c --output-ll --output-bc --output-s --output-o pkg/lib.d");
    assert!(project.read("lib.ll").contains("@_D3pkg3lib5twiceFiZi(i32 %value"));
    assert!(project.read("lib.bc").starts_with("BC"));
    assert!(project.read("lib.s").contains("_D3pkg3lib5twiceFiZi:"));
    assert!(project.read("lib.o").starts_with("\x7fELF"));
}

#[test]
fn an_object_in_several_units_is_the_same_on_any_number_of_threads() {
    let source = "int step(int n)(int x) { foreach (i; 0 .. n) x = x * 3 + i; return x; }
        int main() { int x; static foreach (n; 0 .. 300) x += step!n(x) & 0; return x + 7; }";
    let project = Project::new(&[("many.d", source)]);
    project.build("-c -g --threads=1 many.d -of=one.o");
    project.build("-c -g --threads=4 many.d -of=four.o");
    assert!(fs::read(project.path("one.o")).unwrap() == fs::read(project.path("four.o")).unwrap());
    project.build("four.o");
    assert_eq!(project.status_of("four"), Some(7));
}

#[test]
fn other_targets_compile_what_their_calling_convention_allows() {
    let project =
        Project::new(&[("plain.d", "int next(int x) => x + 1;"), ("pair.d", "struct P { int a, b; } P f(P p) => p;")]);
    project.build("-c -betterC -mtriple=riscv64-linux-gnu --output-s plain.d");
    assert!(project.read("plain.s").contains("addi"));
    assert!(project.refuse("-c -betterC -mtriple=riscv64-linux-gnu pair.d").starts_with("pair.d(1,"));
    assert!(project.refuse("-betterC -mtriple=riscv64-linux-gnu plain.d").contains("cannot link"));
}

#[test]
fn bad_input_changes_no_file() {
    let project = two_modules();
    assert!(project.refuse("--no-such-flag app.d").contains("--no-such-flag"));
    assert!(project.refuse("missing.d").contains("missing.d"));
    assert!(project.refuse("-c app.d -of=./pkg/lib.d").contains("overwrite"));
    assert_eq!(project.read("pkg/lib.d"), LIBRARY);
    assert!(project.refuse("app.d").contains("twice"));
    assert!(project.refuse("--runtime=. app.d").contains("--setup"));
}

#[test]
fn a_misdeclared_runtime_type_is_reported_where_it_is_needed() {
    let object = "module object; class Object {} class TypeInfo {} class TypeInfo_Pointer : TypeInfo { byte m_next; }";
    let project = Project::new(&[("object.d", object), ("user.d", "\nTypeInfo info() => typeid(int*);")]);
    let message = project.refuse("-c -conf= user.d");
    assert!(message.starts_with("user.d(2,") && message.contains("m_next"), "{message}");
}

#[test]
fn the_dependency_file_lists_imports() {
    let project = two_modules();
    project.build("-c app.d -makedeps=app.dep");
    let rule = project.read("app.dep");
    assert!(rule.starts_with("app.o:") && rule.contains("pkg/lib.d"), "{rule}");
}

#[test]
fn an_error_in_assembly_is_placed_in_the_source() {
    let project = Project::new(&[("bad.d", "void main()\n{\n    asm { \"frob\"; }\n}")]);
    assert!(project.refuse("-c bad.d").starts_with("bad.d(3): Error: "));
}

#[test]
fn an_error_in_inline_ir_is_placed_in_the_source() {
    let source = "import ldc.llvmasm;\nfloat f(int x) => __ir!(`ret i32 %0`, float, int)(x);";
    assert!(Project::new(&[("bad.d", source)]).refuse("-c bad.d").starts_with("bad.d(2): Error: "));
}

#[test]
fn a_mixin_is_held_to_the_warnings_and_the_conditions_of_written_code() {
    let dangling = "void f(bool b) { mixin(`if (b) if (b) f(b); else f(b);`); }";
    let project = Project::new(&[("else.d", dangling), ("test.d", "void f(bool b) { if (mixin(`b = true`)) {} }")]);
    assert!(project.refuse("-w -o- else.d").contains("Warning: this `else`"));
    assert!(project.refuse("-o- test.d").contains("did you mean `==`"));
}

#[test]
fn the_number_of_notes_can_be_limited() {
    let project = Project::new(&[("a.d", "void f(int); void f(long); void f(bool); void g() { f(null); }")]);
    let notes = |flags: &str| project.refuse(&format!("-o- a.d{flags}")).matches("this one is").count();
    assert_eq!([notes(""), notes(" -verror-supplements=1")], [3, 1]);
}
