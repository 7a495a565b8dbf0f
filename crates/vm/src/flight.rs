//! Exceptions that are thrown while cleanups run for another, and so join its chain.

use crate::fault::Outcome;
use crate::machine::Machine;
use crate::memory::Pointer;

/// An exception that has landed, and has not been caught.
#[derive(Clone, Copy)]
pub(crate) struct Flight {
    exception: Pointer,
    /// Of the call in which it landed.
    depth: usize,
    /// How many classes had handlers there. A landing with more is inside the cleanup that is running.
    handlers: usize,
}

impl Machine<'_> {
    /// Gives the exception that goes on from a landing.
    pub(crate) fn land(&mut self, handlers: usize) -> Outcome<Pointer> {
        let (mut exception, depth) = (self.in_flight, self.depth);
        let is_left =
            |earlier: &mut Flight| earlier.depth > depth || earlier.depth == depth && earlier.handlers >= handlers;
        while let Some(earlier) = self.interrupted.pop_if(is_left) {
            if earlier.exception != exception {
                exception = self.chain(earlier.exception, exception)?;
            }
        }
        self.interrupted.push(Flight { exception, depth, handlers });
        Ok(exception)
    }

    /// The later exception follows the first, unless it is an `Error` that bypasses an `Exception`.
    fn chain(&mut self, first: Pointer, later: Pointer) -> Outcome<Pointer> {
        let (first_class, later_class) = (self.class_of(first)?, self.class_of(later)?);
        if self.field_named(first_class, "bypassedException")?.is_none()
            && let Some(bypassed) = self.field_named(later_class, "bypassedException")?
        {
            return self.store_pointer(later + bypassed.offset.get(), first).map(|()| later);
        }
        let Some(next) = self.field_named(first_class, "_nextInChainPtr")? else { return Ok(later) };
        let mut last = first;
        while last != later {
            match self.load_pointer(last + next.offset.get())? {
                0 => return self.store_pointer(last + next.offset.get(), later).map(|()| first),
                following => last = following,
            }
        }
        Ok(first)
    }
}
