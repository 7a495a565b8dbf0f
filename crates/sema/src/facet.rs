//! Facts that are computed once, on demand; and the work that they leave for later.

use crate::prelude::*;
use crate::report::{Entry, Failure};

/// How deep declarations may depend on one another. Template recursion has its own, lower limit.
const MAX_DEPTH: u32 = 20_000;

/// How many of the declarations in a cycle an error shows.
const CYCLE_NOTES: usize = 6;

/// One thing to know about a declaration: its type, its layout, its body. Only re-entering the same facet is a cycle.
pub(crate) struct Facet<T: Copy>(Cell<Progress<T>>);

#[derive(Clone, Copy)]
enum Progress<T> {
    NotStarted,
    Running { depth: u32 },
    Done(T, Option<&'static Needs>),
    Failed(&'static Failure),
}

/// Something that code has named, and that must be valid for the code to be. Leaving it for later keeps recursion
/// shallow, and lets declarations refer to one another freely.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    /// The body of a function that belongs to a template, or is nested.
    Body(Func),
    /// The declarations of an instance.
    Instance(Instance),
    /// What a facet needed, each time that the facet is used.
    Group(&'static Needs),
}

impl Need {
    fn identity(self) -> *const () {
        match self {
            Need::Body(func) => std::ptr::from_ref(func.0).cast(),
            Need::Instance(instance) => std::ptr::from_ref(instance.0).cast(),
            Need::Group(needs) => std::ptr::from_ref(needs).cast(),
        }
    }
}

pub(crate) struct Needs {
    items: &'static [Need],
    owner: Symbol,
    state: Cell<Verified>,
    /// Without it, an error at the end of a chain of instances would be found anew by every way to it.
    failure: Cell<Option<&'static Failure>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verified {
    No,
    Speculatively,
    /// Outside speculation, where naming an instance has effects.
    InEarnest,
}

impl<T: Copy> Default for Facet<T> {
    fn default() -> Self {
        Self(Cell::new(Progress::NotStarted))
    }
}

impl<T: Copy> Facet<T> {
    pub(crate) fn set(&self, value: T) {
        self.0.set(Progress::Done(value, None));
    }

    pub(crate) fn get(&self) -> Option<T> {
        if let Progress::Done(value, _) = self.0.get() { Some(value) } else { None }
    }

    pub(crate) fn is_running(&self) -> bool {
        matches!(self.0.get(), Progress::Running { .. })
    }

    pub(crate) fn is_untouched(&self) -> bool {
        matches!(self.0.get(), Progress::NotStarted)
    }
}

/// Where the logs stood when a facet started.
struct Start {
    errors: usize,
    pending: usize,
    cycle_depth: u32,
    focus: Span,
}

impl Sema {
    /// The value of `facet`, which is the `what` of `symbol`.
    #[inline]
    pub(crate) fn compute<T: Copy>(
        &mut self,
        facet: &Facet<T>,
        symbol: impl Into<Symbol>,
        what: &'static str,
        run: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        match facet.0.get() {
            Progress::Done(value, needs) => {
                self.need_group(needs);
                return Ok(value);
            }
            Progress::Failed(failure) => return Err(self.log.push(Entry::Failure(failure))),
            Progress::Running { depth } => return Err(self.cycle(symbol.into(), what, depth)),
            Progress::NotStarted => {}
        }
        let symbol = symbol.into();
        let start = self.start_facet(symbol)?;
        facet.0.set(Progress::Running { depth: self.log.depth });
        let result = run(self).ok();
        let (progress, result) = match self.finish_facet(start, symbol, result.is_some()) {
            Ok(needs) => (result.map_or(Progress::NotStarted, |value| Progress::Done(value, needs)), result),
            Err(failure) => (failure.map_or(Progress::NotStarted, Progress::Failed), None),
        };
        facet.0.set(progress);
        result.ok_or(Reported)
    }

    fn cycle(&mut self, symbol: Symbol, what: &'static str, depth: u32) -> Reported {
        if self.m.options.shows_speculative_errors {
            let inside = self.log.running.iter().skip_while(|&&outer| outer != symbol);
            inside.for_each(|inner| martite_diagnostics::tell!("(speculative) cycle through `{}`", inner.qualified()));
        }
        self.log.cycle_depth = self.log.cycle_depth.min(depth);
        let start = self.log.running.iter().position(|&outer| outer == symbol).unwrap_or(self.log.running.len());
        let mut others: Vec<Symbol> =
            self.log.running[start..].iter().copied().filter(|&other| other != symbol).take(CYCLE_NOTES).collect();
        others.dedup();
        let (focus, sources) = (self.m.focus.get(), self.m.sources);
        self.report_lazily(move || {
            // Among variables, the one that closes the circle is at fault.
            let last = others.last().filter(|last| matches!((symbol, last), (Symbol::Var(_), Symbol::Var(_))));
            let error = Diagnostic::error(
                last.unwrap_or(&symbol).span,
                "circular-reference",
                format!("the {what} of `{symbol}` depends on itself"),
            );
            let others = last.map_or(&others[..], |_| &others[..others.len() - 1]);
            let error = last.iter().fold(error, |error, _| error.with_note(symbol.span, "it is declared here"));
            let error =
                others.iter().fold(error, |error, other| error.with_note(other.span, format!("by way of `{other}`")));
            let is_shown = error
                .notes
                .iter()
                .map(|note| note.span)
                .chain([error.span])
                .any(|span| sources.is_same_line(span, focus));
            if is_shown { error } else { error.with_note(focus, "the circle closes here") }
        })
    }

    fn start_facet(&mut self, symbol: Symbol) -> Checked<Start> {
        self.within_limits()?;
        if self.log.depth > MAX_DEPTH {
            return Err(self
                .exceed_limit(symbol.span, format!("declarations depend on one another more than {MAX_DEPTH} deep")));
        }
        self.log.depth += 1;
        self.log.running.push(symbol);
        let cycle_depth = std::mem::replace(&mut self.log.cycle_depth, u32::MAX);
        let focus = self.m.focus.get();
        self.m.focus.set(symbol.span);
        Ok(Start { errors: self.log.mark(), pending: self.pending.len(), cycle_depth, focus })
    }

    /// Gives what the facet needs, or why it failed: `None` if it may succeed another time.
    fn finish_facet(
        &mut self,
        start: Start,
        symbol: Symbol,
        succeeded: bool,
    ) -> Result<Option<&'static Needs>, Option<&'static Failure>> {
        let met_outer_facet = self.log.cycle_depth < self.log.depth;
        self.log.cycle_depth = start.cycle_depth.min(if met_outer_facet { self.log.cycle_depth } else { u32::MAX });
        self.log.depth -= 1;
        self.log.running.pop();
        self.m.focus.set(start.focus);
        if succeeded && self.log.mark() == start.errors {
            let needs = self.group_pending(start.pending, symbol);
            self.need_group(needs);
            return Ok(needs);
        }
        self.pending.truncate(start.pending);
        let failure = self.bundle_errors(start.errors, symbol);
        self.log.push(Entry::Failure(failure));
        // A "no" that was given only because something was still in progress is not kept.
        Err(Some(failure).filter(|_| !(met_outer_facet && self.is_speculating())))
    }

    fn group_pending(&mut self, mark: usize, owner: Symbol) -> Option<&'static Needs> {
        if self.pending.len() == mark {
            return None;
        }
        let mut items: SmallVec<[Need; 16]> = self.pending.drain(mark..).collect();
        items.dedup_by_key(|need| need.identity());
        if let [Need::Group(only)] = items[..] {
            return Some(only);
        }
        let items = self.m.slice(&items);
        // What was needed in earnest answers for its own errors, so no speculation has to look into it.
        let state = if self.is_speculating() { Verified::No } else { Verified::Speculatively };
        Some(self.m.alloc(Needs { items, owner, state: Cell::new(state), failure: Cell::new(None) }))
    }

    #[inline]
    fn need_group(&mut self, needs: Option<&'static Needs>) {
        if let Some(needs) = needs
            && needs.state.get() != Verified::InEarnest
        {
            self.pending.push(Need::Group(needs));
        }
    }

    /// Checks what has become needed since `mark`, and all that it needs in turn.
    pub(crate) fn verify_pending(&mut self, mark: usize) -> Checked<()> {
        let mut result = Ok(());
        while self.pending.len() > mark {
            let needs: SmallVec<[Need; 8]> = self.pending.drain(mark..).collect();
            result = result.and(self.verify_all(&needs));
            if result.is_err() && self.is_speculating() {
                self.pending.truncate(mark);
            }
        }
        result
    }

    fn verify_all(&mut self, needs: &[Need]) -> Checked<()> {
        let mut result = Ok(());
        for &need in needs {
            let mark = self.pending.len();
            result = result.and(self.verify(need)).and(self.verify_pending(mark));
            if result.is_err() && self.is_speculating() {
                break;
            }
        }
        result
    }

    fn verify(&mut self, need: Need) -> Checked<()> {
        match need {
            Need::Body(func) if matches!(func.parent.map(crate::decl::lexical_owner), Some(Symbol::Aggregate(_))) => {
                self.unless_circular(|sema| sema.verify_function(func))
            }
            Need::Body(func) => self.verify_function(func),
            Need::Instance(instance) => self.verify_instance(instance),
            Need::Group(needs) => self.verify_group(needs),
        }
    }

    /// A speculation does not fail on a member that cannot be checked until the speculation has its answer.
    pub(crate) fn unless_circular(&mut self, check: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<()> {
        let (mark, cycle_depth) = (self.log.mark(), std::mem::replace(&mut self.log.cycle_depth, u32::MAX));
        let outer = std::mem::replace(&mut self.log.optional_depth, self.log.depth);
        let result = check(self);
        self.log.optional_depth = outer;
        let met_cycle = self.log.cycle_depth <= self.log.depth;
        self.log.cycle_depth = self.log.cycle_depth.min(cycle_depth);
        if result.is_err() && met_cycle && self.is_speculating() {
            self.log.discard(mark);
            return Ok(());
        }
        result
    }

    /// Keeps whatever fails now from being remembered, until `facet` is done.
    pub(crate) fn depend_on_running<T: Copy>(&mut self, facet: &Facet<T>) {
        if let Progress::Running { depth } = facet.0.get() {
            self.log.cycle_depth = self.log.cycle_depth.min(depth);
        }
    }

    /// Puts off a check that `unless_circular` has started inside `facet`, and that needs its `what`.
    pub(crate) fn wait_for<T: Copy>(&mut self, facet: &Facet<T>, symbol: Symbol, what: &'static str) -> Checked<()> {
        match facet.0.get() {
            Progress::Running { depth } if depth <= self.log.optional_depth && self.is_speculating() => {
                Err(self.cycle(symbol, what, depth))
            }
            _ => Ok(()),
        }
    }

    fn verify_group(&mut self, needs: &'static Needs) -> Checked<()> {
        let level = if self.is_speculating() { Verified::Speculatively } else { Verified::InEarnest };
        let before = needs.state.get();
        if before >= level {
            return Ok(());
        }
        if let Some(failure) = needs.failure.get().filter(|_| level == Verified::InEarnest) {
            return Err(self.log.push(Entry::Failure(failure)));
        }
        needs.state.set(level);
        let mark = self.log.mark();
        self.log.depth += 1;
        let outer = self.modules.needed_by;
        if needs.owner.instance().is_none() && !matches!(needs.owner, Symbol::Instance(_)) {
            self.modules.needed_by = Some(needs.owner.module());
        }
        let result = self.verify_all(needs.items);
        self.modules.needed_by = outer;
        self.log.depth -= 1;
        if result.is_ok() && self.log.mark() == mark {
            return Ok(());
        }
        needs.state.set(before);
        let failure = self.bundle_errors(mark, needs.owner);
        if level == Verified::InEarnest {
            needs.failure.set(Some(failure));
        }
        Err(self.log.push(Entry::Failure(failure)))
    }

    /// Reports what is wrong with the needs of code that has itself failed. That code is still in progress, so a cycle
    /// through it is no news.
    pub(crate) fn verify_despite_errors(&mut self, mark: usize) {
        let (mut needs, mut seen) = (self.pending.split_off(mark.min(self.pending.len())), FxHashSet::default());
        needs.reverse();
        while let Some(need) = needs.pop() {
            if !seen.insert(need.identity()) {
                continue;
            }
            if let Need::Group(group) = need {
                needs.extend(group.items.iter().rev().filter(|_| group.state.get() != Verified::InEarnest));
                continue;
            }
            let cycle_depth = std::mem::replace(&mut self.log.cycle_depth, u32::MAX);
            let is_wrong =
                self.attempt(|sema| sema.verify_all(&[need])).is_none() && self.log.cycle_depth > self.log.depth;
            self.log.cycle_depth = cycle_depth;
            if is_wrong {
                let _ = self.verify_all(&[need]);
            }
        }
    }
}
