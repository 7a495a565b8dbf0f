//! A walk over checked code that finds what rules out `pure`, `nothrow`, `@nogc` and `@safe`.
//!
//! Operations that are unsafe in themselves are noted as they are checked. Only calls count against `@safe` here.

use super::reason::Cause;
use crate::decl::generated::Generated;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Infer,
    /// Report each breach.
    Enforce,
}

/// Each attribute, its spelling, and the name of the error for breaking it.
const ATTRIBUTES: [(Storage, &str, &str); 4] = [
    (Storage::PURE, "pure", "not-pure"),
    (Storage::SAFE, "@safe", "not-safe"),
    (Storage::NOGC, "@nogc", "not-nogc"),
    (Storage::NOTHROW, "nothrow", "not-nothrow"),
];

pub(super) struct Effects<'a> {
    sema: &'a mut Sema,
    func: Func,
    purpose: Purpose,
    /// The attributes in question, and those of them that nothing has broken so far.
    asked: Storage,
    kept: Storage,
    /// The attributes that the code being walked cannot break: it is caught, or runs only at compile time.
    excused: Storage,
    /// What cannot be reached cannot throw.
    is_reachable: bool,
    /// Whether what is found speaks of the whole function.
    is_recorded: bool,
    /// The labels that a `goto` or a `switch` seen so far leads to.
    targets: SmallVec<[Label; 8]>,
}

impl<'a> Effects<'a> {
    pub fn new(sema: &'a mut Sema, func: Func, asked: Storage, purpose: Purpose) -> Self {
        let (excused, targets) = Default::default();
        Effects { sema, func, purpose, asked, kept: asked, excused, is_reachable: true, is_recorded: true, targets }
    }

    /// The attributes that the body keeps.
    pub fn of_body(mut self, func: Func, body: &Body) -> Checked<Storage> {
        self.body(func, body).map(|()| self.kept)
    }

    pub fn of_expr(mut self, expr: Expr) -> Checked<Storage> {
        self.expr(expr).map(|()| self.kept)
    }

    /// The attributes that the code being walked could still be found to break.
    fn at_stake(&self) -> Storage {
        let open = if self.purpose == Purpose::Infer { self.kept } else { self.asked };
        open - self.excused - if self.is_reachable { Storage::empty() } else { Storage::NOTHROW }
    }

    fn rule_out(&mut self, span: Span, attributes: Storage, cause: Cause) {
        let (broken, func) = (attributes & self.at_stake(), self.func);
        self.kept -= broken;
        let span = if span.is_none() { func.span } else { span };
        if self.purpose == Purpose::Infer && !broken.is_empty() && self.is_recorded {
            self.sema.note_reason(func, broken, span, cause);
        }
        for &(flag, attribute, name) in
            ATTRIBUTES.iter().filter(|it| self.purpose == Purpose::Enforce && broken.contains(it.0))
        {
            self.sema.report_lazily(move || {
                let text = format!("`{}` is `{attribute}`, so it cannot {}", Symbol::from(func), cause.deed());
                cause.explain(
                    Diagnostic::error(span, name, text).with_note(func.span, "it is declared here"),
                    flag,
                    attribute,
                )
            });
        }
    }

    fn excusing(&mut self, attributes: Storage, walk: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<()> {
        let before = self.excused;
        self.excused |= attributes;
        let outcome = walk(self);
        self.excused = before;
        outcome
    }

    fn body(&mut self, func: Func, body: &Body) -> Checked<()> {
        if func.signature().linkage != Linkage::Cpp {
            body.params.iter().try_for_each(|&param| self.variable(param))?;
        }
        self.stmt(body.statement)?;
        self.is_reachable = true;
        body.epilogue.map_or(Ok(()), |epilogue| self.stmt(epilogue))
    }

    fn stmt(&mut self, stmt: Stmt) -> Checked<()> {
        if self.kept.is_empty() && self.purpose == Purpose::Infer
            || self.sema.debug_statements.contains(&std::ptr::from_ref(stmt.0))
        {
            return Ok(());
        }
        match stmt.kind {
            StmtKind::Block(stmts) | StmtKind::Sequence(stmts) => self.stmts(stmts)?,
            StmtKind::Expr(expr) => {
                // Whatever the message of an `assert(0)` throws, the program was about to halt.
                let halts = matches!(expr.kind, ExprKind::Assert(..)) && expr.ty.is_noreturn();
                self.excusing(if halts { Storage::NOTHROW } else { Storage::empty() }, |walk| walk.temporary(expr))?;
                self.is_reachable &= !expr.ty.is_noreturn();
            }
            StmtKind::Declare(var, value) => {
                value.map_or(Ok(()), |value| self.initializer(var, value))?;
                self.variable(var)?;
            }
            StmtKind::If(condition, then, otherwise) => self.branches(condition, then, otherwise)?,
            StmtKind::Loop(repeat) => self.repetition(repeat)?,
            StmtKind::Switch(switch) => {
                self.expr(switch.value)?;
                self.stmt(switch.body)?;
                self.is_reachable = true;
            }
            StmtKind::Label(_) => self.is_reachable = true,
            StmtKind::Goto(label) => {
                self.targets.push(label);
                self.is_reachable = false;
            }
            StmtKind::Return(value) => {
                match value {
                    // As in ldc2, the copy that becomes the result does not count against `nothrow`.
                    Some(copy @ Expr(&ExprData { kind: ExprKind::Copy(source), .. })) => {
                        self.excusing(Storage::NOTHROW, |walk| walk.copy(copy.span, source.ty, copy.ty))?;
                        self.expr(source)?;
                    }
                    _ => value.map_or(Ok(()), |value| self.expr(value))?,
                }
                self.is_reachable = false;
            }
            // Invariants are not held to the attributes of the methods that run them.
            StmtKind::Contract(ContractKind::Invariant, _) | StmtKind::SwitchError | StmtKind::Asm(_) => {}
            StmtKind::Guard(_, inner) | StmtKind::Contract(_, inner) => self.aside(inner).map(drop)?,
            StmtKind::Try(body, catches) => self.attempt(body, catches)?,
            StmtKind::Finally(body, cleanup) => {
                let completes = self.aside(cleanup)?;
                self.stmt(body)?;
                self.is_reachable &= completes;
            }
        }
        Ok(())
    }

    /// Walks a statement that runs, if at all, apart from those around it. Gives whether it can complete.
    fn aside(&mut self, stmt: Stmt) -> Checked<bool> {
        let before = self.is_reachable;
        self.stmt(stmt)?;
        Ok(std::mem::replace(&mut self.is_reachable, before))
    }

    fn stmts(&mut self, stmts: &[Stmt]) -> Checked<()> {
        self.excusing(Storage::empty(), |walk| {
            for &stmt in stmts {
                match stmt.kind {
                    // A guard that never completes lets no exception past.
                    StmtKind::Guard(GuardKind::Failure | GuardKind::Exit, handler) if walk.is_reachable => {
                        if !walk.aside(handler)? {
                            walk.excused |= Storage::NOTHROW;
                        }
                    }
                    _ => walk.stmt(stmt)?,
                }
            }
            Ok(())
        })
    }

    fn branches(&mut self, condition: Expr, then: Stmt, otherwise: Option<Stmt>) -> Checked<()> {
        self.expr(condition)?;
        let compile_time_branch = match condition.kind {
            ExprKind::IsCompileTime => Some(true),
            ExprKind::Unary(UnaryOp::Not, operand) if matches!(operand.kind, ExprKind::IsCompileTime) => Some(false),
            _ => None,
        };
        let (entered, mut completes) = (self.is_reachable, false);
        for (side, branch) in [(true, Some(then)), (false, otherwise)] {
            self.is_reachable = entered && condition.as_int().is_none_or(|value| (value != 0) == side);
            let excused = if compile_time_branch == Some(side) { Storage::NOGC } else { Storage::empty() };
            self.excusing(excused, |walk| branch.map_or(Ok(()), |branch| walk.stmt(branch)))?;
            completes |= self.is_reachable;
        }
        self.is_reachable = completes;
        Ok(())
    }

    fn repetition(&mut self, repeat: &Loop) -> Checked<()> {
        let (entered, mark) = (self.is_reachable, self.targets.len());
        repeat.condition.into_iter().chain(repeat.step).try_for_each(|expr| self.temporary(expr))?;
        self.stmt(repeat.body)?;
        let may_stop = repeat.condition.is_some_and(|condition| condition.as_int().is_none_or(|value| value == 0));
        self.is_reachable =
            (entered || self.is_reachable) && may_stop || self.targets[mark..].contains(&repeat.break_label);
        Ok(())
    }

    fn attempt(&mut self, body: Stmt, catches: &[Catch]) -> Checked<()> {
        let is_in_object = |class: Aggregate| {
            class.parent.is_some_and(|module| module.parent.is_none() && module.name.as_str() == "object")
        };
        let takes_all =
            |catch: &Catch| matches!(catch.class.name.as_str(), "Exception" | "Throwable") && is_in_object(catch.class);
        let excused = if catches.iter().any(takes_all) { Storage::NOTHROW } else { Storage::empty() };
        let mut completes = false;
        self.excusing(excused, |walk| walk.aside(body).map(|it| completes = it))?;
        // A handler for exceptions is never entered if the body throws none.
        let may_throw = !self.at_stake().contains(Storage::NOTHROW) || {
            let mut probe = Effects::new(self.sema, self.func, Storage::NOTHROW, Purpose::Infer);
            probe.is_recorded = false;
            probe.stmt(body)?;
            probe.kept.is_empty()
        };
        for catch in catches {
            let is_dead = !may_throw
                && catch.class.lineage().any(|class| class.name.as_str() == "Exception" && is_in_object(class));
            let excused = if is_dead { Storage::NOTHROW } else { Storage::empty() };
            self.excusing(excused, |walk| walk.aside(catch.body).map(|it| completes |= it))?;
        }
        self.is_reachable = completes;
        Ok(())
    }

    /// The end of a variable's life.
    fn variable(&mut self, var: Var) -> Checked<()> {
        if var.is_reference() || var.has(Storage::LAZY) || var.is(VarFlags::NO_DESTROY) {
            return Ok(());
        }
        for class in var.ty().as_class().filter(|_| var.is(VarFlags::FINALIZE)).into_iter().flat_map(Aggregate::lineage)
        {
            let destructor = self.sema.special_members(class)?.destructor;
            destructor.map_or(Ok(()), |destructor| self.callee(var.span, destructor))?;
        }
        self.destroy(var.span, var.ty())
    }

    fn destroy(&mut self, span: Span, ty: Type) -> Checked<()> {
        if self.at_stake().is_empty() {
            return Ok(());
        }
        let destructor = self.sema.special_of(ty)?.and_then(|special| special.destructor);
        destructor.map_or(Ok(()), |destructor| self.callee(span, destructor))
    }

    fn copy(&mut self, span: Span, from: Type, to: Type) -> Checked<()> {
        match self.sema.find_copier(span, from, to)? {
            Some(Copier::Postblit(func) | Copier::Constructor(func)) => self.callee(span, func),
            None => Ok(()),
        }
    }

    /// The runtime moves elements with their postblit alone.
    fn postblit(&mut self, span: Span, ty: Option<Type>) -> Checked<()> {
        let special = ty.map_or(Ok(None), |ty| self.sema.special_of(ty))?;
        special
            .and_then(|special| special.postblit)
            .filter(|postblit| !postblit.has(Storage::DISABLE))
            .map_or(Ok(()), |postblit| self.callee(span, postblit))
    }

    fn callee(&mut self, span: Span, callee: Func) -> Checked<()> {
        let written = self.sema.declared_signature(callee)?.attributes;
        if callee == self.func || written.contains(self.at_stake()) {
            return Ok(());
        }
        self.sema.complete_function_type(callee)?;
        if self.at_stake().contains(Storage::SAFE) {
            self.sema.pass_on_future_unsafety(self.func, span, callee);
        }
        // What is not known yet counts against inference, but is no ground for an error.
        if self.purpose == Purpose::Infer || !self.sema.is_unfinished(callee) {
            self.signature(span, callee.signature(), Some(callee));
        }
        Ok(())
    }

    fn signature(&mut self, span: Span, signature: &Signature, callee: Option<Func>) {
        let trusted = if signature.attributes.contains(Storage::TRUSTED) { Storage::SAFE } else { Storage::empty() };
        self.rule_out(
            span,
            Storage::INFERABLE - signature.attributes - trusted,
            callee.map_or(Cause::IndirectCall, |callee| self.sema.call_cause(callee)),
        );
    }

    /// An expression whose value nothing takes over, so that an rvalue is destroyed.
    fn temporary(&mut self, expr: Expr) -> Checked<()> {
        use ExprKind::*;
        match expr.kind {
            Paint(inner) => return self.temporary(inner),
            Comma(first, second) => return self.temporary(first).and_then(|()| self.temporary(second)),
            ArrayLiteral(_) | Call(_) | Constructed(..) | StructLiteral(_) | Init | Copy(_) | Conditional(_)
                if !expr.is_lvalue() =>
            {
                self.destroy(expr.span, expr.ty)?
            }
            _ => {}
        }
        self.expr(expr)
    }

    /// An expression that is only looked at, so that an array literal could be on the stack.
    fn borrowed(&mut self, expr: Expr) -> Checked<()> {
        match expr.kind {
            ExprKind::Paint(inner) | ExprKind::Cast(inner) => self.borrowed(inner),
            ExprKind::ArrayLiteral(elements) => elements.iter().try_for_each(|&element| self.expr(element)),
            _ => self.expr(expr),
        }
    }

    fn initializer(&mut self, var: Var, value: Expr) -> Checked<()> {
        match var.has(Storage::SCOPE) && self.sema.has_dip1000() {
            _ if var.is_reference() => self.temporary(value),
            true => self.borrowed(value),
            false => self.expr(value),
        }
    }

    fn expr(&mut self, expr: Expr) -> Checked<()> {
        use ExprKind::*;
        if self.at_stake().is_empty() {
            return Ok(());
        }
        let span = expr.span;
        if self.allocates(expr) {
            self.rule_out(span, Storage::NOGC, Cause::Allocation);
        }
        match expr.kind {
            Var(var) if var.kind == VarKind::Global => return self.global(span, var),
            Call(call) if self.sema.default_arguments.contains(&std::ptr::from_ref(expr.0)) => {
                return self.excusing(Storage::SAFE | Storage::PURE, |walk| walk.call(span, call));
            }
            Call(call) => return self.call(span, call),
            Constructed(initial, call) => return self.expr(initial).and_then(|()| self.call(span, call)),
            NewClass(new) => return self.new_class(span, new),
            Field(base, _) | Length(base) | Slice(base @ Expr(&ExprData { kind: ArrayLiteral(_), .. }), None) => {
                return self.temporary(base);
            }
            Cast(operand) if expr.ty.is_void() => return self.temporary(operand),
            Cast(operand) if expr.ty.array_length().is_some() => return self.borrowed(operand),
            Comma(first, second) => return self.temporary(first).and_then(|()| self.expr(second)),
            Compare(_, left, right) => return self.borrowed(left).and_then(|()| self.borrowed(right)),
            Declare(var, value) => return self.initializer(var, value).and_then(|()| self.variable(var)),
            Delegate { func, .. } if matches!(self.sema.func_state(func).generated, Some(Generated::Given)) => {
                self.inner_code(span, func)?
            }
            Conditional(&[test, then, otherwise]) if matches!(test.kind, ExprKind::IsCompileTime) => {
                return self.excusing(Storage::NOGC, |walk| walk.expr(then)).and_then(|()| self.expr(otherwise));
            }
            Throw(thrown) => return self.throw(span, thrown),
            Copy(source) => self.copy(span, source.ty, expr.ty)?,
            ArrayFill(source) if source.is_lvalue() => self.copy(span, source.ty, source.ty)?,
            Destroy(place) => self.destroy(span, place.ty)?,
            Postblit(place) => self.postblit(span, Some(place.ty))?,
            SetLength(slice, _) => {
                self.excusing(Storage::INFERABLE - Storage::PURE, |walk| walk.postblit(span, slice.ty.element()))?
            }
            AssocSlot(&(_, key, _)) => self.destroy(span, key.ty)?,
            Append(..) | Concat(_) => self.postblit(span, expr.ty.element())?,
            SliceCopy(target, _, store) | SliceFill(target, _, store) => {
                self.postblit(span, target.ty.element())?;
                target
                    .ty
                    .element()
                    .filter(|_| store == Store::Assign)
                    .map_or(Ok(()), |element| self.destroy(span, element))?;
            }
            _ => {}
        }
        let mut outcome = Ok(());
        expr.for_each_operand(&mut |operand| outcome = outcome.and_then(|()| self.expr(operand)));
        outcome
    }

    fn allocates(&self, expr: Expr) -> bool {
        use ExprKind::*;
        match expr.kind {
            ArrayLiteral(elements) => !elements.is_empty() && (expr.ty.is_slice() || expr.ty.pointee().is_some()),
            NewClass(new) => matches!(new.place, Allocation::Heap),
            NewValue(_, place) => place.is_none(),
            NewArray(_) | NewAssoc | AssocLiteral(_) | AssocSlot(_) | AssocRemove(..) | Append(..) | Concat(_)
            | SetLength(..) => true,
            _ => false,
        }
    }

    /// A global that can hold nothing that changes is as good as a constant.
    fn global(&mut self, span: Span, var: Var) -> Checked<()> {
        let ty = var.ty();
        if !self.at_stake().contains(Storage::PURE)
            || ty.qualifiers.contains(Qualifiers::IMMUTABLE)
            || var.name.as_str().starts_with("__critsec")
        {
            return Ok(());
        }
        let is_fixed = ty.qualifiers.contains(Qualifiers::CONST) && !self.leads_to_mutable(ty)?;
        let is_empty = ty
            .as_struct()
            .filter(|&it| !it.is_opaque && !self.sema.is_incomplete(it))
            .map_or(Ok(false), |it| self.sema.fields(it).map(<[_]>::is_empty))?;
        if !is_fixed && !is_empty {
            self.rule_out(span, Storage::PURE, Cause::Global(var));
        }
        Ok(())
    }

    fn leads_to_mutable(&mut self, ty: Type) -> Checked<bool> {
        let is_immutable = ty.innermost().next().is_some_and(|next| next.qualifiers.contains(Qualifiers::IMMUTABLE));
        Ok(!is_immutable && self.sema.holds_pointers(ty)?)
    }

    fn call(&mut self, span: Span, call: &Call) -> Checked<()> {
        match call.callee {
            Callee::Direct(func, None) => self.callee(span, func)?,
            Callee::Direct(func, Some(this)) | Callee::Virtual(func, this) => {
                self.temporary(this)?;
                self.callee(span, func)?;
            }
            Callee::Indirect(target) => {
                self.expr(target)?;
                self.signature(span, call.signature(), None);
            }
        }
        let signature = call.signature();
        let hidden = usize::from(signature.is_d_variadic());
        for (index, &argument) in call.arguments.iter().enumerate().skip(hidden) {
            let is_packed = signature.variadic == Variadic::Typesafe && index + 1 == signature.params.len();
            match signature.params.get(index - hidden) {
                Some(param) if param.is_reference() => self.temporary(argument)?,
                Some(param) if is_packed || param.storage.intersects(Storage::SCOPE | Storage::IN) => {
                    self.borrowed(argument)?
                }
                _ => self.expr(argument)?,
            }
        }
        Ok(())
    }

    fn new_class(&mut self, span: Span, new: &NewClass) -> Checked<()> {
        let place = if let Allocation::At(address) = new.place { Some(address) } else { None };
        place
            .into_iter()
            .chain(new.contexts.iter().map(|context| context.1))
            .try_for_each(|operand| self.expr(operand))?;
        new.constructor.map_or(Ok(()), |call| self.call(span, call))
    }

    /// A `foreach` body or a `lazy` argument, which is written as part of this function. Whoever evaluates a `lazy`
    /// argument answers for its exceptions.
    fn inner_code(&mut self, span: Span, inner: Func) -> Checked<()> {
        let excused =
            if inner.name.as_str().starts_with("__foreachbody") { Storage::empty() } else { Storage::NOTHROW };
        self.excusing(excused, |walk| {
            let Some(body) = walk.sema.function_body(inner)? else { return Ok(()) };
            let (is_reachable, targets) = (walk.is_reachable, std::mem::take(&mut walk.targets));
            walk.body(inner, body)?;
            (walk.is_reachable, walk.targets) = (is_reachable, targets);
            walk.rule_out(
                span,
                walk.sema.func_state(inner).violated.get() - Storage::SAFE,
                walk.sema.call_cause(inner),
            );
            if walk.at_stake().contains(Storage::NOGC) && walk.sema.needs_closure(inner)? {
                walk.rule_out(span, Storage::NOGC, Cause::Closure);
            }
            Ok(())
        })
    }

    fn throw(&mut self, span: Span, thrown: Expr) -> Checked<()> {
        if self.at_stake().contains(Storage::NOTHROW) {
            let error = self.sema.object_class("Error", span)?;
            if !thrown.ty.as_class().is_some_and(|class| self.sema.is_derived(class, error)) {
                self.rule_out(span, Storage::NOTHROW, Cause::Throw);
            }
        }
        // Only what is thrown in the end counts, as in ldc2.
        self.excusing(Storage::NOTHROW, |walk| walk.expr(thrown))
    }
}
