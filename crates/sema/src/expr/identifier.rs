//! Names, variables and `this` as expressions.

use crate::decl::lexical_owner;
use crate::prelude::*;

fn is_literal(value: Expr) -> bool {
    matches!(value.kind, ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::String(_))
}

impl Sema {
    /// `ident` as `within` sees it, for the code at `scope`.
    pub(crate) fn check_identifier(
        &mut self,
        scope: Scope,
        within: Scope,
        ident: &'static ast::Ident,
    ) -> Checked<Operand> {
        let ast::Ident { span, name, args } = *ident;
        let found =
            if args.is_some() { self.lookup_template(within, span, name)? } else { self.lookup(within, span, name)? };
        let operand = match found {
            Some(Operand::Type(ty))
                if args.is_some() && !scope.module.is_runtime.get() && self.names_type_alias(within, name) =>
            {
                fail!(self, span, "not-a-template", "`{name}` stands for the type `{ty}`, not for a template")
            }
            // A message about a template's constant belongs where it is used, not where it was given.
            Some(Operand::Value(value)) if value.span != span && is_literal(value) => {
                Operand::Value(self.m.expr(span, value.ty, value.kind))
            }
            Some(operand) => operand,
            None if name.as_str() == "__ctfe"
                && scope.is(ScopeFlags::COMPILE_TIME)
                && !scope.is(ScopeFlags::UNEVALUATED) =>
            {
                fail!(self, span, "not-constant", "`__ctfe` is a variable, and cannot be read at compile time")
            }
            None if name.as_str() == "__ctfe" => {
                Operand::Value(self.m.expr(span, self.m.bool(), ExprKind::IsCompileTime))
            }
            None => match self.lookup_indirectly(within, span, name)? {
                Some(operand) => operand,
                None => {
                    let hint = self.suggest_for_name(within, name);
                    fail!(self, span, "undefined-name", "`{name}` is not defined{hint}")
                }
            },
        };
        self.apply_written_arguments(scope, operand, ident)
    }

    pub(crate) fn check_module_identifier(&mut self, scope: Scope, ident: &'static ast::Ident) -> Checked<Operand> {
        self.check_identifier(scope, scope.chain().last().unwrap_or(scope), ident)
    }

    pub(crate) fn apply_written_arguments(
        &mut self,
        scope: Scope,
        operand: Operand,
        ident: &'static ast::Ident,
    ) -> Checked<Operand> {
        let Some(written) = ident.args else { return Ok(operand) };
        let arguments = self.resolve_entities(self.as_written(scope), written)?;
        self.with_template_arguments(scope, ident.span, operand, &arguments)
    }

    /// Whether the name is that of an alias or of a template's type parameter, through which no template can be reached.
    fn names_type_alias(&self, scope: Scope, name: Name) -> bool {
        let verdict = scope.chain().find_map(|level| match (level.kind, level.table.borrow().get(self.m, name)) {
            (ScopeKind::Arguments(bound), _)
                if let Some(param) = bound.params.iter().find(|param| param.name == name) =>
            {
                Some(matches!(param.kind, ast::TemplateParameterKind::Type))
            }
            (_, Some(Entity::Symbol(Symbol::Alias(alias)))) => {
                Some(matches!(self.alias_state(alias).syntax, AliasSyntax::Declared(_)) && level.owner.name != name)
            }
            (_, other) => other.map(|_| false),
        });
        verdict == Some(true)
    }

    /// A name that only the `alias this` of `this`, or the `alias this` or `opDispatch` of a `with`, can give.
    fn lookup_indirectly(&mut self, scope: Scope, span: Span, name: Name) -> Checked<Option<Operand>> {
        for level in scope.chain() {
            // A body that a condition needs early may use what a later condition declares.
            if scope.function.is_some_and(|func| func.kind != FuncKind::Literal)
                && level.members().is_some_and(|members| members.is_expanding())
            {
                self.expand_ahead(level, |decl| match decl.kind {
                    ast::DeclKind::Variable(variable) => variable.name == Some(name),
                    ast::DeclKind::Function(&ast::Function { name: own, .. })
                    | ast::DeclKind::Alias(&ast::Alias { name: own, .. })
                    | ast::DeclKind::Template(&ast::Template { name: own, .. }) => own == name,
                    _ => false,
                })?;
                if let Some(found) = self.lookup(scope, span, name)? {
                    return Ok(Some(found));
                }
            }
            let subject = match (level.kind, level.owner) {
                (ScopeKind::With(&subject), _) => Some(subject),
                (ScopeKind::Members(_), Symbol::Aggregate(aggregate))
                    if aggregate.lineage().any(|own| self.aggregate_state(own).alias_this.get().is_some()) =>
                {
                    self.this_for(scope, span, aggregate)?.map(Operand::Value)
                }
                _ => None,
            };
            if let Some(member) =
                subject.and_then(|subject| self.attempt(|sema| sema.try_member(scope, span, subject, name))).flatten()
            {
                return Ok(Some(member));
            }
        }
        Ok(None)
    }

    pub(crate) fn undefined_name(&mut self, span: Span, name: Name) -> Reported {
        error!(self, span, "undefined-name", "`{name}` is not defined")
    }

    pub(crate) fn variable_value(&mut self, scope: Scope, span: Span, var: Var) -> Checked<Expr> {
        let ty = self.type_of_variable(var)?;
        if let Some(elements) = self.variable_elements(var)? {
            return self.to_value(scope, span, Operand::Sequence(elements));
        }
        if var.kind != VarKind::Field {
            if !var.is_automatic()
                && ty.pointee().is_some()
                && self.m.options.previews.contains(Previews::SYSTEM_VARIABLES)
            {
                // Its initialiser may make it `@system`.
                self.attempt(|sema| sema.value_of_variable(var));
            }
            self.check_system_variable(scope, span, var)?;
        }
        match var.kind {
            VarKind::Constant => {
                let Some(value) = self.value_of_variable(var)? else {
                    fail!(self, span, "not-a-value", "the constant `{}` has no value", var.name)
                };
                if !scope.is(ScopeFlags::NOT_RUN) && var.ancestors().any(|outer| outer.as_func().is_some()) {
                    self.use_constant_delegates(scope, span, value)?;
                }
                Ok(self.m.expr(span, ty, value.kind))
            }
            VarKind::Field => {
                let aggregate = var.owner().and_then(Symbol::as_aggregate).expect("a field belongs to an aggregate");
                let has_default =
                    |state: &VarState| matches!(state.syntax, VarSyntax::Declared(ast::Variable { init: Some(_), .. }));
                if scope.is(ScopeFlags::COMPILE_TIME)
                    && !scope.is(ScopeFlags::UNEVALUATED)
                    && !ty.is_mutable()
                    && self.var_state(var).is_some_and(has_default)
                    && let Some(value) = self.value_of_variable(var)?
                {
                    return Ok(value);
                }
                let this = self.required_this(scope, span, aggregate, var.into())?;
                self.access_field(scope, span, this, var)
            }
            VarKind::Local
                if scope.is(ScopeFlags::COMPILE_TIME)
                    && !scope.is(ScopeFlags::UNEVALUATED)
                    && !var.is_reference()
                    && self.var_state(var).is_some_and(|state| {
                        !matches!(state.syntax, VarSyntax::Declared(ast::Variable { init: None, .. }))
                    })
                    && self.has_fixed_initializer(var) =>
            {
                let value = self.value_of_variable(var)?.expect("it has an initialiser");
                if is_constant(value) || !value.any(&mut |part| matches!(part.kind, ExprKind::Var(_))) {
                    Ok(value)
                } else {
                    self.var_expr(scope, span, var)
                }
            }
            _ if var.has(Storage::LAZY) => {
                let call = Call { callee: Callee::Indirect(self.var_expr(scope, span, var)?), arguments: &[] };
                Ok(self.m.expr(span, ty, ExprKind::Call(self.m.alloc(call))))
            }
            _ => self.var_expr(scope, span, var),
        }
    }

    /// The instance of `aggregate` that the code at `scope` runs on, through any functions and classes that it is nested in.
    pub(crate) fn this_for(&mut self, scope: Scope, span: Span, aggregate: Aggregate) -> Checked<Option<Expr>> {
        let mut function =
            scope.function.or_else(|| lexical_owner(scope.owner).as_func().filter(|_| scope.is(ScopeFlags::NOT_RUN)));
        while let Some(func) = function.take() {
            let mut path = SmallVec::<[Var; 2]>::new();
            let mut context = func.context.get();
            while let Context::This(own) = context {
                self.bases(own)?;
                if own.derives_from(aggregate) {
                    let Some(this) = self.func_state(func).this.get() else { return Ok(None) };
                    let this = self.var_expr(scope, span, this)?;
                    return Ok(Some(path.into_iter().fold(this, |inner, field| self.field_expr(span, inner, field))));
                }
                path.extend(self.context_field(own)?);
                context = own.context.get();
            }
            if let Context::Frame(outer) = context {
                function = Some(outer);
            }
        }
        Ok(None)
    }

    /// The object on which `member` is used when none is written. Code that never runs needs only its type.
    pub(crate) fn required_this(
        &mut self,
        scope: Scope,
        span: Span,
        aggregate: Aggregate,
        member: Symbol,
    ) -> Checked<Expr> {
        if let Some(this) = self.this_for(scope, span, aggregate)? {
            return Ok(this);
        }
        let around =
            self.enclosing_this_type(scope).filter(|ty| ty.aggregate().is_some_and(|own| own.derives_from(aggregate)));
        if !scope.is(ScopeFlags::NOT_RUN) && !self.is_in_signature(scope)
            || scope.is(ScopeFlags::COMPILES) && (around.is_none() || scope.function.is_some())
        {
            fail!(self, span, "needs-this", "`{}` needs an instance of `{}`", member.name, aggregate.name);
        }
        Ok(self.placeholder(span, around.unwrap_or(aggregate.ty()), true))
    }

    /// Whether the code is a literal in a method's constraint, or in a `typeof` among an aggregate's members.
    fn is_in_signature(&self, scope: Scope) -> bool {
        let mut levels = scope
            .chain()
            .take_while(|level| !matches!((level.kind, level.owner), (ScopeKind::Members(_), Symbol::Aggregate(_))));
        let is_static_constraint = |level: Scope| {
            matches!(level.kind, ScopeKind::Parameters((names, _)) if names.this.is_none())
                && matches!(level.owner, Symbol::Aggregate(_))
                && level.parent().is_some_and(|outer| matches!(outer.kind, ScopeKind::Arguments(_)))
        };
        if scope.function.is_some() && scope.chain().any(is_static_constraint) {
            return false;
        }
        let mut is_hypothetical = false;
        let is_in_constraint = levels.any(|level| {
            if let Symbol::Func(func) = level.owner {
                is_hypothetical =
                    self.is_literal(func) && self.func_state(func).origin.scope.is(ScopeFlags::UNEVALUATED);
            }
            matches!(level.kind, ScopeKind::Parameters((names, _)) if names.this.is_some())
        });
        is_in_constraint || is_hypothetical && self.enclosing_this_type(scope).is_some()
    }

    /// `typeof(this)`.
    pub(crate) fn enclosing_this_type(&self, scope: Scope) -> Option<Type> {
        Self::default_argument_home(scope).unwrap_or(scope).chain().find_map(|level| match (level.kind, level.owner) {
            (ScopeKind::Parameters((names, _)), _) => names.this,
            (_, Symbol::Func(func)) => self.func_state(func).this.get().map(Var::ty),
            (ScopeKind::Members(_), Symbol::Aggregate(aggregate)) => Some(self.declared_type(aggregate)),
            _ => None,
        })
    }

    pub(crate) fn this_expr(&mut self, scope: Scope, span: Span) -> Checked<Expr> {
        // An instance that is nested in a method through its arguments has that method's `this`.
        let mut around = std::iter::successors(scope.function, |func| {
            if let Context::Frame(outer) = func.context.get() { Some(outer) } else { None }
        });
        let Some(ty) = self
            .enclosing_this_type(scope)
            .or_else(|| around.find_map(|func| self.func_state(func).this.get().map(Var::ty)))
        else {
            fail!(self, span, "no-this", "there is no `this` here")
        };
        let aggregate = ty.aggregate().expect("`this` is an aggregate");
        match self.this_for(scope, span, aggregate)? {
            Some(this) => Ok(this),
            None if scope.is(ScopeFlags::NOT_RUN) && !(scope.is(ScopeFlags::COMPILES) && scope.function.is_some())
                || self.is_in_signature(scope) =>
            {
                Ok(self.placeholder(span, ty, true))
            }
            None => fail!(self, span, "no-this", "there is no `this` in a static function"),
        }
    }

    pub(super) fn super_expr(&mut self, scope: Scope, span: Span) -> Checked<Expr> {
        let this = self.this_expr(scope, span)?;
        let class = this.ty.aggregate().expect("`this` is an aggregate");
        self.bases(class)?;
        let Some(base) = class.base.get() else { fail!(self, span, "no-super", "`{}` has no base class", class.name) };
        Ok(self.coerce(this, self.m.qualify(base.ty(), this.ty.qualifiers)))
    }
}
