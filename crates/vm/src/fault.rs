//! Why an evaluation stops, and how that is told.

use martite_model::{Diagnostic, Reported, Span};

use crate::machine::Machine;
use crate::memory::Pointer;

/// How many callers a message lists.
const LONGEST_TRACE: usize = 8;

pub(crate) type Outcome<T> = Result<T, Box<Stop>>;

pub(crate) enum Stop {
    /// The checker has said why.
    Reported,
    Fault(Diagnostic),
    /// An exception in flight.
    Thrown(Pointer),
}

impl From<Reported> for Box<Stop> {
    fn from(_: Reported) -> Self {
        Box::new(Stop::Reported)
    }
}

/// It gets its place from the instruction that was running.
#[cold]
pub(crate) fn fault<T>(name: &'static str, message: impl Into<String>) -> Outcome<T> {
    Err(Box::new(Stop::Fault(Diagnostic::error(Span::NONE, name, message))))
}

impl Stop {
    /// Says where it happened; or, if that is known, from where it was called.
    pub fn pass(&mut self, span: Span) {
        let Stop::Fault(diagnostic) = self else { return };
        if diagnostic.span.is_none() {
            diagnostic.span = span;
        } else if diagnostic.notes.len() < LONGEST_TRACE
            && !span.is_none()
            && diagnostic.notes.last().map_or(diagnostic.span, |note| note.span) != span
        {
            *diagnostic = diagnostic.clone().with_note(span, "called from here");
        }
    }
}

impl Machine<'_> {
    pub(crate) fn report(&mut self, stop: Stop, span: Span) -> Reported {
        let mut diagnostic = match stop {
            Stop::Reported => return Reported,
            Stop::Fault(diagnostic) => diagnostic,
            Stop::Thrown(object) => match self.describe_exception(object) {
                Ok(description) => {
                    let message = format!("uncaught exception at compile time: {description}");
                    Diagnostic::error(self.throw_span, "ctfe-uncaught", message).with_note(span, "called from here")
                }
                Err(stop) => return self.report(*stop, span),
            },
        };
        if diagnostic.span.is_none() {
            diagnostic.span = span;
        }
        self.ask(|checker| checker.report(diagnostic))
    }

    fn describe_exception(&mut self, object: Pointer) -> Outcome<String> {
        let class = self.class_of(object)?;
        let message = match self.field_named(class, "msg")? {
            Some(field) => self.load_slice(object + field.offset.get()).and_then(|slice| self.text(slice))?,
            None => String::new(),
        };
        Ok(format!("`{}(\"{message}\")`", class.ty().qualified()))
    }
}
