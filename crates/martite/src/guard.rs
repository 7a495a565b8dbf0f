//! The ends that a run does not choose: an interruption, and a fault of martite's own.

use std::sync::OnceLock;
use std::thread::ThreadId;

use libc::c_int;
use martite_diagnostics::{Location, SourceMap};
use martite_link::Files;

/// `EX_SOFTWARE`, which tells a fault of martite's from one in the program.
const INTERNAL_ERROR: i32 = 70;
const REPORT_SECONDS: u32 = 10;
const INTERRUPTIONS: [c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
const FAULTS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];

#[derive(Default)]
pub struct Guard {
    pub files: Files,
    pub sources: OnceLock<&'static SourceMap>,
    /// The first signal, and the thread that received it.
    signal: OnceLock<(c_int, ThreadId)>,
}

impl Guard {
    pub fn install() -> &'static Guard {
        let guard: &'static Guard = Box::leak(Box::default());
        let describe_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            describe_panic(panic);
            guard.report_fault(std::thread::current().id(), "a broken invariant");
        }));
        for signal in INTERRUPTIONS.into_iter().filter(|&signal| !is_ignored(signal)).chain(FAULTS) {
            let note = move |_: &libc::siginfo_t| {
                let _ = guard.signal.set((signal, std::thread::current().id()));
                // To return would run the faulty instruction again.
                if FAULTS.contains(&signal) {
                    std::thread::sleep(std::time::Duration::MAX);
                }
            };
            // SAFETY: the handler only wakes `watch`, and allocates nothing on a thread that Rust has started.
            let _ = unsafe { signal_hook_registry::register_unchecked(signal, note) };
        }
        // SAFETY: the handler does nothing. With it, a write past `ulimit -f` fails as one to a full disk does.
        let _ = unsafe { signal_hook_registry::register(libc::SIGXFSZ, || {}) };
        guard
    }

    /// Waits for a signal, unless another thread ends the process first.
    pub fn watch(&self) -> ! {
        let &(signal, thread) = self.signal.wait();
        if FAULTS.contains(&signal) {
            self.report_fault(thread, &format!("signal {signal}"));
        }
        self.files.abandon();
        last_words(&format!("Error: interrupted by signal {signal}; no unfinished file is left\n"));
        // SAFETY: none of these has preconditions. A shell stops its script only if the signal itself ends the process.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
            libc::_exit(128 + signal)
        }
    }

    fn report_fault(&self, thread: ThreadId, cause: &str) -> ! {
        // SAFETY: it has no preconditions. The thread at fault may hold a lock that the report needs.
        unsafe { libc::alarm(REPORT_SECONDS) };
        let place = self.sources.get().map(|sources| sources.location(sources.focuses.of(thread).get()));
        let (place, task) = match place.unwrap_or_default() {
            Location { file: "", .. } => (String::new(), "generating code or linking"),
            Location { file, line, column } => (format!("{file}({line},{column}): "), "compiling this"),
        };
        last_words(&format!("{place}Error: internal error ({cause}) while {task}\n"));
        let version = env!("CARGO_PKG_VERSION");
        last_words(&format!(
            "This is a fault in martite {version}. Please report it, with the source and the command.\n"
        ));
        self.files.abandon();
        // SAFETY: it has no preconditions.
        unsafe { libc::_exit(INTERNAL_ERROR) }
    }
}

/// Passes by the lock on standard error, which a stopped thread may hold.
fn last_words(text: &str) {
    // SAFETY: the pointer and the length are those of `text`.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}

/// As it is under `nohup`, or in a shell's background job.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and a null new action only asks for the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
