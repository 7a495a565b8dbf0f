//! Where pointers end up, and whether they may.

use std::fmt;

use super::call::receiving_slot;
use super::source::{Root, Route, Source, addressed_place, is_inline};
use super::walk::Breach;
use super::{Tracker, returns_address};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Sink {
    /// A parameter that is not `scope`, with its name if it has one; or else `this`.
    Argument(Option<Func>, Option<Option<Name>>),
    Heap,
    Thrown,
    Result,
    Place(Expr),
    /// A variable that may be returned.
    Returnable(Var),
}

impl fmt::Display for Sink {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Sink::Argument(Some(func), None) => {
                write!(out, "be handed to `{}`, which is not `scope`", Symbol::from(func))
            }
            Sink::Argument(func, name) => {
                match name.flatten() {
                    Some(name) => write!(out, "be passed as `{name}`")?,
                    None => write!(out, "be passed")?,
                }
                let callee = func.map_or("a function".into(), |func| format!("`{}`", Symbol::from(func)));
                write!(out, " to {callee}, which does not take it as `scope`")
            }
            Sink::Heap => write!(out, "be copied to the heap"),
            Sink::Thrown => write!(out, "be thrown"),
            Sink::Result => write!(out, "be returned"),
            Sink::Place(target) => write!(out, "be stored in `{target}`, which may outlive it"),
            Sink::Returnable(var) => write!(out, "be stored in `{}`, which may be returned", var.name),
        }
    }
}

impl fmt::Display for Root {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Root::Value(var) => write!(out, "what the `scope` variable `{}` points to", var.name),
            Root::Address(var) if var.is(VarFlags::TEMPORARY) => write!(out, "a reference to a temporary"),
            Root::Address(var) => write!(out, "a reference to `{}`", var.name),
            Root::Closure(func) => write!(out, "the frame that `{}` uses", Symbol::from(func)),
            Root::Temporary(expr) => write!(out, "a reference to the temporary `{expr}`"),
        }
    }
}

impl Tracker<'_> {
    /// The pointers go where nothing limits how long they are kept.
    pub fn escape(&mut self, span: Span, sources: &[Source], sink: Sink) {
        for source in sources {
            match source.root {
                Root::Value(var) if !self.is_scope(var) => self.close(var),
                // A variable of an outer function is in a closure if it has to be.
                Root::Address(var) if !self.is_own(var) && !var.is_reference() => {}
                root @ Root::Address(var) if !self.is_own(var) && matches!(sink, Sink::Heap) => {
                    self.breach(span, Breach::OuterReference, root, sink)
                }
                Root::Closure(func) => self.release_closure(span, func, Some(sink)),
                root => self.breach(span, Breach::Scope, root, sink),
            }
        }
    }

    pub fn escape_value(&mut self, value: Expr, sink: Sink) {
        let sources = self.sources_of_value(value);
        self.escape(value.span, &sources, sink);
    }

    /// The closure goes to the heap, which does not help what its variables refer to.
    fn release_closure(&mut self, span: Span, func: Func, sink: Option<Sink>) {
        for var in self.sema.outer_variables(func) {
            self.close(var);
            let root = match var.is_reference() && var.kind == VarKind::Parameter {
                true => Root::Address(var),
                false if self.is_scope(var) && self.sema.may_hold_pointers(var.ty()) => Root::Value(var),
                false => continue,
            };
            if let Some(sink) = sink.filter(|_| self.is_own(var) && !var.is(VarFlags::TEMPORARY)) {
                self.breach(span, Breach::Scope, root, sink);
            }
        }
    }

    /// `scope` does not reach what a pointer's target points to, so no pointer may lead to `scope` pointers.
    pub fn check_second_level(&mut self, value: Expr) {
        match (addressed_place(value), value.kind) {
            (Some(place), _) if self.sema.may_hold_pointers(place.ty) => {
                for source in self.sources_of_place(place) {
                    match source.root {
                        Root::Address(var) if self.is_scope(var) => self.second_level_breach(value.span, var),
                        Root::Address(var) => self.close(var),
                        _ => {}
                    }
                }
            }
            (None, ExprKind::Paint(inner) | ExprKind::Cast(inner) | ExprKind::Comma(_, inner)) => {
                self.check_second_level(inner)
            }
            (None, ExprKind::Conditional([_, branches @ ..])) => {
                branches.iter().for_each(|&branch| self.check_second_level(branch))
            }
            (None, ExprKind::StructLiteral(fields)) => {
                fields.iter().flatten().for_each(|&field| self.check_second_level(field))
            }
            _ => {}
        }
    }

    /// The variable that the place is part of.
    pub fn root_of(&self, place: Expr) -> Option<Var> {
        match place.kind {
            ExprKind::Var(var) => match self.bindings.get(&var) {
                Some(&bound) if var.is_reference() && bound.is_lvalue() => self.root_of(bound),
                _ => Some(var),
            },
            ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Slice(base, _) if is_inline(base) => {
                self.root_of(base)
            }
            ExprKind::Paint(inner) | ExprKind::Comma(_, inner) | ExprKind::DelegateContext(inner) => {
                self.root_of(inner)
            }
            ExprKind::Cast(inner) if place.ty.as_class().is_some() => self.root_of(inner),
            _ => None,
        }
    }

    pub fn assign(&mut self, target: Expr, value: Expr) {
        if self.root_of(target).is_some_and(|var| self.carried_results.contains(&var)) {
            return self.give_back(value, false);
        }
        self.check_second_level(value);
        let sources = self.sources_of_value(value);
        self.store(value.span, target, &sources);
    }

    pub fn store(&mut self, span: Span, target: Expr, sources: &[Source]) {
        let holder = match self.root_of(target) {
            Some(var) if var.is(VarFlags::TEMPORARY) => return,
            None if !target.is_lvalue() && is_inline(target) => return,
            Some(var) if var.is_automatic() => var,
            _ => {
                for source in sources {
                    match source.root {
                        Root::Address(_) => self.breach(span, Breach::Scope, source.root, Sink::Place(target)),
                        _ => self.escape(span, &[*source], Sink::Place(target)),
                    }
                }
                return;
            }
        };
        for &source in sources {
            match source.root {
                Root::Value(var) | Root::Address(var) if self.is_for_outer_walk(holder, var) => {}
                Root::Value(var)
                    if source.route == Route::NestedFunction
                        && !self.is_scope(var)
                        && self.is_own(holder)
                        && !holder.is_reference() => {}
                Root::Value(var) if var != holder => self.store_value(span, target, holder, var),
                Root::Value(_) => {}
                Root::Address(var) => self.store_address(span, target, holder, var),
                Root::Closure(_) if self.is_scope(holder) && !holder.is_reference() => {}
                Root::Closure(func) => {
                    self.release_closure(span, func, holder.is_reference().then_some(Sink::Place(target)))
                }
                Root::Temporary(_) => self.breach(span, Breach::Scope, source.root, Sink::Place(target)),
            }
        }
    }

    /// Whether the function's `return` parameters may be stored in `holder`.
    fn receives_returned(&self, holder: Var) -> bool {
        let syntax = self.sema.func_state(self.func).syntax;
        let infers_result =
            self.func.kind == FuncKind::Plain && syntax.is_some_and(|it| it.signature.return_type.is_none());
        let slot = receiving_slot(self.func.signature(), Some(self.func)).filter(|_| !infers_result);
        slot.is_some_and(|slot| slot.map_or(self.this, |index| self.params.get(index).copied()) == Some(holder))
    }

    fn outlives(holder: Var, var: Var) -> bool {
        let are_parameters =
            holder.kind == VarKind::Parameter && holder.parent == var.parent && holder.kind == var.kind;
        holder.is_reference() || holder.id < var.id && !are_parameters
    }

    fn store_value(&mut self, span: Span, target: Expr, holder: Var, var: Var) {
        if self.receives_returned(holder) && self.allow_return(var, Storage::ESCAPE) {
            return;
        }
        if !self.is_scope(var) {
            if !self.is_scope(holder) || holder.is_reference() {
                self.close(var);
            }
            return;
        }
        if self.is_returnable(holder) && !self.is_returnable(var) && !holder.is_reference() {
            self.breach(span, Breach::Scope, Root::Value(var), Sink::Returnable(holder));
        } else if Self::outlives(holder, var) || !self.make_scope(holder, self.is_returnable(var)) {
            self.breach(span, Breach::Scope, Root::Value(var), Sink::Place(target));
        }
    }

    fn store_address(&mut self, span: Span, target: Expr, holder: Var, var: Var) {
        if var.is_reference() && self.receives_returned(holder) && self.allow_return(var, Storage::RETURN) {
            return;
        }
        let is_returnable = var.is_reference() && returns_address(self.status(var).escape);
        if self.is_returnable(holder) && !var.is_reference() && !holder.is_reference() {
            self.breach(span, Breach::Scope, Root::Address(var), Sink::Returnable(holder));
        } else if holder.is_reference() || holder.id < var.id || !self.make_scope(holder, is_returnable) {
            self.breach(span, Breach::Scope, Root::Address(var), Sink::Place(target));
        }
        if !var.is_reference() {
            self.update(holder, |status| status.may_infer_return = false);
        }
    }

    /// `return value;`
    pub fn give_back(&mut self, value: Expr, by_reference: bool) {
        let (span, sink) = (value.span, Sink::Result);
        let sources = if by_reference { self.sources_of_place(value) } else { self.sources_of_value(value) };
        for source in sources {
            let certainty = if source.is_direct() { Breach::Always } else { Breach::Scope };
            match source.root {
                Root::Value(var) | Root::Address(var) if !self.is_own(var) => self.give_back_outer(span, source, var),
                Root::Value(var) if source.route != Route::NestedFunction && self.is_packed(var) => {
                    self.breach(span, certainty, Root::Address(var), sink)
                }
                Root::Value(var) if source.route == Route::NestedFunction && self.is_scope(var) => {
                    if !self.is_returnable(var) {
                        self.breach(span, Breach::Scope, source.root, sink);
                    }
                }
                Root::Value(var) if self.allow_return(var, Storage::ESCAPE) => {}
                Root::Value(_) => self.escape(span, &[source], sink),
                Root::Address(var) if !var.is_reference() => self.breach(span, certainty, source.root, sink),
                // The caller answers for a variable of a `foreach` body, and for one whose binding is not known.
                Root::Address(var) if var.owner() != Some(self.func.into()) || var.kind == VarKind::Local => {}
                Root::Address(var) if self.allow_return(var, Storage::RETURN) => {}
                Root::Address(_) => {
                    self.breach(span, if source.is_direct() { Breach::Safe } else { Breach::Scope }, source.root, sink)
                }
                Root::Closure(func) => {
                    self.outer.extend((func.owner() != Some(self.func.into())).then_some(source));
                    self.release_closure(span, func, None);
                }
                Root::Temporary(_) => self.breach(span, certainty, source.root, sink),
            }
        }
        if self.is_full && !by_reference {
            self.check_second_level(value);
        }
    }

    /// A nested function returns what belongs to a function around it, which then answers for it.
    fn give_back_outer(&mut self, span: Span, source: Source, var: Var) {
        self.outer.push(source);
        let owner = var.owner().and_then(Symbol::as_func);
        match source.root {
            Root::Value(_) if var.kind == VarKind::Local => self.close(var),
            Root::Address(_)
                if var.is_reference()
                    && var.kind == VarKind::Parameter
                    && !var.has(Storage::RETURN)
                    && !var.is(VarFlags::THIS)
                    && source.is_direct()
                    && self.func.signature().returns_ref()
                    && owner.is_some_and(|owner| {
                        owner.signature().returns_ref() && !self.sema.infers_attributes(owner)
                    }) =>
            {
                self.breach(span, Breach::OuterReference, source.root, Sink::Result)
            }
            _ => {}
        }
    }
}
