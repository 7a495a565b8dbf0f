//! The memory that holds everything which the checker makes.
//!
//! Page faults would cost a large build a quarter of its time. So all but the start of the arena asks for huge pages,
//! and another thread touches them just before they are needed.

use std::cell::{Cell, OnceCell};
use std::sync::mpsc::{Sender, channel};

use bumpalo::Bump;

/// Only the part that is used is ever backed by memory.
const FIRST_CHUNK: usize = 1 << 30;
const HUGE_PAGE: usize = 2 << 20;

pub(crate) struct Arena {
    pub bump: &'static Bump,
    /// The address of the first chunk's lowest huge page. A chunk is filled from its end.
    floor: usize,
    /// The address down to which pages are ready, or soon will be.
    ready: Cell<usize>,
    toucher: OnceCell<Sender<usize>>,
}

#[cfg(target_os = "linux")]
fn advise(start: usize, length: usize, advice: libc::c_int) {
    // SAFETY: callers give a range within the first chunk, which is never freed, and advice that changes no contents.
    // A refusal costs only speed.
    unsafe { libc::madvise(std::ptr::without_provenance_mut(start), length, advice) };
}

impl Arena {
    pub fn new() -> Arena {
        let bump: &'static Bump = Box::leak(Box::new(Bump::with_capacity(FIRST_CHUNK)));
        let end = std::ptr::from_mut(bump.alloc(0u8)).addr();
        let floor = (end - FIRST_CHUNK + HUGE_PAGE).next_multiple_of(HUGE_PAGE);
        let ready = (end - 2 * HUGE_PAGE).next_multiple_of(HUGE_PAGE);
        #[cfg(target_os = "linux")]
        advise(floor, ready - floor, libc::MADV_HUGEPAGE);
        Arena { bump, floor, ready: Cell::new(ready), toucher: OnceCell::new() }
    }

    #[inline]
    pub fn look_ahead(&self) {
        let next = std::ptr::from_mut(self.bump.alloc(())).addr();
        if (self.floor + HUGE_PAGE..self.ready.get() + HUGE_PAGE / 2).contains(&next) {
            self.prepare_below(next);
        }
    }

    #[cold]
    fn prepare_below(&self, next: usize) {
        self.ready.set(self.ready.get().min(next - next % HUGE_PAGE) - HUGE_PAGE);
        let toucher = self.toucher.get_or_init(|| {
            let (sender, pages) = channel();
            // Without the thread, the checker's own touches them.
            #[cfg(target_os = "linux")]
            let _ = std::thread::Builder::new()
                .spawn(|| pages.into_iter().for_each(|page| advise(page, HUGE_PAGE, libc::MADV_POPULATE_WRITE)));
            sender
        });
        let _ = toucher.send(self.ready.get());
    }
}
