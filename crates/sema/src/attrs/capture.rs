//! Reaching from a nested function to the frames around it, and recording what it takes from them.

use crate::prelude::*;

/// The functions passed on the way to a frame, innermost first, and whether the way leads there.
struct Route {
    passed: SmallVec<[Func; 4]>,
    arrives: bool,
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.iter().rev().any(|known| *known == item) {
        list.push(item);
    }
}

impl Sema {
    /// The type of a `lazy` parameter's delegate.
    pub(crate) fn lazy_type(&self, result: Type) -> Type {
        let (variadic, linkage, this) = (Variadic::None, Linkage::D, Qualifiers::MUTABLE);
        let attributes = Storage::PURE | Storage::SAFE;
        self.m.delegate_of(self.m.function_type(Signature { params: &[], variadic, result, linkage, attributes, this }))
    }

    /// A local, a parameter or a global, whose type is known.
    pub(crate) fn var_expr(&mut self, scope: Scope, span: Span, var: Var) -> Checked<Expr> {
        let ty = if var.has(Storage::LAZY) { self.lazy_type(var.ty()) } else { var.ty() };
        let expr = self.m.expr(span, ty, ExprKind::Var(var));
        if !var.is_automatic() {
            if var.has(Storage::GSHARED) && ty.is_mutable() && !ty.qualifiers.contains(Qualifiers::SHARED) {
                self.unsafe_operation(scope, span, "using a `__gshared` variable")?;
            }
            return Ok(expr);
        }
        let (Some(user), Some(Symbol::Func(owner))) = (scope.function, var.owner()) else { return Ok(expr) };
        if user != owner && (!scope.is(ScopeFlags::NOT_RUN) || scope.is(ScopeFlags::COMPILES)) {
            let context = user.signature().this;
            let is_fixed = ty.qualifiers.contains(Qualifiers::IMMUTABLE)
                || ty.qualifiers.contains(Qualifiers::CONST) && ty.is_arithmetic();
            let is_excluded = context == Qualifiers::IMMUTABLE
                || context.contains(Qualifiers::SHARED) && !ty.qualifiers.contains(Qualifiers::SHARED);
            if is_excluded
                && !is_fixed
                && !var.is(VarFlags::THIS | VarFlags::TEMPORARY)
                && !scope.module.is_runtime.get()
            {
                let keyword = context.keywords().next().unwrap_or_default();
                fail!(
                    self,
                    span,
                    "wrong-context",
                    "`{}` is `{keyword}`, so it cannot use `{}`, which is not",
                    user.name,
                    var.name
                );
            }
        }
        if user == owner || scope.is(ScopeFlags::NOT_RUN) {
            return Ok(expr);
        }
        let route = self.route(user, owner)?;
        let never_runs = self.never_runs(&route);
        match (route.arrives, never_runs) {
            (true, false) => {
                self.record_capture(var, owner, user);
                route.passed.iter().for_each(|&inner| push_new(&mut self.links(inner).borrow_mut().used, var));
                // The way to the variable leads through the frames in between.
                route.passed[1..]
                    .iter()
                    .for_each(|&between| push_new(&mut self.links(between).borrow_mut().capturers, user));
            }
            // A parameter may be one of a signature or a constraint, which no frame holds.
            (_, true)
                if route.arrives
                    || var.kind == VarKind::Parameter
                    || !self.func_state(user).origin.scope.is(ScopeFlags::COMPILES) => {}
            _ => match self.known_value(var) {
                Some(value) => return Ok(value),
                None => fail!(
                    self,
                    span,
                    "frame-out-of-reach",
                    "`{}` cannot reach `{}` in the frame of `{}`",
                    user.name,
                    var.name,
                    owner.name
                ),
            },
        }
        self.follow(&route);
        Ok(expr)
    }

    pub(crate) fn record_capture(&mut self, var: Var, owner: Func, user: Func) {
        let mut links = self.links(owner).borrow_mut();
        if !var.is(VarFlags::CAPTURED) {
            var.mark(VarFlags::CAPTURED);
            links.captured.push(var);
        }
        push_new(&mut links.capturers, user);
    }

    /// The function whose frame `func` reaches first, through any objects.
    pub(super) fn enclosing_function(&mut self, func: Func) -> Checked<Option<Func>> {
        let mut context = func.context.get();
        loop {
            context = match context {
                Context::None | Context::Unused => return Ok(None),
                Context::Frame(outer) => return Ok(Some(outer)),
                Context::This(aggregate) => self.aggregate_context(aggregate)?,
            };
        }
    }

    fn route(&mut self, from: Func, to: Func) -> Checked<Route> {
        let (mut passed, mut at) = (SmallVec::new(), Some(from));
        while let Some(func) = at.filter(|&func| func != to) {
            passed.push(func);
            at = self.enclosing_function(func)?;
        }
        Ok(Route { passed, arrives: at.is_some() })
    }

    fn follow(&self, route: &Route) {
        route.passed.iter().for_each(|&func| self.nesting(func).uses_context.set(true));
    }

    /// Whether the route starts in a function that stands in a `typeof` or the like.
    fn never_runs(&self, route: &Route) -> bool {
        route.passed.iter().any(|&func| self.func_state(func).origin.scope.is(ScopeFlags::UNEVALUATED))
    }

    /// Follows the route from `scope` to the frame of `target`, if there is one, and gives whether there is.
    fn try_reach(&mut self, scope: Scope, target: Func) -> Checked<bool> {
        let Some(user) = scope.function else { return Ok(false) };
        let route = self.route(user, target)?;
        if route.arrives && !scope.is(ScopeFlags::NOT_RUN) {
            self.follow(&route);
        }
        Ok(route.arrives)
    }

    /// Notes that `scope` calls `func`, which is nested in `outer`, or takes its address.
    pub(crate) fn use_nested_function(&mut self, scope: Scope, span: Span, func: Func, outer: Func) -> Checked<()> {
        let is_run = !scope.is(ScopeFlags::NOT_RUN);
        let Some(user) = scope.function.filter(|&user| user != outer && (is_run || scope.is(ScopeFlags::COMPILES)))
        else {
            return Ok(());
        };
        let route = self.route(user, outer)?;
        if route.arrives {
            // A function that calls itself needs its context only if something else in it does.
            if is_run && user != func {
                self.follow(&route);
            }
            if is_run && user != func && !self.never_runs(&route) {
                push_new(&mut self.links(func).borrow_mut().callers, user);
            }
            return Ok(());
        }
        // An instance or a literal is nested only in case it needs to be.
        let may_do_without = func.kind == FuncKind::Literal || matches!(func.parent, Some(Symbol::Instance(_)));
        if may_do_without && !self.func_state(func).body.is_running() {
            self.function_body(func)?;
        }
        if !self.never_runs(&route)
            && (!may_do_without || self.nesting(func).uses_context.get() && self.has_captures_around(outer)?)
        {
            fail!(
                self,
                span,
                "frame-out-of-reach",
                "`{}` cannot reach the frame of `{}`, which `{}` needs",
                user.name,
                outer.name,
                func.name
            );
        }
        Ok(())
    }

    fn has_captures_around(&mut self, func: Func) -> Checked<bool> {
        if self.nesting(func).links.get().is_some_and(|links| !links.borrow().captured.is_empty()) {
            return Ok(true);
        }
        self.enclosing_function(func)?.map_or(Ok(false), |outer| self.has_captures_around(outer))
    }

    /// What the hidden field of a new instance of `aggregate` holds.
    pub(crate) fn context_value(&mut self, scope: Scope, span: Span, aggregate: Aggregate) -> Checked<Expr> {
        // A question about a construction has the answer that the construction would have.
        let is_question = scope.is(ScopeFlags::UNEVALUATED) && self.is_speculating() && !scope.module.is_runtime.get();
        let (pointer, is_optional) =
            (self.m.void_pointer(), scope.is(ScopeFlags::NOT_RUN) && !is_question || scope.function.is_none());
        match self.aggregate_context(aggregate)? {
            Context::Frame(outer) if self.try_reach(scope, outer)? => {
                Ok(self.m.expr(span, pointer, ExprKind::FramePointer(outer)))
            }
            Context::Frame(outer) if !is_optional => {
                fail!(
                    self,
                    span,
                    "frame-out-of-reach",
                    "a `{}` needs the frame of `{}`, which cannot be reached from here",
                    aggregate.ty(),
                    outer.name
                )
            }
            Context::This(outer) => match self.this_for(scope, span, outer)? {
                Some(object) => Ok(self.coerce(object, outer.ty())),
                None if scope.is(ScopeFlags::UNEVALUATED) && !self.is_speculating() => {
                    Ok(self.m.expr(span, outer.ty(), ExprKind::Null))
                }
                None => fail!(self, span, "needs-this", "a `{}` needs an outer `{}`", aggregate.ty(), outer.ty()),
            },
            _ => Ok(self.m.expr(span, pointer, ExprKind::Null)),
        }
    }

    /// `value` has been checked as part of the function around `lazy`, and now becomes the body of `lazy`.
    pub(crate) fn capture_for_lazy(&mut self, lazy: Func, value: Expr) {
        let (mut declared, mut variables, mut functions) = (Vec::new(), Vec::new(), Vec::new());
        value.any(&mut |part| {
            match part.kind {
                ExprKind::Declare(var, _) | ExprKind::AssocSlot(&(_, _, Some(var))) => declared.push(var),
                ExprKind::Var(var) if var.is_automatic() => variables.push(var),
                ExprKind::Call(&Call { callee: Callee::Direct(func, None), .. })
                | ExprKind::Delegate { func, this: None, .. } => {
                    functions.push(func);
                }
                _ => {}
            }
            false
        });
        self.nesting(lazy).uses_context.set(true);
        let is_run = !self.func_state(lazy).origin.scope.is(ScopeFlags::UNEVALUATED);
        // The functions between it and a variable's owner were marked when the expression was checked.
        for var in variables.into_iter().filter(|var| is_run && !declared.contains(var)) {
            if let Some(Symbol::Func(owner)) = var.owner()
                && self.route(lazy, owner).is_ok_and(|route| route.arrives && !self.never_runs(&route))
            {
                self.record_capture(var, owner, lazy);
            }
        }
        for func in functions.into_iter().filter(|func| is_run && matches!(func.context.get(), Context::Frame(_))) {
            push_new(&mut self.links(func).borrow_mut().callers, lazy);
        }
    }

    pub(super) fn outer_variables(&self, func: Func) -> Vec<Var> {
        self.nesting(func).links.get().map(|links| links.borrow().used.clone()).unwrap_or_default()
    }

    pub(super) fn capturers(&self, func: Func) -> Vec<Func> {
        self.nesting(func).links.get().map(|links| links.borrow().capturers.clone()).unwrap_or_default()
    }
}
