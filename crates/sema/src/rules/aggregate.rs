//! Rules for structs, unions, classes and interfaces as wholes.

use crate::expr::Arguments;
use crate::prelude::*;

impl Sema {
    pub(super) fn check_aggregate_rules(&mut self, aggregate: Aggregate) -> Checked<()> {
        self.check_overlapping_defaults(aggregate)?;
        if aggregate.is_reference() {
            return self.check_class_rules(aggregate);
        }
        let (scope, special) = (self.aggregate_scope(aggregate)?, self.special_members(aggregate)?);
        let has_constructor =
            self.declared_members(aggregate.into())?.iter().any(|member| member.name == self.names.constructor);
        let op_call = self.own_member(scope, self.names.op_call, false)?;
        let is_hidden = has_constructor
            && matches!(op_call, Some(Entity::Symbol(Symbol::Func(func))) if func.has(Storage::STATIC) && self.declared_signature(func)?.params.is_empty());
        self.enforce(
            aggregate.into(),
            &[(
                is_hidden && special.copy_constructors.is_empty(),
                "hidden-op-call",
                "has constructors, which hide its `static opCall`",
            )],
        )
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
            let clashes = is_written && earlier.iter().any(|other| other.2 && other.0 < end && start < other.1);
            self.enforce(
                field.into(),
                &[(
                    clashes,
                    "overlapping-initializers",
                    "has a default value, but overlaps an earlier field that has one",
                )],
            )?;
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
                self.assigns_own_type(class)?,
                "identity-assignment",
                "is a class, so its `opAssign` cannot take its own type",
            ),
            (
                self.lacks_default_constructor(class)?,
                "no-constructor",
                "needs a constructor, because its base class has none that takes no arguments",
            ),
            (
                self.hides_overload(class)?,
                "hidden-overload",
                "overrides a method in a way that hides an inherited overload; add an `alias` for it",
            ),
        ];
        self.enforce(class.into(), &rules)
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

    fn assigns_own_type(&mut self, class: Aggregate) -> Checked<bool> {
        let scope = self.aggregate_scope(class)?;
        let Some(Entity::Symbol(symbol @ Symbol::Func(func))) = self.own_member(scope, self.names.op_assign, false)?
        else {
            return Ok(false);
        };
        let own = self.placeholder(class.span, class.ty(), true);
        Ok(!func.has(Storage::DISABLE)
            && self
                .declared_signature(func)?
                .params
                .first()
                .is_some_and(|param| !param.is_lazy() && param.ty.as_class() == Some(class))
            && self.takes(class, symbol, &[own])?)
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
