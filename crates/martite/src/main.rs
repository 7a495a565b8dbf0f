//! The driver: reads the command line, runs the phases in order, and gives the exit status.

mod aliases;
mod back_end;
mod code_generation;
mod command;
mod configuration;
mod flags;
mod front_end;
mod guard;
mod messages;
mod outputs;
mod reports;
mod runtime;
mod target;

use martite_diagnostics::tell;
use std::io::Write;

use command::{Action, Command};
use guard::Guard;
use martite_diagnostics::Reported;
use runtime::Runtime;

// It replaces `malloc` too, which speeds up LLVM.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The checker recurses as deeply as the program nests. Only the pages that it touches are ever backed by memory.
const CHECKER_STACK: usize = 2 << 30;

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
    let guard = Guard::install();
    let checker = std::thread::Builder::new().name("checker".into()).stack_size(CHECKER_STACK);
    if let Err(error) = checker.spawn(|| finish(run(guard))) {
        finish(Err(format!("cannot start the checker's thread: {error}").into()));
    }
    guard.watch();
}

fn finish(outcome: Result<i32, Failure>) {
    if let Err(Failure::Message(message)) = &outcome {
        tell!("Error: {message}");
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

fn run(guard: &'static Guard) -> Result<i32, Failure> {
    let command = flags::of_process(Vec::new())?;
    let text = match command.action {
        Action::Build => return build(command, guard),
        Action::Help => flags::help(),
        Action::Version => banner(),
    };
    martite_link::print(&text)?;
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

fn build(mut command: Command, guard: &'static Guard) -> Result<i32, Failure> {
    if command.setup {
        runtime::set_up(&guard.files, command.runtime.as_deref())?;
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
    let mut back_end = back_end::BackEnd::start(command, &guard.files, &runtime);
    let front_end = front_end::FrontEnd::new(command, guard);
    let outcome = front_end.translate(back_end.generator()).and_then(|translation| {
        let timeline = &front_end.model.timeline;
        let start = timeline.start();
        front_end.model.focus.set(martite_diagnostics::Span::NONE);
        let status = back_end.finish(translation);
        timeline.end(start, "Generate code and link", martite_diagnostics::Span::NONE, String::new);
        status
    });
    front_end.finish(outcome)
}
