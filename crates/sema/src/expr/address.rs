//! `&operand`, and the types of functions.

use crate::prelude::*;

impl Sema {
    pub(super) fn address_of(&mut self, scope: Scope, span: Span, operand: Operand) -> Checked<Expr> {
        match operand.callable() {
            Some(Callable { symbol: Symbol::Func(func), .. })
                if self.is_literal(func) && func.instance().is_none_or(|instance| !instance.template.is_literal) =>
            {
                fail!(self, span, "not-an-lvalue", "a function literal has no address; it is one already")
            }
            // Reflection may ask for the type of what cannot be called.
            Some(Callable { symbol: Symbol::Func(func), receiver: Receiver::None, .. })
                if func.has(Storage::DISABLE) && scope.is(ScopeFlags::UNEVALUATED) =>
            {
                let ty = self.signature_type(func)?;
                Ok(self.placeholder(span, self.m.pointer_to(ty), false))
            }
            Some(callable) if !matches!(callable.receiver, Receiver::Ufcs(_)) => {
                self.callable_address(scope, span, callable)
            }
            _ => {
                let is_static_field = matches!(operand, Operand::Symbol(Symbol::Var(var)) if var.kind == VarKind::Field)
                    && scope.is(ScopeFlags::COMPILE_TIME)
                    && !scope.is(ScopeFlags::UNEVALUATED);
                if let Operand::Symbol(Symbol::Var(field)) = operand
                    && let Some(owner) =
                        field.owner().and_then(Symbol::as_aggregate).filter(|_| field.kind == VarKind::Field)
                    && self.this_for(scope, span, owner)?.is_none()
                    && !self
                        .enclosing_this_type(scope)
                        .and_then(Type::aggregate)
                        .is_some_and(|own| own.derives_from(owner))
                {
                    fail!(
                        self,
                        span,
                        "needs-this",
                        "`{}` has an address only in an instance of `{}`",
                        field.name,
                        owner.name
                    );
                }
                let value = match operand {
                    Operand::Symbol(Symbol::Var(var)) if var.has(Storage::LAZY) => {
                        if !self.enforces_scope(scope.module) {
                            self.unsafe_operation(scope, span, "taking the address of a `lazy` parameter")?;
                        }
                        return self.var_expr(scope, span, var);
                    }
                    _ => self.to_value(
                        if is_static_field { scope.without(ScopeFlags::COMPILE_TIME) } else { scope },
                        span,
                        operand,
                    )?,
                };
                self.value_address(scope, span, value)
            }
        }
    }

    pub(super) fn value_address(&mut self, scope: Scope, span: Span, value: Expr) -> Checked<Expr> {
        if !value.is_lvalue()
            && !matches!(
                value.kind,
                ExprKind::Field(Expr(ExprData { kind: ExprKind::Constructed(..) | ExprKind::Call(_), .. }), _)
            )
            || matches!(value.kind, ExprKind::Field(_, field) if field.bit_field.get().is_some())
        {
            fail!(self, span, "not-an-lvalue", "`{value}` has no address, because it is not an lvalue");
        }
        let mut root = value;
        while let ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Paint(base) = root.kind
            && (base.ty.as_struct().is_some()
                || base.ty.array_length().is_some()
                || matches!(root.kind, ExprKind::Paint(_)))
        {
            root = base;
        }
        let is_local = matches!(root.kind, ExprKind::Var(var) if var.is_automatic() && !var.is(VarFlags::TEMPORARY) && !var.is(VarFlags::THIS) && (!var.is_reference() || std::ptr::eq(root.0, value.0)));
        if is_local && !self.enforces_scope(scope.module) {
            self.unsafe_operation(scope, span, "taking the address of a local")?;
        }
        self.note_lent(scope, value)?;
        if value.ty.is_mutable() {
            self.check_safe_write(scope, value)?;
        }
        let pointer = self.m.pointer_to(value.ty);
        Ok(match value.kind {
            ExprKind::Deref(operand) => self.paint(operand, pointer),
            _ => self.m.expr(span, pointer, ExprKind::AddressOf(value)),
        })
    }

    fn callable_address(&mut self, scope: Scope, span: Span, callable: Callable) -> Checked<Expr> {
        let symbol = match callable.explicit {
            Some(arguments) => match self.instantiate_uncalled(scope, span, callable.symbol, arguments)? {
                Entity::Symbol(symbol) => symbol,
                other => fail!(self, span, "not-an-lvalue", "`{other}` has no address"),
            },
            None => callable.symbol,
        };
        let functions: SmallVec<[Func; 4]> = self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func).collect();
        let Some(&first) = functions.first() else {
            return match symbol {
                Symbol::Var(_) => self.address_of(scope, span, Operand::Symbol(symbol)),
                _ => fail!(self, span, "not-an-lvalue", "`{symbol}` is a template, and has no address"),
            };
        };
        let this = match (callable.this(), functions.iter().find_map(|func| func.this_aggregate())) {
            (None, Some(aggregate)) => self.this_for(scope, span, aggregate)?,
            (this, _) => this,
        };
        if functions.len() > 1 && !callable.is_direct {
            return Ok(self.m.expr(span, self.m.void(), ExprKind::Unresolved(self.m.alloc((symbol, this)))));
        }
        self.function_address(scope, span, first, this, callable.is_direct)
    }

    fn function_address(
        &mut self,
        scope: Scope,
        span: Span,
        func: Func,
        this: Option<Expr>,
        is_direct: bool,
    ) -> Checked<Expr> {
        let Some(this) = this.filter(|_| func.this_aggregate().is_some()) else {
            // An instance that has become a method through its argument is no member, so it has no plain address.
            if let Some(aggregate) = func.this_aggregate()
                && func.parent.map(crate::decl::lexical_owner) != Some(aggregate.into())
                && !scope.is(ScopeFlags::NOT_RUN)
            {
                fail!(self, span, "needs-this", "`{}` needs an instance of `{}`", func.name, aggregate.name);
            }
            if func.this_aggregate().is_some() && scope.function.is_some() {
                self.unsafe_operation(scope, span, "taking the address of a method without an object")?;
            }
            let effect = this.filter(|&this| !super::value::is_repeatable(this) && !scope.is(ScopeFlags::NOT_RUN));
            return self.function_value(scope, span, func).map(|address| self.after(effect, address));
        };
        self.use_function(scope, span, func)?;
        let ty = self.complete_function_type(func)?;
        let ty = self.with_inferred_escapes(func, ty);
        let signature = *func.signature();
        if self.match_this(&signature, this.ty.qualifiers) == Match::None {
            fail!(self, span, "wrong-this", "`{}` cannot be called on a `{}`", func.name, this.ty);
        }
        let (this, is_virtual) = (self.receiver_for(span, func, this)?, !is_direct && self.is_dispatched(func));
        Ok(self.m.expr(span, self.m.delegate_of(ty), ExprKind::Delegate { func, this: Some(this), is_virtual }))
    }

    /// `&f` where nothing says which overload is meant: the first that the object can call.
    pub(crate) fn first_overload_address(
        &mut self,
        scope: Scope,
        span: Span,
        symbol: Symbol,
        this: Option<Expr>,
    ) -> Checked<Expr> {
        let mut best: Option<(Match, Func)> = None;
        for func in self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func) {
            let signature = self.declared_signature(func)?;
            let level = this
                .filter(|_| func.this_aggregate().is_some())
                .map_or(Match::Exact, |this| self.match_this(signature, this.ty.qualifiers));
            if best.is_none_or(|best| level > best.0) {
                best = Some((level, func));
            }
        }
        self.function_address(scope, span, best.expect("the set has functions").1, this, false)
    }

    pub(super) fn overload_for(
        &mut self,
        scope: Scope,
        span: Span,
        symbol: Symbol,
        this: Option<Expr>,
        to: Type,
    ) -> Checked<(Match, Expr)> {
        let mut best: Option<(Match, Expr)> = None;
        for func in self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func) {
            let Some(address) = self.attempt(|sema| sema.function_address(scope, span, func, this, false)) else {
                continue;
            };
            let level = self.type_converts(address.ty, to);
            if level > best.map_or(Match::None, |best| best.0) {
                best = Some((level, address));
            }
        }
        best.ok_or_else(|| error!(self, span, "cannot-convert", "no overload of `{}` is a `{to}`", symbol.name))
    }

    /// `typeof(f)`: a property's result, or else the function's own type.
    pub(crate) fn callable_type(&mut self, scope: Scope, span: Span, callable: Callable) -> Checked<Type> {
        let members = self.overloads(callable.symbol)?;
        let operand = self.callable_operand(callable);
        let is_property = members.iter().any(|&member| match member {
            Symbol::Template(template) => {
                member.has(Storage::PROPERTY)
                    || self.template_state(template).syntax.members.iter().any(|decl| {
                        matches!(decl.kind, ast::DeclKind::Function(function) if function.name == template.name)
                            && decl.attrs.storage.contains(ast::StorageClasses::PROPERTY)
                    })
                    || self
                        .eponymous_functions(template)
                        .iter()
                        .any(|function| function.signature.attrs.storage.contains(ast::StorageClasses::PROPERTY))
            }
            _ => member.has(Storage::PROPERTY),
        });
        if matches!(callable.receiver, Receiver::Ufcs(_)) {
            return Ok(self.to_value(scope, span, operand)?.ty);
        }
        if is_property && let Some(value) = self.attempt(|sema| sema.to_value(scope, span, operand)) {
            return Ok(value.ty);
        }
        let func = match callable.explicit {
            Some(arguments) => match self.instantiate_uncalled(scope, span, callable.symbol, arguments)? {
                Entity::Symbol(Symbol::Func(func)) => Some(func),
                other => return self.operand_type(scope, span, self.entity_operand(other)),
            },
            None => members.into_iter().find_map(Symbol::as_func),
        };
        match func {
            Some(func) if self.is_literal(func) && matches!(operand, Operand::Symbol(_)) => {
                Ok(self.function_value(scope, span, func)?.ty)
            }
            Some(func)
                if is_property && self.declared_signature(func)?.params.iter().any(|param| param.default.is_none()) =>
            {
                Ok(self.to_value(scope, span, operand)?.ty)
            }
            Some(func) => {
                if func.instance().is_some() {
                    self.pending.push(Need::Body(func));
                }
                self.complete_function_type(func)
            }
            None => Ok(self.m.void()),
        }
    }
}
