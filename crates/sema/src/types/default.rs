//! Default values, and filling in the fields that a struct literal leaves out.

use crate::prelude::*;

fn overlap(left: (u64, u64), right: (u64, u64)) -> bool {
    left.0 < right.1 && right.0 < left.1
}

impl Sema {
    /// `T.init`.
    pub(crate) fn init_expr(&mut self, span: Span, ty: Type) -> Checked<Expr> {
        let kind = match ty.kind {
            TypeKind::Basic(Basic::Char) => ExprKind::Int(0xFF),
            TypeKind::Basic(Basic::Wchar | Basic::Dchar) => ExprKind::Int(0xFFFF),
            TypeKind::Basic(basic) if basic.is_complex() => ExprKind::Complex(&[Real::NAN; 2]),
            TypeKind::Basic(basic) if basic.is_floating() => ExprKind::Float(&Real::NAN),
            TypeKind::Basic(basic) if basic != Basic::Void => ExprKind::Int(0),
            TypeKind::Null
            | TypeKind::Pointer(_)
            | TypeKind::Slice(_)
            | TypeKind::Assoc { .. }
            | TypeKind::Class(_)
            | TypeKind::Delegate(_) => ExprKind::Null,
            TypeKind::Struct(aggregate) if !aggregate.is_opaque => ExprKind::Init,
            TypeKind::Array(..) => ExprKind::Init,
            TypeKind::Vector(array) => ExprKind::ArrayFill(self.element_init(span, array)?),
            TypeKind::Noreturn => ExprKind::Assert(
                self.bool_expr(span, false),
                Some(self.string_expr(span, "Accessed expression of type `noreturn`")),
            ),
            TypeKind::Enum(declaration) if let Some(&first) = self.enum_members(declaration)?.first() => {
                self.value_of_variable(first)?.expect("an enum member has a value").kind
            }
            TypeKind::Enum(declaration) if declaration.name.as_str().starts_with("__c_") && ty.base() != ty => {
                self.init_expr(span, ty.base())?.kind
            }
            TypeKind::Tuple(params) => {
                let values = params.iter().map(|param| self.init_expr(span, param.ty)).collect::<Checked<Vec<_>>>()?;
                return Ok(self.tuple_expr(span, &values));
            }
            _ => fail!(self, span, "no-default-value", "`{ty}` has no default value"),
        };
        Ok(self.m.expr(span, ty, kind))
    }

    fn element_init(&mut self, span: Span, array: Type) -> Checked<Expr> {
        let element = array.element().expect("it is an array");
        self.init_expr(span, if element.is_void() { self.m.basic(Basic::Ubyte) } else { element })
    }

    /// `T.init`, one level deep.
    pub(crate) fn expanded_init(&mut self, ty: Type) -> Checked<Expr> {
        let init = self.init_expr(Span::NONE, ty)?;
        let kind = match (init.kind, ty.base_kind()) {
            (ExprKind::Init, TypeKind::Struct(aggregate)) => ExprKind::StructLiteral(self.defaults_of(aggregate)?),
            (ExprKind::Init, _) => ExprKind::ArrayFill(self.element_init(Span::NONE, ty)?),
            _ => return Ok(init),
        };
        Ok(self.m.expr(Span::NONE, ty, kind))
    }

    pub(crate) fn init_is_zero(&mut self, ty: Type) -> Checked<bool> {
        if ty.is_void() || ty.is_noreturn() {
            return Ok(true);
        }
        let init = self.expanded_init(ty)?;
        self.is_zero(init)
    }

    fn is_zero(&mut self, constant: Expr) -> Checked<bool> {
        let is_zero = |real: &Real| real.is_zero() && !real.is_sign_negative();
        let mut all = |parts: &mut dyn Iterator<Item = &Expr>| {
            parts.map(|&part| self.is_zero(part)).find(|zero| *zero != Ok(true)).unwrap_or(Ok(true))
        };
        Ok(match constant.kind {
            ExprKind::Int(value) => value == 0,
            ExprKind::Null | ExprKind::Assert(..) => true,
            ExprKind::Float(value) => is_zero(value),
            ExprKind::Complex(parts) => parts.iter().all(is_zero),
            ExprKind::String(text) => constant.ty.array_length().is_some() && text.bytes.iter().all(|&byte| byte == 0),
            ExprKind::ArrayLiteral(elements) => {
                elements.is_empty() || !constant.ty.is_slice() && all(&mut elements.iter())?
            }
            ExprKind::StructLiteral(fields) => all(&mut fields.iter().flatten())?,
            ExprKind::ArrayFill(element) => constant.ty.array_length() == Some(0) || self.is_zero(element)?,
            ExprKind::Init => self.init_is_zero(constant.ty.base())?,
            _ => false,
        })
    }

    pub(crate) fn defaults_of(&mut self, aggregate: Aggregate) -> Checked<&'static [Option<Expr>]> {
        let layout = self.layout_of(aggregate)?;
        self.compute(&self.aggregate_state(aggregate).defaults, aggregate, "default value", |sema| {
            let mut values = vec![None; layout.fields.len()];
            sema.fill_defaults(layout, &mut values)?;
            Ok(sema.m.slice(&values))
        })
    }

    /// Whether `S.init` and `S()` make a new array here, because a mutable field starts as an array literal.
    pub(crate) fn has_literal_default(&mut self, scope: Scope, ty: Type) -> Checked<bool> {
        let is_run = scope.function.is_some() && !scope.is(ScopeFlags::NOT_RUN) && ty.is_mutable();
        let Some(aggregate) = ty.as_struct().filter(|&own| is_run && !own.is_opaque && !self.is_incomplete(own)) else {
            return Ok(false);
        };
        let is_written =
            |state: &VarState| matches!(state.syntax, VarSyntax::Declared(ast::Variable { init: Some(_), .. }));
        Ok(self.fields(aggregate)?.iter().any(|&field| {
            matches!(field.ty().kind, TypeKind::Slice(element) if element.is_mutable())
                && self.var_state(field).is_some_and(is_written)
                && matches!(
                    self.attempt(|sema| sema.value_of_variable(field)).flatten().map(|value| value.kind),
                    Some(ExprKind::ArrayLiteral([_, ..]))
                )
        }))
    }

    /// The bits that a field covers.
    fn extent(&mut self, field: Var) -> Checked<(u64, u64)> {
        let start = field.offset.get() * 8;
        Ok(match field.bit_field.get() {
            Some(bits) => (start + u64::from(bits.shift), start + u64::from(bits.shift + bits.width)),
            None => (start, start + self.size_and_alignment(field.span, field.ty())?.0 * 8),
        })
    }

    /// Gives its default to each field that has no value and overlaps none that has. Written defaults come first.
    fn fill_defaults(&mut self, layout: &Layout, values: &mut [Option<Expr>]) -> Checked<()> {
        let mut taken = Vec::new();
        for (&field, _) in
            layout.fields.iter().zip(&*values).filter(|pair| pair.1.is_some() && pair.0.is(VarFlags::OVERLAPPED))
        {
            let extent = self.extent(field)?;
            if taken.iter().any(|&other| overlap(extent, other)) {
                fail!(
                    self,
                    values[field.index.get() as usize].map_or(field.span, |value| value.span),
                    "overlapping-initializers",
                    "`{}` overlaps a field that is given a value too",
                    field.name
                );
            }
            taken.push(extent);
        }
        for wants_written in [true, false] {
            for (&field, value) in layout.fields.iter().zip(values.iter_mut()).filter(|pair| pair.1.is_none()) {
                let Some(state) = self.var_state(field) else { continue };
                let is_written = matches!(state.syntax, VarSyntax::Declared(syntax) if syntax.init.is_some())
                    && !field.is(VarFlags::VOID_INITIALIZED);
                if is_written != wants_written || field.ty().is_noreturn() {
                    continue;
                }
                if field.is(VarFlags::OVERLAPPED) {
                    let extent = self.extent(field)?;
                    if taken.iter().any(|&other| overlap(extent, other)) {
                        continue;
                    }
                    taken.extend((!field.is(VarFlags::VOID_INITIALIZED)).then_some(extent));
                }
                *value = self.value_of_variable(field)?;
            }
        }
        Ok(())
    }

    /// A struct with these values for its fields, defaults for the rest, and its context.
    pub(crate) fn complete_struct_literal(
        &mut self,
        scope: Scope,
        span: Span,
        ty: Type,
        mut values: Vec<Option<Expr>>,
    ) -> Checked<Expr> {
        let aggregate = ty.as_struct().expect("the literal is of a struct");
        let layout = self.layout_of(aggregate)?;
        let is_written = !scope.module.is_runtime.get() && values.iter().any(Option::is_some);
        values.resize(layout.fields.len(), None);
        for (&field, value) in layout.fields.iter().zip(&values) {
            if let Some(value) = value.filter(|value| !matches!(value.kind, ExprKind::Null)) {
                self.check_aligned_pointers(scope, value.span, field)?;
            }
        }
        for (&field, value) in
            layout.fields.iter().zip(&mut values).filter(|pair| pair.1.is_none() && !pair.0.is(VarFlags::OVERLAPPED))
        {
            if Some(field) == layout.context_field {
                *value = Some(self.context_value(scope, span, aggregate)?);
            } else if self
                .var_state(field)
                .is_some_and(|state| !matches!(state.syntax, VarSyntax::Declared(syntax) if syntax.init.is_some()))
            {
                if is_written
                    && field.ty().array_length() != Some(0)
                    && self.special_of(field.ty())?.is_some_and(|special| special.disables_default_construction)
                {
                    fail!(
                        self,
                        span,
                        "uninitialized-field",
                        "this must give `{}` a value, because its type has no default",
                        field.name
                    );
                }
                if self.needs_context(field.ty())? {
                    *value = self.attempt(|sema| sema.blank_value(scope, span, field.ty()));
                }
            }
        }
        self.fill_defaults(layout, &mut values)?;
        Ok(self.m.expr(span, ty, ExprKind::StructLiteral(self.m.slice(&values))))
    }

    /// Whether a struct, or one among its fields, has a context.
    pub(crate) fn needs_context(&mut self, ty: Type) -> Checked<bool> {
        let Some(aggregate) =
            ty.innermost().as_struct().filter(|aggregate| !aggregate.is_opaque && ty.as_enum().is_none())
        else {
            return Ok(false);
        };
        let layout = self.layout_of(aggregate)?;
        if layout.context_field.is_some() || !layout.has_pointers {
            return Ok(layout.context_field.is_some());
        }
        layout
            .fields
            .iter()
            .map(|field| self.needs_context(field.ty()))
            .find(|needs| *needs != Ok(false))
            .unwrap_or(Ok(false))
    }

    /// `T.init`, but with the contexts that its structs need.
    pub(crate) fn blank_value(&mut self, scope: Scope, span: Span, ty: Type) -> Checked<Expr> {
        if !self.needs_context(ty)? {
            return self.init_expr(span, ty);
        }
        match ty.element() {
            Some(element) => {
                let value = self.blank_value(scope, span, element)?;
                Ok(self.m.expr(span, ty, ExprKind::ArrayFill(self.m.expr(span, element, ExprKind::Move(value)))))
            }
            None => self.complete_struct_literal(scope, span, ty, Vec::new()),
        }
    }

    /// A variable with no initialiser gets the context of every struct in it, however deep.
    pub(crate) fn check_contexts_in_reach(&mut self, scope: Scope, span: Span, ty: Type) -> Checked<()> {
        if let Some(aggregate) = ty.as_struct()
            && self.needs_context(ty)?
        {
            self.context_value(scope, span, aggregate)?;
            for field in self.fields(aggregate)? {
                self.check_contexts_in_reach(scope, span, field.ty())?;
            }
        }
        Ok(())
    }

    /// The value of a variable that has no initialiser.
    pub(crate) fn default_construct(&mut self, scope: Scope, span: Span, ty: Type) -> Checked<Expr> {
        if self.special_of(ty)?.is_some_and(|special| special.disables_default_construction) {
            fail!(
                self,
                span,
                "no-default-construction",
                "a `{ty}` must be given a value, because its default construction is disabled"
            );
        }
        if ty.is_noreturn() {
            return Ok(self.m.expr(span, ty, ExprKind::Null));
        }
        self.blank_value(scope, span, ty)
    }
}
