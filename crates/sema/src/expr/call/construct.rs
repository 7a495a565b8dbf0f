//! `T(arguments)`, and constructors that call other constructors.

use super::Arguments;
use crate::prelude::*;

impl Sema {
    pub(crate) fn construct(&mut self, scope: Scope, span: Span, ty: Type, arguments: &[Expr]) -> Checked<Expr> {
        self.call(scope, span, Operand::Type(ty), arguments)
    }

    pub(crate) fn construct_with(
        &mut self,
        scope: Scope,
        span: Span,
        ty: Type,
        arguments: Arguments<'_>,
    ) -> Checked<Expr> {
        match (ty.base_kind(), arguments.values) {
            (TypeKind::Struct(aggregate), values)
                if ty.as_enum().is_none()
                    || values.len() > 1
                    || values.iter().any(|value| value.ty.as_struct() != Some(aggregate)) =>
            {
                let value = self.construct_struct(scope, span, aggregate, ty.base(), arguments)?;
                Ok(if ty.as_enum().is_some() { self.coerce(value, ty) } else { value })
            }
            (TypeKind::Class(class), _) => match self.find_member(class.into(), self.names.op_call)? {
                Some(op_call) => self.call_with(scope, span, self.entity_operand(op_call), arguments),
                None => fail!(self, span, "not-callable", "`{ty}` is a class, so it is made with `new`"),
            },
            (_, []) => self.init_expr(span, ty),
            (_, &[value]) => {
                let value = self.pass_value(scope, value, ty)?;
                Ok(if value.is_lvalue() { self.m.expr(span, ty, ExprKind::Cast(value)) } else { value })
            }
            _ => fail!(self, span, "too-many-initializers", "a `{ty}` is made from one value"),
        }
    }

    fn construct_struct(
        &mut self,
        scope: Scope,
        span: Span,
        aggregate: Aggregate,
        ty: Type,
        arguments: Arguments<'_>,
    ) -> Checked<Expr> {
        let op_call = self.find_member(aggregate.into(), self.names.op_call)?;
        let members = self.aggregate_scope(aggregate)?;
        let written = match self.own_member(members, self.names.constructor, false)? {
            Some(Entity::Symbol(symbol)) => Some(symbol),
            _ => None,
        };

        if let Some(symbol) = written.filter(|_| !arguments.values.is_empty()) {
            // Copy constructors and `@disable this();` leave the literal syntax in place.
            let special = self.special_members(aggregate)?;
            let is_special = |member: &Symbol| {
                member.as_func().is_some_and(|func| {
                    special.copy_constructors.contains(&func)
                        || func.has(Storage::DISABLE)
                            && func.ty.get().is_none_or(|_| func.signature().params.is_empty())
                })
            };
            let has_regular = !self.overloads(symbol)?.iter().all(is_special);
            let this = self.placeholder(span, ty, true);
            let callable = Callable { receiver: Receiver::This(this), ..Callable::of(symbol) };
            // A generated copy constructor is no member that a call could find.
            if let &[source] = arguments.values
                && source.ty.as_struct() == Some(aggregate)
                && source.is_lvalue()
                && !special.copy_constructors.is_empty()
                && self.best_candidate(scope, span, callable, arguments)?.is_none()
            {
                return self.initialize(scope, source, ty);
            }
            if has_regular || self.best_candidate(scope, span, callable, arguments)?.is_some() {
                let call = self.constructor_call(scope, span, symbol, ty, arguments)?;
                // The runtime constructs other people's nested structs where it has no frame to give them, as ldc2 lets it.
                let blank = match scope.module.is_runtime.get() {
                    true => self
                        .attempt(|sema| sema.blank_value(scope, span, ty))
                        .map_or_else(|| self.init_expr(span, ty), Ok)?,
                    false => self.blank_value(scope, span, ty)?,
                };
                return Ok(self.m.expr(span, ty, ExprKind::Constructed(blank, call)));
            }
        }
        if let Some(op_call) = op_call.filter(|_| written.is_none())
            && self.has_static_overload(op_call)?
        {
            return self.call_with(scope, span, self.entity_operand(op_call), arguments);
        }
        match arguments.values {
            [] if self.has_literal_default(scope, ty)? => {
                self.default_construct(scope, span, ty)?;
                self.complete_struct_literal(scope, span, ty, Vec::new())
            }
            [] => self.default_construct(scope, span, ty),

            _ => self.struct_literal(scope, span, aggregate, ty, arguments),
        }
    }

    pub(crate) fn has_static_overload(&mut self, member: Entity) -> Checked<bool> {
        let Entity::Symbol(symbol) = member else { return Ok(true) };
        Ok(self
            .overloads(symbol)?
            .iter()
            .any(|overload| overload.has(Storage::STATIC) || !matches!(overload.owner(), Some(Symbol::Aggregate(_)))))
    }

    fn struct_literal(
        &mut self,
        scope: Scope,
        span: Span,
        aggregate: Aggregate,
        ty: Type,
        arguments: Arguments<'_>,
    ) -> Checked<Expr> {
        let fields = self.fields(aggregate)?;
        let mut values = vec![None; fields.len()];
        let mut next = 0;
        for (place, &value) in arguments.values.iter().enumerate() {
            // `.tupleof` of a nested struct ends with its context, which the literal supplies itself.
            if next == fields.len()
                && arguments.name(place).is_none()
                && value.ty.pointee().is_some_and(Type::is_void)
                && self.context_field(aggregate)?.is_some()
            {
                continue;
            }
            let index = self.next_field(value.span, aggregate, arguments.name(place), &mut next)?;
            let field_type = self.m.qualify(fields[index].ty(), ty.qualifiers);
            let value = if field_type.array_length().is_some() {
                self.initialize(scope, value, field_type)?
            } else {
                self.pass_value(scope, value, field_type)?
            };
            if values[index].replace(value).is_some() {
                fail!(self, value.span, "bad-initializer", "`{}` is initialised twice", fields[index].name);
            }
        }
        self.complete_struct_literal(scope, span, ty, values)
    }

    /// The constructors that `new` chooses among: the class's own, or those of the nearest base that has any.
    pub(crate) fn class_constructor(&mut self, class: Aggregate) -> Checked<Option<Symbol>> {
        self.bases(class)?;
        for ancestor in class.lineage() {
            if let Some(Entity::Symbol(symbol)) = self.find_declared(ancestor.into(), self.names.constructor)? {
                return Ok(Some(symbol));
            }
        }
        Ok(None)
    }

    /// The call that constructs a `target`. It has no `this`.
    pub(crate) fn constructor_call(
        &mut self,
        scope: Scope,
        span: Span,
        constructors: Symbol,
        target: Type,
        arguments: Arguments<'_>,
    ) -> Checked<&'static Call> {
        let callable =
            Callable { receiver: Receiver::This(self.placeholder(span, target, true)), ..Callable::of(constructors) };
        let func = self.choose_overload(scope, span, callable, arguments)?;
        self.check_visible_overload(scope, span, constructors, func)?;
        if func.instance().is_none() || func.this_aggregate().is_some_and(|own| func.parent == Some(own.into())) {
            self.check_visible(scope, span, func.into())?;
        }
        self.use_function(scope, span, func)?;
        let (arguments, _) = self.pass_arguments(scope, span, func.signature(), None, arguments)?;
        let callee = Callee::Direct(func, None);
        let arguments = self.relax_arguments(scope, callee, arguments);
        Ok(self.m.alloc(Call { callee, arguments }))
    }

    /// `this(…)` or `super(…)` in a constructor.
    pub(super) fn check_delegation(
        &mut self,
        scope: Scope,
        span: Span,
        callee: &'static ast::Expr,
        written: &'static [ast::Argument],
    ) -> Checked<Expr> {
        let object = self.check_expr(scope, callee)?;
        let aggregate = object.ty.aggregate().expect("`this` is an aggregate");
        let arguments = self.check_arguments(scope, written)?;
        let Some(constructors) = self.class_constructor(aggregate)? else {
            fail!(self, span, "no-matching-function", "`{}` has no constructor", aggregate.name);
        };
        let &Call { callee: Callee::Direct(func, _), arguments } =
            self.constructor_call(scope, span, constructors, object.ty, arguments.view())?
        else {
            unreachable!("a constructor is called directly");
        };
        if !scope.is(ScopeFlags::NOT_RUN) {
            let state = self.func_state(scope.function.expect("this is in a constructor"));
            if !scope.module.is_runtime.get()
                && scope.body().is_some_and(|body| body.loop_depth.get() > 0 || body.is_after_label.get())
            {
                fail!(
                    self,
                    span,
                    "misplaced-constructor-call",
                    "a constructor cannot be called in a loop or after a label"
                );
            }
            if scope.function == Some(func) {
                fail!(self, span, "misplaced-constructor-call", "this constructor calls itself");
            }
            state.delegations.borrow_mut().push(span);
            if matches!(callee.kind, ast::ExprKind::This) {
                state.initialized_fields.borrow_mut().extend(self.fields(aggregate)?);
            }
        }
        let object = self.receiver_for(span, func, object)?;
        Ok(self.m.expr(
            span,
            object.ty,
            ExprKind::Call(self.m.alloc(Call { callee: Callee::Direct(func, Some(object)), arguments })),
        ))
    }
}
