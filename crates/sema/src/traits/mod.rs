//! `__traits` and `is`: questions that a program asks about itself.

mod function;
mod is;
mod literal;
mod member;
mod symbol;
mod target;
mod types;

use crate::prelude::*;

/// One `__traits(...)`, with its arguments resolved and sequences among them flattened.
#[derive(Clone, Copy)]
struct Query<'a> {
    scope: Scope,
    span: Span,
    name: &'static str,
    arguments: &'a [Operand],
}

/// The answer of a family of traits, if the trait is one of its own.
type Answer = Checked<Option<Operand>>;

impl Sema {
    pub(crate) fn check_traits(&mut self, scope: Scope, syntax: &'static ast::Traits) -> Checked<Operand> {
        let (span, name) = (syntax.span, syntax.name.as_str());
        if name == "compiles" {
            let compiles =
                !syntax.args.is_empty() && syntax.args.iter().all(|&argument| self.compiles(scope, argument));
            return Ok(Operand::Value(self.bool_expr(span, compiles)));
        }
        if let (
            "isDeprecated",
            &[argument @ ast::TypeOrExpr::Expr(ast::Expr { kind: ast::ExprKind::Function(_), .. })],
        ) = (name, syntax.args)
        {
            let outer = self.met_deprecation.replace(false);
            self.compiles(scope, argument);
            let is_deprecated = std::mem::replace(&mut self.met_deprecation, outer) == Some(true);
            return Ok(Operand::Value(self.bool_expr(span, is_deprecated)));
        }
        let is_evaluated = matches!(name, "getMember" | "child");
        let inner =
            if is_evaluated { scope } else { scope.with(ScopeFlags::UNEVALUATED) }.without(ScopeFlags::CONDITION);
        let sees_hidden = matches!(name, "getVisibility" | "getProtection");
        let inner = if sees_hidden { inner.with(ScopeFlags::IGNORE_VISIBILITY) } else { inner };
        let mut arguments = SmallVec::<[Operand; 4]>::new();
        for &argument in syntax.args {
            if name == "isDeprecated"
                && let Some(symbol) = self.declared_by_name(scope, argument)
            {
                arguments.push(Operand::Symbol(symbol));
                continue;
            }
            match self.resolve_operand(inner, argument)? {
                Operand::Sequence(elements) if name != "isSame" => {
                    arguments.extend(elements.iter().map(|&element| self.entity_operand(element)))
                }
                // A template's parameter that is bound to a value still has its own name.
                Operand::Value(value)
                    if name == "identifier"
                        && is_constant(value)
                        && let ast::TypeOrExpr::Type(written) = argument
                        && let Some(own) = written.as_identifier() =>
                {
                    return Ok(Operand::Value(self.string_expr(span, own.as_str())));
                }
                operand => arguments.push(operand),
            }
        }
        let query = Query { scope, span, name, arguments: &arguments };
        if !scope.module.is_runtime.get() {
            self.check_trait_arguments(query)?;
        }
        for family in
            [Self::member_trait, Self::type_trait, Self::symbol_trait, Self::function_trait, Self::target_trait]
        {
            if let Some(answer) = family(self, query)? {
                return Ok(answer);
            }
        }
        fail!(self, span, "unknown-trait", "there is no trait `{name}`")
    }

    fn compiles(&mut self, scope: Scope, argument: ast::TypeOrExpr) -> bool {
        let flags = ScopeFlags::COMPILE_TIME | ScopeFlags::CONDITION;
        let scope =
            scope.child(self.m, ScopeKind::Local).without(flags).with(ScopeFlags::UNEVALUATED | ScopeFlags::COMPILES);
        let attempt = |sema: &mut Self| match sema.resolve_operand(scope, argument)? {
            Operand::Value(value) => sema.check_promised_expr(scope, value),
            Operand::Symbol(symbol @ Symbol::Var(_)) => sema.check_usable(scope, argument.span(), symbol),
            operand @ Operand::Callable(callable) => {
                let ty = sema.operand_type(scope, argument.span(), operand)?;
                // A property is called, and anything else only named.
                if !ty.is_function()
                    && let Some(call) = sema.attempt(|sema| sema.to_value(scope, argument.span(), operand))
                {
                    return sema.check_promised_expr(scope, call);
                }
                match callable.receiver {
                    Receiver::This(value) | Receiver::Ufcs(value) => sema.check_promised_expr(scope, value),
                    Receiver::None => Ok(()),
                }
            }
            _ => Ok(()),
        };
        self.speculate(attempt).is_some()
    }

    /// What a plain name is declared as, before an alias is followed or a deprecation is reported.
    fn declared_by_name(&mut self, scope: Scope, argument: ast::TypeOrExpr) -> Option<Symbol> {
        let ast::TypeOrExpr::Type(ty) = argument else { return None };
        let name = ty.as_identifier()?;
        match scope.chain().find_map(|level| level.table.borrow().get(self.m, name))? {
            Entity::Symbol(symbol) if symbol.has(Storage::DEPRECATED) => Some(symbol),
            _ => None,
        }
    }

    fn exactly<const N: usize>(&mut self, query: Query) -> Checked<[Operand; N]> {
        let (name, count) = (query.name, query.arguments.len());
        query
            .arguments
            .try_into()
            .map_err(|_| error!(self, query.span, "bad-trait-arguments", "`{name}` takes {N} arguments, not {count}"))
    }

    fn wrong_argument<T>(&mut self, query: Query, wanted: &'static str) -> Checked<T> {
        let name = query.name;
        fail!(self, query.span, "bad-trait-arguments", "`{name}` needs {wanted}")
    }

    /// The declaration that an operand names, or whose value it is.
    fn symbol_of(&mut self, operand: Operand) -> Checked<Option<Symbol>> {
        Ok(match operand {
            Operand::Callable(&Callable { symbol, explicit: Some(arguments), .. }) => {
                let scope = self.object_scope()?.with(ScopeFlags::UNEVALUATED);
                let instance = self.instantiate_explicitly(scope, symbol.span, symbol, arguments)?;
                return self.symbol_of(self.entity_operand(instance));
            }
            Operand::Symbol(symbol) | Operand::Callable(&Callable { symbol, .. }) => match symbol {
                Symbol::Overloads(_) => self.overloads(symbol)?.first().copied(),
                _ => Some(symbol),
            },
            Operand::Type(ty) => ty.as_enum().map(Symbol::from).or_else(|| ty.aggregate().map(Symbol::from)),
            Operand::Value(value) => match value.kind {
                ExprKind::Var(var) | ExprKind::Field(_, var) => Some(var.into()),
                ExprKind::Paint(inner) | ExprKind::Comma(_, inner) => return self.symbol_of(Operand::Value(inner)),
                ExprKind::FunctionAddress(func) | ExprKind::Delegate { func, .. } if func.kind == FuncKind::Literal => {
                    Some(func.into())
                }
                ExprKind::Unresolved(&(symbol, _)) => Some(symbol),
                _ => None,
            },
            Operand::Sequence(_) => None,
        })
    }

    fn only_symbol(&mut self, query: Query) -> Checked<Symbol> {
        let [operand] = self.exactly(query)?;
        self.symbol_of(operand)?.map_or_else(|| self.wrong_argument(query, "a symbol"), Ok)
    }

    fn only_type(&mut self, query: Query) -> Checked<Type> {
        let [operand] = self.exactly(query)?;
        self.type_of_argument(query, operand)
    }

    fn type_of_argument(&mut self, query: Query, operand: Operand) -> Checked<Type> {
        match operand {
            Operand::Type(ty) => Ok(ty),
            _ => self.operand_type(query.scope.with(ScopeFlags::UNEVALUATED), query.span, operand),
        }
    }

    fn text_argument(&mut self, query: Query, operand: Operand) -> Checked<String> {
        self.evaluate_text(query.scope.without(ScopeFlags::UNEVALUATED), query.span, operand)
    }

    fn verdict(&self, query: Query, value: bool) -> Answer {
        Ok(Some(Operand::Value(self.bool_expr(query.span, value))))
    }

    /// True if there are arguments, and `test` holds for each.
    fn verdict_on_each(&mut self, query: Query, mut test: impl FnMut(&mut Self, Operand) -> Checked<bool>) -> Answer {
        for &argument in query.arguments {
            if !test(self, argument)? {
                return self.verdict(query, false);
            }
        }
        self.verdict(query, !query.arguments.is_empty())
    }

    fn text_answer(&self, query: Query, text: &str) -> Answer {
        Ok(Some(Operand::Value(self.string_expr(query.span, text))))
    }

    fn size_answer(&self, query: Query, size: u64) -> Answer {
        Ok(Some(Operand::Value(self.size_expr(query.span, size))))
    }

    fn sequence_answer(&self, elements: impl IntoIterator<Item = Entity>) -> Answer {
        Ok(Some(Operand::Sequence(self.m.slice(&elements.into_iter().collect::<Vec<_>>()))))
    }

    fn texts_answer(&self, query: Query, texts: impl IntoIterator<Item = &'static str>) -> Answer {
        self.sequence_answer(texts.into_iter().map(|text| Entity::value(self.string_expr(query.span, text))))
    }

    /// What the traits that answer leniently would otherwise let pass.
    fn check_trait_arguments(&mut self, query: Query) -> Checked<()> {
        let mut deprecate = |text: &str| {
            self.warn(query.scope, martite_diagnostics::Severity::Deprecation, query.span, "deprecated", text.into())
        };
        match (query.name, query.arguments) {
            ("isVirtualFunction", _) => deprecate("`isVirtualFunction` is deprecated; use `isVirtualMethod`"),
            ("getVirtualFunctions", _) => deprecate("`getVirtualFunctions` is deprecated; use `getVirtualMethods`"),
            ("getAttributes", [Operand::Symbol(Symbol::Overloads(set))])
                if set.members.iter().all(|member| !matches!(member, Symbol::Alias(_))) =>
            {
                deprecate("`getAttributes` sees only the first of these overloads; pick one with `getOverloads`")
            }
            _ => {}
        }
        match (query.name, query.arguments) {
            (
                "isPOD" | "isZeroInit" | "hasCopyConstructor" | "hasMoveConstructor" | "hasPostblit",
                [Operand::Value(_) | Operand::Symbol(Symbol::Var(_))],
            ) => self.wrong_argument(query, "a type"),
            (
                "isPOD" | "isZeroInit" | "hasCopyConstructor" | "hasMoveConstructor" | "hasPostblit" | "isPackage"
                | "isModule" | "isVirtualFunction" | "isVirtualMethod" | "isAbstractFunction" | "isFinalFunction"
                | "isOverrideFunction" | "isStaticFunction" | "isRef" | "isOut" | "isLazy",
                _,
            ) => self.exactly::<1>(query).map(drop),
            ("getUnitTests", [Operand::Symbol(Symbol::Template(_))]) => {
                self.wrong_argument(query, "a module or an aggregate, not a template")
            }
            ("initSymbol", [Operand::Type(ty)]) if ty.as_enum().is_some() => {
                self.wrong_argument(query, "a struct, a union or a class")
            }
            ("getLocation", [Operand::Symbol(symbol @ Symbol::Overloads(_))]) if self.overloads(*symbol)?.len() > 1 => {
                self.wrong_argument(query, "one overload, as `getOverloads` gives them")
            }
            ("getOverloads", [_, _, Operand::Value(flag)]) if !flag.ty.is_integral() => {
                self.wrong_argument(query, "a `bool` as its third argument")
            }
            _ => Ok(()),
        }
    }
}
