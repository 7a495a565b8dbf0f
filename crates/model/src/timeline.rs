//! What took how long, for `-ftime-trace`.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use crate::Span;

pub struct Timeline {
    origin: Instant,
    /// The shortest task worth keeping. Without it, nothing is recorded.
    granularity: Option<Duration>,
    tasks: RefCell<Vec<Task>>,
}

pub struct Task {
    pub kind: &'static str,
    pub subject: String,
    pub span: Span,
    pub start: Duration,
    pub length: Duration,
}

impl Timeline {
    pub(crate) fn new(granularity: Option<Duration>) -> Timeline {
        Timeline { origin: Instant::now(), granularity, tasks: RefCell::default() }
    }

    /// Gives what [`Self::end`] takes.
    #[inline]
    pub fn start(&self) -> Option<Instant> {
        self.granularity.map(|_| Instant::now())
    }

    #[inline]
    pub fn end(&self, start: Option<Instant>, kind: &'static str, span: Span, subject: impl FnOnce() -> String) {
        if let Some(start) = start
            && let length = start.elapsed()
            && Some(length) >= self.granularity
        {
            let task = Task { kind, subject: subject(), span, start: start - self.origin, length };
            self.tasks.borrow_mut().push(task);
        }
    }

    pub fn take(&self) -> Vec<Task> {
        self.tasks.take()
    }
}
