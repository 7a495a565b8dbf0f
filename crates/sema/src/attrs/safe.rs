//! Operations that `@safe` code may not perform.

use martite_diagnostics::Severity;

use super::reason::Cause;
use super::written_attributes;
use crate::prelude::*;

/// What makes it unsafe to give a value any bits at all.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hazards {
    /// Its default value leaves a pointer uninitialised.
    pub void_pointers: bool,
    /// It holds a `bool` or a `@system` field.
    pub fragile_bits: bool,
    pub invariant: bool,
}

impl Sema {
    /// An error in a function that is written `@safe`. Any other function can no longer be inferred to be.
    pub(crate) fn unsafe_operation(&mut self, scope: Scope, span: Span, what: &'static str) -> Checked<()> {
        if scope.is(ScopeFlags::DEBUG) {
            return Ok(());
        }
        let Some(func) = scope.function else { return self.unsafe_initializer(scope, span, what) };
        let is_run = !scope.is(ScopeFlags::NOT_RUN);
        let host = scope.body().map_or(func, |body| body.host().func);
        if (is_run || scope.is(ScopeFlags::COMPILES)) && written_attributes(host).contains(Storage::SAFE) {
            fail!(self, span, "not-safe", "{what} is not allowed in the `@safe` function `{}`", host.name);
        }
        if is_run {
            self.note_unsafe(func, span, Cause::Operation(what));
        }
        Ok(())
    }

    /// A global pointer with an unsafe initialiser is `@system`, unless it says what it is.
    fn unsafe_initializer(&mut self, scope: Scope, span: Span, what: &'static str) -> Checked<()> {
        let Some(&Symbol::Var(var)) = self.log.running.last() else { return Ok(()) };
        if scope.is(ScopeFlags::UNEVALUATED)
            || scope.module.is_runtime.get()
            || var.ty.get().and_then(Type::pointee).is_none()
        {
            return Ok(());
        }
        if var.has(Storage::SAFE) && var.kind == VarKind::Global {
            fail!(
                self,
                span,
                "not-safe",
                "{what} is not allowed in the initialiser of the `@safe` variable `{}`",
                var.name
            );
        }
        if !var.has(Storage::SAFETY) && self.m.options.previews.contains(Previews::SYSTEM_VARIABLES) {
            var.add_storage(Storage::SYSTEM);
        }
        Ok(())
    }

    pub(crate) fn check_initializer_calls(&mut self, scope: Scope, value: Expr) -> Checked<()> {
        match value.kind {
            ExprKind::Call(&Call { callee: Callee::Direct(func, _), .. })
                if scope.function.is_none()
                    && value.ty.pointee().is_some()
                    && !self.complete_function_type(func)?.signature().is_some_and(is_callable_when_safe) =>
            {
                self.unsafe_initializer(scope, value.span, "calling a `@system` function")
            }
            _ => Ok(()),
        }
    }

    /// What `-preview=systemVariables` makes unsafe. Without it, `@safe` code is told that it will be.
    pub(crate) fn future_unsafe_operation(&mut self, scope: Scope, span: Span, what: &'static str) -> Checked<()> {
        if self.m.options.previews.contains(Previews::SYSTEM_VARIABLES) {
            return self.unsafe_operation(scope, span, what);
        }
        let is_checked = !scope.is(ScopeFlags::DEBUG | ScopeFlags::NOT_RUN) && !scope.module.is_runtime.get();
        if let Some(host) = scope.body().map(|body| body.host().func).filter(|_| is_checked) {
            if written_attributes(host).contains(Storage::SAFE) {
                self.warn(scope, Severity::Deprecation, span, "will-be-unsafe", format!("{what} will not be `@safe`"));
            } else {
                self.nesting(host).will_be_unsafe.set(true);
            }
        }
        Ok(())
    }

    /// `caller` calls a function that is inferred `@safe` only for now.
    pub(super) fn pass_on_future_unsafety(&mut self, caller: Func, span: Span, callee: Func) {
        if !self.nesting(callee).will_be_unsafe.get() || !callee.inferred.get().contains(Storage::SAFE) {
            return;
        }
        if written_attributes(caller).contains(Storage::SAFE) {
            let text = format!(
                "`{}` will not be inferred `@safe`, for what it does with fragile values",
                Symbol::from(callee)
            );
            self.warn(self.func_state(caller).origin.scope, Severity::Deprecation, span, "will-be-unsafe", text);
        } else if !Symbol::from(caller).module().is_runtime.get() {
            self.nesting(caller).will_be_unsafe.set(true);
        }
    }

    pub(crate) fn hazards_of(&mut self, ty: Type) -> Checked<Hazards> {
        let own = Hazards { fragile_bits: ty.innermost().is(Basic::Bool), ..Hazards::default() };
        let is_open = |aggregate: Aggregate| self.is_incomplete(aggregate);
        if ty.innermost().as_struct().is_some_and(is_open) {
            return Ok(own);
        }
        Ok(self.special_of(ty)?.map_or(own, |special| special.hazards))
    }

    pub(crate) fn add_field_hazards(
        &mut self,
        hazards: &mut Hazards,
        field: Var,
        has_initializer: bool,
    ) -> Checked<()> {
        let inner = self.hazards_of(field.ty())?;
        hazards.fragile_bits |= inner.fragile_bits || field.has(Storage::SYSTEM);
        hazards.invariant |= inner.invariant;
        hazards.void_pointers |= match field.is(VarFlags::VOID_INITIALIZED) {
            true => self.holds_pointers(field.ty())?,
            false => inner.void_pointers && !has_initializer,
        };
        Ok(())
    }

    /// `T variable = void;`
    pub(crate) fn check_void_initializer(&mut self, scope: Scope, span: Span, ty: Type) -> Checked<()> {
        let deeds = [
            "leaving a pointer uninitialised",
            "leaving a struct that has an invariant uninitialised",
            "leaving a `bool` or a `@system` field uninitialised",
        ];
        self.check_arbitrary_bits(scope, span, ty, deeds)
    }

    /// Notes that a `ty` may hold any bits. The texts say what is done, for each kind of type that this can harm.
    fn check_arbitrary_bits(
        &mut self,
        scope: Scope,
        span: Span,
        ty: Type,
        [pointer, invariant, fragile]: [&'static str; 3],
    ) -> Checked<()> {
        let hazards = self.hazards_of(ty)?;
        if self.holds_pointers(ty)? {
            self.unsafe_operation(scope, span, pointer)
        } else if hazards.invariant {
            self.unsafe_operation(scope, span, invariant)
        } else if hazards.fragile_bits {
            self.future_unsafe_operation(scope, span, fragile)
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(crate) fn check_system_variable(&mut self, scope: Scope, span: Span, var: Var) -> Checked<()> {
        match var.has(Storage::SYSTEM) {
            true => self.future_unsafe_operation(scope, span, "using a `@system` variable"),
            false => Ok(()),
        }
    }

    /// Any use of a field that shares its bytes with another.
    pub(crate) fn check_overlapped_use(&mut self, scope: Scope, span: Span, field: Var) -> Checked<()> {
        let deeds = [
            "using a pointer that overlaps another field",
            "using a struct that has an invariant and overlaps another field",
            "using a `bool` or a `@system` field that overlaps another",
        ];
        self.check_arbitrary_bits(scope, span, field.ty(), deeds)
    }

    /// Of the fields that `.tupleof` has listed since `first`, only those that `stmts` have kept are used.
    pub(crate) fn check_listed_overlaps(&mut self, scope: Scope, first: usize, stmts: &[Stmt]) -> Checked<()> {
        let listed = crate::stmt::body_of(scope).listed_overlaps.borrow_mut().split_off(first);
        for (span, field) in listed {
            let mut is_use =
                |part: Expr| part.span == span && matches!(part.kind, ExprKind::Field(_, used) if used == field);
            let mut is_used = false;
            stmts.iter().for_each(|stmt| stmt.for_each_expr(&mut |expr| is_used |= expr.any(&mut is_use)));
            if is_used {
                self.check_overlapped_use(scope, span, field)?;
            }
        }
        Ok(())
    }

    /// The place is written, or lent as mutable.
    pub(crate) fn check_safe_write(&mut self, scope: Scope, place: Expr) -> Checked<()> {
        let span = place.span;
        match place.kind {
            ExprKind::DelegateContext(_) => self.unsafe_operation(scope, span, "modifying a delegate's `.ptr`"),
            ExprKind::Paint(inner) if inner.is_lvalue() && !inner.ty.qualifiers.converts_to(place.ty.qualifiers) => {
                let host = scope
                    .body()
                    .map(|body| body.host().func)
                    .filter(|_| !scope.is(ScopeFlags::DEBUG | ScopeFlags::NOT_RUN));
                if host.is_some_and(|host| written_attributes(host).contains(Storage::SAFE)) {
                    let text = format!("modifying a `{}` through a cast will not be `@safe`", inner.ty);
                    self.warn(scope, Severity::Deprecation, span, "will-be-unsafe", text);
                }
                Ok(())
            }
            ExprKind::Field(_, field) => {
                self.check_aligned_pointers(scope, span, field)?;
                match field.is(VarFlags::OVERLAPPED) && self.overlaps_stricter_field(field)? {
                    true => {
                        self.unsafe_operation(scope, span, "modifying a field that overlaps one with other qualifiers")
                    }
                    false => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    /// The garbage collector sees only the pointers that are aligned.
    pub(crate) fn check_aligned_pointers(&mut self, scope: Scope, span: Span, field: Var) -> Checked<()> {
        let Some(Symbol::Aggregate(owner)) = field.owner() else { return Ok(()) };
        if field.extras().align.or(owner.extras().align).is_none()
            || self.is_incomplete(owner)
            || !self.holds_pointers(field.ty())?
        {
            return Ok(());
        }
        let (layout, word) = (self.layout_of(owner)?, self.m.options.target.pointer_size);
        if (layout.align >= word || owner.extras().align.is_none()) && field.offset.get().is_multiple_of(word.into()) {
            return Ok(());
        }
        self.unsafe_operation(scope, span, "storing a pointer in a misaligned field")
    }

    fn overlaps_stricter_field(&mut self, field: Var) -> Checked<bool> {
        let Some(owner) = field.owner().and_then(Symbol::as_aggregate).filter(|&owner| !self.is_incomplete(owner))
        else {
            return Ok(false);
        };
        let is_stricter =
            |other: &&Var| other.is(VarFlags::OVERLAPPED) && !other.ty().qualifiers.converts_to(field.ty().qualifiers);
        for &other in self.layout_of(owner)?.fields.iter().filter(is_stricter) {
            let (own, theirs) = (field.offset.get(), other.offset.get());
            if own < theirs + self.size_of(other.ty())? && theirs < own + self.size_of(field.ty())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A slice of a static array that a call returns dangles once the statement ends.
    pub(crate) fn check_stored_slice(&mut self, scope: Scope, value: Expr) {
        match value.kind {
            ExprKind::Paint(inner) => self.check_stored_slice(scope, inner),
            ExprKind::Cast(array @ Expr(&ExprData { kind: ExprKind::Call(_), .. }))
            | ExprKind::Slice(array @ Expr(&ExprData { kind: ExprKind::Call(_), .. }), _)
                if value.ty.is_slice()
                    && array.ty.array_length().is_some()
                    && !array.is_lvalue()
                    && !scope.is(ScopeFlags::NOT_RUN) =>
            {
                let text = format!("this keeps a slice of `{array}`, a temporary that ends with the statement");
                self.warn(scope, Severity::Deprecation, value.span, "escaping-reference", text);
            }
            _ => {}
        }
    }
}

fn is_callable_when_safe(signature: &Signature) -> bool {
    signature.attributes.intersects(Storage::SAFE | Storage::TRUSTED)
}
