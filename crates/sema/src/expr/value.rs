//! Using a value: passing it on, discarding it, evaluating it once, and modifying it.

use crate::prelude::*;

/// Whether the value lives on after the expression is used, so that passing it on makes a copy.
pub(super) fn is_stored(expr: Expr) -> bool {
    match expr.kind {
        ExprKind::Field(..) | ExprKind::Index(..) => true,
        ExprKind::Cast(slice) if slice.ty.is_slice() && expr.ty.array_length().is_some() => true,
        ExprKind::Paint(inner) | ExprKind::Comma(_, inner) => is_stored(inner),
        _ => expr.is_lvalue(),
    }
}

/// Whether evaluating the expression again gives the same place or value, and does nothing.
pub(crate) fn is_repeatable(expr: Expr) -> bool {
    match expr.kind {
        ExprKind::Var(var) => !var.has(Storage::LAZY),
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Null
        | ExprKind::String(_)
        | ExprKind::Init
        | ExprKind::TypeInfo(_) => true,
        ExprKind::Field(base, _) | ExprKind::Paint(base) | ExprKind::Deref(base) | ExprKind::Length(base) => {
            is_repeatable(base)
        }
        ExprKind::StructLiteral(_) => is_constant(expr),
        _ => false,
    }
}

impl Sema {
    /// `value` as an argument, an element or a result of type `ty`.
    pub(crate) fn pass_value(&mut self, scope: Scope, value: Expr, ty: Type) -> Checked<Expr> {
        if ty.innermost().as_struct().is_none() {
            return self.convert(scope, value, ty);
        }
        // A copy constructor decides for itself which qualifiers it can go between.
        let is_same_struct = self.m.unqualified(value.ty) == self.m.unqualified(ty);
        let has_constructor = is_same_struct
            && is_stored(value)
            && self
                .special_of(ty)?
                .is_some_and(|special| special.postblit.is_none() && !special.copy_constructors.is_empty());
        let source = if has_constructor { value } else { self.convert(scope, value, ty)? };
        if !is_stored(source) {
            return Ok(source);
        }
        if self.use_copier(scope, value.span, source.ty, ty)? {
            return Ok(self.m.expr(value.span, ty, ExprKind::Copy(source)));
        }
        Ok(source)
    }

    /// Checks that a `from` can be copied into a `to`, and says whether that runs code.
    pub(crate) fn use_copier(&mut self, scope: Scope, span: Span, from: Type, to: Type) -> Checked<bool> {
        let Some(Copier::Postblit(func) | Copier::Constructor(func)) = self.find_copier(span, from, to)? else {
            return Ok(false);
        };
        self.use_function(scope, span, func).map(|_| true)
    }

    /// An expression whose value is not used.
    pub(crate) fn discard(&mut self, value: Expr) -> Checked<Expr> {
        if let Some((prefix, values)) = self.split_tuple(value) {
            let nothing = self.m.expr(value.span, self.m.void(), ExprKind::Cast(self.bool_expr(value.span, false)));
            let all = values
                .iter()
                .try_fold(prefix, |before, &value| self.discard(value).map(|value| Some(self.after(before, value))))?;
            return Ok(all.unwrap_or(nothing));
        }
        self.settle(value)
    }

    /// Gives a function whose type waits for its context the type that it has with none.
    pub(crate) fn settle(&mut self, value: Expr) -> Checked<Expr> {
        match value.kind {
            ExprKind::Unresolved(&(symbol @ Symbol::Overloads(_), this)) => {
                let scope = self.object_scope()?;
                self.first_overload_address(scope, value.span, symbol, this)
            }
            ExprKind::Unresolved(_) => fail!(
                self,
                value.span,
                "cannot-infer",
                "nothing here says what the types of this literal's parameters are"
            ),
            ExprKind::ArrayLiteral(&[first, ..]) if first.ty.is_void() => self.settle(first).and(Ok(value)),
            ExprKind::Binary(..) | ExprKind::Unary(..) if self.is_array_operation(value) => {
                fail!(
                    self,
                    value.span,
                    "bad-array-operation",
                    "an array operation needs a slice to store its result in"
                )
            }
            _ => Ok(value),
        }
    }

    /// What evaluates `value`, and an expression that stands for it from then on. An lvalue stays the same place.
    pub(crate) fn evaluate_once(&mut self, scope: Scope, value: Expr) -> (Option<Expr>, Expr) {
        if is_repeatable(value) {
            return (None, value);
        }
        let is_bit_field = matches!(value.kind, ExprKind::Field(_, field) if field.bit_field.get().is_some());
        let by_reference =
            value.is_lvalue() && !is_bit_field || is_stored(value) && value.ty.innermost().as_struct().is_some();
        let var =
            self.temporary(scope, value.span, value.ty, if by_reference { Storage::REF } else { Storage::empty() });
        (Some(self.m.expr(value.span, self.m.void(), ExprKind::Declare(var, value))), self.local_expr(value.span, var))
    }

    /// Like `evaluate_once`, for a value that is then used exactly once. An rvalue stays one.
    pub(crate) fn evaluate_early(&mut self, scope: Scope, value: Expr) -> (Option<Expr>, Expr) {
        if is_constant(value) || matches!(value.kind, ExprKind::Unresolved(_)) {
            return (None, value);
        }
        match self.evaluate_once(scope, value) {
            (Some(prefix), held @ Expr(&ExprData { kind: ExprKind::Var(var), .. })) if !var.is_reference() => {
                var.mark(VarFlags::NO_DESTROY);
                (Some(prefix), self.m.expr(value.span, value.ty, ExprKind::Move(held)))
            }
            other => other,
        }
    }

    /// The place that writing to `target` writes: an associative array gains the key if it lacks it.
    pub(crate) fn for_writing(&mut self, target: Expr) -> Expr {
        match target.kind {
            ExprKind::AssocIndex(array, key) => {
                let array = self.for_writing(array);
                self.m.expr(target.span, target.ty, ExprKind::AssocSlot(self.m.alloc((array, key, None))))
            }
            _ => target,
        }
    }

    pub(crate) fn check_modifiable(&mut self, scope: Scope, target: Expr) -> Checked<Expr> {
        let is_part_of_temporary = matches!(target.kind, ExprKind::Field(base, _) if scope.module.is_runtime.get() || !matches!(base.kind, ExprKind::StructLiteral(_) | ExprKind::Init));
        let mut whole = target;
        while let ExprKind::Field(base, _) = whole.kind
            && base.ty.as_struct().is_some()
        {
            whole = base;
        }
        if let ExprKind::Var(var) = whole.kind
            && var.kind == VarKind::Parameter
            && !scope.module.is_runtime.get()
            && !(var.is(VarFlags::THIS) && var.is_reference() && !std::ptr::eq(whole.0, target.0))
        {
            if var.is(VarFlags::THIS) && !var.is_reference() {
                fail!(self, target.span, "not-an-lvalue", "a class's `this` cannot be modified");
            }
            let is_in_own_contract = |jumps: &crate::stmt::Jumps| jumps.is_contract_of(var.owner());
            if scope.chain().filter_map(Scope::jumps).any(is_in_own_contract) {
                fail!(self, target.span, "not-mutable", "a contract cannot modify the parameter `{target}`");
            }
        }
        let is_in_literal =
            matches!(target.kind, ExprKind::AssocIndex(Expr(ExprData { kind: ExprKind::AssocLiteral(_), .. }), _));
        if !target.is_lvalue() && !is_part_of_temporary || is_in_literal || target.ty.is_function() {
            fail!(self, target.span, "not-an-lvalue", "`{target}` cannot be modified, because it is not an lvalue");
        }
        if !target.ty.is_mutable() && self.initialized_variable(scope, target).is_none() {
            fail!(self, target.span, "not-mutable", "`{target}` cannot be modified, because it is `{}`", target.ty);
        }
        self.check_safe_write(scope, target)?;
        self.check_initialization_site(scope, target)?;
        Ok(self.for_writing(target))
    }

    /// The field or global that `target` is part of, if this code is the constructor that gives it its value.
    pub(crate) fn initialized_variable(&self, scope: Scope, target: Expr) -> Option<(Func, Var)> {
        let is_written = |func: &Func| self.func_state(*func).syntax.is_some();
        let function = std::iter::successors(scope.function, |func| func.owner()?.as_func()).find(is_written)?;
        match target.kind {
            ExprKind::Field(base, field) => {
                let base = if let ExprKind::Cast(inner) | ExprKind::Paint(inner) = base.kind { inner } else { base };
                let is_this =
                    matches!(base.kind, ExprKind::Var(this) if Some(this) == self.func_state(function).this.get());
                if is_this {
                    let is_own = function.kind == FuncKind::Constructor
                        && field.owner() == function.this_aggregate().map(Symbol::from);
                    return is_own.then_some((function, field));
                }
                // A struct that has no default value cannot be initialised piecemeal.
                let needs_whole = |own: &Aggregate| {
                    own.kind == AggregateKind::Struct
                        && self
                            .aggregate_state(*own)
                            .special
                            .get()
                            .is_some_and(|special| special.disables_default_construction)
                };
                base.ty.as_struct().filter(|own| !needs_whole(own)).and_then(|_| self.initialized_variable(scope, base))
            }
            ExprKind::Var(var) if var.kind == VarKind::Global => {
                let is_constructor =
                    matches!(function.kind, FuncKind::StaticConstructor | FuncKind::SharedStaticConstructor)
                        || function.extras().crt_constructor.is_some();
                let has_value = self
                    .var_state(var)
                    .is_some_and(|state| matches!(state.syntax, VarSyntax::Declared(syntax) if syntax.init.is_some()))
                    && !var.is(VarFlags::VOID_INITIALIZED);
                (is_constructor && !has_value && Symbol::from(var).module() == scope.module).then_some((function, var))
            }
            ExprKind::Index(base, _) | ExprKind::Slice(base, _) if base.ty.array_length().is_some() => {
                self.initialized_variable(scope, base)
            }
            ExprKind::AssocIndex(base, _)
            | ExprKind::Deref(Expr(&ExprData { kind: ExprKind::AddressOf(base), .. })) => {
                self.initialized_variable(scope, base)
            }
            ExprKind::Slice(base, None) if function.kind != FuncKind::Constructor && base.ty.is_slice() => {
                self.initialized_variable(scope, base)
            }
            ExprKind::Index(Expr(&ExprData { kind: ExprKind::Slice(whole, None), .. }), _)
            | ExprKind::Slice(Expr(&ExprData { kind: ExprKind::Slice(whole, None), .. }), _)
                if whole.ty.array_length().is_some() =>
            {
                self.initialized_variable(scope, whole)
            }
            _ => None,
        }
    }

    /// A constructor may leave a field that has no default value to whatever it hands its address to.
    pub(super) fn note_lent(&mut self, scope: Scope, place: Expr) -> Checked<()> {
        if matches!(place.kind, ExprKind::Field(..))
            && !scope.is(ScopeFlags::NOT_RUN)
            && let Some((constructor, field)) = self.initialized_variable(scope, place)
            && self.needs_initialization(field)?
        {
            self.func_state(constructor).initialized_fields.borrow_mut().push(field);
        }
        Ok(())
    }

    /// As `settle`, where the value must have one meaning.
    pub(crate) fn settle_alone(&mut self, value: Expr) -> Checked<Expr> {
        if let ExprKind::Unresolved(&(symbol @ Symbol::Overloads(_), None)) = value.kind {
            let functions: Vec<Func> = self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func).collect();
            if functions.iter().filter(|func| func.has_body).count() > 1
                || functions.len() > 1
                    && functions.iter().all(|func| !func.has_body && func.linkage.get() == Linkage::D)
            {
                fail!(
                    self,
                    value.span,
                    "cannot-infer",
                    "`{}` is overloaded, and nothing here says which one is meant",
                    symbol.name
                );
            }
        }
        self.settle(value)
    }
}
