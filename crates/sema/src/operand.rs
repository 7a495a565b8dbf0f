//! What a piece of syntax denotes, before its context says whether a value, a type or a symbol is wanted.

use crate::prelude::*;

#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Value(Expr),
    Type(Type),
    /// A variable, function, template, overload set, module, namespace or instance; never an alias, aggregate or enum.
    Symbol(Symbol),
    Sequence(&'static [Entity]),
    /// A symbol with a receiver or template arguments.
    Callable(&'static Callable),
}

#[derive(Clone, Copy)]
pub(crate) struct Callable {
    /// A function, a template or an overload set; with `Receiver::This`, a mixin or an instance too.
    pub symbol: Symbol,
    pub receiver: Receiver,
    /// Template arguments that wait for a call to say what the rest are.
    pub explicit: Option<&'static [Entity]>,
    /// Whether the call names its class, as `super.f()` does, and so is not virtual.
    pub is_direct: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Receiver {
    None,
    /// `e.method`
    This(Expr),
    /// `e.function`, which passes `e` first.
    Ufcs(Expr),
}

impl Callable {
    pub(crate) fn of(symbol: Symbol) -> Self {
        Self { symbol, receiver: Receiver::None, explicit: None, is_direct: false }
    }

    pub(crate) fn this(&self) -> Option<Expr> {
        if let Receiver::This(this) = self.receiver { Some(this) } else { None }
    }
}

impl Operand {
    /// The operand, if it names functions or templates.
    pub(crate) fn callable(self) -> Option<Callable> {
        let callable = match self {
            Operand::Symbol(symbol) => Callable::of(symbol),
            Operand::Callable(callable) => *callable,
            _ => return None,
        };
        matches!(callable.symbol, Symbol::Func(_) | Symbol::Template(_) | Symbol::Overloads(_)).then_some(callable)
    }
}

impl Sema {
    pub(crate) fn entity_operand(&self, entity: Entity) -> Operand {
        match entity {
            Entity::Type(ty) => Operand::Type(ty),
            Entity::Value(value) => Operand::Value(value.0),
            Entity::Symbol(symbol) => Operand::Symbol(symbol),
            Entity::Sequence(elements) => Operand::Sequence(elements),
        }
    }

    pub(crate) fn callable_operand(&self, callable: Callable) -> Operand {
        match callable {
            Callable { symbol, receiver: Receiver::None, explicit: None, is_direct: false } => Operand::Symbol(symbol),
            _ => Operand::Callable(self.m.alloc(callable)),
        }
    }

    /// A type as an entity; a tuple of types becomes a sequence.
    pub(crate) fn type_entity(&self, ty: Type) -> Entity {
        match ty.kind {
            TypeKind::Tuple(params) => {
                Entity::Sequence(self.m.collect(params.iter().map(|param| Entity::Type(param.ty))))
            }
            _ => Entity::Type(ty),
        }
    }

    /// The operand as a value. A function is called with no arguments.
    pub(crate) fn to_value(&mut self, scope: Scope, span: Span, operand: Operand) -> Checked<Expr> {
        if let Some(callable) = operand.callable() {
            return match callable.symbol {
                Symbol::Func(func) if self.is_literal(func) && matches!(callable.receiver, Receiver::None) => {
                    self.function_value(scope, span, func)
                }
                Symbol::Template(template) if template.is_literal && matches!(operand, Operand::Symbol(_)) => {
                    Ok(self.m.expr(span, self.m.void(), ExprKind::Unresolved(self.m.alloc((template.into(), None)))))
                }
                _ => self.call(scope, span, operand, &[]),
            };
        }
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Symbol(Symbol::Var(var)) => self.variable_value(scope, span, var),
            Operand::Sequence(elements) => {
                let mut values = Vec::with_capacity(elements.len());
                for &element in elements {
                    values.push(self.to_value(scope, span, self.entity_operand(element))?);
                }
                Ok(self.tuple_expr(span, &values))
            }
            Operand::Type(ty) if matches!(ty.kind, TypeKind::Tuple([])) => Ok(self.tuple_expr(span, &[])),
            Operand::Type(_) if let Some(member) = self.static_alias_this(operand) => {
                self.to_value(scope, span, member)
            }
            // `object.Base`
            Operand::Callable(&Callable {
                symbol: Symbol::Aggregate(_),
                receiver: Receiver::This(this),
                is_direct: true,
                ..
            }) => Ok(this),
            Operand::Type(ty) => fail!(self, span, "not-a-value", "`{ty}` is a type, not a value"),
            Operand::Symbol(symbol) | Operand::Callable(&Callable { symbol, .. }) => {
                fail!(self, span, "not-a-value", "`{symbol}` has no value")
            }
        }
    }

    pub(crate) fn to_type(&mut self, span: Span, operand: Operand) -> Checked<Type> {
        match operand {
            Operand::Type(ty) => Ok(ty),
            Operand::Sequence(elements) => {
                let params = elements.iter().map(|element| Some(Param::of(element.as_type()?, Storage::empty())));
                match params.collect::<Option<SmallVec<[Param; 8]>>>() {
                    Some(params) => Ok(self.m.tuple_of(&params)),
                    None => {
                        fail!(self, span, "not-a-type", "`{}` is not a sequence of types", Entity::Sequence(elements))
                    }
                }
            }
            Operand::Value(value) => fail!(self, span, "not-a-type", "`{value}` is a value, not a type"),
            Operand::Symbol(symbol) | Operand::Callable(&Callable { symbol, .. }) => {
                fail!(self, span, "not-a-type", "`{symbol}` is not a type")
            }
        }
    }

    /// The operand as the target of an alias, or as a template argument. A value is evaluated.
    pub(crate) fn to_entity(&mut self, scope: Scope, span: Span, operand: Operand) -> Checked<Entity> {
        match operand {
            Operand::Type(ty) => Ok(Entity::Type(ty)),
            Operand::Symbol(symbol) => Ok(Entity::Symbol(symbol)),
            Operand::Sequence(elements) => Ok(Entity::Sequence(elements)),
            Operand::Value(value) => self.value_entity(value),
            Operand::Callable(&Callable { receiver: Receiver::Ufcs(_), .. }) => {
                let value = self.to_value(scope.with(ScopeFlags::COMPILE_TIME), span, operand)?;
                self.value_entity(value)
            }
            Operand::Callable(&Callable { symbol, explicit: None, .. }) => Ok(Entity::Symbol(symbol)),
            Operand::Callable(&Callable { symbol, explicit: Some(arguments), .. }) => {
                self.instantiate_uncalled(scope, span, symbol, arguments)
            }
        }
    }

    fn value_entity(&mut self, value: Expr) -> Checked<Entity> {
        match value.kind {
            // A stand-in for `this` has no parent.
            ExprKind::Var(var)
                if !var.is(VarFlags::TEMPORARY) || var.parent.is_none() && var.ty().aggregate().is_some() =>
            {
                Ok(Entity::Symbol(var.into()))
            }
            ExprKind::Field(base, field) if !self.has_known_root(base) => Ok(Entity::Symbol(field.into())),
            ExprKind::Unresolved(&(symbol @ Symbol::Template(_), _)) => Ok(Entity::Symbol(symbol)),
            ExprKind::FunctionAddress(func) | ExprKind::Delegate { func, this: None, .. } if self.is_literal(func) => {
                self.mark_scoped(value);
                Ok(Entity::Symbol(func.into()))
            }
            _ if matches!(value.ty.kind, TypeKind::Tuple(_)) => {
                let mut elements = Vec::new();
                self.expand_tuple(value, &mut elements);
                let elements =
                    elements.into_iter().map(|element| self.value_entity(element)).collect::<Checked<Vec<_>>>()?;
                Ok(Entity::Sequence(self.m.slice(&elements)))
            }
            ExprKind::TypeInfo(_) => fail!(self, value.span, "not-constant", "`{value}` cannot be a template argument"),
            _ => Ok(Entity::value(self.evaluate(value)?)),
        }
    }

    /// Whether a chain of fields starts at something that has a value at compile time.
    fn has_known_root(&mut self, expr: Expr) -> bool {
        match expr.kind {
            ExprKind::Field(base, _) | ExprKind::Paint(base) | ExprKind::Deref(base) => self.has_known_root(base),
            ExprKind::Var(var) => self.known_value(var).is_some(),
            _ => true,
        }
    }

    /// `typeof(operand)`.
    pub(crate) fn operand_type(&mut self, scope: Scope, span: Span, operand: Operand) -> Checked<Type> {
        if let Some(callable) = operand.callable() {
            return self.callable_type(scope, span, callable);
        }
        match operand {
            Operand::Symbol(Symbol::Var(var)) if var.kind == VarKind::Constant => self.variable_type(var),
            Operand::Symbol(Symbol::Instance(_) | Symbol::Namespace(_)) | Operand::Callable(_) => Ok(self.m.void()),
            Operand::Sequence(elements) => {
                let mut params = SmallVec::<[Param; 8]>::new();
                for &element in elements {
                    let ty = match element {
                        Entity::Type(ty) => ty,
                        Entity::Symbol(Symbol::Module(_)) => self.m.void(),
                        // In a sequence, a property is not called.
                        Entity::Symbol(Symbol::Func(func)) if func.has(Storage::PROPERTY) => {
                            self.complete_function_type(func)?
                        }
                        _ => self.operand_type(scope, span, self.entity_operand(element))?,
                    };
                    params.push(Param::of(ty, Storage::empty()));
                }
                Ok(self.m.tuple_of(&params))
            }
            Operand::Value(value) => match value.kind {
                ExprKind::Unresolved(&(symbol @ Symbol::Overloads(_), this)) => {
                    Ok(self.first_overload_address(scope, span, symbol, this)?.ty)
                }
                _ => Ok(value.ty),
            },
            _ => Ok(self.to_value(scope, span, operand)?.ty),
        }
    }

    pub(crate) fn tuple_expr(&self, span: Span, values: &[Expr]) -> Expr {
        let params = self.m.collect(values.iter().map(|value| Param::of(value.ty, Storage::empty())));
        self.m.expr(span, self.m.plain(TypeKind::Tuple(params)), ExprKind::Tuple(self.m.slice(values)))
    }

    /// What must run before a sequence of values is used, and the values.
    pub(crate) fn split_tuple(&self, expr: Expr) -> Option<(Option<Expr>, &'static [Expr])> {
        match expr.kind {
            ExprKind::Tuple(values) => Some((None, values)),
            ExprKind::Comma(first, rest) => {
                let (second, values) = self.split_tuple(rest)?;
                Some((Some(second.map_or(first, |second| self.after(Some(first), second))), values))
            }
            _ => None,
        }
    }

    pub(crate) fn expand_tuple(&self, expr: Expr, out: &mut Vec<Expr>) {
        let Some((mut prefix, values)) = self.split_tuple(expr) else { return out.push(expr) };
        for &value in values {
            self.expand_tuple(self.after(prefix.take(), value), out);
        }
    }
}
