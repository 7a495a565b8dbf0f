//! The x86-64 back end: machine-level IR to ELF objects, fast and without optimisation.
//!
//! Functions are compiled on worker threads as they arrive, and their IR is freed. What only LLVM can compile is handed
//! back as a program of its own, whose object links with this one.

mod bytes;
mod code;
mod dwarf;
mod encode;
mod function;
mod object;

use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use martite_machine::{Body, CodeGenerator, Function, Program, Symbol, SymbolKind, Ticket};

use code::{Code, Target};

/// Workers are woken for this many values at a time.
const BATCH: usize = 4_000;
/// With this many batches waiting, the caller compiles the next itself, so a starved worker costs no memory.
const BACKLOG: usize = 16;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The objects go straight into an executable, where nothing can interpose on their symbols.
    pub for_executable: bool,
    /// When set, DWARF is emitted, with file names relative to this folder.
    pub debug_directory: Option<String>,
    /// The caller's thread counts as one. The result does not depend on their number.
    pub threads: usize,
}

pub struct Object {
    pub contents: Vec<u8>,
    /// The functions that belong to this object and that only LLVM can compile.
    pub remainder: Option<Program>,
}

type Job = (Ticket, Symbol, Box<Function>);
type Compiled = Result<Code, Box<Function>>;
type Queue = Mutex<Receiver<Vec<Job>>>;

pub struct Generator {
    settings: Settings,
    batch: Vec<Job>,
    batch_size: usize,
    tickets: u32,
    sender: SyncSender<Vec<Job>>,
    queue: Arc<Queue>,
    workers: Vec<JoinHandle<Vec<(Ticket, Compiled)>>>,
    /// What the caller's own thread has compiled.
    done: Vec<(Ticket, Compiled)>,
}

fn compile(batch: Vec<Job>, for_executable: bool) -> impl Iterator<Item = (Ticket, Compiled)> {
    batch.into_iter().map(move |(ticket, symbol, function)| {
        debug_assert_eq!(martite_machine::verify_function(&function), Ok(()), "in {}", symbol.name());
        (ticket, function::compile(&function, for_executable).map_err(|_| function))
    })
}

fn work(queue: &Queue, for_executable: bool) -> Vec<(Ticket, Compiled)> {
    let next = || queue.lock().ok()?.recv().ok();
    std::iter::from_fn(next).flat_map(|batch| compile(batch, for_executable)).collect()
}

impl CodeGenerator for Generator {
    fn take(&mut self, symbol: Symbol, function: Box<Function>) -> Ticket {
        let ticket = Ticket(self.tickets);
        self.tickets += 1;
        self.batch_size += function.values.len();
        self.batch.push((ticket, symbol, function));
        if self.batch_size >= BATCH {
            self.send_batch();
        }
        ticket
    }
}

impl Generator {
    pub fn new(settings: Settings) -> Generator {
        let (sender, receiver) = sync_channel(if settings.threads > 1 { BACKLOG } else { 0 });
        let queue = Arc::new(Mutex::new(receiver));
        Generator {
            settings,
            batch: Vec::new(),
            batch_size: 0,
            tickets: 0,
            sender,
            queue,
            workers: Vec::new(),
            done: Vec::new(),
        }
    }

    fn send_batch(&mut self) {
        let (batch, for_executable) = (std::mem::take(&mut self.batch), self.settings.for_executable);
        self.batch_size = 0;
        // One worker keeps up with several checkers, so more would only sleep.
        if self.workers.is_empty() && self.settings.threads > 1 {
            let queue = self.queue.clone();
            self.workers.extend(std::thread::Builder::new().spawn(move || work(&queue, for_executable)));
        }
        if let Err(TrySendError::Full(batch) | TrySendError::Disconnected(batch)) = self.sender.try_send(batch) {
            self.done.extend(compile(batch, for_executable));
        }
    }

    /// Compiles what is left, and gives each of the program's objects.
    pub fn finish(mut self, program: &mut Program) -> Vec<Object> {
        for definition in &mut program.definitions {
            definition.hand_to(&mut self);
        }
        let Generator { settings, batch, sender, queue, workers, mut done, tickets, .. } = self;
        drop(sender);
        done.extend(compile(batch, settings.for_executable).chain(work(&queue, settings.for_executable)));
        let joined =
            workers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let mut compiled: Vec<Option<Compiled>> = (0..tickets).map(|_| None).collect();
        for (ticket, outcome) in done.into_iter().chain(joined) {
            compiled[ticket.0 as usize] = Some(outcome);
        }
        let mut codes: Vec<Option<Code>> = Vec::with_capacity(program.definitions.len());
        for definition in &mut program.definitions {
            let outcome =
                if let Body::Taken(ticket) = definition.body { compiled[ticket.0 as usize].take() } else { None };
            codes.push(
                outcome.and_then(|outcome| outcome.map_err(|function| definition.body = Body::Function(function)).ok()),
            );
        }
        for reference in codes.iter_mut().flatten().flat_map(|code| &mut code.references) {
            if let Target::Library(name) = reference.target {
                reference.target = Target::Symbol(program.symbols.intern(name, SymbolKind::Function));
            }
        }
        // The process ends soon, and freeing these one by one would only delay the link.
        object::assemble(program, codes.leak(), &settings)
    }
}
