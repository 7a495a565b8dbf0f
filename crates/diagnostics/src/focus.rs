//! The place that each thread is working on, so that an internal error can name it.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread::ThreadId;

use crate::Span;

/// One thread's place. Only a crash report reads it.
#[derive(Debug, Default)]
pub struct Focus(AtomicU32);

impl Focus {
    #[inline]
    pub fn set(&self, span: Span) {
        self.0.store(span.start, Ordering::Relaxed);
    }

    #[inline]
    pub fn get(&self) -> Span {
        let start = self.0.load(Ordering::Relaxed);
        Span::new(start, start)
    }
}

#[derive(Debug, Default)]
pub struct Focuses(Mutex<Vec<(ThreadId, &'static Focus)>>);

impl Focuses {
    pub fn of(&self, thread: ThreadId) -> &'static Focus {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.iter().find(|entry| entry.0 == thread).map(|entry| entry.1);
        known.unwrap_or_else(|| all.push_mut((thread, Box::leak(Box::default()))).1)
    }

    pub fn own(&self) -> &'static Focus {
        self.of(std::thread::current().id())
    }
}
