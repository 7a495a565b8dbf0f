//! The ownership and borrowing rules of `-preview=dip1021`: for the arguments of a call, and for `@live` functions.

use super::Tracker;
use super::call::{arguments_of, callee_of};
use super::source::{Root, Sources};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    Undefined,
    Owner,
    Borrowed,
    Readonly,
}

#[derive(Clone)]
struct Pointer {
    var: Var,
    hold: Hold,
    lenders: SmallVec<[Var; 2]>,
}

/// The pointers in scope at a point, outermost first; `None` where control cannot be.
type Flow = Option<Vec<Pointer>>;

struct Ownership<'a> {
    tracker: Tracker<'a>,
    flow: Flow,
    /// What has jumped to a label that is still ahead.
    jumps: Vec<(Label, Flow)>,
    /// What runs when the scopes around the point are left.
    guards: Vec<Stmt>,
    reported: FxHashSet<Span>,
    outcome: Checked<()>,
}

impl Sema {
    pub(super) fn check_ownership(&mut self, func: Func, body: &Body) -> Checked<()> {
        if !self.m.options.previews.contains(Previews::DIP1021) || Symbol::from(func).module().is_runtime.get() {
            return Ok(());
        }
        let mut tracker = Tracker::new(self, func);
        tracker.tracks_all = true;
        let (jumps, guards, reported) = Default::default();
        let mut walk = Ownership { tracker, flow: Some(Vec::new()), jumps, guards, reported, outcome: Ok(()) };
        walk.check_calls(body.statement);
        if func.signature().attributes.contains(Storage::LIVE) {
            for &param in body.params.iter().filter(|param| !param.is_reference() && !param.has(Storage::LAZY)) {
                if walk.can_own(param.ty()) {
                    walk.set(
                        param,
                        if param.has(Storage::SCOPE) { Hold::Borrowed } else { Hold::Owner },
                        SmallVec::new(),
                    );
                }
            }
            walk.stmt(body.statement);
            walk.end_lives(0);
        }
        walk.outcome
    }

    fn leads_to_mutable(&mut self, ty: Type) -> bool {
        ty.is_mutable()
            && match ty.base_kind() {
                TypeKind::Pointer(next) | TypeKind::Slice(next) => next.is_mutable() && !next.is_function(),
                TypeKind::Array(element, _) => self.leads_to_mutable(element),
                TypeKind::Struct(aggregate) => {
                    let fields = self.attempt(|sema| sema.fields(aggregate)).unwrap_or_default();
                    fields.iter().any(|field| self.leads_to_mutable(field.ty()))
                }
                TypeKind::Delegate(_) => ty.signature().is_none_or(|signature| signature.this.is_mutable()),
                TypeKind::Class(_) | TypeKind::Assoc { .. } => true,
                _ => false,
            }
    }
}

impl Ownership<'_> {
    fn report(&mut self, span: Span, text: String) {
        if self.reported.insert(span) {
            self.outcome = Err(self.tracker.sema.report_now(Diagnostic::error(span, "ownership", text)));
        }
    }

    fn check_calls(&mut self, stmt: Stmt) {
        stmt.for_each_part(&mut |part| match part {
            Part::Stmt(inner) => self.check_calls(inner),
            Part::Expr(expr) => {
                _ = expr.any(&mut |inner| {
                    if let ExprKind::Call(call) = inner.kind {
                        self.check_aliasing(inner.span, call);
                    }
                    false
                })
            }
        });
    }

    /// A function that can modify something through one argument gets no other way to it.
    fn check_aliasing(&mut self, span: Span, call: &Call) {
        if let Some(func) = callee_of(call) {
            self.tracker.sema.attempt(|sema| sema.complete_function_type(func));
        }
        let signature = call.signature();
        if !signature.attributes.intersects(Storage::SAFE | Storage::LIVE) {
            return;
        }
        let nested = callee_of(call).filter(|func| matches!(func.context.get(), Context::Frame(_)));
        let captured = nested.into_iter().flat_map(|func| self.tracker.sema.outer_variables(func));
        // Each variable, whether it is its address that is given, and whether that allows changes.
        let mut given: Vec<(Var, bool, bool)> = captured.map(|var| (var, true, var.ty().is_mutable())).collect();
        for (index, argument, is_reference) in arguments_of(call) {
            let declared = index.and_then(|index| signature.params.get(index)).map_or(argument.ty, |param| param.ty);
            let may_change = index.is_some() || signature.this.is_mutable();
            let (sources, is_mutable) = match is_reference {
                true => (self.tracker.sources_of_place(argument), declared.is_mutable()),
                false => (self.tracker.sources_of_value(argument), self.tracker.sema.leads_to_mutable(declared)),
            };
            let earlier = given.len();
            for source in sources {
                let (Root::Value(var) | Root::Address(var)) = source.root else { continue };
                let (is_address, is_mutable) = (matches!(source.root, Root::Address(_)), is_mutable && may_change);
                if given[..earlier]
                    .iter()
                    .any(|other| (other.0, other.1) == (var, is_address) && (other.2 || is_mutable))
                {
                    self.report(
                        span,
                        format!("this call gets two references through `{}`, and one of them is mutable", var.name),
                    );
                }
                given.push((var, is_address, is_mutable));
            }
        }
    }

    /// A class object is the collector's, and a struct with a destructor disposes of its own pointers.
    fn can_own(&mut self, ty: Type) -> bool {
        let sema = &mut *self.tracker.sema;
        ty.as_class().is_none()
            && sema.leads_to_mutable(ty)
            && sema.attempt(|sema| sema.special_of(ty)).flatten().is_none_or(|special| special.destructor.is_none())
    }

    fn hold(&self, var: Var) -> Option<Hold> {
        self.flow.iter().flatten().find(|pointer| pointer.var == var).map(|pointer| pointer.hold)
    }

    fn set(&mut self, var: Var, hold: Hold, lenders: SmallVec<[Var; 2]>) {
        let Some(pointers) = &mut self.flow else { return };
        match pointers.iter_mut().find(|pointer| pointer.var == var) {
            Some(pointer) => *pointer = Pointer { var, hold, lenders },
            None => pointers.push(Pointer { var, hold, lenders }),
        }
    }

    /// The pointers from `first` on go out of scope.
    fn end_lives(&mut self, first: usize) {
        let ended =
            self.flow.as_mut().map(|pointers| pointers.split_off(first.min(pointers.len()))).unwrap_or_default();
        for Pointer { var, .. } in ended.into_iter().filter(|pointer| pointer.hold == Hold::Owner) {
            self.report(var.span, format!("`{}` still owns its memory when it goes out of scope", var.name));
        }
    }

    fn merge(&mut self, span: Span, other: Flow) {
        let (Some(own), Some(theirs)) = (&mut self.flow, &other) else { return self.flow = self.flow.take().or(other) };
        let mut disputed = None;
        for pointer in own {
            let Some(twin) = theirs.iter().find(|twin| twin.var == pointer.var) else { continue };
            pointer.lenders.extend(twin.lenders.iter().copied());
            if (pointer.hold == Hold::Owner) != (twin.hold == Hold::Owner) {
                disputed = Some(pointer.var);
            }
            if twin.hold == Hold::Undefined {
                pointer.hold = Hold::Undefined;
            }
        }
        if let Some(var) = disputed {
            self.report(span, format!("`{}` owns its memory on only some of the paths that meet here", var.name));
        }
    }

    fn arrive(&mut self, span: Span, label: Label) {
        for (_, flow) in self.jumps.extract_if(.., |jump| jump.0 == label).collect::<Vec<_>>() {
            self.merge(span, flow);
        }
    }

    fn run_guards(&mut self, first: usize) {
        self.guards.split_off(first).into_iter().rev().for_each(|guard| self.stmt(guard));
    }

    fn stmt(&mut self, stmt: Stmt) {
        match stmt.kind {
            StmtKind::Block(inner) => {
                let (pointers, guards) = (self.flow.as_ref().map_or(usize::MAX, Vec::len), self.guards.len());
                inner.iter().for_each(|&stmt| self.stmt(stmt));
                self.run_guards(guards);
                self.end_lives(pointers);
            }
            StmtKind::Declare(var, Some(value)) => self.assign(stmt.span, var, value, true),
            StmtKind::Declare(var, None) if self.can_own(var.ty()) => self.set(var, Hold::Undefined, SmallVec::new()),
            StmtKind::If(condition, then, otherwise) => {
                self.expr(condition, false);
                let mut other = self.flow.clone();
                self.stmt(then);
                std::mem::swap(&mut self.flow, &mut other);
                otherwise.into_iter().for_each(|otherwise| self.stmt(otherwise));
                self.merge(stmt.span, other);
            }
            StmtKind::Loop(repeated) => self.repeat(stmt.span, repeated),
            StmtKind::Switch(switch) => {
                self.expr(switch.value, false);
                let (flow, labels) = (self.flow.take(), switch.cases.iter().map(|case| case.label));
                self.jumps.extend(labels.chain([switch.default]).map(|label| (label, flow.clone())));
                self.stmt(switch.body);
                self.arrive(stmt.span, switch.break_label);
            }
            StmtKind::Label(label) => self.arrive(stmt.span, label),
            StmtKind::Goto(label) => self.jumps.push((label, self.flow.take())),
            StmtKind::Return(value) => {
                value.into_iter().for_each(|value| {
                    self.expr(value, false);
                    self.hand_over(value, false);
                });
                let guards = self.guards.clone();
                self.run_guards(0);
                self.end_lives(0);
                (self.flow, self.guards) = (None, guards);
            }
            // The rules assume that nothing throws.
            StmtKind::Guard(GuardKind::Failure, _) => {}
            StmtKind::Try(body, _) => self.stmt(body),
            StmtKind::Guard(_, guard) => self.guards.push(guard),
            StmtKind::Finally(body, guard) => {
                let guards = self.guards.len();
                self.guards.push(guard);
                self.stmt(body);
                self.run_guards(guards);
            }
            StmtKind::SwitchError => self.flow = None,
            _ => stmt.for_each_part(&mut |part| match part {
                Part::Stmt(inner) => self.stmt(inner),
                Part::Expr(expr) => self.expr(expr, false),
            }),
        }
    }

    /// The body is walked again only if the first round has taken something away.
    fn repeat(&mut self, span: Span, repeated: &Loop) {
        let holds = |flow: &Flow| flow.iter().flatten().map(|pointer| pointer.hold).collect::<Vec<_>>();
        loop {
            let entry = self.flow.clone();
            let test = |walk: &mut Self| {
                repeated.condition.into_iter().for_each(|condition| {
                    walk.expr(condition, false);
                    walk.jumps.push((repeated.break_label, walk.flow.clone()));
                })
            };
            if repeated.tests_first {
                test(self);
            }
            self.stmt(repeated.body);
            self.arrive(span, repeated.continue_label);
            repeated.step.into_iter().for_each(|step| self.expr(step, false));
            if !repeated.tests_first {
                test(self);
            }
            let (before, again) = (holds(&entry), std::mem::replace(&mut self.flow, entry));
            self.merge(span, again);
            if holds(&self.flow) == before {
                break;
            }
        }
        self.flow = None;
        self.arrive(span, repeated.break_label);
    }

    /// `is_lent` is for what a read-only pointer is made from, which leaves the others of its kind alive.
    fn expr(&mut self, expr: Expr, is_lent: bool) {
        match expr.kind {
            ExprKind::Var(var) => self.read(expr.span, var, is_lent),
            ExprKind::Declare(var, value) => self.assign(expr.span, var, value, true),
            ExprKind::Assign(Expr(&ExprData { kind: ExprKind::Var(var), .. }), value) if self.hold(var).is_some() => {
                self.assign(expr.span, var, value, false)
            }
            ExprKind::Call(call) | ExprKind::Constructed(_, call) => self.call(call),
            _ => expr.for_each_operand(&mut |operand| self.expr(operand, is_lent)),
        }
        if expr.ty.is_noreturn() {
            self.flow = None;
        }
    }

    fn call(&mut self, call: &Call) {
        for (index, argument, is_reference) in arguments_of(call) {
            let param = index.and_then(|index| call.signature().params.get(index));
            if let ExprKind::Var(var) = argument.kind
                && param.is_some_and(|param| param.storage.contains(Storage::OUT))
                && let Some(hold) = self.hold(var)
            {
                self.check_overwrite(argument.span, var, hold);
                self.set(var, Hold::Owner, SmallVec::new());
                continue;
            }
            let takes = self.tracker.sema.leads_to_mutable(param.map_or(argument.ty, |param| param.ty));
            self.expr(argument, false);
            let escape = self.tracker.sema.written_escape(call.signature(), callee_of(call), index);
            if takes && index.is_some() && !is_reference && !escape.contains(Storage::SCOPE) {
                self.hand_over(argument, true);
            }
        }
    }

    fn read(&mut self, span: Span, var: Var, is_lent: bool) {
        match self.hold(var) {
            Some(Hold::Undefined) => self.report(
                span,
                format!("`{}` has no usable value here: it is unset, given away or taken back", var.name),
            ),
            Some(Hold::Readonly) => {}
            _ => self.recall_loans(var, is_lent),
        }
    }

    fn recall_loans(&mut self, lender: Var, spares_readers: bool) {
        let is_recalled = |pointer: &&mut Pointer| {
            pointer.lenders.contains(&lender)
                && (pointer.hold == Hold::Borrowed || pointer.hold == Hold::Readonly && !spares_readers)
        };
        let recalled = self.flow.iter_mut().flatten().filter(is_recalled);
        let recalled: Vec<Var> = recalled
            .map(|pointer| {
                pointer.hold = Hold::Undefined;
                pointer.var
            })
            .collect();
        recalled.into_iter().for_each(|borrower| self.recall_loans(borrower, spares_readers));
    }

    fn origins(&mut self, value: Expr) -> Sources {
        // A pointer that is read from what another owns stands for the whole.
        let whole = |part: &Expr| match part.kind {
            ExprKind::Deref(base) | ExprKind::Index(base, _) | ExprKind::Field(base, _) => Some(base),
            _ => None,
        };
        let is_pointer = self.tracker.sema.may_hold_pointers(value.ty);
        let value = std::iter::successors(Some(value), whole).last().filter(|_| is_pointer).unwrap_or(value);
        let mut sources = self.tracker.sources_of_value(value);
        sources.retain(|source| !matches!(source.root, Root::Value(var) if self.hold(var).is_none()));
        sources
    }

    fn hand_over(&mut self, value: Expr, must_own: bool) {
        for source in self.origins(value) {
            let Root::Value(var) = source.root else { continue };
            match self.hold(var) {
                Some(Hold::Owner) => self.set(var, Hold::Undefined, SmallVec::new()),
                Some(Hold::Borrowed) if must_own => {
                    self.report(value.span, format!("`{}` is only borrowed, so it cannot be given away", var.name))
                }
                _ => {}
            }
        }
    }

    fn check_overwrite(&mut self, span: Span, var: Var, hold: Hold) {
        if hold == Hold::Owner {
            self.report(span, format!("`{}` is overwritten while it still owns its memory", var.name));
        }
    }

    fn assign(&mut self, span: Span, var: Var, value: Expr, is_new: bool) {
        if var.is(VarFlags::TEMPORARY) || var.is_reference() {
            self.tracker.bindings.insert(var, value);
            return self.expr(value, false);
        }
        let is_mutable = self.tracker.sema.leads_to_mutable(var.ty());
        self.expr(value, !is_mutable);
        if !self.tracker.sema.may_hold_pointers(var.ty()) || is_mutable && !self.can_own(var.ty()) {
            return self.hand_over(value, false);
        }
        let lenders = self.origins(value).into_iter().filter_map(|source| match source.root {
            Root::Value(lender) | Root::Address(lender) => Some(lender),
            _ => None,
        });
        let lenders: SmallVec<[Var; 2]> = lenders.collect();
        let is_loan = lenders
            .iter()
            .any(|&lender| var.has(Storage::SCOPE) && lender != var || self.hold(lender) != Some(Hold::Owner));
        let hold = match (is_mutable, is_loan) {
            (false, _) => Hold::Readonly,
            (true, true) => Hold::Borrowed,
            (true, false) => Hold::Owner,
        };
        if hold == Hold::Owner {
            self.hand_over(value, false);
        }
        if let Some(old) = self.hold(var).filter(|_| !is_new) {
            self.check_overwrite(span, var, old);
        }
        self.set(var, hold, lenders.into_iter().filter(|&lender| lender != var && hold != Hold::Owner).collect());
    }
}
