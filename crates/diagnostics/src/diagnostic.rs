//! Messages for the user, and the proof that one was given.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Deprecation,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    /// A stable kebab-case name, by which tests expect it.
    pub name: &'static str,
    pub message: String,
    pub notes: Vec<Note>,
    /// Further faults that the same step found, such as a file's later syntax errors.
    pub followers: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

impl Diagnostic {
    pub fn new(severity: Severity, span: Span, name: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity, span, name, message: message.into(), notes: Vec::new(), followers: Vec::new() }
    }

    pub fn error(span: Span, name: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, span, name, message)
    }

    #[must_use]
    pub fn with_note(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.notes.push(Note { span, message: message.into() });
        self
    }
}

/// Stands for a failure whose diagnostic has already been recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reported;

pub type Checked<T> = Result<T, Reported>;
