//! `target = value`.

mod array;
mod compound;

use super::index::IndexUse;
use super::overload::Method;
use crate::prelude::*;

impl Sema {
    pub(super) fn check_assign(
        &mut self,
        scope: Scope,
        span: Span,
        target: &'static ast::Expr,
        value: &'static ast::Expr,
    ) -> Checked<Expr> {
        let operand = match target.without_parens().kind {
            ast::ExprKind::Index(base, arguments) => {
                match self.index_for(scope, span, base, arguments, IndexUse::Assign(None, value))? {
                    Ok(done) => return Ok(done),
                    Err(element) => element,
                }
            }

            ast::ExprKind::Dollar => fail!(self, target.span, "not-an-lvalue", "`$` cannot be modified"),
            _ => self.check_operand(scope, target)?,
        };
        let (value, operand) = (self.check_expr(scope, value)?, self.static_alias_this(operand).unwrap_or(operand));
        if let Some(callable) = operand.callable() {
            let functions: Vec<Func> =
                self.overloads(callable.symbol)?.into_iter().filter_map(Symbol::as_func).collect();
            let properties =
                functions.iter().filter(|&&func| self.is_written_with(func, ast::StorageClasses::PROPERTY)).count();
            if (1..functions.len()).contains(&properties) {
                fail!(self, span, "bad-property", "only some overloads of `{}` are `@property`", callable.symbol.name);
            }
            // `f = x` calls a setter; failing that, it assigns to what a getter returns.
            let mut values = Vec::new();
            self.expand_tuple(value, &mut values);
            if let Some(call) = self.attempt(|sema| sema.call(scope, span, operand, &values)) {
                return Ok(call);
            }
            let is_assignable = |getter: &Expr| getter.is_lvalue();
            let Some(getter) = self.attempt(|sema| sema.to_value(scope, target.span, operand)).filter(is_assignable)
            else {
                return self.call(scope, span, operand, &values);
            };
            return self.assign(scope, span, getter, value);
        }
        let target = self.to_value(scope, target.span, operand)?;
        self.assign(scope, span, target, value)
    }

    pub(crate) fn assign(&mut self, scope: Scope, span: Span, target: Expr, value: Expr) -> Checked<Expr> {
        match target.kind {
            ExprKind::Length(array) if array.ty.is_slice() => return self.set_length(scope, span, array, value),
            ExprKind::Slice(..) => return self.assign_slice(scope, span, target, value),
            _ if matches!(target.ty.kind, TypeKind::Tuple(_)) => {
                return self.assign_sequence(scope, span, target, value);
            }
            _ => {}
        }
        self.refuse_second_initialization(scope, target)?;

        if self.is_initialization(scope, target) {
            self.check_initialization_site(scope, target)?;
            let initial = self.initialize(scope, value, target.ty)?;
            self.check_stored_slice(scope, initial);
            return Ok(self.m.expr(span, target.ty, ExprKind::Construct(target, initial)));
        }
        if target.ty.aggregate().is_some()
            && let Some(result) = self.assign_aggregate(scope, span, target, value)?
        {
            return Ok(result);
        }
        if target.ty.is_void() {
            fail!(self, span, "not-an-lvalue", "`{target}` is `void`, and cannot be assigned");
        }
        let place = self.check_modifiable(scope, target)?;
        if self.has_fixed_field(target.ty)? && self.initialized_variable(scope, target).is_none() {
            fail!(
                self,
                span,
                "not-mutable",
                "a `{}` cannot be assigned, because it has a field that cannot be modified",
                target.ty
            );
        }

        // As in ldc2, a struct that needs no `opAssign` is assigned without its copy constructor.
        let copies_bits = value.is_lvalue()
            && self.direct_type_match(value.ty, target.ty) != Match::None
            && self.special_of(value.ty)?.is_some_and(|special| {
                !special.copy_constructors.is_empty() && special.postblit.or(special.destructor).is_none()
            });
        if target.ty.array_length().is_some() && !(copies_bits && value.ty.array_length().is_some()) {
            return self.assign_array(scope, span, place, value);
        }
        let value = if copies_bits { self.coerce(value, target.ty) } else { self.pass_value(scope, value, target.ty)? };
        self.check_stored_slice(scope, value);
        Ok(self.m.expr(span, target.ty, ExprKind::Assign(place, value)))
    }

    fn refuse_second_initialization(&mut self, scope: Scope, target: Expr) -> Checked<()> {
        if let (
            ExprKind::Field(_, whole)
            | ExprKind::AssocIndex(Expr(&ExprData { kind: ExprKind::Field(_, whole), .. }), _),
            false,
        ) = (target.kind, target.ty.is_mutable() || scope.module.is_runtime.get())
            && let Some((constructor, field)) = self.initialized_variable(scope, target)
            && field == whole
            && self.func_state(constructor).initialized_fields.borrow().contains(&field)
        {
            fail!(
                self,
                target.span,
                "not-mutable",
                "`{}` is `{}`, so it can be initialised only once",
                field.name,
                target.ty
            );
        }
        Ok(())
    }

    /// Whether this is the first value that a constructor gives to a field, or a static constructor to a global.
    pub(super) fn is_initialization(&mut self, scope: Scope, target: Expr) -> bool {
        let Some((constructor, var)) = self.initialized_variable(scope, target) else { return false };
        // A member of a union stands for all of it.
        let mut outer = target;
        while let ExprKind::Field(base @ Expr(&ExprData { kind: ExprKind::Field(..), .. }), _) = outer.kind
            && base.ty.as_struct().is_some_and(|own| own.kind == AggregateKind::Union)
        {
            outer = base;
        }
        let is_whole = matches!(outer.kind, ExprKind::Field(_, whole) | ExprKind::Var(whole) if whole == var);
        if !target.ty.is_mutable() || !is_whole {
            self.func_state(constructor)
                .initialized_fields
                .borrow_mut()
                .extend((var.kind == VarKind::Field && !scope.is(ScopeFlags::NOT_RUN)).then_some(var));
            return !target.ty.is_mutable() && !matches!(target.kind, ExprKind::AssocIndex(..));
        }
        let mut initialized = self.func_state(constructor).initialized_fields.borrow_mut();
        let is_first = !initialized.contains(&var);
        if is_first && !scope.is(ScopeFlags::NOT_RUN) {
            initialized.push(var);
        }
        drop(initialized);
        is_first
            && scope.function == Some(constructor)
            && (scope.body().is_none_or(|body| body.loop_depth.get() == 0)
                || self.needs_initialization(var) == Ok(true))
    }

    pub(crate) fn has_fixed_field(&mut self, ty: Type) -> Checked<bool> {
        let Some(aggregate) = ty.innermost().as_struct() else { return Ok(false) };
        let fields = self.fields(aggregate)?;
        let has_mutable_overlap = fields.iter().any(|field| field.is(VarFlags::OVERLAPPED) && field.ty().is_mutable());
        for field in fields.iter().filter(|field| !(has_mutable_overlap && field.is(VarFlags::OVERLAPPED))) {
            if !field.ty().is_mutable() || self.has_fixed_field(field.ty())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `opAssign` and `alias this`. `None` leaves it to copying the bits.
    fn assign_aggregate(&mut self, scope: Scope, span: Span, target: Expr, value: Expr) -> Checked<Option<Expr>> {
        let is_class = target.ty.as_class().is_some();
        let converts = |sema: &mut Self| {
            value.ty.aggregate() == target.ty.aggregate() || sema.expr_converts(scope, value, target.ty) != Match::None
        };
        if is_class && converts(self) {
            return Ok(None);
        }
        let has_method = self.has_operator(target.ty, "opAssign")?;
        if let (ExprKind::AssocIndex(array, key), false) = (target.kind, is_class)
            && (has_method || !converts(self))
        {
            return self.assign_assoc_struct(scope, span, target, array, key, value).map(Some);
        }
        let is_same = value.ty.aggregate() == target.ty.aggregate();
        if let Some(aggregate) = target.ty.as_struct().filter(|_| is_same && has_method)
            && self.alias_this_name(aggregate)?.is_some()
            && self.identity_assignment(aggregate)?.is_none()
            && self.direct_type_match(value.ty, target.ty) != Match::None
        {
            // A struct is not assigned from itself by way of `alias this`.
            return Ok(None);
        }
        // With nothing to destroy or to copy, a shared struct needs no `opAssign`, which it could not call.
        if is_same
            && !value.is_lvalue()
            && target.ty.qualifiers == martite_model::Qualifiers::SHARED
            && let Some(aggregate) = target.ty.as_struct()
            && self.special_members(aggregate)?.destructor.is_none()
            && self.identity_assignment(aggregate)?.is_some_and(|method| method.kind == FuncKind::Generated)
        {
            return Ok(None);
        }
        let method = Method { this: target, name: "opAssign", op: None, arguments: &[value] };
        if has_method && let Some(call) = self.try_operator(scope, span, method)? {
            return Ok(Some(call));
        }
        if !is_same && target.ty.as_enum().is_none() && (has_method || !converts(self)) {
            let forwarded = self.try_forwarded(
                scope,
                span,
                [target, value],
                ["opAssign", "opAssignRight"],
                |sema, target, value| sema.assign(scope, span, target, value),
            )?;
            if forwarded.is_some() {
                return self.check_forwarded_assignment(scope, span, target).map(|()| forwarded);
            }
            if let Some(name) = target.ty.aggregate().map(|own| self.alias_this_name(own)).transpose()?.flatten()
                && let Some(setter) = self
                    .attempt(|sema| sema.member(scope, span, Operand::Value(target), name))
                    .and_then(Operand::callable)
                && let Some(call) = self.try_call(scope, span, setter, super::Arguments::positional(&[value]))?
            {
                return Ok(Some(call));
            }
        }
        let has_identity = has_method
            && !is_class
            && self.identity_assignment(target.ty.aggregate().expect("it is a struct"))?.is_some();
        if has_identity || has_method && !converts(self) {
            self.call_operator(scope, span, method).map(Some)
        } else {
            Ok(None)
        }
    }

    /// `aa[key] = value` assigns to a struct that is there, and constructs one that is not.
    fn assign_assoc_struct(
        &mut self,
        scope: Scope,
        span: Span,
        target: Expr,
        array: Expr,
        key: Expr,
        value: Expr,
    ) -> Checked<Expr> {
        let (ty, void) = (target.ty, self.m.void());
        let (written, (prefix, value)) = (value, self.evaluate_early(scope, value));
        let (found, slot) = (
            self.temporary(scope, span, self.m.bool(), Storage::empty()),
            self.temporary(scope, span, ty, Storage::REF),
        );
        let array = self.check_modifiable(scope, array)?;
        let lookup = self.m.expr(span, ty, ExprKind::AssocSlot(self.m.alloc((array, key, Some(found)))));
        let prefix = self.after(prefix, self.m.expr(span, void, ExprKind::Declare(found, self.bool_expr(span, false))));
        let prefix = self.after(Some(prefix), self.m.expr(span, void, ExprKind::Declare(slot, lookup)));
        let place = self.local_expr(span, slot);
        let initial = self.attempt(|sema| sema.initialize(scope, value, ty));
        let assigned = match (self.attempt(|sema| sema.assign(scope, span, place, value)), initial) {
            (Some(assigned), _) => assigned,
            (None, Some(initial)) if value.ty.as_struct() != ty.as_struct() => {
                self.assign(scope, span, place, initial)?
            }
            (None, _) => self.assign(scope, span, place, value)?,
        };
        let Some(initial) = initial else {
            if let Some(aggregate) = ty.as_struct()
                && !self.has_operator(ty, "opAssign")?
                && self.fields(aggregate)?.len() > 1
            {
                let text = format!("through `alias this`, this would set only a part of a new `{ty}`; name the member");
                self.warn(scope, martite_diagnostics::Severity::Deprecation, span, "partial-initialization", text);
            }
            // Nothing can make the struct, so it must be there.
            let assigned = self.assign(scope, span, place, written)?;
            return Ok(self.after(Some(self.m.expr(span, void, ExprKind::Declare(slot, target))), assigned));
        };
        let branches = [assigned, self.m.expr(span, ty, ExprKind::Construct(place, initial))]
            .map(|branch| self.coerce(branch, void));
        let choice = self.m.expr(
            span,
            void,
            ExprKind::Conditional(self.m.alloc([self.local_expr(span, found), branches[0], branches[1]])),
        );
        Ok(self.after(Some(self.after(Some(prefix), choice)), place))
    }

    fn assign_sequence(&mut self, scope: Scope, span: Span, target: Expr, value: Expr) -> Checked<Expr> {
        let value = if self.split_tuple(value).is_some() {
            value
        } else {
            self.alias_this_tuple(scope, value).unwrap_or(value)
        };
        let (Some((first, targets)), Some((second, values))) = (self.split_tuple(target), self.split_tuple(value))
        else {
            fail!(self, span, "cannot-convert", "a `{}` cannot be assigned to a sequence", value.ty);
        };
        if targets.len() != values.len() {
            fail!(
                self,
                span,
                "sequence-length",
                "{} values cannot be assigned to {} targets",
                values.len(),
                targets.len()
            );
        }
        let assignments = targets
            .iter()
            .zip(values)
            .map(|(&target, &value)| self.assign(scope, span, target, value))
            .collect::<Checked<Vec<_>>>()?;
        Ok(self.after(first, self.after(second, self.tuple_expr(span, &assignments))))
    }
}
