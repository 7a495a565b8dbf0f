//! Builds that meet a full disk, a closed pipe, a signal, a limit or one another.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStderr, Command, Stdio};

use crate::{Project, two_modules};

const MARTITE: &str = env!("CARGO_BIN_EXE_martite");
const ENDLESS: &str = "int spin() { for (int i;;) i++; }\npragma(msg, \"started\");\nenum never = spin();";

impl Project {
    fn listing(&self) -> Vec<String> {
        let names = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        std::collections::BTreeSet::from_iter(names).into_iter().collect()
    }

    /// With temporary files in the project's folder, where they can be counted.
    fn in_shell(&self, script: &str) -> Command {
        let mut command = self.command("sh");
        command.args(["-c", script, MARTITE]).env("TMPDIR", self.0.path());
        command
    }

    /// Returns once the script has said that it has started.
    fn start(&self, script: &str) -> (Child, BufReader<ChildStderr>) {
        let mut child = self.in_shell(script).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut messages, mut first) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        messages.read_line(&mut first).unwrap();
        assert_eq!(first, "started\n");
        (child, messages)
    }
}

fn failure_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{message}");
    message
}

#[test]
fn a_full_disk_keeps_the_old_output() {
    let project = two_modules();
    project.build("app.d pkg/lib.d");
    let before = project.listing();
    // In blocks: too few for an object, and then enough for the objects but not for the program.
    for (blocks, flags) in [(1, "-c"), (1, "-lib"), (1, ""), (200, "")] {
        let script = format!("ulimit -f {blocks}; exec \"$0\" app.d pkg/lib.d {flags}");
        let message = failure_of(&mut project.in_shell(&script));
        assert!(message.contains("too large") || message.contains("size limit"), "{message}");
        assert_eq!((project.listing(), project.status_of("app")), (before.clone(), Some(42)));
    }
}

#[test]
fn a_device_is_written_to_and_never_replaced() {
    let project = two_modules();
    let script = "mkfifo pipe; cat pipe > copy & \"$0\" -shared pkg/lib.d -of=pipe && wait";
    assert!(project.in_shell(script).status().unwrap().success());
    assert!(project.read("copy").starts_with("\x7fELF"));
    assert!(fs::metadata(project.path("pipe")).unwrap().file_type().is_fifo());
}

#[test]
fn a_path_that_cannot_be_used_is_named() {
    let project = Project::new(&[("a.d", "void main() {}"), ("folder.d/file", "")]);
    assert!(project.refuse("a.d -of=folder.d/file/out").contains("cannot write `folder.d/file/out`"));
    assert!(project.refuse("-c a.d -of=folder.d").contains("cannot write `folder.d`"));
    assert!(project.refuse("folder.d").contains("cannot read `folder.d`"));
}

#[test]
fn a_closed_pipe_is_no_crash() {
    let project = Project::new(&[("a.d", "pragma(msg, 1);"), ("bad.d", "int x = y;")]);
    let closed = || std::io::pipe().unwrap().1;
    for line in ["-v -o- a.d", "--help", "-makedeps -o- a.d", "-verror-style=sarif -o- a.d"] {
        let message = failure_of(project.command(MARTITE).args(line.split(' ')).stdout(closed()));
        assert!(message.contains("cannot write to standard output"), "{message}");
    }
    let status = |file| project.command(MARTITE).args(["-o-", file]).stderr(closed()).status().unwrap().code();
    assert_eq!([status("a.d"), status("bad.d")], [Some(0), Some(1)]);
}

#[test]
fn an_interruption_leaves_no_temporary_file() {
    // The linker announces itself on the test's pipe, and then waits for its input to end.
    let linker = "#!/bin/sh\necho started >&3; read line <&4";
    let project = Project::new(&[("a.d", "void main() {}"), ("slow-cc", linker)]);
    fs::set_permissions(project.path("slow-cc"), fs::Permissions::from_mode(0o755)).unwrap();
    let (mut build, mut messages) = project.start("exec \"$0\" a.d -gcc=./slow-cc 3>&2 4<&0");
    assert_eq!(project.listing().len(), 4);
    let linkers_input = build.stdin.take();
    assert_eq!(unsafe { libc::kill(build.id() as i32, libc::SIGTERM) }, 0);
    assert_eq!(build.wait().unwrap().signal(), Some(libc::SIGTERM));
    drop(linkers_input);
    let mut message = String::new();
    messages.read_to_string(&mut message).unwrap();
    assert!(message.contains("interrupted"), "{message}");
    assert_eq!(project.listing(), ["a.d", "slow-cc"]);
}

#[test]
fn a_crash_names_the_place_and_asks_for_a_report() {
    let project = Project::new(&[("a.d", ENDLESS)]);
    let (mut build, mut messages) = project.start("exec \"$0\" -o- a.d");
    let threads = fs::read_dir(format!("/proc/{}/task", build.id())).unwrap().map(|entry| entry.unwrap().path());
    let mut checkers = threads.filter(|thread| fs::read_to_string(thread.join("comm")).unwrap() == "checker\n");
    let checker: i32 = checkers.next().unwrap().file_name().unwrap().to_str().unwrap().parse().unwrap();
    assert_eq!(unsafe { libc::syscall(libc::SYS_tgkill, build.id(), checker, libc::SIGSEGV) }, 0);
    let mut message = String::new();
    messages.read_to_string(&mut message).unwrap();
    assert_eq!(build.wait().unwrap().code(), Some(70));
    assert!(
        message.starts_with("a.d(") && message.contains("internal error") && message.contains("report"),
        "{message}"
    );
}

#[test]
fn a_long_evaluation_tells_only_a_terminal_where_it_is() {
    let project = Project::new(&[("a.d", ENDLESS)]);
    let (mut terminal, mut device) = (0, 0);
    let none = std::ptr::null_mut();
    assert_eq!(unsafe { libc::openpty(&mut terminal, &mut device, none, none.cast(), none.cast()) }, 0);
    let [terminal, device] = [terminal, device].map(|it| unsafe { <File as std::os::fd::FromRawFd>::from_raw_fd(it) });
    let mut watched = project.command(MARTITE).args(["-o-", "a.d"]).stderr(device).spawn().unwrap();
    let unwatched = project.refuse("-o- a.d -ctfe-time=2.2");
    let report = BufReader::new(terminal).lines().nth(1).unwrap().unwrap();
    watched.kill().unwrap();
    watched.wait().unwrap();
    assert!(report.starts_with("a.d(3,14): still evaluating") && report.contains("now at a.d(1,"), "{report}");
    assert!(unwatched.starts_with("started\na.d(1,") && unwatched.contains("-ctfe-time"), "{unwatched}");
}

#[test]
fn flags_move_the_limits_of_evaluation() {
    let project = Project::new(&[
        ("deep.d", "int down(int n) => n ? down(n - 1) + 1 : 0; static assert(down(20_000) == 20_000);"),
        (
            "large.d",
            "enum count = { int[][] all; foreach (i; 0 .. 40) all ~= new int[1 << 18]; return all.length; }();",
        ),
    ]);
    assert!(project.refuse("-o- deep.d").contains("-ctfe-depth"));
    project.build("-o- deep.d -ctfe-depth=20010");
    assert!(project.refuse("-o- large.d -ctfe-memory=32").contains("-ctfe-memory"));
    project.build("-o- large.d");
}

#[test]
fn builds_in_one_folder_do_not_disturb_one_another() {
    let project = two_modules();
    let builds: Vec<Child> = (0..4).map(|_| project.in_shell("exec \"$0\" app.d pkg/lib.d").spawn().unwrap()).collect();
    assert!(builds.into_iter().all(|mut build| build.wait().unwrap().success()));
    assert_eq!(
        (project.listing(), project.status_of("app")),
        (["app", "app.d", "pkg"].map(String::from).into(), Some(42))
    );
}

#[test]
fn every_encoding_and_line_ending_gives_the_same_object() {
    let text =
        "enum s = \"é\n𝄞\" ~ `a\nb` ~ q{c\nd} ~ q\"END\ne\nEND\"; // note\nstring f() => s;\nint line() => __LINE__;\n";
    let project = Project::new(&[]);
    let object_of = |bytes: Vec<u8>| {
        fs::write(project.path("a.d"), bytes).unwrap();
        project.build("-c a.d");
        fs::read(project.path("a.o")).unwrap()
    };
    let clean = object_of(text.into());
    for ending in ["\n", "\r\n", "\r"] {
        let text = format!("\u{FEFF}{}", text.replace('\n', ending));
        let wide = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let widest = text.chars().flat_map(|it| u32::from(it).to_be_bytes()).collect();
        assert!([wide, widest, text.into()].into_iter().all(|bytes| object_of(bytes) == clean), "{ending:?}");
    }
    fs::write(project.path("a.d"), b"int a;\n// caf\xE9").unwrap();
    let message = project.refuse("-c a.d");
    assert!(message.starts_with("a.d(2,") && message.contains("UTF-8"), "{message}");
}
