//! Enums and their members.

use crate::prelude::*;

impl Sema {
    pub(crate) fn new_enum(&mut self, origin: Origin, name: Name, syntax: &'static ast::Enum) -> Enum {
        let head = self.new_head(origin.scope, origin.attrs, name, syntax.span);
        let declaration = Enum(self.m.alloc(EnumData {
            head,
            model: self.m,
            base: Cell::new(None),
            integer_members: RefCell::default(),
        }));
        let state = EnumState { origin, syntax, base: Facet::default(), members: Cell::new(None) };
        self.set_state(declaration, State::Enum(self.m.alloc(state)));
        declaration
    }

    pub(super) fn new_enum_members(&mut self, outer: Origin, of: &'static ast::Enum) -> Vec<Var> {
        let mut members: Vec<Var> = Vec::new();
        for member in of.members.unwrap_or_default() {
            let origin = Origin { attrs: outer.attrs.and(self.m, member.attrs), ..outer };
            let head = self.new_head(origin.scope, origin.attrs, member.name, member.span);
            let var = Var::new(self.m, head, VarKind::Constant, None);
            self.attach_variable(var, origin, VarSyntax::EnumMember { member, of, previous: members.last().copied() });
            members.push(var);
        }
        members
    }

    pub(crate) fn enum_scope(&mut self, declaration: Enum) -> Checked<(Scope, &'static [Var])> {
        let state = self.enum_state(declaration);
        if let Some(known) = state.members.get() {
            return Ok(known);
        }
        let scope = state.origin.scope.enter_members(self.m, declaration.into());
        let members = self.new_enum_members(Origin { scope, attrs: Attrs::NONE }, state.syntax);
        members.iter().for_each(|&member| self.enter(scope, member.into()));
        let known = (scope, self.m.slice(&members));
        state.members.set(Some(known));
        Ok(known)
    }

    pub(crate) fn enum_members(&mut self, declaration: Enum) -> Checked<&'static [Var]> {
        Ok(self.enum_scope(declaration)?.1)
    }

    /// The type, with its base known unless that is what is being worked out.
    pub(crate) fn enum_type(&mut self, declaration: Enum) -> Checked<Type> {
        let state = self.enum_state(declaration);
        if !state.base.is_running() {
            self.compute(&state.base, declaration, "base type", |sema| {
                let base = sema.enum_base(declaration, state)?;
                if base.is_some_and(|base| {
                    std::iter::successors(Some(base), |ty| ty.as_enum()?.base.get())
                        .any(|ty| ty.as_enum() == Some(declaration))
                }) {
                    fail!(sema, declaration.span, "circular-reference", "`{}` is its own base type", declaration.name);
                }
                declaration.base.set(base);
                Ok(())
            })?;
        }
        Ok(declaration.ty())
    }

    fn enum_base(&mut self, declaration: Enum, state: &EnumState) -> Checked<Option<Type>> {
        if state.origin.scope.module.is_c.get() {
            return self.c_enum_base(declaration);
        }
        if let Some(base) = state.syntax.base {
            let ty = self.resolve_type(state.origin.scope, base)?;
            if ty.is_void() {
                fail!(self, base.span, "bad-enum-base", "an enum cannot have the base type `void`");
            }
            return Ok(Some(ty));
        }
        let Some(members) = state.syntax.members else { return Ok(None) };
        let Some(first) = members.first() else {
            fail!(self, declaration.span, "empty-enum", "`{}` needs at least one member", declaration.name);
        };
        // The first member may be just the name of a later one.
        let named = |member: &&'static ast::EnumMember| match member.value?.kind {
            ast::ExprKind::Ident(ident) => members.iter().find(|other| other.name == ident.name),
            _ => None,
        };
        let source = std::iter::successors(Some(first), named).take(members.len()).last().unwrap_or(first);
        let Some(value) = source.value else { return Ok(Some(self.m.int())) };
        let (scope, vars) = self.enum_scope(declaration)?;
        let value = self.check_expr(scope.with(ScopeFlags::COMPILE_TIME), value)?;
        let value = self.settle(value)?;
        self.var_state(vars[0])
            .filter(|_| std::ptr::eq(source, first))
            .inspect(|state| state.inferred_from.set(Some(value)));
        Ok(Some(value.ty))
    }

    pub(super) fn enum_member_type(&mut self, var: Var, state: &'static VarState) -> Checked<Type> {
        let VarSyntax::EnumMember { member, of, previous } = state.syntax else {
            unreachable!("the variable is an enum member")
        };
        let scope = state.origin.scope;
        if let Some(Symbol::Enum(declaration)) = var.parent {
            let ty = self.enum_type(declaration)?;
            let inferred = declaration.base.get().filter(|base| of.base.is_none() && base.is_arithmetic());
            return Ok(self.m.qualify(ty, inferred.map_or(Qualifiers::MUTABLE, |base| base.qualifiers)));
        }
        match (member.ty.or(of.base), member.value, previous) {
            (Some(ty), ..) => {
                self.m.focus.set(ty.span);
                self.resolve_type(scope, ty)
            }
            (None, Some(value), _) => {
                let value = self.check_expr(scope.with(ScopeFlags::COMPILE_TIME), value)?;
                let value = self.settle(value)?;
                state.inferred_from.set(Some(value));
                Ok(value.ty)
            }
            (None, None, Some(previous)) => Ok(self.previous_value(previous)?.ty),
            (None, None, None) => Ok(self.m.int()),
        }
    }

    pub(super) fn enum_member_value(&mut self, var: Var, state: &'static VarState) -> Checked<Expr> {
        let VarSyntax::EnumMember { member, previous, .. } = state.syntax else {
            unreachable!("the variable is an enum member")
        };
        let (scope, span) = (state.origin.scope.with(ScopeFlags::COMPILE_TIME), var.span);
        let ty = self.type_of_variable(var)?;
        let base = match var.parent {
            Some(Symbol::Enum(declaration)) => declaration.base.get(),
            _ => Some(ty),
        };
        let Some(base) = base else {
            fail!(self, span, "circular-reference", "the type of `{}` depends on its value", var.name)
        };
        let value = match (member.value, previous) {
            (Some(value), _) => {
                let value = state.inferred_from.get().map_or_else(|| self.check_expr(scope, value), Ok)?;
                let value = self.evaluated_to_fit(scope, value, base);
                self.convert(scope, value, if matches!(value.ty.kind, TypeKind::Null) { base.base() } else { base })?
            }
            (None, None) => {
                if base.as_struct().is_some()
                    && !scope.module.is_runtime.get()
                    && self
                        .attempt(|sema| {
                            sema.initialize(
                                scope.without(ScopeFlags::COMPILE_TIME),
                                sema.int_expr(span, sema.m.int(), 0),
                                base,
                            )
                        })
                        .is_none()
                {
                    fail!(
                        self,
                        span,
                        "missing-initializer",
                        "`{}` needs a value, because a `{base}` has no zero to start from",
                        var.name
                    );
                }
                let zero = self.int_expr(span, self.m.int(), 0);
                self.cast(scope, span, zero, base)?
            }
            (None, Some(_))
                if base.as_enum().is_some_and(|own| !own.name.as_str().starts_with("__c_"))
                    && matches!(
                        state.syntax,
                        VarSyntax::EnumMember {
                            of: ast::Enum { base: Some(_), .. } | ast::Enum { name: Some(_), .. },
                            ..
                        }
                    ) =>
            {
                fail!(
                    self,
                    span,
                    "missing-initializer",
                    "`{}` needs a value, because its base type `{base}` is an enum",
                    var.name
                )
            }
            (None, Some(previous)) => {
                let last = self.previous_value(previous)?;
                let last = self.coerce(last, base);
                if base
                    .basic()
                    .is_some_and(|basic| basic.is_integral() && last.as_int() == Some(basic.range().1 as u64))
                {
                    fail!(self, span, "enum-overflow", "`{}` would come after the largest `{base}`", var.name);
                }
                if base.as_struct().is_some() {
                    self.check_room_after(scope, var, last)?;
                }
                let next = self.binary(scope, span, ast::BinaryOp::Add, last, self.int_expr(span, self.m.int(), 1))?;
                if base.is_floating() && self.evaluate(next)?.is_same_constant(last) {
                    fail!(
                        self,
                        span,
                        "enum-overflow",
                        "a `{base}` is too coarse to give `{}` a value of its own",
                        var.name
                    );
                }
                self.cast(scope, span, next, base)?
            }
        };
        let value = self.evaluate(value)?;
        if let (Some(Symbol::Enum(declaration)), Some(integer)) = (var.parent, value.as_int()) {
            declaration.integer_members.borrow_mut().push((var.name, integer));
        }
        Ok(self.m.expr(value.span, ty, value.kind))
    }

    /// Works forwards from the last member that is known, so that a long enum needs no deep recursion.
    fn previous_value(&mut self, previous: Var) -> Checked<Expr> {
        let before = |sema: &Self, var: Var| match sema.var_state(var)? {
            VarState { syntax: VarSyntax::EnumMember { member, previous, .. }, initializer, .. }
                if member.value.is_none() && initializer.is_untouched() =>
            {
                *previous
            }
            _ => None,
        };
        let chain: Vec<Var> = std::iter::successors(Some(previous), |&var| before(self, var)).collect();
        let mut last = None;
        for &var in chain.iter().rev() {
            last = self.value_of_variable(var)?;
        }
        Ok(last.expect("an enum member has a value"))
    }

    /// A struct says with its `max` where counting must stop.
    fn check_room_after(&mut self, scope: Scope, var: Var, last: Expr) -> Checked<()> {
        let (span, name, mark) = (var.span, self.name("max"), self.log.mark());
        let is_last = self
            .member(scope, span, Operand::Type(last.ty), name)
            .and_then(|max| self.to_value(scope, span, max))
            .and_then(|max| self.binary(scope, span, ast::BinaryOp::Equal, last, max));
        if let Some(Symbol::Enum(declaration)) = var.parent {
            self.blame(mark, declaration.span);
        }
        if self.evaluate(is_last?)?.as_int() == Some(1) {
            fail!(self, span, "enum-overflow", "`{}` would come after the largest `{}`", var.name, last.ty);
        }
        Ok(())
    }
}
