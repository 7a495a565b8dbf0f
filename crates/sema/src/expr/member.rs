//! `operand.name`: members, properties, `opDispatch`, `alias this` and UFCS.

use super::value::is_repeatable;
use crate::prelude::*;

/// What `operand.name` turned out to be.
pub(super) enum Access {
    Member(Operand),
    /// A free function, or anything else that can be called, and its first argument.
    Ufcs(Expr, Operand),
}

/// The class itself, or the nearest class or interface that it inherits from, for which `test` holds.
fn find_ancestor(class: Aggregate, test: &impl Fn(&Aggregate) -> bool) -> Option<Aggregate> {
    let mut bases = class.base.get().into_iter().chain(class.interfaces.get().iter().copied());
    Some(class).filter(test).or_else(|| bases.find_map(|base| find_ancestor(base, test)))
}

impl Sema {
    pub(super) fn check_member_syntax(
        &mut self,
        scope: Scope,
        base: &'static ast::Expr,
        ident: &'static ast::Ident,
    ) -> Checked<Operand> {
        let operand = self.check_base(scope, base, ident.name)?;
        if let (written @ ast::Expr { kind: ast::ExprKind::Binary(..), .. }, Operand::Value(value)) =
            (base.without_parens(), operand)
            && ident.name.as_str() == "stringof"
            && is_constant(value)
        {
            // An expression is spelt before it is folded.
            let text = self.unfolded_spelling(scope, written)?;
            return Ok(Operand::Value(self.string_expr(ident.span, &text)));
        }
        let member = self.check_member(scope, operand, ident)?;
        match self.missing_import(scope, operand, member)? {
            Some(text) => Err(self.report_now(Diagnostic::error(ident.span, "undefined-name", text))),
            None => Ok(member),
        }
    }

    /// What to say if `member` is a module of the package `owner` that only some other module imports.
    pub(crate) fn missing_import(&mut self, scope: Scope, owner: Operand, member: Operand) -> Checked<Option<String>> {
        let (Operand::Symbol(outer @ Symbol::Module(_)), Operand::Symbol(Symbol::Module(inner))) = (owner, member)
        else {
            return Ok(None);
        };
        let is_missing =
            inner.parent == Some(outer) && !scope.module.is_runtime.get() && !self.is_package_in_reach(scope, inner)?;
        Ok(is_missing.then(|| format!("`{0}` is not imported here; add `static import {0};`", inner.qualified_name())))
    }
    /// The left side of a dot.
    pub(super) fn check_base(&mut self, scope: Scope, base: &'static ast::Expr, name: Name) -> Checked<Operand> {
        let is_static = matches!(name.as_str(), "sizeof" | "alignof" | "stringof" | "mangleof" | "offsetof");
        if let (ast::ExprKind::This, Some(written)) = (base.kind, Self::default_argument_home(scope))
            && let Some(ty) = self.enclosing_this_type(written)
        {
            return Ok(Operand::Type(ty));
        }
        if matches!(base.kind, ast::ExprKind::This | ast::ExprKind::Super)
            && scope.function.is_some_and(|func| {
                (func.has(Storage::STATIC)
                    || func.kind == FuncKind::Literal
                        && !self.func_state(func).origin.scope.is(ScopeFlags::UNEVALUATED)
                        && matches!(func.owner(), Some(Symbol::Aggregate(_))))
                    && func.context.get() == Context::None
            })
        {
            // A static function reaches static members this way.
            let this = self.check_expr(scope.with(ScopeFlags::UNEVALUATED).without(ScopeFlags::COMPILES), base)?;
            return Ok(Operand::Type(this.ty));
        }
        let operand = self.check_operand(
            if is_static { scope.with(ScopeFlags::UNEVALUATED).without(ScopeFlags::COMPILES) } else { scope },
            base,
        )?;
        Ok(match (base.kind, operand) {
            (ast::ExprKind::Super, Operand::Value(this)) => self.as_class_of(this, this.ty),
            _ => operand,
        })
    }

    /// `object.Base`, through which methods are not virtual.
    fn as_class_of(&mut self, object: Expr, class: Type) -> Operand {
        let symbol = class.as_class().expect("it is a class").into();
        let this = self.coerce(object, self.m.qualify(class, object.ty.qualifiers));
        self.callable_operand(Callable { symbol, receiver: Receiver::This(this), explicit: None, is_direct: true })
    }

    pub(crate) fn check_member(
        &mut self,
        scope: Scope,
        operand: Operand,
        ident: &'static ast::Ident,
    ) -> Checked<Operand> {
        let mut access = self.access(scope, operand, ident)?;
        if let Access::Member(Operand::Callable(&Callable { symbol, explicit: Some(arguments), .. })) = access
            && symbol.name == self.names.op_dispatch
            && ident.name != symbol.name
            && let Some(free) = self.free_access(scope, operand, ident)?
            && !self.overloads(symbol)?.into_iter().any(|overload| matches!(overload, Symbol::Template(template) if self.attempt(|sema| sema.try_instance(scope, ident.span, template, arguments)).flatten().is_some()))
        {
            access = free;
        }
        self.access_operand(scope, ident.span, access)
    }

    pub(crate) fn member(&mut self, scope: Scope, span: Span, operand: Operand, name: Name) -> Checked<Operand> {
        let access = self.find_access(scope, span, operand, name)?;
        self.access_operand(scope, span, access)
    }

    pub(super) fn access(&mut self, scope: Scope, operand: Operand, ident: &'static ast::Ident) -> Checked<Access> {
        Ok(match self.find_access(scope, ident.span, operand, ident.name)? {
            // A built-in property takes no template arguments, so it hides no function template.
            Access::Member(Operand::Value(_))
                if ident.args.is_some()
                    && let Operand::Value(value) = self.as_subject(scope, ident.span, operand)?
                    && value.ty.aggregate().is_none()
                    && let Some(target) = self.lookup_ufcs(scope, ident.span, ident.name)? =>
            {
                Access::Ufcs(value, self.apply_written_arguments(scope, target, ident)?)
            }
            // A built-in property or an `opDispatch` that takes no such arguments gives way to a free function.
            Access::Member(member)
                if ident.args.is_some()
                    && (matches!(member, Operand::Value(_))
                        || member.callable().is_some_and(|found| found.symbol.name == self.names.op_dispatch))
                    && self.attempt(|sema| sema.apply_written_arguments(scope, member, ident)).is_none()
                    && let Some(access) = self.free_access(scope, operand, ident)? =>
            {
                access
            }
            Access::Member(member) => Access::Member(self.apply_written_arguments(scope, member, ident)?),
            Access::Ufcs(value, target) => Access::Ufcs(value, self.apply_written_arguments(scope, target, ident)?),
        })
    }

    pub(super) fn free_access(
        &mut self,
        scope: Scope,
        operand: Operand,
        ident: &'static ast::Ident,
    ) -> Checked<Option<Access>> {
        let Operand::Value(value) = self.as_subject(scope, ident.span, operand)? else { return Ok(None) };
        let Some(target) = self.lookup_ufcs(scope, ident.span, ident.name)? else { return Ok(None) };
        Ok(Some(Access::Ufcs(value, self.apply_written_arguments(scope, target, ident)?)))
    }

    fn access_operand(&mut self, scope: Scope, span: Span, access: Access) -> Checked<Operand> {
        match access {
            Access::Member(member) => Ok(member),
            Access::Ufcs(value, target) => match target.callable() {
                Some(callable) => Ok(self.callable_operand(Callable { receiver: Receiver::Ufcs(value), ..callable })),
                None => self.call(scope, span, target, &[value]).map(Operand::Value),
            },
        }
    }

    fn find_access(&mut self, scope: Scope, span: Span, operand: Operand, name: Name) -> Checked<Access> {
        if let Some(member) = self.symbol_member(scope, span, operand, name)? {
            return Ok(Access::Member(member));
        }
        let operand = self.as_subject(scope, span, operand)?;
        if let Some(member) = self.subject_member(scope, span, operand, name)? {
            return Ok(Access::Member(member));
        }
        let value = match operand {
            Operand::Sequence(elements) if elements.iter().all(|element| element.as_type().is_none()) => {
                Some(self.to_value(scope, span, operand)?)
            }
            Operand::Value(value) => Some(value),
            Operand::Callable(callable) if callable.is_direct => callable.this(),
            _ => None,
        };
        if let Some(value) = value
            && let Some(target) = self.lookup_ufcs(scope, span, name)?
        {
            return Ok(Access::Ufcs(value, target));
        }
        self.explain_dispatch(scope, span, operand, name)?;
        Err(self.no_such_member(span, operand, name))
    }

    /// An `opDispatch` that would have taken the name, had it compiled, shows its own error.
    fn explain_dispatch(&mut self, scope: Scope, span: Span, operand: Operand, name: Name) -> Checked<()> {
        let (Operand::Value(Expr(&ExprData { ty, .. })) | Operand::Type(ty)) = operand else { return Ok(()) };
        let Some(aggregate) = ty.aggregate().filter(|_| !self.is_speculating()) else { return Ok(()) };
        let Some(Entity::Symbol(Symbol::Template(dispatcher))) =
            self.find_declared(aggregate.into(), self.names.op_dispatch)?
        else {
            return Ok(());
        };
        let (arguments, mark) = ([Entity::value(self.string_expr(span, name.as_str()))], self.pending.len());
        if self.attempt(|sema| sema.try_instance(scope, span, dispatcher, &arguments)).flatten().is_some() {
            self.instantiate_explicitly(scope, span, dispatcher.into(), &arguments)?;
        }
        self.verify_pending(mark)
    }

    fn no_such_member(&mut self, span: Span, operand: Operand, name: Name) -> Reported {
        match operand {
            Operand::Value(Expr(&ExprData { ty, .. })) | Operand::Type(ty) => {
                let hint = self.suggest_for_member(operand, name);
                error!(self, span, "no-such-member", "`{ty}` has no member `{name}`{hint}")
            }
            Operand::Symbol(symbol) | Operand::Callable(&Callable { symbol, .. }) => {
                error!(self, span, "no-such-member", "`{symbol}` has no member `{name}`")
            }
            Operand::Sequence(_) => error!(self, span, "no-such-member", "a sequence has no member `{name}`"),
        }
    }

    /// `operand.name` without UFCS.
    pub(crate) fn try_member(
        &mut self,
        scope: Scope,
        span: Span,
        operand: Operand,
        name: Name,
    ) -> Checked<Option<Operand>> {
        if let Some(member) = self.symbol_member(scope, span, operand, name)? {
            return Ok(Some(member));
        }
        let operand = self.as_subject(scope, span, operand)?;
        self.subject_member(scope, span, operand, name)
    }

    /// Variables and functions give their values.
    pub(super) fn as_subject(&mut self, scope: Scope, span: Span, operand: Operand) -> Checked<Operand> {
        let is_value = match operand {
            Operand::Symbol(Symbol::Var(_)) => true,
            Operand::Symbol(Symbol::Template(template)) => {
                template.is_literal || !self.eponymous_functions(template).is_empty()
            }
            _ => operand.callable().is_some(),
        };
        Ok(if is_value { Operand::Value(self.to_value(scope, span, operand)?) } else { operand })
    }

    fn elements_of(&self, sequence: Operand) -> Option<Vec<Operand>> {
        match sequence {
            Operand::Sequence(elements) => Some(elements.iter().map(|&element| self.entity_operand(element)).collect()),
            Operand::Value(value) => Some(self.split_tuple(value)?.1.iter().copied().map(Operand::Value).collect()),
            _ => None,
        }
    }

    /// What can be asked of an operand without evaluating it.
    fn symbol_member(&mut self, scope: Scope, span: Span, operand: Operand, name: Name) -> Checked<Option<Operand>> {
        let text = name.as_str();
        if text == "stringof" && !matches!(operand, Operand::Type(ty) if ty.aggregate().is_some()) {
            let spelled = self.spelling(scope, span, operand)?;
            return Ok(Some(Operand::Value(self.string_expr(span, &spelled))));
        }
        if let Some(value) = self.fixed_property(scope, span, operand, text)? {
            return Ok(Some(Operand::Value(value)));
        }
        if text == "offsetof"
            && let Some(elements) = self.elements_of(operand)
        {
            let offsets = elements.into_iter().map(|element| match self.symbol_member(scope, span, element, name)? {
                Some(Operand::Value(offset)) => Ok(offset),
                _ => Err(self.no_such_member(span, element, name)),
            });
            let offsets = offsets.collect::<Checked<Vec<_>>>()?;
            return Ok(Some(Operand::Value(self.tuple_expr(span, &offsets))));
        }
        if let (Operand::Value(Expr(&ExprData { kind: ExprKind::Comma(_, last), .. })), "offsetof") = (operand, text) {
            return self.symbol_member(scope, span, Operand::Value(last), name);
        }
        let (Operand::Symbol(Symbol::Var(field))
        | Operand::Value(Expr(&ExprData { kind: ExprKind::Field(_, field), .. }))) = operand
        else {
            return Ok(None);
        };
        if field.kind == VarKind::Field
            && let Some(value) = self.field_property(span, field, text)?
        {
            return Ok(Some(Operand::Value(value)));
        }
        // `S.field.init` and `local.init` need no instance and no frame.
        if !matches!(operand, Operand::Symbol(_))
            || field.kind == VarKind::Constant
            || scope.is(ScopeFlags::NOT_RUN) && !scope.is(ScopeFlags::COMPILES)
        {
            return Ok(None);
        }
        let ty = self.type_of_variable(field)?;
        let is_static = match ty.pointee().unwrap_or(ty).aggregate() {
            Some(aggregate) => match self.find_member(aggregate.into(), name)? {
                Some(Entity::Symbol(Symbol::Var(member))) => member.kind != VarKind::Field,
                Some(Entity::Symbol(Symbol::Func(member))) => member.this_aggregate().is_none(),
                Some(Entity::Sequence(elements)) => !elements
                    .iter()
                    .any(|element| matches!(element, Entity::Symbol(Symbol::Var(var)) if var.kind == VarKind::Field)),
                Some(member) => member.as_type().is_some_and(|inner| inner.as_class().is_none()),
                None => text == "init",
            },
            None if let Some(declaration) = ty.as_enum()
                && self.find_declared(declaration.into(), name)?.is_some() =>
            {
                true
            }
            None => {
                matches!(text, "init" | "min" | "max") && (text == "init" || ty.is_arithmetic())
                    || text == "length" && ty.array_length().is_some()
            }
        };
        if is_static { self.subject_member(scope, span, Operand::Type(ty), name) } else { Ok(None) }
    }

    fn subject_member(&mut self, scope: Scope, span: Span, operand: Operand, name: Name) -> Checked<Option<Operand>> {
        match operand {
            Operand::Value(value) => self.value_member(scope, span, value, name),
            Operand::Type(ty) => self.type_member(scope, span, ty, name),
            Operand::Sequence(elements) => match name.as_str() {
                "length" => Ok(Some(Operand::Value(self.size_expr(span, elements.len() as u64)))),
                "init" => {
                    let ty = self.operand_type(scope, span, operand)?;
                    self.type_member(scope, span, ty, name)
                }
                _ => Ok(None),
            },
            Operand::Symbol(Symbol::Module(module)) => {
                let entity = self.module_member(Some(scope.module), span, module, name)?;

                self.visible_member(scope, span, entity)
            }
            Operand::Symbol(symbol) => {
                let entity = self.find_declared(symbol, name)?;
                self.visible_member(scope, span, entity)
            }
            Operand::Callable(&Callable { symbol: Symbol::Aggregate(_), receiver: Receiver::This(this), .. }) => {
                Ok(self.value_member(scope, span, this, name)?.map(|member| self.made_direct(member)))
            }
            Operand::Callable(&Callable { symbol, receiver, .. }) => match self.find_member(symbol, name)? {
                Some(entity) => self.bind_member(scope, span, receiver, entity).map(Some),
                None => Ok(None),
            },
        }
    }

    fn made_direct(&self, member: Operand) -> Operand {
        member.callable().map_or(member, |callable| self.callable_operand(Callable { is_direct: true, ..callable }))
    }

    fn visible_member(&mut self, scope: Scope, span: Span, entity: Option<Entity>) -> Checked<Option<Operand>> {
        if let Some(Entity::Symbol(symbol)) = entity {
            self.check_visible(scope, span, symbol)?;
        }
        entity.map(|entity| self.found(scope, span, entity)).transpose()
    }

    /// A member of an aggregate that `scope` may see. One that it may not leaves room for UFCS.
    fn accessible_member(&mut self, scope: Scope, span: Span, owner: Symbol, name: Name) -> Checked<Option<Operand>> {
        match self.find_declared(owner, name)? {
            Some(Entity::Symbol(symbol)) if !self.is_visible(scope, symbol) => Ok(None),
            None if let Symbol::Aggregate(aggregate) = owner => {
                let entity = self.imported_by_aggregate(scope.module, span, aggregate, name)?;
                entity.map(|entity| self.found(scope, span, entity)).transpose()
            }
            entity => entity.map(|entity| self.found(scope, span, entity)).transpose(),
        }
    }

    fn type_member(&mut self, scope: Scope, span: Span, ty: Type, name: Name) -> Checked<Option<Operand>> {
        let text = name.as_str();
        if let TypeKind::Tuple(params) = ty.kind
            && text == "length"
        {
            return Ok(Some(Operand::Value(self.size_expr(span, params.len() as u64))));
        }
        if let Some(declaration) = ty.as_enum()
            && let Some(member) = self.accessible_member(scope, span, declaration.into(), name)?
        {
            return Ok(Some(member));
        }
        let is_own_property = ty.as_enum().is_some_and(|own| {
            text == "init" || matches!(text, "min" | "max") && self.enum_state(own).syntax.members.is_some()
        });
        let aggregate = ty
            .aggregate()
            .or(ty.pointee().and_then(Type::as_struct).filter(|_| text != "init"))
            .filter(|_| !is_own_property);
        if let Some(aggregate) = aggregate {
            if let Some(member) = self.accessible_member(scope, span, aggregate.into(), name)? {
                if let Operand::Symbol(Symbol::Var(field)) = member
                    && field.kind == VarKind::Field
                    && scope.is(ScopeFlags::UNEVALUATED)
                    && !scope.is(ScopeFlags::COMPILES)
                {
                    let object = ty.pointee().unwrap_or(ty);
                    if !object.qualifiers.is_empty() {
                        let object = self.placeholder(span, object, true);
                        return self.access_field(scope, span, object, field).map(|field| Some(Operand::Value(field)));
                    }
                }
                let is_inherited = aggregate.is_reference()
                    && scope.function.is_some()
                    && member.callable().is_some()
                    && self.this_for(scope.with(ScopeFlags::UNEVALUATED), span, aggregate)?.is_some();
                return Ok(Some(if is_inherited { self.made_direct(member) } else { member }));
            }
            let imported = |owner: &Aggregate| {
                self.aggregate_state(*owner).scope.get().and_then(|members| self.imported_package(members, name))
            };
            if let Some(package) =
                find_ancestor(aggregate, &|owner| imported(owner).is_some()).as_ref().and_then(imported)
            {
                return Ok(Some(self.entity_operand(package)));
            }
            if text == "tupleof" {
                let fields = self.listed_fields(aggregate)?;
                if ty.qualifiers.is_empty() || !scope.is(ScopeFlags::UNEVALUATED) {
                    return Ok(Some(Operand::Sequence(
                        self.m.collect(fields.into_iter().map(|field| Entity::Symbol(field.into()))),
                    )));
                }
            }
        }
        if text == "stringof" {
            return Ok(Some(Operand::Value(self.string_expr(span, &ty.to_string()))));
        }
        if let Some(value) = self.type_property(scope, span, ty, text)? {
            return Ok(Some(Operand::Value(value)));
        }
        if let Some(length) = ty.pointee().and_then(Type::array_length).filter(|_| text == "length") {
            return Ok(Some(Operand::Value(self.size_expr(span, length))));
        }
        if scope.is(ScopeFlags::UNEVALUATED) {
            let value = self.placeholder(span, ty, true);
            if let Some(value) = self.value_property(scope, span, value, text)? {
                return Ok(Some(Operand::Value(value)));
            }
        }
        self.forwarded_member(scope, span, Operand::Type(ty), ty, name)
    }

    fn value_member(&mut self, scope: Scope, span: Span, value: Expr, name: Name) -> Checked<Option<Operand>> {
        let (ty, text) = (value.ty, name.as_str());
        if let TypeKind::Tuple(params) = ty.kind {
            return match text {
                "length" => Ok(Some(Operand::Value(self.size_expr(span, params.len() as u64)))),
                _ => Ok(self.type_property(scope, span, ty, text)?.map(Operand::Value)),
            };
        }
        if let Some(declaration) = ty.as_enum()
            && (self.find_declared(declaration.into(), name)?.is_some() || matches!(text, "init" | "min" | "max"))
        {
            return self.type_member(scope, span, ty, name);
        }
        if let Some(aggregate) = ty.aggregate() {
            if let Some(member) = self.accessible_member(scope, span, aggregate.into(), name)?
                && !is_cut_off(scope, aggregate, member)
            {
                let entity = self.to_entity(scope, span, member)?;
                return self.bind_member(scope, span, Receiver::This(value), entity).map(Some);
            }
            let named = |class: &Aggregate| class.name == name && class.is_reference();
            if let Some(base) = find_ancestor(aggregate, &named) {
                return Ok(Some(self.as_class_of(value, base.ty())));
            }
        }
        if let Some(property) = self.value_property(scope, span, value, text)? {
            return Ok(Some(Operand::Value(property)));
        }
        if let Some(property) = self.type_property(scope, span, ty, text)? {
            return Ok(Some(Operand::Value(property)));
        }
        match ty.pointee() {
            Some(pointee)
                if pointee.aggregate().is_some() || pointee.next().is_some() && matches!(text, "ptr" | "length") =>
            {
                self.value_member(scope, span, self.m.expr(value.span, pointee, ExprKind::Deref(value)), name)
            }
            _ => self.forwarded_member(scope, span, Operand::Value(value), ty, name),
        }
    }

    /// What `opDispatch` or `alias this` makes of a name that the aggregate lacks.
    fn forwarded_member(
        &mut self,
        scope: Scope,
        span: Span,
        subject: Operand,
        ty: Type,
        name: Name,
    ) -> Checked<Option<Operand>> {
        let Some(aggregate) = ty.aggregate() else { return Ok(None) };
        if matches!(name.as_str(), "__ctor" | "__dtor" | "__xdtor" | "__postblit" | "__xpostblit" | "opDispatch") {
            return Ok(None);
        }
        if self.find_declared(aggregate.into(), self.names.op_dispatch)?.is_some()
            && let Some(member) = self.attempt(|sema| sema.dispatch(scope, span, subject, name))
        {
            return Ok(Some(member));
        }
        self.through_alias_this(scope, span, subject, ty, name, |sema, inner| sema.try_member(scope, span, inner, name))
            .map(Option::flatten)
    }

    fn dispatch(&mut self, scope: Scope, span: Span, subject: Operand, name: Name) -> Checked<Operand> {
        let dispatcher = self.subject_member(scope, span, subject, self.names.op_dispatch)?.ok_or(Reported)?;
        let arguments = [Entity::value(self.string_expr(span, name.as_str()))];
        let member = self.with_template_arguments(scope, span, dispatcher, &arguments)?;
        // With no further parameters to deduce, it is known now whether there is such a member.
        if let Some(Callable { symbol, explicit: Some(_), .. }) = member.callable() {
            let takes_only_name = |sema: &Self, overload: &Symbol| matches!(*overload, Symbol::Template(template) if sema.template_state(template).syntax.params.len() == 1);
            let overloads = self.overloads(symbol)?;
            if overloads.iter().all(|overload| takes_only_name(self, overload)) {
                let mut instantiates = |overload| {
                    self.speculate(|sema| sema.instantiate_explicitly(scope, span, overload, &arguments)).is_some()
                };
                return if overloads.into_iter().any(&mut instantiates) { Ok(member) } else { Err(Reported) };
            }
        }
        Ok(member)
    }

    /// `receiver.member`, once the member is known.
    pub(crate) fn bind_member(
        &mut self,
        scope: Scope,
        span: Span,
        receiver: Receiver,
        member: Entity,
    ) -> Checked<Operand> {
        let this = match receiver {
            Receiver::None => return Ok(self.entity_operand(member)),
            Receiver::Ufcs(value) => {
                return self.access_operand(scope, span, Access::Ufcs(value, self.entity_operand(member)));
            }
            Receiver::This(this) => this,
        };
        let is_field = |entity: &Entity| matches!(entity, Entity::Symbol(Symbol::Var(var)) if var.kind == VarKind::Field && this.ty.aggregate().zip(var.owner().and_then(Symbol::as_aggregate)).is_some_and(|(own, owner)| own.derives_from(owner)));
        let is_outer_field = |entity: &Entity| {
            matches!((entity, this.ty.as_class().map(|class| class.context.get())), (Entity::Symbol(Symbol::Var(var)), Some(Context::This(outer)))
                if var.kind == VarKind::Field && var.owner() == Some(outer.into()))
        };
        Ok(match member {
            Entity::Symbol(Symbol::Var(field)) if is_field(&member) => {
                Operand::Value(self.access_field(scope, span, this, field)?)
            }
            Entity::Symbol(Symbol::Var(field)) if is_outer_field(&member) => {
                let class = this.ty.as_class().expect("only a class has an outer object");
                let outer = self.context_field(class)?.expect("it has an outer object");
                Operand::Value(self.access_field(scope, span, self.field_expr(span, this, outer), field)?)
            }
            Entity::Symbol(Symbol::Var(var))
                if matches!(var.kind, VarKind::Global | VarKind::Constant)
                    && !is_repeatable(this)
                    && !scope.is(ScopeFlags::NOT_RUN) =>
            {
                let value = self.variable_value(scope, span, var)?;
                Operand::Value(self.after(Some(this), value))
            }
            Entity::Symbol(symbol) if !matches!(symbol, Symbol::Var(_) | Symbol::Module(_)) => {
                self.callable_operand(Callable { receiver, ..Callable::of(symbol) })
            }
            Entity::Sequence(elements)
                if elements.iter().any(|element| is_field(element) || is_outer_field(element)) =>
            {
                let (prefix, this) = self.evaluate_once(scope, this);
                let mut values = Vec::with_capacity(elements.len());
                for &element in elements {
                    let bound = self.bind_member(scope, span, Receiver::This(this), element)?;
                    values.push(self.to_value(scope, span, bound)?);
                }
                Operand::Value(self.after(prefix, self.tuple_expr(span, &values)))
            }
            _ => self.entity_operand(member),
        })
    }

    pub(super) fn access_field(&mut self, scope: Scope, span: Span, this: Expr, field: Var) -> Checked<Expr> {
        self.type_of_variable(field)?;
        if !scope.is(ScopeFlags::NOT_RUN) || scope.is(ScopeFlags::COMPILES) {
            if let Some(owner) = field.owner().and_then(Symbol::as_aggregate)
                && !self.aggregate_state(owner).fields.is_running()
            {
                self.fields(owner)?;
            }
            if self.is_overlapped_use(scope, span, this, field) {
                self.check_overlapped_use(scope, span, field)?;
            }
            self.check_system_variable(scope, span, field)?;
        }
        Ok(self.field_expr(span, this, field))
    }

    /// A constructor may give an overlapping field its first value.
    pub(crate) fn is_overlapped_use(&self, scope: Scope, span: Span, this: Expr, field: Var) -> bool {
        let is_first_use = |(constructor, outermost): (Func, Var)| {
            !self.func_state(constructor).initialized_fields.borrow().contains(&outermost)
        };
        field.is(VarFlags::OVERLAPPED)
            && !self.initialized_variable(scope, self.field_expr(span, this, field)).is_some_and(is_first_use)
    }

    pub(crate) fn field_expr(&self, span: Span, base: Expr, field: Var) -> Expr {
        let ty = self.m.qualify(field.ty(), base.ty.base().qualifiers);
        if let ExprKind::StructLiteral(values) = base.kind
            && let Some(&Some(value)) = values.get(field.index.get() as usize)
            && matches!(value.kind, ExprKind::Int(_) | ExprKind::String(_) | ExprKind::Null)
            && is_constant(base)
        {
            return self.m.expr(span, ty, value.kind);
        }
        self.m.expr(span, ty, ExprKind::Field(base, field))
    }
}

/// A class does not inherit the `private` methods of a base in another module.
fn is_cut_off(scope: Scope, class: Aggregate, member: Operand) -> bool {
    let is_checked = class.is_reference() && !scope.is(ScopeFlags::IGNORE_VISIBILITY) && !scope.module.is_runtime.get();
    is_checked
        && matches!(member, Operand::Symbol(method @ Symbol::Func(_))
        if method.visibility.get() == Visibility::Private && method.module() != Symbol::from(class).module())
}
