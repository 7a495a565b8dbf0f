//! Function literals, and functions as values.

use crate::decl::generated::Generated;
use crate::prelude::*;

impl Origin {
    /// The scope of an initialiser, or of the target of an alias.
    pub(crate) fn value_scope(self, model: &Model) -> Scope {
        use ast::StorageClasses as Written;
        let storage = self.attrs.storage & (Written::PURE | Written::NOTHROW | Written::NOGC | Written::SAFETY);
        let is_plain = storage.is_empty() || self.scope.function.is_some() || self.scope.module.is_runtime.get();
        if is_plain { self.scope } else { self.scope.child(model, ScopeKind::Attributed(storage)) }
    }
}

impl Sema {
    pub(super) fn check_function_literal(&mut self, scope: Scope, syntax: &'static ast::Function) -> Checked<Operand> {
        let mut same_value = scope.chain().take_while(|level| {
            level.function.is_none() && level.members().is_none() && !scope.is(ScopeFlags::UNEVALUATED)
        });
        let storage = same_value
            .find_map(|level| if let ScopeKind::Attributed(storage) = level.kind { Some(storage) } else { None });
        let origin =
            Origin { scope, attrs: Attrs { storage: storage.unwrap_or(ast::StorageClasses::NONE), ..Attrs::NONE } };
        let is_generic =
            |param: &ast::Parameter| param.ty.is_none() || param.attrs.storage.contains(ast::StorageClasses::AUTO);
        if syntax.signature.params.iter().any(is_generic) {
            let template = self.literal_template(syntax);
            return Ok(Operand::Symbol(self.new_template(origin, template, true).into()));
        }
        let func = self.new_declared_function(origin, syntax);
        self.function_body(func)?;
        self.pending.push(Need::Body(func));
        Ok(Operand::Symbol(func.into()))
    }

    /// `(a, int b) => …` as `auto __lambda(__T0)(__T0 a, int b) => …`.
    fn literal_template(&mut self, syntax: &'static ast::Function) -> &'static ast::Template {
        if let Some(&known) = self.instances.literals.get(&std::ptr::from_ref(syntax)) {
            return known;
        }
        let span = syntax.span;
        let (mut template_params, mut params) = (Vec::new(), syntax.signature.params.to_vec());
        for param in params.iter_mut().filter(|param| param.ty.is_none()) {
            let name = self.name(&format!("__T{}_{}", template_params.len(), span.end - span.start));
            template_params.push(ast::TemplateParameter {
                span,
                name,
                kind: ast::TemplateParameterKind::Type,
                specialization: None,
                default: None,
            });
            let segments = self.m.slice(&[ast::Segment::Ident(self.m.alloc(ast::Ident { span, name, args: None }))]);
            param.ty =
                Some(self.m.alloc(ast::Type { span, kind: ast::TypeKind::Named(&ast::TypeRoot::Scope, segments) }));
        }
        let function = self.m.alloc(ast::Function {
            signature: ast::Signature { params: self.m.slice(&params), ..syntax.signature },
            ..*syntax
        });
        let members =
            self.m.slice(&[ast::Decl { span, attrs: ast::Attributes::NONE, kind: ast::DeclKind::Function(function) }]);
        let template = self.m.alloc(ast::Template {
            span,
            name: syntax.name,
            form: ast::TemplateForm::Short,
            params: self.m.slice(&template_params),
            constraint: None,
            members,
        });
        self.instances.literals.insert(syntax, template);
        template
    }

    /// A function pointer or a delegate for a function that takes no `this`.
    pub(crate) fn function_value(&mut self, scope: Scope, span: Span, func: Func) -> Checked<Expr> {
        if self.is_literal(func) && !self.func_state(func).body.is_running() {
            // Its body says whether it needs a context.
            self.function_body(func)?;
        }
        self.use_function(scope, span, func)?;
        let ty = self.complete_function_type(func)?;
        let ty = self.with_inferred_escapes(func, ty);
        if matches!(func.context.get(), Context::None | Context::This(_)) {
            return Ok(self.m.expr(span, self.m.pointer_to(ty), ExprKind::FunctionAddress(func)));
        }
        if !scope.is(ScopeFlags::NOT_RUN) {
            self.mark_escaping(func);
        }
        Ok(self.m.expr(span, self.m.delegate_of(ty), ExprKind::Delegate { func, this: None, is_virtual: false }))
    }

    pub(crate) fn function_converts(&mut self, scope: Scope, value: Expr, to: Type) -> Match {
        let mark = self.pending.len();
        let found = self.attempt(|sema| {
            sema.function_for(scope.with(ScopeFlags::UNEVALUATED).without(ScopeFlags::COMPILES), value, to)
        });
        self.pending.truncate(mark);
        found.map_or(Match::None, |found| found.0)
    }

    pub(crate) fn convert_function(&mut self, scope: Scope, value: Expr, to: Type) -> Checked<Expr> {
        let (_, found) = self.function_for(scope, value, to)?;
        if self.direct_type_match(found.ty, to) != Match::None {
            return Ok(self.coerce(found, to));
        }
        let (ExprKind::FunctionAddress(literal) | ExprKind::Delegate { func: literal, .. }) = found.kind else {
            unreachable!("only a literal is adapted")
        };
        // The literal may be in use under its own type, so a second function takes on the new one.
        self.mark_scoped(found);
        let literal =
            self.literal_returning(literal, to.signature().expect("it is a function pointer or a delegate").result)?;
        let is_delegate = matches!(to.base_kind(), TypeKind::Delegate(_));
        let context = match literal.context.get() {
            Context::None if is_delegate => Context::Unused,
            context => context,
        };
        let wanted = to.signature().expect("it is a function pointer or a delegate");
        if wanted.variadic == Variadic::Untyped {
            return self.variadic_literal_as(scope, value.span, literal, to);
        }
        let signature = Signature { params: literal.signature().params, ..*wanted };
        let home = self.func_state(literal).origin.scope;
        let stem = self.name("__adapter");
        let name = self.positional_name(home.owner, stem, value.span);
        let adapter = self.generate_function(
            home,
            value.span,
            name,
            FuncKind::Literal,
            signature,
            context,
            Generated::Forward(literal),
        );
        self.func_state(adapter).attributes_known.set(true);
        self.function_body(adapter)?;
        let adapted = self.function_value(scope, value.span, adapter)?;
        Ok(self.m.expr(value.span, to, adapted.kind))
    }

    /// A literal that never returns takes the result that it is stored with, though that plays no part in overloading.
    pub(crate) fn endless_literal_as(&mut self, scope: Scope, value: Expr, to: Type) -> Checked<Option<Expr>> {
        let (ExprKind::FunctionAddress(literal) | ExprKind::Delegate { func: literal, .. }) = value.kind else {
            return Ok(None);
        };
        let is_inferred = self.func_state(literal).syntax.is_some_and(|syntax| syntax.signature.return_type.is_none());
        let Some(wanted) = to.signature().filter(|wanted| !wanted.result.is_void()) else { return Ok(None) };
        if !self.is_literal(literal) || !is_inferred || !literal.signature().result.is_void() {
            return Ok(None);
        }
        let twin = self.literal_returning(literal, wanted.result)?;
        let value = self.function_value(scope, value.span, twin)?;
        self.convert(scope, value, to).map(Some)
    }

    /// Variadic arguments cannot be passed on, so the literal is checked again with the linkage of `to`.
    fn variadic_literal_as(&mut self, scope: Scope, span: Span, literal: Func, to: Type) -> Checked<Expr> {
        let state = self.func_state(literal);
        let twin = self.new_declared_function(state.origin, state.syntax.expect("a literal is written out"));
        twin.linkage.set(to.signature().expect("it is a function pointer or a delegate").linkage);
        let value = self.function_value(scope, span, twin)?;
        if self.direct_type_match(value.ty, to) == Match::None {
            fail!(
                self,
                span,
                "cannot-convert",
                "this variadic literal is a `{}`, and cannot become a `{to}`",
                value.ty
            );
        }
        Ok(self.coerce(value, to))
    }

    /// The literal, or a twin of it, that gives a `result`.
    fn literal_returning(&mut self, literal: Func, result: Type) -> Checked<Func> {
        let state = self.func_state(literal);
        let (Some(syntax), Match::None) = (state.syntax, self.direct_type_match(literal.signature().result, result))
        else {
            return Ok(literal);
        };
        // What it returns converts by value, not by type, so the body is checked again for this result.
        let twin = self.new_declared_function(state.origin, syntax);
        self.declared_signature(twin)?;
        twin.ty.set(Some(self.m.function_type(Signature {
            params: literal.signature().params,
            result,
            ..*twin.signature()
        })));
        self.function_body(twin).map(|_| twin)
    }

    /// Each use of a constant makes the delegates in it anew.
    pub(super) fn use_constant_delegates(&mut self, scope: Scope, span: Span, constant: Expr) -> Checked<()> {
        let mut nested = Vec::new();
        constant.any(&mut |part| {
            if let ExprKind::Delegate { func, this: None, .. } = part.kind {
                nested.push(func);
            }
            false
        });
        nested.into_iter().try_for_each(|func| self.function_value(scope, span, func).map(drop))
    }

    /// The function that `value` stands for where a `to` is wanted. A literal may still need adapting.
    fn function_for(&mut self, scope: Scope, value: Expr, to: Type) -> Checked<(Match, Expr)> {
        let span = value.span;
        let wanted = to.signature().filter(|_| !to.is_function());
        let (level, found) = match (value.kind, wanted) {
            (ExprKind::Unresolved(&(Symbol::Template(literal), _)), Some(wanted)) => {
                let func = self.instantiate_literal(span, literal, wanted)?;
                self.func_state(func).expected_result.set(Some(wanted.result));
                (Match::Exact, self.function_value(scope, span, func)?)
            }
            (ExprKind::Unresolved(&(symbol @ Symbol::Overloads(_), this)), _) => {
                return self.overload_for(scope, span, symbol, this, to);
            }
            (ExprKind::FunctionAddress(_) | ExprKind::Delegate { .. }, Some(_)) => (Match::Exact, value),
            _ => fail!(self, span, "cannot-convert", "a function literal is not a `{to}`"),
        };
        let direct = self.direct_type_match(found.ty, to);
        if direct != Match::None {
            return Ok((level.min(direct), found));
        }
        if wanted.is_some_and(|wanted| self.can_adapt(scope, found, wanted, to)) {
            return Ok((Match::Convert, found));
        }
        fail!(self, span, "cannot-convert", "this literal is a `{}`, not a `{to}`", found.ty)
    }

    /// A literal becomes a delegate if it did not say `function`, and takes the result type that it did not write.
    fn can_adapt(&mut self, scope: Scope, value: Expr, wanted: &Signature, to: Type) -> bool {
        let (ExprKind::FunctionAddress(literal) | ExprKind::Delegate { func: literal, .. }) = value.kind else {
            return false;
        };
        let state = self.func_state(literal);
        let Some(syntax) = state.syntax.filter(|_| self.is_literal(literal)) else { return false };
        let has_kind = match to.base_kind() {
            TypeKind::Delegate(_) => syntax.kind != ast::FunctionKind::FunctionLiteral,
            _ => literal.context.get() == Context::None,
        };
        let mut own = Signature {
            linkage: wanted.linkage,
            this: wanted.this,
            ..*value.ty.signature().unwrap_or(literal.signature())
        };
        let returned = state.returned.borrow().clone();
        let returns_fit = |sema: &mut Self| {
            returned.iter().all(|&value| sema.expr_converts(scope, value, wanted.result) != Match::None)
        };
        if syntax.signature.return_type.is_none()
            && !wanted.returns_ref()
            && (own.result.is_noreturn() || !own.result.is_void() && !wanted.result.is_void() && returns_fit(self))
        {
            own.result = wanted.result;
        }
        has_kind
            && (literal.context.get() == Context::None || self.keeps_context(&own, wanted))
            && self.is_covariant(&own, wanted)
    }
}
