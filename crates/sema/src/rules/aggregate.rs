//! Rules for structs, unions, classes and interfaces as wholes.

use crate::expr::Arguments;
use crate::prelude::*;

impl Sema {
    pub(super) fn check_aggregate_rules(&mut self, aggregate: Aggregate) -> Checked<()> {
        self.check_overlapping_defaults(aggregate)
            .and(self.check_alias_this(aggregate))
            .and(self.check_invariants(aggregate))?;
        if aggregate.is_reference() {
            return self.check_class_rules(aggregate);
        }
        let (scope, special) = (self.aggregate_scope(aggregate)?, self.special_members(aggregate)?);
        let has_constructor =
            self.declared_members(aggregate.into())?.iter().any(|member| member.name == self.names.constructor);
        let op_call = self.own_member(scope, self.names.op_call, false)?;
        let has_postblit = self
            .declared_members(aggregate.into())?
            .iter()
            .any(|member| member.as_func().is_some_and(|func| func.kind == FuncKind::Postblit));
        let mut hides_copying = false;
        for field in self.fields(aggregate)?.iter().filter(|field| !field.is(VarFlags::IN_UNION)) {
            hides_copying |= self
                .special_of(field.ty())?
                .and_then(|inner| inner.postblit)
                .is_some_and(|postblit| !postblit.has(Storage::DISABLE));
        }
        let has_copier = special.copy_constructors.iter().any(|&func| self.func_state(func).syntax.is_some());
        self.deprecate(aggregate.into(), &[(hides_copying && has_copier && !has_postblit, "deprecated", "has a copy constructor and a field with a postblit; add `@disable this(this);` to choose the constructor")]);
        let Some(Entity::Symbol(op_call)) = op_call else { return Ok(()) };
        let takes_nothing = match op_call {
            Symbol::Func(func) => func.has(Storage::STATIC) && self.declared_signature(func)?.params.is_empty(),
            Symbol::Template(template) => self.eponymous_functions(template).first().is_some_and(|it| {
                it.signature.params.is_empty()
                    && (template.has(Storage::STATIC) || it.prefix.contains(ast::StorageClasses::STATIC))
            }),
            _ => false,
        };
        let is_hidden = has_constructor && takes_nothing;
        self.enforce(
            op_call,
            &[(
                is_hidden && special.copy_constructors.is_empty(),
                "hidden-op-call",
                "is hidden by the constructors of its struct",
            )],
        )
    }

    fn check_alias_this(&mut self, aggregate: Aggregate) -> Checked<()> {
        let state = self.aggregate_state(aggregate);
        let Some((name, (span, _))) = state.alias_this.get().zip(state.alias_this_origin.get()) else { return Ok(()) };
        let target = match self.find_member(aggregate.into(), name)? {
            None => fail!(
                self,
                span,
                "undefined-name",
                "`{}` has no member `{name}` for `alias this` to name",
                aggregate.name
            ),
            Some(Entity::Symbol(Symbol::Var(var))) => self.type_of_variable(var)?,
            Some(_) => return Ok(()),
        };
        if self.direct_type_match(aggregate.ty(), target).is_some() {
            fail!(
                self,
                span,
                "unreachable-alias-this",
                "this is never followed, because a `{}` is a `{target}` already",
                aggregate.name
            );
        }
        Ok(())
    }

    fn check_invariants(&mut self, aggregate: Aggregate) -> Checked<()> {
        let sharing = |sema: &Self, func: Func| {
            [ast::StorageClasses::SHARED, ast::StorageClasses::SYNCHRONIZED]
                .map(|word| sema.is_written_with(func, word))
        };
        let members = self.declared_members(aggregate.into())?;
        let mut invariants =
            members.into_iter().filter_map(Symbol::as_func).filter(|func| func.kind == FuncKind::Invariant);
        let first = invariants.next().map(|first| sharing(self, first));
        match invariants.find(|&other| Some(sharing(self, other)) != first) {
            Some(odd) => fail!(
                self,
                odd.span,
                "conflicting-attributes",
                "all the invariants of `{}` must agree in `shared` and `synchronized`",
                aggregate.name
            ),
            None => Ok(()),
        }
    }
    fn check_overlapping_defaults(&mut self, aggregate: Aggregate) -> Checked<()> {
        let fields = self.layout(aggregate)?.fields;
        let mut earlier: Vec<(u64, u64, bool)> = Vec::new();
        for &field in fields.iter().filter(|field| {
            field.is(VarFlags::OVERLAPPED) && !field.is(VarFlags::VOID_INITIALIZED) && field.bit_field.get().is_none()
        }) {
            let is_written = self
                .var_state(field)
                .is_some_and(|state| matches!(state.syntax, VarSyntax::Declared(ast::Variable { init: Some(_), .. })));
            let (start, end) = (field.offset.get(), field.offset.get() + self.size_of(field.ty())?);
            if let Some(other) = earlier.iter().find(|other| is_written && other.0 < end && start < other.1) {
                let what = if other.2 { "that has one" } else { "whose own default comes first" };
                let text = format!("`{}` has a default value, but overlaps an earlier field {what}", field.name);
                let error = Diagnostic::error(field.span, "overlapping-initializers", text);
                return Err(self
                    .report_now(error.with_note(aggregate.span, format!("both are fields of `{}`", aggregate.name))));
            }
            earlier.push((start, end, is_written));
        }
        Ok(())
    }

    fn check_class_rules(&mut self, class: Aggregate) -> Checked<()> {
        let (interfaces, base) = (class.interfaces.get(), class.base.get());
        let is_repeated =
            interfaces.iter().enumerate().any(|(index, interface)| interfaces[..index].contains(interface));
        let is_reserved = self.has_core_attribute(class.into(), "mustuse")?;
        let is_mixed =
            class.is_cpp() && !class.is_interface() && base.iter().chain(interfaces).any(|parent| !parent.is_cpp());
        let rules = [
            (is_repeated, "bad-base", "names one interface twice"),
            (is_mixed, "bad-base", "is a C++ class, so its bases must be too"),
            (is_reserved, "misplaced-attribute", "is a class, and `@mustuse` is for structs and unions"),
            (
                class.is_cpp()
                    && !interfaces.is_empty()
                    && base.map_or(Ok(false), |base| self.class_shape(base).map(|shape| shape.vtable.is_empty()))?,
                "bad-base",
                "has interfaces, so its C++ base class needs a virtual method",
            ),
            (self.is_outside_context_of_base(class)?, "bad-base", "is not nested where its base class is"),
            (
                self.has_ambiguous_implementation(class)?,
                "ambiguous-override",
                "gets an interface's method from two mixins",
            ),
            (
                self.lacks_default_constructor(class)?,
                "no-constructor",
                "needs a constructor, because its base class has none that takes no arguments",
            ),
            (
                self.leaves_field_without_value(class)?,
                "uninitialized-field",
                "needs a constructor, because the type of one of its fields has no default value",
            ),
            (
                self.hides_overload(class)?,
                "hidden-overload",
                "overrides a method in a way that hides an inherited overload; add an `alias` for it",
            ),
        ];
        self.enforce(class.into(), &rules)?;
        match self.own_type_assignment(class)? {
            Some(symbol) => self.enforce(
                symbol,
                &[(true, "identity-assignment", "is a member of a class, so it cannot take that class")],
            ),
            None => Ok(()),
        }
    }

    fn takes(&mut self, class: Aggregate, symbol: Symbol, arguments: &[Expr]) -> Checked<bool> {
        let (scope, this) = (
            self.aggregate_scope(class)?.with(ScopeFlags::UNEVALUATED),
            self.placeholder(class.span, class.ty(), true),
        );
        let callable = Callable { receiver: Receiver::This(this), ..Callable::of(symbol) };
        Ok(self
            .speculate(|sema| sema.choose_overload(scope, class.span, callable, Arguments::positional(arguments)))
            .is_some())
    }

    fn own_type_assignment(&mut self, class: Aggregate) -> Checked<Option<Symbol>> {
        let scope = self.aggregate_scope(class)?;
        let Some(Entity::Symbol(symbol)) = self.own_member(scope, self.names.op_assign, false)? else {
            return Ok(None);
        };
        let this = self.placeholder(class.span, class.ty(), true);
        let callable = Callable { receiver: Receiver::This(this), ..Callable::of(symbol) };
        let scope = scope.with(ScopeFlags::UNEVALUATED);
        let func =
            self.speculate(|sema| sema.choose_overload(scope, class.span, callable, Arguments::positional(&[this])));
        let takes_class = |func: &Func| {
            !func.has(Storage::DISABLE)
                && func
                    .signature()
                    .params
                    .first()
                    .is_some_and(|param| !param.is_lazy() && param.ty.as_class() == Some(class))
        };
        Ok(func.filter(takes_class).map(Symbol::from))
    }

    fn is_outside_context_of_base(&mut self, class: Aggregate) -> Checked<bool> {
        let Some(base) = class.base.get().filter(|base| base.instance().is_none() && class.instance().is_none()) else {
            return Ok(false);
        };
        Ok(match self.aggregate_context(base)? {
            Context::Frame(outer) => !class.ancestors().any(|around| around == outer.into()),
            Context::This(outer) => {
                !class.ancestors().filter_map(Symbol::as_aggregate).any(|around| around.derives_from(outer))
            }
            Context::None | Context::Unused => false,
        })
    }

    fn has_ambiguous_implementation(&mut self, class: Aggregate) -> Checked<bool> {
        let shape = self.class_shape(class)?;
        let is_mixed_in =
            |method: &&Func| method.this_aggregate() == Some(class) && method.parent != Some(class.into());
        let mut implementations =
            shape.interface_tables.iter().flat_map(|table| table.methods.iter().flatten()).filter(is_mixed_in);
        Ok(implementations.any(|&method| {
            shape
                .vtable
                .iter()
                .flatten()
                .filter(is_mixed_in)
                .any(|&other| other.parent != method.parent && other.name == method.name && other.ty() == method.ty())
        }))
    }
    fn lacks_default_constructor(&mut self, class: Aggregate) -> Checked<bool> {
        let Some(inherited) = self.class_constructor(class)?.filter(|symbol| symbol.owner() != Some(class.into()))
        else {
            return Ok(false);
        };
        let overloads = self.overloads(inherited)?;
        let needs_argument = |symbol: &Symbol| {
            symbol.as_func().and_then(|func| self.func_state(func).syntax).is_some_and(|syntax| {
                syntax.signature.variadic == ast::Variadic::None
                    && syntax.signature.params.iter().any(|param| param.default.is_none())
            })
        };
        Ok(overloads.iter().all(needs_argument) && !self.takes(class, inherited, &[])?)
    }

    fn leaves_field_without_value(&mut self, class: Aggregate) -> Checked<bool> {
        if self.class_constructor(class)?.is_some_and(|symbol| symbol.owner() == Some(class.into())) {
            return Ok(false);
        }
        self.fields(class)?.iter().try_fold(false, |found, &field| Ok(found || self.needs_initialization(field)?))
    }

    /// An inherited method is hidden if its name now finds only overloads that a call of it could reach by mistake.
    fn hides_overload(&mut self, class: Aggregate) -> Checked<bool> {
        let scope = self.aggregate_scope(class)?;
        for &inherited in self
            .class_shape(class)?
            .vtable
            .iter()
            .flatten()
            .filter(|method| !class.is_interface() && method.this_aggregate() != Some(class))
        {
            let Some(Entity::Symbol(symbol)) = self.own_member(scope, inherited.name, false)? else { continue };
            let overloads = self.overloads(symbol)?;
            if overloads.contains(&inherited.into()) || inherited.has(Storage::FUTURE) {
                continue;
            }
            for own in overloads.into_iter().filter_map(Symbol::as_func).filter(|own| own.has(Storage::OVERRIDE)) {
                let arguments: Vec<Expr> = self
                    .declared_signature(own)?
                    .params
                    .iter()
                    .map(|param| self.placeholder(own.span, param.ty, true))
                    .collect();
                if own.signature().params != inherited.signature().params
                    && self.takes(class, inherited.into(), &arguments)?
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
