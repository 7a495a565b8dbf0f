//! Inferring `scope`: whether a function keeps what a parameter points to beyond the call.
//!
//! The analysis ignores the order of statements, and takes whatever it does not understand for an escape. As with `scope`
//! itself, only the first level counts: what the pointed-to memory points to is not followed.

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Dropped,
    /// It may be part of the result.
    Returned,
    Escapes,
}

struct Tracker<'a> {
    sema: &'a mut Sema,
    func: Func,
    /// The variables that may hold the pointers, or refer to a place that does.
    holders: SmallVec<[Var; 8]>,
    fate: Fate,
}

impl Sema {
    /// Takes off the heap the closures and array literals that `func` turns out not to keep.
    pub(crate) fn relax_arguments(&mut self, scope: Scope, func: Func, arguments: &'static [Expr]) -> &'static [Expr] {
        if !self.m.options.previews.contains(Previews::DIP1000) {
            return arguments;
        }
        let mut relaxed = arguments;
        for (index, (argument, param)) in arguments.iter().zip(func.signature().params).enumerate() {
            let is_on_heap = match argument.kind {
                ExprKind::Delegate { func, this: None, .. } => matches!(func.context.get(), Context::Frame(_)),
                ExprKind::ArrayLiteral([_, ..]) => argument.ty.is_slice(),
                _ => false,
            };
            let is_open =
                !param.storage.intersects(Storage::ESCAPE | Storage::LAZY) && !func.signature().is_d_variadic();
            if !is_on_heap
                || !is_open
                || scope.is(ScopeFlags::NOT_RUN)
                || self.fate_of(func, Some(index)) != Fate::Dropped
            {
                continue;
            }
            self.mark_scoped(*argument);
            if let ExprKind::ArrayLiteral(elements) = argument.kind {
                let mut changed = relaxed.to_vec();
                changed[index] = self.stack_array(argument.span, argument.ty, elements);
                relaxed = self.m.slice(&changed);
            }
        }
        relaxed
    }

    /// What `func` does with a parameter, or with `this`.
    fn fate_of(&mut self, func: Func, index: Option<usize>) -> Fate {
        let signature = func.signature();
        let written = index.map_or(signature.attributes, |index| signature.params[index].storage);
        if written.contains(Storage::SCOPE) {
            return if written.contains(Storage::RETURN) { returned_by(func) } else { Fate::Dropped };
        }
        if let Some(&known) = self.fates.get(&(func, index)) {
            return known;
        }
        if !self.infers_attributes(func) || self.func_state(func).body.is_running() {
            return Fate::Escapes;
        }
        self.fates.insert((func, index), Fate::Escapes);
        let body = self.attempt(|sema| sema.settle_captures(func).and_then(|()| sema.function_body(func))).flatten();
        let var = body.and_then(|body| index.map_or(body.this, |index| body.params.get(index).copied()));
        let fate = body.zip(var).map_or(Fate::Escapes, |(body, var)| {
            Tracker { sema: self, func, holders: SmallVec::from_slice(&[var]), fate: Fate::Dropped }.run(body)
        });
        self.fates.insert((func, index), fate);
        fate
    }
}

/// `return` on a function with no result means that the value goes into its first parameter.
fn returned_by(func: Func) -> Fate {
    if func.signature().result.is_void() || func.kind == FuncKind::Constructor { Fate::Escapes } else { Fate::Returned }
}

impl Tracker<'_> {
    fn run(mut self, body: &Body) -> Fate {
        let mut known = 0;
        while known < self.holders.len() && self.fate != Fate::Escapes {
            known = self.holders.len();
            body.epilogue.into_iter().chain([body.statement]).for_each(|stmt| self.stmt(stmt));
        }
        let first = self.holders[0];
        for holder in self.holders {
            let has_destructor =
                !holder.is_reference() && self.sema.attempt(|sema| sema.needs_destructor(holder.ty())) != Some(false);
            if holder.is(VarFlags::CAPTURED)
                || has_destructor
                || holder != first && holder.kind == VarKind::Parameter && holder.is_reference()
            {
                return Fate::Escapes;
            }
        }
        self.fate
    }

    fn meet(&mut self, happens: bool, fate: Fate) {
        self.fate = self.fate.max(if happens { fate } else { Fate::Dropped });
    }

    fn hold(&mut self, var: Var) {
        if !self.holders.contains(&var) {
            self.holders.push(var);
        }
    }

    fn stmt(&mut self, stmt: Stmt) {
        match stmt.kind {
            StmtKind::Block(stmts) | StmtKind::Sequence(stmts) => stmts.iter().for_each(|&stmt| self.stmt(stmt)),
            StmtKind::Expr(expr) => _ = self.value(expr),
            StmtKind::Declare(var, value) => value.into_iter().for_each(|value| self.declare(var, value)),
            StmtKind::If(condition, then, otherwise) => {
                self.value(condition);
                otherwise.into_iter().chain([then]).for_each(|branch| self.stmt(branch));
            }
            StmtKind::Loop(repeat) => {
                repeat.condition.into_iter().chain(repeat.step).for_each(|expr| _ = self.value(expr));
                self.stmt(repeat.body);
            }
            StmtKind::Switch(switch) => {
                self.value(switch.value);
                self.stmt(switch.body);
            }
            StmtKind::Return(Some(value)) => {
                let carries = if self.func.signature().returns_ref() { self.place(value) } else { self.value(value) };
                self.meet(carries, Fate::Returned);
            }
            StmtKind::Guard(_, inner) | StmtKind::Contract(_, inner) => self.stmt(inner),
            StmtKind::Try(body, catches) => {
                catches.iter().map(|catch| catch.body).chain([body]).for_each(|part| self.stmt(part))
            }
            StmtKind::Finally(body, cleanup) => [body, cleanup].into_iter().for_each(|part| self.stmt(part)),
            StmtKind::Asm(_) => self.fate = Fate::Escapes,
            StmtKind::Return(None) | StmtKind::Label(_) | StmtKind::Goto(_) | StmtKind::SwitchError => {}
        }
    }

    fn declare(&mut self, var: Var, value: Expr) {
        let carries = if var.is_reference() { self.place(value) } else { self.value(value) };
        if carries {
            self.hold(var);
        }
    }

    /// Whether the place holds the pointers, or lies in the memory that they point to.
    fn place(&mut self, expr: Expr) -> bool {
        match expr.kind {
            ExprKind::Var(var) => self.holders.contains(&var),
            ExprKind::Field(base, _) if base.ty.as_struct().is_some() => self.place(base),
            ExprKind::Field(base, _) | ExprKind::Deref(base) => self.value(base),
            ExprKind::Index(base, index) => {
                self.value(index);
                if base.ty.array_length().is_some() { self.place(base) } else { self.value(base) }
            }
            ExprKind::Paint(inner) => self.place(inner),
            _ => self.carries(expr),
        }
    }

    /// The variable that the place is part of.
    fn root(expr: Expr) -> Option<Var> {
        match expr.kind {
            ExprKind::Var(var) => Some(var),
            ExprKind::Field(base, _) | ExprKind::Index(base, _)
                if base.ty.as_struct().is_some() || base.ty.array_length().is_some() =>
            {
                Self::root(base)
            }
            ExprKind::Paint(inner) => Self::root(inner),
            _ => None,
        }
    }

    /// Whether the value may hold the pointers.
    fn value(&mut self, expr: Expr) -> bool {
        self.carries(expr) && self.sema.attempt(|sema| sema.holds_pointers(expr.ty)) != Some(false)
    }

    fn carries(&mut self, expr: Expr) -> bool {
        use ExprKind::*;
        match expr.kind {
            Var(_) | Field(..) | Index(..) | Deref(_) => {
                self.place(expr) && (Self::root(expr).is_some() || !expr.is_lvalue())
            }
            // A pointer to a holder would let the pointers out at the second level.
            AddressOf(place) => self.address(place),
            Slice(base, bounds) => {
                bounds.into_iter().flatten().for_each(|&bound| _ = self.value(bound));
                if base.ty.array_length().is_some() { self.address(base) } else { self.value(base) }
            }
            Cast(inner) if inner.ty.array_length().is_some() => self.address(inner),
            Cast(inner) if expr.ty.is_integral() && !expr.ty.is(Basic::Bool) => self.escapes_with(&[inner]),
            Cast(inner) | Paint(inner) | Move(inner) => self.value(inner),
            Comma(first, second) => {
                self.value(first);
                self.carries(second)
            }
            Declare(var, value) => {
                self.declare(var, value);
                false
            }
            Assign(target, value) | Construct(target, value) => {
                let (is_held, carries) = (self.place(target), self.value(value));
                match Self::root(target).filter(|root| root.is_automatic() && root.owner() == Some(self.func.into())) {
                    Some(root) if carries && (!root.is_reference() || root == self.holders[0]) => self.hold(root),
                    _ => self.meet(carries, Fate::Escapes),
                }
                is_held || carries
            }
            Call(call) => self.call(call),
            Length(_) | Compare(..) | Unary(..) | And(..) | Or(..) | Binary(..) | Modify(_) | Conditional(_)
            | StructLiteral(_) => {
                let mut carries = false;
                expr.for_each_operand(&mut |operand| {
                    carries |= if expr.is_lvalue() { self.place(operand) } else { self.value(operand) }
                });
                carries
            }
            Assert(condition, message) => {
                self.value(condition);
                self.escapes_with(message.as_slice())
            }
            _ => {
                let mut operands = SmallVec::<[Expr; 4]>::new();
                expr.for_each_operand(&mut |operand| operands.push(operand));
                self.escapes_with(&operands)
            }
        }
    }

    fn address(&mut self, place: Expr) -> bool {
        let carries = self.place(place);
        self.meet(carries && Self::root(place).is_some(), Fate::Escapes);
        carries
    }

    fn escapes_with(&mut self, operands: &[Expr]) -> bool {
        for &operand in operands {
            let carries = self.place(operand);
            self.meet(carries && (Self::root(operand).is_some() || !operand.is_lvalue()), Fate::Escapes);
        }
        false
    }

    fn call(&mut self, call: &'static Call) -> bool {
        let signature = call.signature();
        let (func, this) = match call.callee {
            Callee::Direct(func, this) => (Some(func), this),
            Callee::Virtual(_, this) => (None, Some(this)),
            Callee::Indirect(target) => {
                // What a delegate returns may come from its context.
                let carries = self.value(target);
                self.meet(carries && signature.returns_ref(), Fate::Escapes);
                (None, None)
            }
        };
        let mut is_in_result = false;
        let given = call.arguments.iter().copied().enumerate().map(|(index, argument)| (Some(index), argument));
        for (index, argument) in this.map(|this| (None, this)).into_iter().chain(given) {
            let param = index.and_then(|index| signature.params.get(index)).filter(|_| !signature.is_d_variadic());
            let is_reference = param.map_or(index.is_none() && argument.ty.as_struct().is_some(), Param::is_reference);
            if !if is_reference { self.place(argument) } else { self.value(argument) } {
                continue;
            }
            let fate = match (func, param) {
                (_, None) if index.is_some() => Fate::Escapes,
                // An element is lent, not the pointers themselves.
                _ if is_reference && Self::root(argument).is_none() && argument.is_lvalue() => Fate::Returned,
                (Some(func), _) => self.sema.fate_of(func, index),
                (None, Some(param)) if param.storage & Storage::ESCAPE == Storage::SCOPE => Fate::Dropped,
                (None, _) => Fate::Escapes,
            };
            self.meet(fate == Fate::Escapes, fate);
            is_in_result |= fate == Fate::Returned;
        }
        is_in_result
    }
}
