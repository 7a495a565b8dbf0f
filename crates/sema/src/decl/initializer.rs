//! Initialisers: the value that a new variable, field or element starts with.

use crate::prelude::*;

impl Sema {
    /// The initialiser of a variable that takes its type from it.
    pub(super) fn infer_initializer(&mut self, scope: Scope, init: ast::Initializer) -> Checked<Expr> {
        let Some(expr) = init.as_expr() else {
            fail!(self, init.span(), "cannot-infer", "this initialiser needs a type to be written")
        };
        let value = self.check_expr(scope, expr)?;
        self.settle_alone(value)
    }

    pub(super) fn check_initializer(&mut self, scope: Scope, init: ast::Initializer, ty: Type) -> Checked<Expr> {
        match (init, ty.base_kind()) {
            (ast::Initializer::Void(span), _) => self.init_expr(span, ty),
            (ast::Initializer::Struct(fields), TypeKind::Struct(aggregate)) => {
                self.struct_initializer(scope, fields, aggregate, ty)
            }
            (
                ast::Initializer::Array(array),
                TypeKind::Slice(element) | TypeKind::Array(element, _) | TypeKind::Pointer(element),
            ) if !element.is_void() && ty.as_enum().is_none() => {
                let whole = array.as_expr.filter(|_| {
                    (element.array_length().is_some() || element.is_slice() && ty.array_length().is_some())
                        && array.elements.iter().all(|element| element.0.is_none())
                        && !reaches_innermost(init, ty)
                });
                let fill = whole.and_then(|whole| {
                    self.attempt(|sema| {
                        sema.check_expr(scope, whole).and_then(|value| sema.initialize(scope, value, ty))
                    })
                });
                fill.map_or_else(|| self.array_initializer(scope, array, element, ty), Ok)
            }
            (ast::Initializer::Array(array), TypeKind::Assoc { key, value })
                if array.as_expr.is_none()
                    || !array.elements.is_empty() && array.elements.iter().all(|element| element.0.is_some()) =>
            {
                let mut pairs = Vec::new();
                for &(index, init) in array.elements {
                    let Some(index) = index else {
                        fail!(self, init.span(), "bad-initializer", "this value needs a key")
                    };
                    let index = self.check_expr(scope, index)?;
                    pairs.push((self.pass_value(scope, index, key)?, self.check_initializer(scope, init, value)?));
                }
                Ok(self.m.expr(array.span, ty, ExprKind::AssocLiteral(self.m.slice(&pairs))))
            }
            (ast::Initializer::Struct(_), TypeKind::Array(element, _)) if element.innermost().as_struct().is_some() => {
                let value = self.check_initializer(scope, init, element)?;
                self.initialize(scope, value, ty)
            }
            _ => {
                let Some(expr) = init.as_expr() else {
                    fail!(self, init.span(), "bad-initializer", "this cannot initialise a `{ty}`")
                };
                let value = self.check_expr(scope, expr)?;
                self.initialize(scope, value, ty)
            }
        }
    }

    fn array_initializer(
        &mut self,
        scope: Scope,
        array: &'static ast::ArrayInitializer,
        element: Type,
        ty: Type,
    ) -> Checked<Expr> {
        let span = array.span;
        let too_long = |sema: &mut Self| {
            error!(sema, span, "bad-initializer", "an initialiser may stand for at most {LONGEST_LITERAL} elements")
        };
        let mut values: Vec<Option<Expr>> = Vec::with_capacity(array.elements.len());
        let mut next = 0;
        for &(index, init) in array.elements {
            if let Some(index) = index {
                let index = self.check_expr(scope.with(ScopeFlags::COMPILE_TIME), index)?;
                next = self.evaluate_size(scope, index)? as usize;
            }
            let mut given = Vec::new();
            match init {
                ast::Initializer::Expr(expr) => {
                    self.check_expr(scope, expr).map(|value| self.expand_tuple(value, &mut given))?
                }
                _ => given.push(self.check_initializer(scope, init, element)?),
            }
            for value in given {
                if ty.array_length().is_some_and(|length| next as u64 >= length) {
                    fail!(self, init.span(), "bad-initializer", "a `{ty}` has no room for this element");
                }
                if next as u64 >= LONGEST_LITERAL {
                    return Err(too_long(self));
                }
                values.resize(values.len().max(next + 1), None);
                let value = if matches!(init, ast::Initializer::Expr(_)) {
                    self.initialize(scope, value, element)?
                } else {
                    value
                };
                if values[next].replace(value).is_some() {
                    fail!(self, init.span(), "bad-initializer", "element {next} is initialised twice");
                }
                next += 1;
            }
        }
        if let Some(length) = ty.array_length() {
            let is_complete = values.len() as u64 == length
                || scope.is(ScopeFlags::COMPILE_TIME)
                || array.elements.iter().any(|element| element.0.is_some());
            if !is_complete {
                let count = values.len();
                fail!(self, span, "array-length-mismatch", "{count} values cannot initialise a `{ty}`");
            }
            if length > LONGEST_LITERAL {
                return Err(too_long(self));
            }
            values.resize(length as usize, None);
        }
        let default = if values.iter().any(Option::is_none) { Some(self.init_expr(span, element)?) } else { None };
        let kind = ExprKind::ArrayLiteral(
            self.m.collect(values.into_iter().map(|value| value.or(default).expect("gaps have a default"))),
        );
        if ty.pointee().is_some() {
            return Ok(self.m.expr(span, ty, ExprKind::Cast(self.m.expr(span, self.m.slice_of(element), kind))));
        }
        Ok(self.m.expr(span, ty, kind))
    }

    fn struct_initializer(
        &mut self,
        scope: Scope,
        init: &'static ast::StructInitializer,
        aggregate: Aggregate,
        ty: Type,
    ) -> Checked<Expr> {
        let copiers =
            if scope.module.is_runtime.get() { &[][..] } else { &self.special_members(aggregate)?.copy_constructors };
        let is_regular = |member: &Symbol| {
            member.as_func().is_some_and(|func| {
                func.kind == FuncKind::Constructor && !func.has(Storage::DISABLE) && !copiers.contains(&func)
            })
        };
        if !scope.module.is_runtime.get() && self.declared_members(aggregate.into())?.iter().any(is_regular) {
            fail!(
                self,
                init.span,
                "bad-initializer",
                "`{ty}` has constructors, so it is initialised as `{ty}(...)`, not with braces"
            );
        }
        let fields = self.fields(aggregate)?;
        let mut values = vec![None; fields.len()];
        let mut next = 0;
        for &(name, value) in init.fields {
            if let Some(Entity::Symbol(named)) =
                name.map(|name| self.find_declared(aggregate.into(), name)).transpose()?.flatten()
            {
                self.check_usable(scope, value.span(), named)?;
            }
            let index = self.next_field(value.span(), aggregate, name, &mut next)?;
            let field_type = self.m.qualify(fields[index].ty(), ty.qualifiers);
            if values[index].replace(self.check_initializer(scope, value, field_type)?).is_some() {
                fail!(self, value.span(), "bad-initializer", "`{}` is initialised twice", fields[index].name);
            }
        }
        self.complete_struct_literal(scope, init.span, ty, values)
    }

    /// The field that a value in a struct literal is for.
    pub(crate) fn next_field(
        &mut self,
        span: Span,
        aggregate: Aggregate,
        name: Option<Name>,
        next: &mut usize,
    ) -> Checked<usize> {
        let fields = self.fields(aggregate)?;
        let index = match name {
            Some(name) => match self
                .find_member(aggregate.into(), name)?
                .and_then(|member| fields.iter().position(|&field| member == Entity::Symbol(field.into())))
                .or_else(|| fields.iter().position(|field| field.name == name))
            {
                Some(index) => index,
                None => fail!(self, span, "no-such-member", "`{}` has no field `{name}`", aggregate.name),
            },
            // A bit field with no name is only padding.
            None => {
                *next + fields.iter().skip(*next).take_while(|field| field.name.as_str().starts_with("__anon")).count()
            }
        };
        if index >= fields.len() {
            fail!(self, span, "too-many-initializers", "`{}` has only {} fields", aggregate.name, fields.len());
        }
        *next = index + 1;
        Ok(index)
    }

    /// What is stored in a new `ty` that `value` initialises. More is allowed here than converts implicitly.
    pub(crate) fn initialize(&mut self, scope: Scope, value: Expr, ty: Type) -> Checked<Expr> {
        let span = value.span;
        if self.m.unqualified(value.ty) == self.m.unqualified(ty) && ty.array_length().is_none() {
            let value =
                if matches!(value.kind, ExprKind::Var(_)) { self.evaluated_to_fit(scope, value, ty) } else { value };
            let value = self.move_constructed(scope, value, ty)?;
            return self.pass_value(scope, value, ty);
        }
        let value = self.evaluated_to_fit(scope, value, ty);
        match ty.base_kind() {
            TypeKind::Array(..) if self.is_array_operation(value) => {
                return self.array_from_operation(scope, value, ty);
            }
            TypeKind::Array(element, _) if self.expr_converts(scope, value, ty) == Match::None => {
                let slice = self.m.slice_of(self.m.const_of(element));
                let is_fill = self.fills(scope, value, element);
                let value = if !is_fill && value.ty.kind == TypeKind::Null && !is_constant(value) {
                    self.coerce(value, self.m.slice_of(element))
                } else {
                    value
                };
                if let (ExprKind::ArrayLiteral(parts), true) = (value.kind, element.is_void())
                    && let bytes = self.m.array_of(value.ty.element().expect("it is an array"), parts.len() as u64)
                    && self.known_size(bytes) == ty.array_length()
                {
                    return self.convert(scope, value, bytes).map(|array| self.coerce(array, ty));
                }
                if !is_fill
                    && value.ty.is_slice()
                    && self.expr_converts(scope, value, slice) != Match::None
                    && !matches!(value.kind, ExprKind::ArrayLiteral(_))
                {
                    if let (ExprKind::String(text), Some(length)) = (value.kind, ty.array_length())
                        && text.bytes.len() as u64 <= length * self.size_and_alignment(span, element)?.0
                        && (!element.is_void() || text.bytes.len() as u64 == length)
                    {
                        let value = self.convert(scope, value, slice)?;
                        return Ok(self.m.expr(span, ty, value.kind));
                    }
                    if let Some((given, wanted)) =
                        self.known_length(value).zip(ty.array_length()).filter(|(given, wanted)| given != wanted)
                    {
                        fail!(self, span, "array-length-mismatch", "{given} elements cannot initialise {wanted}");
                    }
                    let source = value.ty.element().expect("it is a slice");
                    if self.type_converts(source, element) >= Match::Const && !matches!(value.kind, ExprKind::String(_))
                    {
                        let view = self.m.array_of(source, ty.array_length().expect("it is a static array"));
                        return self.pass_value(scope, self.m.expr(span, view, ExprKind::Cast(value)), ty);
                    }
                }
                if is_fill {
                    let has_copier = self.use_copier(scope, span, element, element)?;
                    let value = if has_copier && element.array_length().is_none() {
                        self.convert(scope, value, element)?
                    } else {
                        self.initialize(scope, value, element)?
                    };
                    return Ok(self.m.expr(span, ty, ExprKind::ArrayFill(value)));
                }
            }
            TypeKind::Struct(aggregate)
                if ty.as_enum().is_none()
                    && value.ty.as_struct() != Some(aggregate)
                    && self.expr_converts(scope, value, ty) == Match::None =>
            {
                if self.find_declared(aggregate.into(), self.names.constructor)?.is_some()
                    || self
                        .find_member(aggregate.into(), self.names.op_call)?
                        .map_or(Ok(false), |op_call| self.has_static_overload(op_call))?
                {
                    let built = self.construct(scope, span, ty, &[value])?;
                    return self.pass_value(scope, built, ty);
                }
                if value.as_int() == Some(0) && value.ty.is(Basic::Int) && scope.is(ScopeFlags::COMPILE_TIME) {
                    return self.init_expr(span, ty);
                }
            }
            _ => {}
        }
        self.pass_value(scope, value, ty)
    }

    /// A value that is computed at compile time converts as the literal that it turns out to be.
    pub(crate) fn evaluated_to_fit(&mut self, scope: Scope, value: Expr, ty: Type) -> Expr {
        if !scope.is(ScopeFlags::COMPILE_TIME)
            || matches!(value.kind, ExprKind::AddressOf(_) | ExprKind::Slice(..))
            || self.expr_converts(scope, value, ty) != Match::None
        {
            return value;
        }
        let Some(constant) = self.attempt(|sema| sema.evaluate(value)) else { return value };
        let is_requalified =
            self.m.qualify(constant.ty, Qualifiers::IMMUTABLE) == self.m.qualify(ty, Qualifiers::IMMUTABLE);
        if is_requalified && !ty.qualifiers.is_empty() { self.coerce(constant, ty) } else { constant }
    }

    /// Whether `value` can stand for every `element` of an array.
    pub(crate) fn fills(&mut self, scope: Scope, value: Expr, element: Type) -> bool {
        self.expr_converts(scope, value, element) != Match::None
            || element.array_length().is_some()
                && element.element().is_some_and(|inner| self.fills(scope, value, inner))
    }

    pub(crate) fn bind_reference(&mut self, _scope: Scope, value: Expr, ty: Type) -> Checked<Expr> {
        let value = match (value.kind, value.ty.element(), ty.array_length()) {
            (ExprKind::Slice(..), Some(element), Some(length)) if self.known_length(value) == Some(length) => {
                self.m.expr(value.span, self.m.array_of(element, length), ExprKind::Cast(value))
            }
            _ => value,
        };
        if !value.is_lvalue() {
            fail!(
                self,
                value.span,
                "not-an-lvalue",
                "a `ref` variable cannot refer to `{value}`, which is not an lvalue"
            );
        }
        if self.const_converts(value.ty, ty) < Match::Const {
            fail!(self, value.span, "cannot-convert", "a `ref {ty}` cannot refer to a `{}`", value.ty);
        }
        Ok(self.paint(value, ty))
    }
}

/// Whether `init` is nested as deeply as `ty`, so that it cannot be one value for every element.
fn reaches_innermost(init: ast::Initializer, ty: Type) -> bool {
    let (TypeKind::Slice(element) | TypeKind::Array(element, _)) = ty.base_kind() else { return true };
    matches!(init, ast::Initializer::Array(array)
        if array.elements.first().is_some_and(|&(_, first)| reaches_innermost(first, element)))
}
