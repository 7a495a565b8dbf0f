//! What gdb and druntime make of the DWARF from each back end.

use crate::Project;

const BACKENDS: [&str; 2] = ["x64", "llvm"];

const PROGRAM: &str = r#"module pkg.app;
enum Colour { red, green = 5 }
struct Big { long[2] words; Colour colour; real ratio; }
class Base { int id = 7; }
class Derived : Base { string name = "dee"; int scale(int by) {
    return by * id; } }
struct Resource { int handle = 4; ~this() {
    handle = 0; } }
struct Holder { Resource first, second; }
int perThread = 11;
__gshared double ratio = 2.5;
Big make(Big seed, ref int counter)
{
    Big result = seed;
    align(64) int aligned = 64;
    { int inner = 100;
      counter += inner; }
    { float inner = 1.5;
      counter += perThread + cast(int) ratio; }
    return result;
}
auto closure(int total)
{
    struct Local { int own = 3; int get() {
        return own + total; } }
    return () { int depth = 2; return () {
        return total + depth + Local().get; }; };
}
void main()
{
    int counter = 1;
    make(Big([1, 2], Colour.green, 1.25), counter);
    new Derived().scale(4);
    closure(9)()();
    try throw new Error("one"); catch (Error e) counter = 0;
    try throw new Exception("two"); catch (Exception e) {
        counter = 1; }
    Holder holder;
}
"#;

/// Where to stop, in order, and what expressions are there.
const STOPS: [(&str, &[(&str, &str)]); 8] = [
    ("pkg.app.make", &[("seed", "{words = {1, 2}, colour = pkg.app.Colour.green, ratio = 1.25}"), ("+counter", "1")]),
    (
        "app.d:17",
        &[("inner", "100"), ("aligned", "64"), ("result.words[1]", "2"), ("perThread", "11"), ("ratio", "2.5")],
    ),
    ("app.d:19", &[("inner", "1.5")]),
    ("pkg.app.Derived.scale", &[("by", "4"), ("id", "7"), ("this.name", "\"dee\"")]),
    ("app.d:27", &[("total", "9"), ("depth", "2")]),
    ("app.d:25", &[("total", "9"), ("own", "3")]),
    ("app.d:37", &[("e.msg", "\"two\"")]),
    ("app.d:8", &[("handle", "4")]),
];

#[test]
fn gdb_shows_variables_and_callers() {
    let project = Project::new(&[("app.d", PROGRAM)]);
    let (mut commands, mut expected) = (vec!["starti".to_owned()], Vec::new());
    for (place, questions) in STOPS {
        commands.extend([format!("tbreak {place}"), "continue".into()]);
        commands.extend(questions.iter().map(|(expression, _)| format!("print {expression}")));
        expected.extend(questions.iter().map(|&(_, value)| value));
    }
    commands.push("backtrace".into());
    for backend in BACKENDS {
        project.build(&format!("-g --backend={backend} app.d"));
        let mut gdb = project.command("gdb");
        gdb.args(["-q", "-batch", "-nx", "-iex", "set debuginfod enabled off"]);
        let output = gdb.args(commands.iter().flat_map(|command| ["-ex", command])).arg("./app").output().unwrap();
        let log = String::from_utf8_lossy(&output.stdout);
        let values: Vec<_> =
            log.lines().filter_map(|line| Some(line.strip_prefix('$')?.split_once(" = ")?.1)).collect();
        assert_eq!(values, expected, "{backend}: {log}{}", String::from_utf8_lossy(&output.stderr));
        for caller in ["pkg.app.Holder.__fieldDtor (this=...) at app.d:9", "pkg.app.main () at app.d:39"] {
            assert!(log.contains(caller), "{backend}: {log}");
        }
    }
}

#[test]
fn a_stack_trace_has_the_line_of_each_frame() {
    let project = Project::new(&[(
        "app.d",
        "void fail(T)(T)\n{\n    throw new Exception(null);\n}\nvoid main()\n{\n    fail(1);\n}\n",
    )]);
    for backend in BACKENDS {
        project.build(&format!("-g --backend={backend} app.d"));
        let trace = String::from_utf8(project.command(project.path("app")).output().unwrap().stderr).unwrap();
        let places: Vec<_> = trace.lines().filter_map(|line| line.strip_prefix("app.d:")?.split(' ').next()).collect();
        assert_eq!(places, ["3", "7"], "{backend}: {trace}");
    }
}
