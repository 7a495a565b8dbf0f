//! Links through the system's C compiler driver.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::output::{Scratch, replace};

/// The programs that do the linking.
pub struct Linker {
    /// `cc`, or something that takes its flags.
    pub driver: OsString,
    /// The linker that the driver should use, as `-fuse-ld=` names it.
    pub flavor: Option<String>,
    /// Print each command before running it.
    pub verbose: bool,
}

pub enum Input<'a> {
    File(&'a Path),
    /// The contents of an object file.
    Object(&'a [u8]),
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
    pub fn link(&self, link: &Link<'_>, output: &Path) -> Result<(), String> {
        let scratch = Scratch::new()?;
        let path_of = |(index, input): (usize, &Input<'_>)| match *input {
            // The leading folder keeps a name such as `-x.o` or `@x.o` from being read as an option.
            Input::File(path) => Ok(Path::new(".").join(path)),
            Input::Object(contents) => scratch.write(&format!("{index}.o"), contents),
        };
        let inputs: Vec<PathBuf> = link.inputs.iter().enumerate().map(path_of).collect::<Result<_, _>>()?;
        replace(output, |staged| {
            let mut command = Command::new(&self.driver);
            command.args(inputs).arg("-o").arg(staged).args(match link.product {
                Product::Executable => &[][..],
                Product::SharedLibrary => &["-shared"],
                Product::Object => &["-r", "-nostdlib"],
            });
            command.args(self.flavor.iter().map(|flavor| format!("-fuse-ld={flavor}"))).args(&link.arguments);
            self.run(command)
        })
    }

    /// The contents of one object that holds all of `units`.
    pub fn merge(&self, mut units: Vec<Vec<u8>>) -> Result<Vec<u8>, String> {
        if units.len() == 1 {
            return Ok(units.swap_remove(0));
        }
        let scratch = Scratch::new()?;
        let merged = scratch.path("merged.o");
        let inputs = units.iter().map(|unit| Input::Object(unit)).collect();
        self.link(&Link { product: Product::Object, inputs, arguments: Vec::new() }, &merged)?;
        std::fs::read(&merged).map_err(|error| format!("cannot read `{}`: {error}", merged.display()))
    }

    fn run(&self, mut command: Command) -> Result<(), String> {
        let driver = self.driver.display();
        if self.verbose {
            let arguments: Vec<_> = command.get_args().map(|argument| argument.to_string_lossy()).collect();
            println!("{driver} {}", arguments.join(" "));
        }
        match command.status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(format!("linking with `{driver}` failed: {status}")),
            Err(error) => Err(format!("cannot run `{driver}`, which martite links with: {error}")),
        }
    }
}
