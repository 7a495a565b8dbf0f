//! The walk over a body, and what it knows of each variable so far.

use super::sink::Sink;
use super::source::{Root, Source};
use super::{Escapes, normalized, returns_address};
use crate::attrs::reason::Cause;
use crate::attrs::written_attributes;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Status {
    /// Its [`Storage::ESCAPE`] bits. While it is open, `RETURN_SCOPE` holds only if it turns out to be `scope`.
    pub escape: Storage,
    /// Whether it can still be inferred to be `scope`: nothing that it has held has escaped.
    is_open: bool,
    pub may_infer_return: bool,
}

/// Which code may not do it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Breach {
    Always,
    Safe,
    /// `@safe` code, under `-preview=dip1000`.
    Scope,
    /// Code inside a function that is written `@safe`.
    OuterReference,
}

pub(super) struct Tracker<'a> {
    pub sema: &'a mut Sema,
    /// The function that is being analysed.
    host: Func,
    /// The one whose body is being walked: the host, or a function inside it that uses its variables.
    pub func: Func,
    pub this: Option<Var>,
    pub params: &'static [Var],
    /// Whether all code is looked at, and not just what is returned.
    pub is_full: bool,
    /// Whether every variable is followed, `scope` or not.
    pub tracks_all: bool,
    statuses: FxHashMap<Var, Status>,
    /// What each temporary and each `ref` local stands for.
    pub bindings: FxHashMap<Var, Expr>,
    /// The temporaries through which `foreach` bodies hand over what they return.
    pub carried_results: SmallVec<[Var; 2]>,
    pub outer: Vec<Source>,
    entered: SmallVec<[Func; 4]>,
    /// The variables that the current statement has been reported for.
    blamed: SmallVec<[Option<Var>; 2]>,
    outcome: Checked<()>,
    is_silent: bool,
    pub watch: Option<Watch>,
}

/// The one variable that a walk is about. Such a walk reports nothing, and trusts every callee.
pub(super) struct Watch {
    var: Var,
    escape: Option<Span>,
}

impl<'a> Tracker<'a> {
    pub fn new(sema: &'a mut Sema, func: Func) -> Self {
        let (statuses, bindings, carried_results, outer, entered, blamed) = Default::default();
        let (is_full, this, host, outcome) = (sema.checks_scope(), None, func, Ok(()));
        let params = &[];
        Tracker {
            sema,
            host,
            func,
            this,
            params,
            is_full,
            statuses,
            bindings,
            carried_results,
            outer,
            entered,
            blamed,
            outcome,
            is_silent: false,
            watch: None,
            tracks_all: false,
        }
    }

    pub fn run(mut self, body: &Body) -> Checked<Escapes> {
        self.function(self.host, body);
        if self.is_full {
            self.sema.capturers(self.host).into_iter().for_each(|nested| self.enter(nested));
        }
        let context = match body.this {
            Some(this) => self.conclusion(this),
            None if self.outer.is_empty() => Storage::SCOPE,
            None => Storage::ESCAPE,
        };
        let slots: SmallVec<[Storage; 8]> =
            std::iter::once(context).chain(body.params.iter().map(|&param| self.conclusion(param))).collect();
        self.outcome.map(|()| Escapes { slots: self.sema.m.slice(&slots), outer: self.sema.m.slice(&self.outer) })
    }

    /// Checks an expression that stands apart from the body, with the locals as their declarations leave them.
    pub fn run_alone(mut self, expr: Expr) -> Checked<()> {
        self.recall_declarations(expr);
        (self.is_silent, self.blamed) = (false, SmallVec::new());
        self.expr(expr);
        self.outcome
    }

    /// Where the body of a `foreach` itself keeps what `var` points to.
    pub fn find_escape(mut self, body: Stmt, var: Var) -> Option<Span> {
        (self.is_full, self.watch) = (true, Some(Watch { var, escape: None }));
        self.stmt(body, false);
        self.watch?.escape
    }

    fn recall_declarations(&mut self, expr: Expr) {
        self.is_silent = true;
        expr.any(&mut |part| {
            if let ExprKind::Var(var) = part.kind
                && var.kind == VarKind::Local
                && !self.statuses.contains_key(&var)
                && let Some(value) = self.sema.var_state(var).and_then(|state| state.initializer.get())
            {
                value.into_iter().for_each(|value| self.recall_declarations(value));
                self.declare(var, value);
            }
            false
        });
    }

    fn conclusion(&self, param: Var) -> Storage {
        let Status { escape, is_open, .. } = self.status(param);
        match escape.contains(Storage::SCOPE) || is_open && self.is_full {
            true => escape | Storage::SCOPE,
            false if escape.contains(Storage::RETURN_SCOPE) => Storage::empty(),
            false => escape,
        }
    }

    fn function(&mut self, func: Func, body: &Body) {
        (self.func, self.this, self.params) = (func, body.this, body.params);
        let (signature, infers) = (func.signature(), self.sema.infers_attributes(func));
        let params = body.params.iter().enumerate().map(|(index, &param)| (Some(index), param));
        for (index, var) in body.this.map(|this| (None, this)).into_iter().chain(params) {
            let mut escape = self.sema.written_escape(signature, Some(func), index);
            if escape.contains(Storage::RETURN_SCOPE) && !self.sema.may_hold_pointers(var.ty()) {
                escape = Storage::empty();
            }
            self.statuses.insert(var, Status { escape, is_open: infers, may_infer_return: infers });
        }
        if self.is_full {
            body.params.iter().for_each(|&param| self.end_of_life(param));
        } else if !signature.returns_ref() && !self.sema.may_hold_pointers(signature.result) {
            return;
        }
        [body.statement].into_iter().chain(body.epilogue).for_each(|stmt| self.stmt(stmt, true));
    }

    /// Walks a nested function again, now that it is known which of the variables that it captures are `scope`.
    fn enter(&mut self, nested: Func) {
        if self.entered.contains(&nested) || nested == self.host {
            return;
        }
        let is_inline = self.sema.is_inline_code(nested);
        if !is_inline && !self.sema.outer_variables(nested).iter().any(|var| self.statuses.contains_key(var)) {
            return;
        }
        self.entered.push(nested);
        let Some(body) = self.sema.func_state(nested).body.get().flatten() else { return };
        if is_inline {
            body.params.iter().for_each(|&param| self.open(param));
            return self.stmt(body.statement, false);
        }
        if self.sema.attempt(|sema| sema.check_escapes(nested)).is_some() {
            let (around, outer) = ((self.func, self.this, self.params), self.outer.len());
            self.function(nested, body);
            (self.func, self.this, self.params) = around;
            self.outer.truncate(outer);
        }
    }

    /// In a `foreach` body or a `lazy` argument, a `Return` is not one that the source shows.
    fn stmt(&mut self, stmt: Stmt, returns: bool) {
        if self.sema.debug_statements.contains(&std::ptr::from_ref(stmt.0)) {
            return;
        }
        self.blamed.clear();
        match stmt.kind {
            StmtKind::Declare(var, value) => self.declare(var, value),
            StmtKind::Return(Some(value)) if returns => {
                self.expr(value);
                self.give_back(value, self.func.signature().returns_ref());
            }
            _ => stmt.for_each_part(&mut |part| match part {
                Part::Stmt(inner) => self.stmt(inner, returns),
                Part::Expr(expr) => self.expr(expr),
            }),
        }
    }

    fn open(&mut self, var: Var) {
        let escape = normalized(var.storage.get(), var.is_reference());
        self.statuses.insert(var, Status { escape, is_open: true, may_infer_return: false });
    }

    fn declare(&mut self, var: Var, value: Option<Expr>) {
        value.into_iter().for_each(|value| self.expr(value));
        match value {
            Some(value) if var.is_reference() || var.is(VarFlags::TEMPORARY) => _ = self.bindings.insert(var, value),
            None if var.is(VarFlags::TEMPORARY) => self.carried_results.push(var),
            _ if self.is_full => {
                self.open(var);
                value.into_iter().for_each(|value| self.assign(self.sema.local_expr(var.span, var), value));
                self.end_of_life(var);
            }
            _ => {}
        }
    }

    fn end_of_life(&mut self, var: Var) {
        if !var.is_reference() && !var.has(Storage::LAZY) && !var.is(VarFlags::NO_DESTROY) {
            self.special_call(self.sema.local_expr(var.span, var), |special| special.destructor);
        }
    }

    fn expr(&mut self, expr: Expr) {
        use ExprKind::*;
        if !self.is_full {
            return;
        }
        if let Declare(var, value) = expr.kind {
            return self.declare(var, Some(value));
        }
        expr.for_each_operand(&mut |operand| self.expr(operand));
        match expr.kind {
            Assign(target, value) | Construct(target, value) => self.assign(target, value),
            SliceFill(target, value, _) if self.root_of(target).is_some() && !matches!(target.kind, Var(_)) => {
                self.assign(target, value)
            }
            Delegate { func, this: None, .. } => self.enter(func),
            Call(call) | Constructed(_, call) => {
                if let Callee::Direct(func, None) = call.callee {
                    self.enter(func);
                }
                self.call(call);
            }
            NewClass(&martite_model::NewClass { constructor: Some(call), place, .. }) => {
                self.new_object(expr, call, place)
            }
            Copy(source) => self.copy(source, expr.ty),
            Destroy(place) => self.special_call(place, |special| special.destructor),
            Postblit(place) => self.special_call(place, |special| special.postblit),
            ArrayLiteral(elements) if expr.ty.array_length().is_none() => {
                elements.iter().for_each(|&element| self.escape_value(element, Sink::Heap))
            }
            AssocLiteral(_) => expr.for_each_operand(&mut |part| self.escape_value(part, Sink::Heap)),
            Concat(pieces) => {
                let elements = pieces.iter().filter(|piece| piece.1 == Piece::Element);
                elements.for_each(|piece| self.escape_value(piece.0, Sink::Heap));
            }
            // What a constructor keeps goes with the new object.
            NewValue(Expr(&ExprData { kind: Constructed(..), .. }), None) => {}
            NewValue(value, None)
            | Append(_, value, Piece::Element)
            | Append(Expr(&ExprData { kind: AssocSlot(_), .. }), value, _)
            | AssocSlot(&(_, value, _)) => self.escape_value(value, Sink::Heap),
            // What is caught may be thrown on.
            Throw(Expr(&ExprData { kind: Var(var), .. })) if !self.statuses.contains_key(&var) => {}
            Throw(value) | Assert(_, Some(value)) => self.escape_value(value, Sink::Thrown),
            _ => {}
        }
    }

    fn new_object(&mut self, expr: Expr, call: &Call, place: Allocation) {
        self.call(call);
        match (place, call.callee) {
            (Allocation::Stack, Callee::Direct(constructor, _)) if !self.takes_scope_this(constructor) => {
                self.report(expr.span, Breach::Scope, None, move || {
                    format!("a `{}` on the stack needs a constructor that is `scope`", expr.ty)
                })
            }
            _ => {}
        }
    }

    /// A variable of a function that is not being walked is as it is written.
    pub fn status(&self, var: Var) -> Status {
        self.statuses.get(&var).copied().unwrap_or_else(|| {
            let storage = match var.owner() {
                Some(Symbol::Func(method)) if var.is(VarFlags::THIS) => method.signature().attributes,
                _ => var.storage.get(),
            };
            Status { escape: normalized(storage, var.is_reference()), is_open: false, may_infer_return: false }
        })
    }

    pub fn update(&mut self, var: Var, change: impl FnOnce(&mut Status)) {
        if let Some(status) = self.statuses.get_mut(&var) {
            change(status);
        }
    }

    pub fn is_scope(&self, var: Var) -> bool {
        self.status(var).escape.contains(Storage::SCOPE)
    }

    pub fn is_returnable(&self, var: Var) -> bool {
        self.status(var).escape.contains(Storage::ESCAPE)
    }

    /// Whether it matters where the variable's pointers go.
    pub fn is_tracked(&self, var: Var) -> bool {
        match self.is_full {
            _ if self.tracks_all => var.is_automatic(),
            true => var.is_automatic() && (self.is_scope(var) || self.status(var).is_open || !self.is_own(var)),
            false => self.is_packed(var) || var.is_reference() && self.status(var).may_infer_return,
        }
    }

    /// Whether it is a typesafe variadic parameter, whose elements may be on the caller's stack.
    pub fn is_packed(&self, var: Var) -> bool {
        self.params.last() == Some(&var)
            && self.func.signature().variadic == Variadic::Typesafe
            && var.ty().is_slice()
            && !var.has(Storage::RETURN)
    }

    /// Whether the variable ends with the function that is being walked.
    pub fn is_own(&self, var: Var) -> bool {
        let mut owner = var.owner();
        while let Some(Symbol::Func(func)) = owner {
            if func == self.func || !self.sema.is_inline_code(func) {
                return func == self.func;
            }
            owner = func.owner();
        }
        false
    }

    /// What happens between two variables of outer functions is judged when those are walked.
    pub fn is_for_outer_walk(&self, holder: Var, var: Var) -> bool {
        !self.statuses.contains_key(&holder) && !self.is_own(var) && !self.is_own(holder)
    }

    /// What the variable holds has escaped, so it cannot become `scope`.
    pub fn close(&mut self, var: Var) {
        self.update(var, |status| status.is_open = false);
    }

    /// Infers `scope` for a variable that is given a `scope` pointer. Gives whether it now is.
    pub fn make_scope(&mut self, var: Var, is_returnable: bool) -> bool {
        self.update(var, |status| {
            if status.is_open && !status.escape.contains(Storage::SCOPE) {
                status.escape = if is_returnable { Storage::ESCAPE } else { Storage::SCOPE };
            }
        });
        self.is_scope(var)
    }

    /// Whether the variable is, or can be inferred to be, `return scope` (`ESCAPE`) or `return ref` (`RETURN`).
    pub fn allow_return(&mut self, var: Var, kind: Storage) -> bool {
        let Status { escape, is_open, may_infer_return } = self.status(var);
        let (is_scope, by_value) = (escape.contains(Storage::SCOPE), kind == Storage::ESCAPE);
        if !self.is_own(var) {
            return false;
        }
        if escape.contains(Storage::RETURN) && returns_address(escape) != by_value {
            return true;
        }
        // A parameter cannot be both. Its address comes first, unless the function vouches for itself.
        let gives_way = !by_value && !is_scope && !self.func.signature().attributes.contains(Storage::TRUSTED);
        if !may_infer_return || escape.contains(Storage::RETURN) && !gives_way || by_value && !is_scope && !is_open {
            return false;
        }
        self.update(var, |status| {
            status.is_open &= !escape.contains(Storage::RETURN);
            status.escape = escape & Storage::SCOPE | (kind - Storage::SCOPE);
        });
        true
    }

    pub fn breach(&mut self, span: Span, breach: Breach, root: Root, sink: Sink) {
        let var = if let Root::Value(var) | Root::Address(var) = root { Some(var) } else { None };
        let reason = match (root, sink) {
            (Root::Address(var), Sink::Result) if var.is_reference() => " unless it is marked `return`",
            (Root::Address(_) | Root::Temporary(_), Sink::Result) => ", because it ends with the function",
            _ => "",
        };
        self.report(span, breach, var, move || format!("{root} cannot {sink}{reason}"));
    }

    pub fn second_level_breach(&mut self, span: Span, var: Var) {
        self.report(span, Breach::Scope, Some(var), move || {
            format!("nothing can point to `{}`, because it holds `scope` pointers", var.name)
        });
    }

    fn report(&mut self, span: Span, breach: Breach, var: Option<Var>, text: impl Fn() -> String + 'static) {
        let (func, host) = (self.func, self.host);
        let is_trusted = Symbol::from(func).module().is_runtime.get() && breach != Breach::Scope;
        if let Some(watch) = &mut self.watch {
            watch.escape = watch.escape.or((var == Some(watch.var)).then_some(span));
            return;
        }
        if breach == Breach::Scope && !(self.is_full && self.sema.enforces_scope(Symbol::from(func).module()))
            || is_trusted
            || self.is_silent
            || self.sema.func_state(func).generated.is_some()
            || self.blamed.contains(&var)
        {
            return;
        }
        let is_promised = |func: Func| written_attributes(func).contains(Storage::SAFE);
        // What a nested function does wrong by itself has been dealt with in its own walk.
        if func != host
            && (breach != Breach::Scope
                || self.sema.attempt(|sema| sema.complete_function_type(func)).is_none()
                || !func.signature().attributes.contains(Storage::SAFE))
        {
            return;
        }
        let is_error = match breach {
            Breach::Always => true,
            Breach::Safe | Breach::Scope => is_promised(func) || is_promised(host),
            Breach::OuterReference => func.ancestors().filter_map(Symbol::as_func).any(is_promised),
        };
        if !is_error {
            if self.is_full
                && breach != Breach::OuterReference
                && !self.sema.func_state(host).violated.get().contains(Storage::SAFE)
            {
                self.sema.note_unsafe(host, span, Cause::Escape(self.sema.m.alloc(text)));
            }
            return;
        }
        self.blamed.push(var);
        self.outcome = Err(self.sema.report_lazily(move || {
            let context = if breach == Breach::Always { "" } else { "in `@safe` code, " };
            let error = Diagnostic::error(span, "escaping-reference", format!("{context}{}", text()));
            match var.filter(|var| !var.is(VarFlags::TEMPORARY | VarFlags::THIS) && var.span != span) {
                Some(var) => error.with_note(var.span, format!("`{}` is declared here", var.name)),
                None => error,
            }
        }));
    }
}
