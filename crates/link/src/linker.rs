//! Links in process where that can be done, and otherwise through the system's C compiler.

use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::output::{Files, print};
use crate::{in_process, thread_locals};

/// The programs that do the linking.
pub struct Linker {
    pub files: &'static Files,
    /// `cc`, or something that takes its flags.
    pub driver: OsString,
    /// The linker that the driver should use, as `-fuse-ld=` names it.
    pub flavor: Option<String>,
    /// Whether the user has asked for the driver itself to link.
    pub is_external: bool,
    pub threads: usize,
    /// Print each command before running it.
    pub verbose: bool,
}

pub enum Input<'a> {
    File(&'a Path),
    /// The contents of an object file.
    Object(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Executable,
    SharedLibrary,
    /// One object made of several.
    Object,
}

pub struct Link<'a> {
    pub product: Product,
    pub inputs: Vec<Input<'a>>,
    /// Libraries and options for the driver, which follow the inputs.
    pub arguments: Vec<OsString>,
}

impl Linker {
    pub fn link(&self, link: Link<'_>, output: &Path) -> Result<(), String> {
        let scratch = self.files.scratch()?;
        let path_of = |(index, input): (usize, Input<'_>)| match input {
            // The leading folder keeps a name such as `-x.o` or `@x.o` from being read as an option.
            Input::File(path) => Ok(Path::new(".").join(path)),
            Input::Object(contents) => scratch.write(&format!("{index}.o"), &contents),
        };
        let inputs: Vec<PathBuf> = link.inputs.into_iter().enumerate().map(path_of).collect::<Result<_, _>>()?;
        self.files.replace(output, |staged| {
            let command = || {
                let mut command = Command::new(&self.driver);
                command.args(&inputs).arg("-o").arg(staged).args(match link.product {
                    Product::Executable => &[][..],
                    Product::SharedLibrary => &["-shared"],
                    Product::Object => &["-r", "-nostdlib"],
                });
                command.args(self.flavor.iter().map(|flavor| format!("-fuse-ld={flavor}"))).args(&link.arguments);
                command
            };
            // The system's linker takes bitcode and any script, and names every undefined symbol, not just one.
            if !self.is_external && link.product != Product::Object {
                match self.link_in_process(command(), staged) {
                    Ok(()) => return Ok(()),
                    Err(reason) if self.verbose => print(&format!("not linked in process: {reason}\n"))?,
                    Err(_) => {}
                }
            }
            self.run(command())
        })
    }

    /// The contents of one object that holds all of `units`.
    pub fn merge(&self, mut units: Vec<Vec<u8>>) -> Result<Vec<u8>, String> {
        if units.len() == 1 {
            return Ok(units.swap_remove(0));
        }
        let scratch = self.files.scratch()?;
        let merged = scratch.path("merged.o");
        let inputs = units.into_iter().map(Input::Object).collect();
        self.link(Link { product: Product::Object, inputs, arguments: Vec::new() }, &merged)?;
        std::fs::read(&merged).map_err(|error| format!("cannot read `{}`: {error}", merged.display()))
    }

    fn link_in_process(&self, mut driver: Command, output: &Path) -> Result<(), String> {
        let command = in_process::linker_command(&mut driver)?;
        if self.verbose {
            print(&format!("wild {}\n", command.get(1..).unwrap_or_default().join(" ")))?;
        }
        in_process::link(&command, self.threads)?;
        match output.is_file() {
            true => thread_locals::mend(output).map_err(|error| error.to_string()),
            false => Ok(()),
        }
    }

    fn run(&self, mut command: Command) -> Result<(), String> {
        let driver = self.driver.display();
        if self.verbose {
            let arguments: Vec<_> = command.get_args().map(|argument| argument.to_string_lossy()).collect();
            print(&format!("{driver} {}\n", arguments.join(" ")))?;
        }
        let output = command.stdout(std::io::stdout()).output();
        let output =
            output.map_err(|error| format!("cannot run `{driver}`, which martite links with: {error}; {PACKAGES}"))?;
        let lacks_system_file = lacks_system_file(&String::from_utf8_lossy(&output.stderr));
        if !output.stderr.is_empty() {
            let _ = std::io::stderr().write_all(&with_d_names(&output.stderr).unwrap_or(output.stderr));
        }
        match output.status.success() {
            true => Ok(()),
            false if lacks_system_file => {
                Err(format!("linking with `{driver}` failed for want of a system file; {PACKAGES}"))
            }
            false => Err(format!("linking with `{driver}` failed: {}", output.status)),
        }
    }
}

const PACKAGES: &str =
    "install gcc and libc6-dev (Debian, Ubuntu), or gcc, glibc-devel and, for -static, glibc-static (Fedora)";

/// Linkers word it differently and translate it, but all name the file that they cannot find.
fn lacks_system_file(messages: &str) -> bool {
    let is_start_up_file = |word: &str| word.contains("crt") && word.ends_with(".o") && !word.contains('/');
    let mut words = messages.split([' ', '\n']).map(|word| word.trim_end_matches(':'));
    words.any(|word| is_start_up_file(word) || ["-lc", "-lm", "-lgcc", "-lgcc_s", "-lgcc_eh"].contains(&word))
}

/// A linker's messages, with D's symbols demangled by the tool that comes with the linker.
fn with_d_names(messages: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut input = tempfile::tempfile()?;
    input.write_all(messages)?;
    input.rewind()?;
    let output = Command::new("c++filt").arg("--format=dlang").stdin(input).output()?;
    if output.status.success() { Ok(output.stdout) } else { Err(std::io::ErrorKind::Unsupported.into()) }
}
