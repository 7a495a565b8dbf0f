//! Calls: what is called, and with what.

mod arguments;
mod candidates;
mod construct;
mod inout;
mod rank;
mod refusal;

use super::member::Access;
use super::value::is_repeatable;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub values: &'a [Expr],
    /// One for each value, or none at all.
    pub names: &'a [Option<Name>],
    /// Whether the first is written before a dot.
    pub is_ufcs: bool,
}

#[derive(Default)]
pub(crate) struct ArgumentList {
    values: Vec<Expr>,
    names: Vec<Option<Name>>,
    is_ufcs: bool,
}

impl<'a> Arguments<'a> {
    pub(crate) fn positional(values: &'a [Expr]) -> Self {
        Self { values, names: &[], is_ufcs: false }
    }

    pub(crate) fn name(&self, index: usize) -> Option<Name> {
        self.names.get(index).copied().flatten()
    }
}

impl ArgumentList {
    pub(crate) fn view(&self) -> Arguments<'_> {
        Arguments { values: &self.values, names: &self.names, is_ufcs: self.is_ufcs }
    }
}

impl Sema {
    pub(crate) fn check_arguments(&mut self, scope: Scope, written: &'static [ast::Argument]) -> Checked<ArgumentList> {
        let mut list = ArgumentList { values: Vec::with_capacity(written.len()), ..ArgumentList::default() };
        let has_names = written.iter().any(|argument| argument.name.is_some());
        let mut effects = None;
        for (index, argument) in written.iter().enumerate() {
            let value = self
                .check_expr(scope, &argument.value)
                .and_then(|value| if self.is_array_operation(value) { self.settle(value) } else { Ok(value) });
            let Ok(value) = value else {
                return self.both(value, |sema| sema.check_arguments(scope, &written[index + 1..])).map(|both| both.1);
            };
            let start = list.values.len();
            match self.split_tuple(value) {
                Some((prefix, [])) => effects = prefix.map(|prefix| self.after(effects, prefix)).or(effects),
                _ => self.expand_tuple(self.after(effects.take(), value), &mut list.values),
            }
            if has_names {
                list.names.extend((start..list.values.len()).map(|index| argument.name.filter(|_| index == start)));
            }
        }
        Ok(list)
    }

    /// `first`, which may be a sequence, then `rest`.
    fn with_first(&self, first: Expr, rest: Arguments<'_>) -> ArgumentList {
        let mut list =
            ArgumentList { values: Vec::with_capacity(rest.values.len() + 1), names: Vec::new(), is_ufcs: true };
        self.expand_tuple(first, &mut list.values);
        if !rest.names.is_empty() {
            list.names = std::iter::repeat_n(None, list.values.len()).chain(rest.names.iter().copied()).collect();
        }
        list.values.extend(rest.values);
        list
    }

    pub(super) fn check_call(
        &mut self,
        scope: Scope,
        span: Span,
        callee: &'static ast::Expr,
        written: &'static [ast::Argument],
    ) -> Checked<Expr> {
        let access = match callee.kind {
            ast::ExprKind::This | ast::ExprKind::Super
                if scope.function.is_some_and(|func| func.kind == FuncKind::Constructor) =>
            {
                return self.check_delegation(scope, span, callee, written);
            }
            ast::ExprKind::Member(base, ident) => {
                let mut operand = self.check_base(scope, base, ident.name)?;
                if let ("remove", None, [key]) = (ident.name.as_str(), ident.args, written)
                    && !matches!(operand, Operand::Type(_) | Operand::Symbol(Symbol::Module(_) | Symbol::Instance(_)))
                    && let Some(value) = self.attempt(|sema| sema.to_value(scope, base.span, operand))
                {
                    if let Some(array) = self.assoc_receiver(scope, value, ident.name)? {
                        return self.remove_key(scope, span, array, &key.value);
                    }
                    operand = if operand.callable().is_some() { Operand::Value(value) } else { operand };
                }
                match self.access(scope, operand, ident)? {
                    Access::Member(Operand::Value(value))
                        if matches!(ident.name.as_str(), "init" | "min" | "max")
                            && is_constant(value)
                            && value.ty.signature().is_none()
                            && value.ty.aggregate().is_none()
                            && let Some(free) = self.free_access(scope, operand, ident)? =>
                    {
                        free
                    }
                    access => access,
                }
            }
            _ => Access::Member(self.check_operand(scope, callee)?),
        };
        let arguments = self.check_arguments(scope, written)?;
        let arguments = arguments.view();
        let target = match access {
            Access::Ufcs(first, target) => {
                return self.call_with(scope, span, target, self.with_first(first, arguments).view());
            }
            Access::Member(target) => target,
        };
        match (callee.kind, target.callable()) {
            // Inside a function template, its name means all its overloads again.
            (
                ast::ExprKind::Ident(ast::Ident { name, args: None, .. }),
                Some(Callable { symbol, receiver: Receiver::None, .. }),
            ) if self.is_own_instance(scope, symbol, *name)
                && let Some(templates) = self.lookup_template(scope, span, *name)?.and_then(Operand::callable) =>
            {
                match self.try_call(scope, span, templates, arguments)? {
                    Some(call) => Ok(call),
                    None => self
                        .attempt(|sema| sema.call_with(scope, span, target, arguments))
                        .ok_or_else(|| self.no_overload_matches(scope, span, templates, arguments)),
                }
            }
            // An `opDispatch` that cannot take the call leaves it to UFCS.
            (ast::ExprKind::Member(_, ident), Some(dispatched @ Callable { receiver: Receiver::This(this), .. }))
                if dispatched.symbol.name == self.names.op_dispatch && ident.name != self.names.op_dispatch =>
            {
                if let Some(call) = self.attempt_fully(|sema| sema.call_with(scope, span, target, arguments)) {
                    return Ok(call);
                }
                match self.lookup_ufcs(scope, span, ident.name)? {
                    Some(free) => {
                        let free = self.apply_written_arguments(scope, free, ident)?;
                        self.call_with(scope, span, free, self.with_first(this, arguments).view())
                    }
                    None => self.call_with(scope, span, target, arguments),
                }
            }
            _ => self.call_with(scope, span, target, arguments),
        }
    }

    /// The associative array that `value.name` would reach, through `alias this` if need be.
    fn assoc_receiver(&mut self, scope: Scope, value: Expr, name: Name) -> Checked<Option<Expr>> {
        for step in std::iter::once(value).chain(self.alias_this_chain(scope, value)) {
            match step.ty.base_kind() {
                TypeKind::Assoc { .. } => return Ok(Some(step)),
                TypeKind::Struct(own) | TypeKind::Class(own) if self.find_declared(own.into(), name)?.is_none() => {}
                _ => break,
            }
        }
        Ok(None)
    }

    fn remove_key(&mut self, scope: Scope, span: Span, array: Expr, key: &'static ast::Expr) -> Checked<Expr> {
        if !array.ty.is_mutable() {
            fail!(self, span, "not-mutable", "a key cannot be removed from a `{}`", array.ty);
        }
        let key = self.check_expr(scope, key)?;
        let key = self.assoc_key(scope, array.ty, key)?;
        Ok(self.m.expr(span, self.m.bool(), ExprKind::AssocRemove(array, key)))
    }

    pub(crate) fn is_own_instance(&self, scope: Scope, symbol: Symbol, name: Name) -> bool {
        let Some(instance) = self
            .instance_of(Entity::Symbol(symbol))
            .filter(|instance| instance.name == name && matches!(symbol, Symbol::Func(_)))
        else {
            return false;
        };
        scope.owner.ancestors().any(|outer| outer == instance.into())
    }

    pub(crate) fn call(&mut self, scope: Scope, span: Span, callee: Operand, arguments: &[Expr]) -> Checked<Expr> {
        if arguments.iter().all(|argument| !matches!(argument.ty.kind, TypeKind::Tuple(_))) {
            return self.call_with(scope, span, callee, Arguments::positional(arguments));
        }
        let mut values = Vec::new();
        arguments.iter().for_each(|&argument| self.expand_tuple(argument, &mut values));
        self.call_with(scope, span, callee, Arguments::positional(&values))
    }

    pub(crate) fn call_method(
        &mut self,
        scope: Scope,
        span: Span,
        this: Expr,
        name: &str,
        template_arguments: Option<&[Entity]>,
        arguments: &[Expr],
    ) -> Checked<Expr> {
        let name = self.name(name);
        let mut method = self.member(scope, span, Operand::Value(this), name)?;
        if let Some(template_arguments) = template_arguments {
            method = self.with_template_arguments(scope, span, method, template_arguments)?;
        }
        self.call(scope, span, method, arguments)
    }

    pub(crate) fn call_with(
        &mut self,
        scope: Scope,
        span: Span,
        callee: Operand,
        arguments: Arguments<'_>,
    ) -> Checked<Expr> {
        let Some(callable) = callee.callable() else {
            return match callee {
                Operand::Type(ty) if ty.is_function() && scope.is(ScopeFlags::UNEVALUATED) => {
                    let pointer = self.placeholder(span, self.m.pointer_to(ty), false);
                    self.call_value(scope, span, pointer, arguments)
                }
                Operand::Type(ty) => self.construct_with(scope, span, ty, arguments),
                Operand::Sequence(&[only]) => self.call_with(scope, span, self.entity_operand(only), arguments),
                _ => {
                    // A `lazy` parameter is evaluated with or without parentheses.
                    let is_lazy = matches!(callee, Operand::Symbol(Symbol::Var(var)) if var.has(Storage::LAZY))
                        && arguments.values.is_empty();
                    let value = self.to_value(scope, span, callee)?;
                    if is_lazy { Ok(value) } else { self.call_value(scope, span, value, arguments) }
                }
            };
        };
        if let Receiver::Ufcs(first) = callable.receiver {
            let free = self.callable_operand(Callable { receiver: Receiver::None, ..callable });
            return self.call_with(scope, span, free, self.with_first(first, arguments).view());
        }
        if let Some(call) = self.try_call(scope, span, callable, arguments)? {
            return Ok(call);
        }
        // A template may give a type or a value that can be called, and a property may return one.
        let is_template = callable.explicit.is_some()
            || matches!(callable.symbol, Symbol::Template(template) if self.eponymous_functions(template).is_empty());
        if is_template
            && let Some(entity) = self.attempt(|sema| {
                sema.instantiate_explicitly(scope, span, callable.symbol, callable.explicit.unwrap_or_default())
            })
            && self.entity_operand(entity).callable().is_none()
        {
            let target = self.bind_member(scope, span, callable.receiver, entity)?;
            return self.call_with(scope, span, target, arguments);
        }
        Err(self.no_overload_matches(scope, span, callable, arguments))
    }

    /// The call, or `None` if no overload takes the arguments.
    pub(crate) fn try_call(
        &mut self,
        scope: Scope,
        span: Span,
        callable: Callable,
        arguments: Arguments<'_>,
    ) -> Checked<Option<Expr>> {
        match self.best_candidate(scope, span, callable, arguments)? {
            Some(best) => self.call_function(scope, span, callable, best.func, arguments).map(Some),
            None => Ok(None),
        }
    }

    pub(crate) fn call_function(
        &mut self,
        scope: Scope,
        span: Span,
        callable: Callable,
        func: Func,
        arguments: Arguments<'_>,
    ) -> Checked<Expr> {
        if self.is_literal(func) && !self.func_state(func).body.is_running() {
            // Its body says whether it needs a context.
            self.function_body(func)?;
        }
        if let Symbol::Overloads(_) = callable.symbol {
            self.check_visible_overload(scope, span, callable.symbol, func)?;
        }
        self.use_function(scope, span, func)?;
        let signature = func.signature();
        let (mut effect, mut this) = (None, None);
        match (func.this_aggregate(), callable.this()) {
            (Some(aggregate), given) => {
                let given = given.filter(|given| given.ty.aggregate().is_some_and(|own| own.derives_from(aggregate)));
                let object = given.map_or_else(|| self.required_this(scope, span, aggregate, func.into()), Ok)?;
                self.check_call_from_invariant(scope, span, func, object)?;
                this = Some(self.receiver_for(span, func, object)?);
            }
            (None, given) => effect = given.filter(|&given| !is_repeatable(given) && !scope.is(ScopeFlags::NOT_RUN)),
        }
        let (arguments, inout) =
            self.pass_arguments(scope, span, signature, this.map(|this| this.ty.qualifiers), arguments)?;
        if scope.is(ScopeFlags::COMPILE_TIME)
            && let Some(constant) = self.fold_intrinsic(func, arguments)
        {
            return Ok(self.m.expr(span, signature.result, constant));
        }
        if signature.linkage != Linkage::D && !scope.module.is_runtime.get() && !scope.is(ScopeFlags::NOT_RUN) {
            self.check_format_call(scope, func, arguments);
        }
        let callee = match this {
            Some(this)
                if (!callable.is_direct || this.ty.as_class().is_some_and(Aggregate::is_interface))
                    && self.is_dispatched(func) =>
            {
                Callee::Virtual(func, this)
            }
            Some(_)
                if func.has(Storage::ABSTRACT)
                    && !func.has_body
                    && callable.is_direct
                    && !scope.is(ScopeFlags::NOT_RUN) =>
            {
                fail!(
                    self,
                    span,
                    "abstract-call",
                    "`{}` is abstract and has no body, so it cannot be called directly",
                    Symbol::from(func).qualified()
                )
            }
            _ => Callee::Direct(func, this),
        };
        let arguments = self.relax_arguments(scope, callee, arguments);
        // A nested function with no `inout` parameter speaks of the `inout` of the function around it.
        let is_inherited = matches!(func.owner(), Some(Symbol::Func(_)))
            && this.is_none()
            && !signature.params.iter().any(|param| param.ty.has_inout());
        let reaches_inout = !is_inherited && signature.result.has_inout() && self.is_nested_in_inout(func);
        let result =
            if is_inherited { signature.result } else { self.call_result(span, signature, inout, reaches_inout)? };
        let call = self.m.expr(span, result, ExprKind::Call(self.m.alloc(Call { callee, arguments })));
        let gives_up_place = signature.attributes.contains(Storage::RVALUE | Storage::REF);
        Ok(self.after(effect, if gives_up_place { self.m.expr(span, result, ExprKind::Move(call)) } else { call }))
    }

    /// Whether a call of `func` goes through a vtable.
    pub(crate) fn is_dispatched(&self, func: Func) -> bool {
        let is_cpp_destructor = func.this_aggregate().is_some_and(|class| class.is_reference() && class.is_cpp())
            && matches!(func.name.as_str(), "__dtor" | "__aggrDtor" | "__fieldDtor");
        (self.is_virtual(func) || is_cpp_destructor)
            && !func.has(Storage::FINAL)
            && func.this_aggregate().is_some_and(|class| !class.has(Storage::FINAL))
    }

    /// `object` as the class that declares `method`.
    pub(crate) fn receiver_for(&mut self, _span: Span, method: Func, object: Expr) -> Checked<Expr> {
        match method.this_aggregate() {
            Some(class) if class.is_reference() => {
                Ok(self.coerce(object, self.m.qualify(class.ty(), object.ty.qualifiers)))
            }
            _ => Ok(object),
        }
    }

    fn call_value(&mut self, scope: Scope, span: Span, value: Expr, arguments: Arguments<'_>) -> Checked<Expr> {
        let value = match value.kind {
            ExprKind::Unresolved(&(symbol, this)) => {
                let receiver = this.map_or(Receiver::None, Receiver::This);
                return self.call_with(
                    scope,
                    span,
                    self.callable_operand(Callable { receiver, ..Callable::of(symbol) }),
                    arguments,
                );
            }
            ExprKind::Deref(pointer) if value.ty.is_function() => pointer,
            _ => value,
        };
        if let Some(signature) = value.ty.signature() {
            if self.match_signature(scope, signature, None, arguments) == Match::None {
                return Err(self.arguments_do_not_fit(span, value.ty, arguments));
            }
            self.mark_scoped(value);
            let (arguments, inout) = self.pass_arguments(scope, span, signature, None, arguments)?;
            let call = self.m.alloc(Call { callee: Callee::Indirect(value), arguments });
            let result = self.call_result(span, signature, inout, signature.this.contains(Qualifiers::INOUT))?;
            return Ok(self.m.expr(span, result, ExprKind::Call(call)));
        }
        if let Some(aggregate) = value.ty.aggregate()
            && let Some(member) = self.find_member(aggregate.into(), self.names.op_call)?
        {
            let target = self.bind_member(scope, span, Receiver::This(value), member)?;
            return self.call_with(scope, span, target, arguments);
        }
        let forwarded = self.through_alias_this(
            scope,
            span,
            Operand::Value(value),
            value.ty,
            self.names.op_call,
            |sema, inner| sema.call_with(scope, span, inner, arguments),
        )?;
        forwarded.ok_or_else(|| error!(self, span, "not-callable", "a `{}` cannot be called", value.ty))
    }

    /// A call that needs no check.
    pub(crate) fn direct_call(&self, span: Span, func: Func, this: Option<Expr>, arguments: &[Expr]) -> Expr {
        let call = Call { callee: Callee::Direct(func, this), arguments: self.m.slice(arguments) };
        self.m.expr(span, func.signature().result, ExprKind::Call(self.m.alloc(call)))
    }
}
