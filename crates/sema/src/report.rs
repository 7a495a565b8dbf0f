//! Diagnostics, and speculation.
//!
//! Most speculation fails, so an error is kept as a closure, and becomes text only if it is shown.

use martite_diagnostics::Severity;

use martite_diagnostics::{Note, SourceMap};

use crate::prelude::*;

/// Logs an error and gives a `Reported`. The arguments of the format are moved into a closure.
macro_rules! error {
    ($sema:expr, $span:expr, $name:literal, $($format:tt)*) => {
        $sema.error($span, $name, move || crate::report::shortened(format_args!($($format)*), crate::report::LONGEST_MESSAGE))
    };
}

/// Logs an error and returns it.
macro_rules! fail {
    ($($arguments:tt)*) => {
        return Err(error!($($arguments)*))
    };
}

/// How many "instantiated here" notes an error shows from each end of the chain.
const CHAIN_ENDS: usize = 4;

/// In bytes. A type can be exponentially longer than the code that makes it.
pub(crate) const LONGEST_MESSAGE: usize = 20_000;
const LONGEST_INSTANCE: usize = 400;

/// The text, or as much of it as `limit` allows.
pub(crate) fn shortened(text: std::fmt::Arguments<'_>, limit: usize) -> String {
    struct Bounded(String, usize);
    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, piece: &str) -> std::fmt::Result {
            let room = piece.floor_char_boundary(self.1 - self.0.len());
            self.0.push_str(&piece[..room]);
            if room == piece.len() { Ok(()) } else { Err(std::fmt::Error) }
        }
    }
    let mut out = Bounded(String::new(), limit);
    if std::fmt::write(&mut out, text).is_ok() { out.0 } else { out.0 + "…" }
}

/// Places, each with something to say of it.
pub(crate) type Notes = Vec<(Span, String)>;

pub(crate) enum Entry {
    Error(Box<dyn Fn() -> Diagnostic>),
    Failure(&'static Failure),
}

/// Why a facet failed. It is shown once, when it is first needed in earnest.
pub(crate) struct Failure {
    entries: Vec<Entry>,
    site: Option<Site>,
    shown: Cell<bool>,
}

/// A place that leads to an error elsewhere.
#[derive(Clone, Copy)]
struct Site {
    span: Span,
    /// The instance that is first named there. With none, the code there needs what has the error.
    instance: Option<Instance>,
}

/// For an error in an imported template, the place in the user's own code that names it.
fn users_site(error: Span, chain: &[Site], sources: &SourceMap) -> Option<Span> {
    let file = |mut span: Span| {
        while let Some(site) = sources.source(span).and_then(|source| source.mixin_site()) {
            span = site;
        }
        sources.source(span).map(|source| source.span())
    };
    let (mut inside, mut found) = (error, None);
    for (site, instance) in chain.iter().rev().filter_map(|site| Some((site.span, site.instance?))) {
        let template = Symbol::from(instance.template);
        if template.module().is_root.get() || file(template.span) != file(inside) {
            break;
        }
        (inside, found) = (site, Some(site));
    }
    found.filter(|site| !site.is_none())
}

/// Adds the way from the user's code to the error, innermost first.
fn with_sites(diagnostic: Diagnostic, chain: &[Site], sources: &SourceMap) -> Diagnostic {
    let mut inner = diagnostic.span;
    let is_news = |site: &&Site| {
        let is_news = site.instance.is_some()
            || (inner.start < site.span.start || site.span.end < inner.end) && !sources.is_same_line(inner, site.span);
        inner = if is_news { site.span } else { inner };
        is_news
    };
    let sites: Vec<&Site> = chain.iter().rev().filter(is_news).collect();
    let shown = sites.iter().enumerate().filter(|(index, _)| *index < CHAIN_ENDS || index + CHAIN_ENDS >= sites.len());
    shown.fold(diagnostic, |diagnostic, (_, site)| match site.instance {
        Some(instance) => diagnostic.with_note(
            site.span,
            format!(
                "`{}` is instantiated here",
                shortened(format_args!("{}", Symbol::from(instance)), LONGEST_INSTANCE)
            ),
        ),
        None => diagnostic.with_note(site.span, "it is needed here"),
    })
}

pub(crate) struct Log {
    sink: Box<dyn FnMut(Diagnostic)>,
    sources: &'static SourceMap,
    entries: Vec<Entry>,
    /// How many facets and speculations are running. While any is, errors wait in `entries`.
    pub depth: u32,
    speculations: u32,
    /// The depth of the outermost running facet that something has needed.
    pub cycle_depth: u32,
    /// The depth at which the innermost check began that a speculation can do without.
    pub optional_depth: u32,
    errors: usize,
    /// The limit that has been passed. Recursion that branches would pass it without end, so nothing more is checked.
    excess: Option<&'static Failure>,
    /// Code may be checked more than once, but is warned about once.
    warned: FxHashSet<(Span, &'static str)>,
    /// Whose facets are running, outermost first.
    pub running: Vec<Symbol>,
    /// The template whose refusal is being explained, and what has been found out.
    pub questioned: Option<(Template, Notes)>,
    /// While it is set, the errors of failed attempts are gathered here.
    discarded: Option<Vec<Diagnostic>>,
}

impl Log {
    pub(crate) fn new(sink: Box<dyn FnMut(Diagnostic)>, sources: &'static SourceMap) -> Self {
        Self {
            sink,
            sources,
            entries: Vec::new(),
            depth: 0,
            speculations: 0,
            cycle_depth: u32::MAX,
            optional_depth: 0,
            errors: 0,
            excess: None,
            warned: FxHashSet::default(),
            running: Vec::new(),
            questioned: None,
            discarded: None,
        }
    }

    pub(crate) fn is_questioned(&self, template: Template) -> bool {
        self.questioned.as_ref().is_some_and(|it| it.0 == template)
    }

    pub(crate) fn mark(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn discard(&mut self, mark: usize) {
        self.entries.truncate(mark);
    }

    pub(crate) fn push(&mut self, entry: Entry) -> Reported {
        if self.depth == 0 {
            self.show(&entry, &mut Vec::new());
        } else {
            self.entries.push(entry);
        }
        Reported
    }

    fn show(&mut self, entry: &Entry, chain: &mut Vec<Site>) {
        match entry {
            Entry::Error(make) => {
                let mut diagnostic = with_sites(make(), chain, self.sources);
                self.errors += 1;
                if let Some(site) = users_site(diagnostic.span, chain, self.sources) {
                    // What else goes wrong in there comes of the same mistake.
                    if !self.warned.insert((site, "in-imported-template")) {
                        return;
                    }
                    let span = std::mem::replace(&mut diagnostic.span, site);
                    diagnostic.notes.insert(0, Note { span, message: "it is found here, in the template".into() });
                }
                (self.sink)(diagnostic);
            }
            Entry::Failure(failure) if !failure.shown.replace(true) => {
                let length = chain.len();
                let current = chain.iter().rev().find_map(|site| site.instance);
                chain.extend(failure.site.filter(|site| site.instance.is_none() || site.instance != current));
                failure.entries.iter().for_each(|entry| self.show(entry, chain));
                chain.truncate(length);
            }
            Entry::Failure(_) => {}
        }
    }
}

impl Entry {
    fn for_each_error(&self, visit: &mut dyn FnMut(Diagnostic)) {
        match self {
            Entry::Error(make) => visit(make()),
            Entry::Failure(failure) => failure.entries.iter().for_each(|entry| entry.for_each_error(visit)),
        }
    }
}
impl Sema {
    pub fn error_count(&self) -> usize {
        self.log.errors
    }

    pub(crate) fn error(&mut self, span: Span, name: &'static str, text: impl Fn() -> String + 'static) -> Reported {
        self.report_lazily(move || Diagnostic::error(span, name, text()))
    }

    /// For an error with notes.
    pub(crate) fn report_lazily(&mut self, make: impl Fn() -> Diagnostic + 'static) -> Reported {
        self.within_limits().err().unwrap_or_else(|| self.log.push(Entry::Error(Box::new(make))))
    }

    /// An error that no speculation can hide, and that ends the checking.
    pub(crate) fn exceed_limit(&mut self, span: Span, text: String) -> Reported {
        let make = move || Diagnostic::error(span, "nested-too-deeply", text.clone());
        let failure = Failure { entries: vec![Entry::Error(Box::new(make))], site: None, shown: Cell::new(false) };
        let failure = *self.log.excess.get_or_insert(self.m.alloc(failure));
        self.log.push(Entry::Failure(failure))
    }

    #[inline]
    pub(crate) fn within_limits(&mut self) -> Checked<()> {
        self.log.excess.map_or(Ok(()), |excess| Err(self.log.push(Entry::Failure(excess))))
    }

    pub(crate) fn report_now(&mut self, diagnostic: Diagnostic) -> Reported {
        self.report_lazily(move || diagnostic.clone())
    }

    /// A warning or a deprecation, as the flags would have it. The runtime's own code gives none.
    pub(crate) fn warn(&mut self, scope: Scope, severity: Severity, span: Span, name: &'static str, text: String) {
        if let (Some(met), Severity::Deprecation) = (&mut self.met_deprecation, severity) {
            *met = true;
            return;
        }
        let options = self.m.options;
        let strictness = if severity == Severity::Warning { options.warnings } else { options.deprecations };
        if strictness == Strictness::Silent || scope.module.is_runtime.get() {
            return;
        }
        let diagnostic = Diagnostic::new(severity, span, name, text);
        if strictness == Strictness::Error && severity != Severity::Warning {
            self.report_now(diagnostic);
        } else if !self.is_speculating() && self.log.warned.insert((span, name)) {
            self.log.errors += usize::from(strictness == Strictness::Error);
            (self.log.sink)(diagnostic);
        }
    }

    /// The tree of a mixin, once the parser's errors and warnings are passed on.
    pub(crate) fn accept_parsed<T>(&mut self, scope: Scope, parsed: Result<T, Diagnostic>) -> Checked<T> {
        for warning in std::mem::take(&mut self.parser.warnings) {
            self.warn(scope, warning.severity, warning.span, warning.name, warning.message);
        }
        parsed.map_err(|error| self.report_now(error))
    }

    pub(crate) fn is_speculating(&self) -> bool {
        self.log.speculations > 0
    }

    /// Whether `attempt` is valid D, with everything that it names. Nothing is reported.
    pub(crate) fn speculate<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        self.attempt(|sema| {
            let mark = sema.pending.len();
            let value = attempt(sema)?;
            sema.verify_pending(mark)?;
            Ok(value)
        })
    }

    /// Tries one reading of code that is meant in earnest. If it works, what it names stays needed, and is checked
    /// later. If not, nothing is reported.
    pub(crate) fn attempt<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let (mark, pending) = (self.log.mark(), self.pending.len());
        self.log.depth += 1;
        self.log.speculations += 1;
        let result = attempt(self);
        self.log.speculations -= 1;
        self.log.depth -= 1;
        let value = result.ok().filter(|_| self.log.mark() == mark);
        if value.is_none() {
            if self.m.options.shows_speculative_errors {
                let mut show = |error: Diagnostic| {
                    martite_diagnostics::tell!("(speculative) {}", error.render(self.m.sources).trim_end())
                };
                self.log.entries[mark..].iter().for_each(|entry| entry.for_each_error(&mut show));
            }
            if let Some(kept) = &mut self.log.discarded {
                self.log.entries[mark..].iter().for_each(|entry| entry.for_each_error(&mut |error| kept.push(error)));
            }
            self.log.discard(mark);
            self.pending.truncate(pending);
        }
        value
    }

    /// Like [`Self::attempt`], but the bodies that `attempt` names must be valid too, and stay needed.
    pub(crate) fn attempt_fully<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        self.attempt(|sema| {
            let mark = sema.pending.len();
            let value = attempt(sema)?;
            let needs = sema.pending[mark..].to_vec();
            sema.verify_pending(mark)?;
            sema.pending.extend(needs);
            Ok(value)
        })
    }

    /// Bundles the errors logged since `mark`, which arose in `symbol`.
    pub(crate) fn bundle_errors(&mut self, mark: usize, symbol: Symbol) -> &'static Failure {
        let instance = if let Symbol::Instance(instance) = symbol { Some(instance) } else { symbol.instance() };
        let site = instance.map(|instance| Site { span: self.instance_state(instance).site, instance: Some(instance) });
        let entries = self.log.entries.split_off(mark);
        self.m.alloc(Failure { entries, site, shown: Cell::new(false) })
    }

    /// Says of the errors logged since `mark` that the code at `span` led to them.
    pub(crate) fn blame(&mut self, mark: usize, span: Span) {
        if self.log.mark() > mark && !self.is_speculating() {
            let (entries, site) = (self.log.entries.split_off(mark), Some(Site { span, instance: None }));
            self.log.entries.push(Entry::Failure(self.m.alloc(Failure { entries, site, shown: Cell::new(false) })));
        }
    }

    /// Both results. If the first is an error, the second is worked out only to report its mistakes too.
    pub(crate) fn both<A, B>(
        &mut self,
        first: Checked<A>,
        second: impl FnOnce(&mut Self) -> Checked<B>,
    ) -> Checked<(A, B)> {
        if first.is_err() && self.is_speculating() {
            return Err(Reported);
        }
        let second = second(self);
        Ok((first?, second?))
    }

    /// The errors that trying `run` meets, those of the speculations in it included.
    pub(crate) fn errors_of<T>(&mut self, run: impl FnOnce(&mut Self) -> Checked<T>) -> Vec<Diagnostic> {
        let outer = self.log.discarded.replace(Vec::new());
        self.attempt(run);
        std::mem::replace(&mut self.log.discarded, outer).unwrap_or_default()
    }
}
