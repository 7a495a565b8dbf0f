//! The driver: reads the command line, runs the phases in order, and gives the exit status.

mod aliases;
mod back_end;
mod code_generation;
mod command;
mod configuration;
mod flags;
mod front_end;
mod messages;
mod outputs;
mod reports;
mod runtime;
mod target;

use std::io::Write;

use command::{Action, Command};
use martite_diagnostics::Reported;
use runtime::Runtime;

// It replaces `malloc` too, which speeds up LLVM.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The checker recurses as deeply as the program nests. Only the pages that it touches are ever backed by memory.
const CHECKER_STACK: usize = 2 << 30;
/// `EX_SOFTWARE`, which tells a fault of martite's from one in the program.
const INTERNAL_ERROR: i32 = 70;

/// Why a run ends with status 1.
enum Failure {
    /// The diagnostics are already shown.
    Reported,
    Message(String),
}

impl From<Reported> for Failure {
    fn from(_: Reported) -> Self {
        Failure::Reported
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Failure::Message(message)
    }
}

fn main() {
    let describe_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        describe_panic(panic);
        let version = env!("CARGO_PKG_VERSION");
        eprintln!(
            "internal error: this is a fault in martite {version}; please report it, with the source and the command"
        );
        exit(INTERNAL_ERROR);
    }));
    let checker = std::thread::Builder::new().name("checker".into()).stack_size(CHECKER_STACK).spawn(|| finish(run()));
    match checker {
        Ok(checker) => drop(checker.join()),
        Err(error) => finish(Err(format!("cannot start the checker's thread: {error}").into())),
    }
}

fn finish(outcome: Result<i32, Failure>) {
    if let Err(Failure::Message(message)) = &outcome {
        eprintln!("Error: {message}");
    }
    exit(outcome.unwrap_or(1));
}

/// Ends the process without freeing anything or running LLVM's destructors.
fn exit(status: i32) -> ! {
    // If the reader has gone, there is no one to tell.
    let _ = std::io::stdout().flush();
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}

fn run() -> Result<i32, Failure> {
    let command = flags::of_process(Vec::new())?;
    let text = match command.action {
        Action::Build => return build(command),
        Action::Help => flags::help(),
        Action::Version => banner(),
    };
    let _ = std::io::stdout().write_all(text.as_bytes());
    Ok(0)
}

/// Build tools recognise the compiler by these first two lines.
fn banner() -> String {
    format!(
        "martite, compatible with LDC - the LLVM D compiler ({}):\n  based on DMD v{} and LLVM 19 to 22\n  \
         martite {}\n  Default target: {}\n",
        runtime::LDC_VERSION,
        runtime::LANGUAGE_VERSION,
        env!("CARGO_PKG_VERSION"),
        target::DEFAULT_TRIPLE,
    )
}

fn build(mut command: Command) -> Result<i32, Failure> {
    if command.setup {
        runtime::set_up(command.runtime.as_deref())?;
        aliases::install(&Runtime::find(command.runtime.as_deref())?)?;
        if command.has_no_input() {
            return Ok(0);
        }
    }
    if command.has_no_input() {
        return Err(String::from("no input files; `martite --help` lists the flags").into());
    }
    let runtime = Runtime::find(command.runtime.as_deref());
    command.settle(&runtime)?;
    let command: &'static Command = Box::leak(Box::new(command));
    let mut back_end = back_end::BackEnd::start(command, &runtime);
    let front_end = front_end::FrontEnd::new(command);
    let outcome = front_end.translate(back_end.generator()).and_then(|translation| {
        let timeline = &front_end.model.timeline;
        let start = timeline.start();
        let status = back_end.finish(translation);
        timeline.end(start, "Generate code and link", martite_diagnostics::Span::NONE, String::new);
        status
    });
    front_end.finish(outcome)
}
