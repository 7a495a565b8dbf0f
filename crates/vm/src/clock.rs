//! Evaluations that take long: saying where they are, and stopping them at a limit.

use std::time::{Duration, Instant};

use martite_model::Span;

use crate::fault::{Outcome, fault};
use crate::machine::Machine;

/// The clock is read once in so many jumps.
const JUMPS_PER_LOOK: u32 = 1 << 12;
/// Each later report comes after twice the time.
const FIRST_REPORT: Duration = Duration::from_secs(2);

/// What is told of an evaluation that is still running.
pub struct Progress {
    pub expression: Span,
    pub position: Span,
    pub elapsed: Duration,
}

pub(crate) struct Clock {
    pub jumps_left: u32,
    expression: Span,
    /// Most evaluations end before the first look.
    start: Option<Instant>,
    next_report: Duration,
}

impl Clock {
    pub fn new(expression: Span) -> Clock {
        Clock { jumps_left: JUMPS_PER_LOOK, expression, start: None, next_report: FIRST_REPORT }
    }
}

impl Machine<'_> {
    #[cold]
    pub(crate) fn look_at_clock(&mut self, position: Span) -> Outcome<()> {
        let clock = &mut self.clock;
        clock.jumps_left = JUMPS_PER_LOOK;
        let elapsed = clock.start.get_or_insert_with(Instant::now).elapsed();
        if let Some(limit) = self.model.options.evaluation.time.filter(|&limit| elapsed > limit) {
            return fault("ctfe-limit", format!("compile-time evaluation has run for the {limit:?} of -ctfe-time"));
        }
        if elapsed >= clock.next_report {
            clock.next_report *= 2;
            (self.vm.on_progress)(Progress { expression: clock.expression, position, elapsed });
        }
        Ok(())
    }
}
