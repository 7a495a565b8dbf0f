//! The places where the language needs a value at compile time.

use martite_diagnostics::Source;

use crate::prelude::*;

impl Sema {
    pub(crate) fn evaluate(&mut self, expr: Expr) -> Checked<Expr> {
        if is_constant(expr) {
            return Ok(expr);
        }
        if let ExprKind::Var(var) = expr.kind
            && let Some(value) = self.known_value(var)
        {
            return Ok(value);
        }
        if let Some((prefix, values)) = self.split_tuple(expr) {
            let values =
                values.iter().map(|&value| self.evaluate(self.after(prefix, value))).collect::<Checked<Vec<_>>>()?;
            return Ok(self.tuple_expr(expr.span, &values));
        }
        let expr = self.settle(expr)?;
        if is_constant(expr) {
            return Ok(expr);
        }
        self.refuse_lent_locals(expr)?;
        let evaluator = self.evaluator;
        let start = self.m.timeline.start();
        let value = evaluator.evaluate(self, expr);
        self.m
            .timeline
            .end(start, "Evaluate", expr.span, || self.m.sources.text(expr.span).chars().take(100).collect());
        value
    }

    /// A variable of the function around the expression has no place yet, even for a callee that would not read it.
    fn refuse_lent_locals(&mut self, expr: Expr) -> Checked<()> {
        let ExprKind::Call(call) = expr.kind else { return Ok(()) };
        let this = if let Callee::Direct(_, this) = call.callee { this } else { None };
        for place in call.arguments.iter().copied().chain(this) {
            if let ExprKind::Var(var) = place.kind
                && var.is_automatic()
                && (var.parent.is_some() || this.is_some_and(|this| std::ptr::eq(this.0, place.0)))
                && !self.has_fixed_initializer(var)
            {
                fail!(self, place.span, "not-constant", "variable `{}` cannot be read at compile time", var.name);
            }
        }
        Ok(())
    }

    pub(crate) fn evaluate_expr(&mut self, scope: Scope, expr: &'static ast::Expr) -> Checked<Expr> {
        let value = self.check_expr(scope.with(ScopeFlags::COMPILE_TIME), expr)?;
        self.evaluate(value)
    }

    /// A `size_t` that is known at compile time.
    pub(crate) fn evaluate_size(&mut self, scope: Scope, value: Expr) -> Checked<u64> {
        let value = self.convert(scope.with(ScopeFlags::COMPILE_TIME), value, self.m.size_t())?;
        match self.evaluate(value)?.kind {
            ExprKind::Int(size) => Ok(size),
            _ => fail!(self, value.span, "not-constant", "`{value}` is not a constant integer"),
        }
    }

    /// A condition, in which the right side of `&&` or `||` is not even checked if the left decides.
    pub(crate) fn evaluate_bool(&mut self, scope: Scope, expr: &'static ast::Expr) -> Checked<bool> {
        let scope = scope.with(ScopeFlags::COMPILE_TIME);
        match expr.kind {
            ast::ExprKind::Paren(inner) => self.evaluate_bool(scope, inner),
            ast::ExprKind::Unary(ast::UnaryOp::Not, inner) => Ok(!self.evaluate_bool(scope, inner)?),
            ast::ExprKind::Binary(ast::BinaryOp::AndAnd, left, right) => {
                Ok(self.evaluate_bool(scope, left)? && self.evaluate_bool(scope, right)?)
            }
            ast::ExprKind::Binary(ast::BinaryOp::OrOr, left, right) => {
                Ok(self.evaluate_bool(scope, left)? || self.evaluate_bool(scope, right)?)
            }
            ast::ExprKind::Conditional(condition, then, otherwise) => {
                let branch = if self.evaluate_bool(scope, condition)? { then } else { otherwise };
                self.evaluate_bool(scope, branch)
            }
            _ => {
                let value = self.check_expr(scope, expr)?;
                let value = self.to_bool(scope, value)?;
                Ok(self.evaluate(value)?.as_int() != Some(0))
            }
        }
    }

    pub(crate) fn check_condition(&mut self, scope: Scope, _span: Span, condition: ast::Condition) -> Checked<bool> {
        let (module, options) = (self.module_state(scope.module), self.m.options);
        let is_set = |name: Name, here: &RefCell<Vec<Name>>, everywhere: &[String]| {
            here.borrow().contains(&name) || everywhere.iter().any(|identifier| identifier == name.as_str())
        };
        Ok(match condition {
            ast::Condition::StaticIf(expr) => self.evaluate_bool(scope.with(ScopeFlags::CONDITION), expr)?,
            ast::Condition::Version(name) => is_set(name, &module.versions, &options.versions),
            ast::Condition::Debug(Some(name)) => is_set(name, &module.debug_identifiers, &options.debug_identifiers),
            ast::Condition::Debug(None) => options.debug,
        })
    }

    /// The text of a constant array of characters.
    pub(crate) fn constant_text(&self, value: Expr) -> Option<String> {
        let character = match value.ty.base_kind() {
            TypeKind::Null => return Some(String::new()),
            _ => value.ty.next()?.basic()?,
        };
        let units: Vec<u32> = match value.kind {
            ExprKind::Null | ExprKind::ArrayLiteral([]) if character.is_character() || character == Basic::Void => {
                Vec::new()
            }
            _ if !character.is_character() => return None,
            ExprKind::String(text) => match character {
                Basic::Char => return Some(String::from_utf8_lossy(text.bytes).into_owned()),
                Basic::Wchar => text.bytes.as_chunks().0.iter().map(|&unit| u16::from_ne_bytes(unit).into()).collect(),
                _ => text.bytes.as_chunks().0.iter().map(|&unit| u32::from_ne_bytes(unit)).collect(),
            },
            ExprKind::ArrayLiteral(elements) => {
                elements.iter().map(|unit| Some(unit.as_int()? as u32)).collect::<Option<_>>()?
            }
            _ => return None,
        };
        Some(match character {
            Basic::Wchar => String::from_utf16_lossy(&units.iter().map(|&unit| unit as u16).collect::<Vec<_>>()),
            Basic::Dchar => {
                units.iter().map(|&unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
            }
            _ => String::from_utf8_lossy(&units.iter().map(|&unit| unit as u8).collect::<Vec<_>>()).into_owned(),
        })
    }

    pub(crate) fn evaluate_text(&mut self, scope: Scope, span: Span, operand: Operand) -> Checked<String> {
        let value = self.to_value(scope.with(ScopeFlags::COMPILE_TIME), span, operand)?;
        let value = self.evaluate(value)?;
        self.constant_text(value).ok_or_else(|| error!(self, span, "not-a-string", "`{value}` is not a string"))
    }

    /// Appends an argument of `mixin`, `pragma(msg)` or `static assert`: a string as it is, anything else as source.
    pub(crate) fn append_text(&mut self, scope: Scope, span: Span, operand: Operand, text: &mut String) -> Checked<()> {
        let value = match operand {
            Operand::Type(ty) => {
                self.prepare_spelling(scope, ty);
                text.push_str(&ty.to_string());
                return Ok(());
            }
            Operand::Sequence(elements) => {
                return elements
                    .iter()
                    .try_for_each(|&element| self.append_text(scope, span, self.entity_operand(element), text));
            }
            Operand::Symbol(symbol @ (Symbol::Module(_) | Symbol::Instance(_)))
            | Operand::Callable(&Callable { symbol: symbol @ Symbol::Instance(_), .. }) => {
                text.push_str(&symbol.to_string());
                return Ok(());
            }
            _ => self.to_value(scope, span, operand)?,
        };
        let value = self.evaluate(value)?;
        if value.ty.is_void() {
            text.push_str("cast(void)0");
            return Ok(());
        }
        match (self.constant_text(value), value.as_int().and_then(|code| char::from_u32(code as u32))) {
            (Some(string), _) if !matches!(value.ty.kind, TypeKind::Null) => text.push_str(&string),
            (_, Some(character)) if value.ty.is_character() && value.ty.as_enum().is_none() => text.push(character),
            // Its digits alone would be a `ulong`.
            _ if value.ty.is(Basic::Long) && value.as_int() == Some(1 << 63) => {
                text.push_str("cast(long)-9223372036854775808")
            }
            _ => text.push_str(&value.to_string()),
        }
        Ok(())
    }

    pub(crate) fn join_text(&mut self, scope: Scope, arguments: &'static [ast::Expr]) -> Checked<String> {
        let scope = scope.with(ScopeFlags::COMPILE_TIME).without(ScopeFlags::UNEVALUATED);
        let mut text = String::new();
        for argument in arguments {
            let operand = self.check_operand(scope, argument)?;
            if !matches!(argument.kind, ast::ExprKind::Null) || arguments.len() > 1 {
                self.append_text(scope, argument.span, operand, &mut text)?;
            }
        }
        Ok(text)
    }

    pub(crate) fn mixin_source(
        &mut self,
        scope: Scope,
        span: Span,
        arguments: &'static [ast::Expr],
    ) -> Checked<&'static Source> {
        let text = self.join_text(self.as_written(scope), arguments)?;
        self.add_generated_source(span, text)
    }

    pub(crate) fn add_generated_source(&mut self, span: Span, text: String) -> Checked<&'static Source> {
        let added = self.m.sources.add_mixin(span, text);
        added.map_err(|_| error!(self, span, "too-much-source", "the program's source, with its mixins, is over 4 GiB"))
    }

    pub(crate) fn pragma_msg(&mut self, scope: Scope, pragma: &'static ast::Pragma) -> Checked<()> {
        let scope = scope.with(ScopeFlags::COMPILE_TIME);
        let mut text = String::new();
        for &argument in pragma.args {
            match self.resolve_operand(scope, argument)? {
                Operand::Sequence(elements) => {
                    text.push_str(&self.spelling(scope, argument.span(), Operand::Sequence(elements))?)
                }
                operand
                    if let Some(Callable { symbol: Symbol::Template(template), explicit: None, .. }) =
                        operand.callable()
                        && self.eponymous_functions(template).is_empty() =>
                {
                    text.push_str(&self.spelling(scope, argument.span(), Operand::Symbol(template.into()))?)
                }
                Operand::Value(
                    address @ Expr(&ExprData {
                        kind: ExprKind::AddressOf(Expr(ExprData { kind: ExprKind::Var(_), .. })),
                        ..
                    }),
                ) => text.push_str(&address.to_string()),
                operand => self.append_text(scope, argument.span(), operand, &mut text)?,
            }
        }
        martite_diagnostics::tell!("{text}");
        Ok(())
    }

    pub(crate) fn check_static_assert(
        &mut self,
        scope: Scope,
        span: Span,
        assert: &'static ast::StaticAssert,
    ) -> Checked<()> {
        let scope = scope.child(self.m, ScopeKind::Local);
        self.check_asserted_syntax(scope, assert.condition)?;
        if self.evaluate_bool(scope.with(ScopeFlags::CONDITION), assert.condition)? {
            return Ok(());
        }
        if assert.message.is_empty() {
            fail!(self, span, "static-assert", "static assert failed: `{}` is false", assert.condition);
        }
        let message = self.join_text(scope, assert.message)?;
        fail!(self, span, "static-assert", "static assert failed: {message}")
    }
}
