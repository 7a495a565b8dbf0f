//! Structs, unions, classes and interfaces: their members, fields and context.

use ast::StorageClasses as Written;

use super::members::Item;
use super::{lexical_owner, past_mixins};
use crate::prelude::*;

impl Sema {
    pub(crate) fn new_aggregate(&mut self, origin: Origin, name: Name, syntax: &'static ast::Aggregate) -> Aggregate {
        let kind = match syntax.kind {
            ast::AggregateKind::Struct => AggregateKind::Struct,
            ast::AggregateKind::Union => AggregateKind::Union,
            ast::AggregateKind::Class => AggregateKind::Class,
            ast::AggregateKind::Interface => AggregateKind::Interface,
        };
        let aggregate = Aggregate::new(
            self.m,
            self.new_head(origin.scope, origin.attrs, name, syntax.span),
            kind,
            syntax.members.is_none(),
        );
        let state = AggregateState {
            origin,
            syntax,
            scope: Cell::default(),
            bases: Facet::default(),
            fields: Facet::default(),
            layout: Facet::default(),
            shape: Facet::default(),
            special: Facet::default(),
            defaults: Facet::default(),
            context_known: Cell::default(),
            context_field: Cell::default(),
            type_info: Facet::default(),
            alias_this: Cell::default(),
            alias_this_origin: Cell::default(),
            disables_new: Cell::default(),
        };
        self.set_state(aggregate, State::Aggregate(self.m.alloc(state)));
        aggregate
    }

    /// The type that its name stands for: `const struct S` is always `const`.
    pub(crate) fn declared_type(&self, aggregate: Aggregate) -> Type {
        self.m.qualify(aggregate.ty(), qualifiers_of(self.aggregate_state(aggregate).origin.attrs.storage))
    }

    pub(crate) fn aggregate_scope(&mut self, aggregate: Aggregate) -> Checked<Scope> {
        let state = self.aggregate_state(aggregate);
        if let Some(scope) = state.scope.get() {
            return Ok(scope);
        }
        let scope = state.origin.scope.enter_members(self.m, aggregate.into());
        state.scope.set(Some(scope));
        self.declare_members(scope, state.origin.attrs.for_members(self.m), state.syntax.members.unwrap_or_default());
        self.apply_extras(aggregate.into(), state.origin)?;
        Ok(scope)
    }

    /// Whether its members or its fields are still being worked out.
    pub(crate) fn is_incomplete(&self, aggregate: Aggregate) -> bool {
        let state = self.aggregate_state(aggregate);
        state.fields.is_running()
            || state.special.is_running()
            || state.scope.get().and_then(Scope::members).is_some_and(|members| members.is_expanding())
    }

    pub(crate) fn alias_this_name(&mut self, aggregate: Aggregate) -> Checked<Option<Name>> {
        let scope = self.aggregate_scope(aggregate)?;
        if scope.members().is_some_and(|members| members.has_unexpanded_blocks()) {
            self.expand_all(scope)?;
        }
        let state = self.aggregate_state(aggregate);
        if state.alias_this.get().is_some() || !aggregate.is_reference() || state.bases.is_running() {
            return Ok(state.alias_this.get());
        }
        self.bases(aggregate)?;
        aggregate.base.get().map_or(Ok(None), |base| self.alias_this_name(base))
    }

    /// Its own fields, typed, without the hidden context.
    pub(crate) fn fields(&mut self, aggregate: Aggregate) -> Checked<&'static [Var]> {
        // A struct may have turned out to contain itself, and a walk through its fields would then not end.
        let layout = &self.aggregate_state(aggregate).layout;
        if layout.get().is_none() && !layout.is_untouched() && !layout.is_running() {
            self.layout_of(aggregate)?;
        }
        let state = self.aggregate_state(aggregate);
        if let Some(fields) = state.fields.get() {
            return Ok(fields);
        }
        let scope = self.aggregate_scope(aggregate)?;
        let members = scope.members().expect("an aggregate has members");
        let collect = |sema: &mut Self| {
            let mut fields = Vec::new();
            sema.collect_fields(members.items(), aggregate.kind == AggregateKind::Union, &mut fields)?;
            (0..).zip(&fields).for_each(|(index, field): (u32, &Var)| field.index.set(index));
            Ok(sema.m.slice(&fields))
        };
        if members.is_expanding() {
            // A condition among the members asks, so the answer is what can be known so far.
            let is_field = |decl: &ast::Decl| {
                matches!(decl.kind, ast::DeclKind::Variable(_))
                    && !decl.attrs.storage.intersects(Written::MANIFEST | Written::STATIC | Written::GSHARED)
            };
            self.instances.provisional_answers += 1;
            self.expand_ahead(scope, |decl| is_field(decl) || matches!(decl.kind, ast::DeclKind::StaticForeach(_)))?;
            return collect(self);
        }
        self.expand_all(scope)?;
        let fields = self.compute(&state.fields, aggregate, "list of fields", collect)?;
        if state.layout.get().is_some_and(|layout| {
            layout.fields.iter().filter(|&&field| Some(field) != layout.context_field).count() != fields.len()
        }) {
            fail!(
                self,
                aggregate.span,
                "circular-reference",
                "`{}` gains fields after its size has been used",
                aggregate.name
            );
        }
        Ok(fields)
    }

    fn collect_fields(&mut self, items: &[Item], overlaps: bool, out: &mut Vec<Var>) -> Checked<()> {
        let start = out.len();
        for &item in items {
            match item {
                Item::Symbol(Symbol::Var(var)) if var.kind == VarKind::Field => {
                    self.type_of_variable(var)?;
                    match self.variable_elements(var)? {
                        Some(elements) => out.extend(elements.iter().filter_map(|element| {
                            if let Entity::Symbol(part) = element { part.as_var() } else { None }
                        })),
                        None => out.push(var),
                    }
                }
                Item::Group(group) => self.collect_fields(group.items, group.is_union, out)?,
                _ => self.collect_fields(self.inner_items(item), false, out)?,
            }
        }
        if overlaps {
            let shared = if out.len() > start + 1 { VarFlags::OVERLAPPED } else { VarFlags::empty() };
            out[start..].iter().for_each(|field| field.mark(VarFlags::IN_UNION | shared));
        }
        Ok(())
    }

    /// What a block or a mixin has declared.
    pub(crate) fn inner_items(&self, item: Item) -> &'static [Item] {
        match item {
            Item::Block(block) => block.items.get().unwrap_or_default(),
            Item::Symbol(Symbol::Instance(mixin)) => {
                self.instance_state(mixin).scope.get().and_then(Scope::members).map_or(&[], |members| members.items())
            }
            _ => &[],
        }
    }

    /// What its hidden field leads to.
    pub(crate) fn aggregate_context(&mut self, aggregate: Aggregate) -> Checked<Context> {
        let state = self.aggregate_state(aggregate);
        if !state.context_known.get() {
            let context = self.find_context(aggregate)?;
            aggregate.context.set(context);
            state.context_known.set(true);
        }
        Ok(aggregate.context.get())
    }

    fn find_context(&mut self, aggregate: Aggregate) -> Checked<Context> {
        if aggregate.kind == AggregateKind::Class {
            self.bases(aggregate)?;
            if let Some(base) = aggregate.base.get()
                && self.aggregate_context(base)? != Context::None
            {
                self.aggregate_state(aggregate).context_field.set(self.context_field(base)?);
                return Ok(base.context.get());
            }
        }
        if aggregate.has(Storage::STATIC)
            || aggregate.is_opaque
            || matches!(aggregate.kind, AggregateKind::Union | AggregateKind::Interface)
        {
            return Ok(Context::None);
        }
        let context = match (aggregate.owner(), aggregate.parent.map(lexical_owner)) {
            (Some(Symbol::Func(outer)), _) => Context::Frame(outer),
            (_, Some(Symbol::Aggregate(outer))) | (Some(Symbol::Aggregate(outer)), _)
                if aggregate.is_reference() && outer.kind == AggregateKind::Class =>
            {
                Context::This(outer)
            }
            // A struct inside a struct template shares the frame that the instance needs.
            (_, Some(Symbol::Aggregate(outer))) if !aggregate.is_reference() => match outer.parent.map(past_mixins) {
                Some(Symbol::Instance(instance)) => {
                    instance.enclosing.get().and_then(Symbol::as_func).map_or(Context::None, Context::Frame)
                }
                _ => Context::None,
            },
            _ => Context::None,
        };
        if context == Context::None || aggregate.is_reference() {
            return Ok(context);
        }
        let is_method =
            |member: &Symbol| matches!(member, Symbol::Func(_) | Symbol::Template(_)) && !member.has(Storage::STATIC);
        let has_methods = self.declared_members(aggregate.into())?.iter().any(is_method)
            || self.is_incomplete(aggregate)
                && self.aggregate_state(aggregate).fields.get().is_none()
                && !self.aggregate_state(aggregate).fields.is_running();
        Ok(if has_methods { context } else { Context::None })
    }

    pub(crate) fn context_field(&mut self, aggregate: Aggregate) -> Checked<Option<Var>> {
        let context = self.aggregate_context(aggregate)?;
        let state = self.aggregate_state(aggregate);
        if context != Context::None && state.context_field.get().is_none() {
            let ty = if let Context::This(outer) = context { outer.ty() } else { self.m.void_pointer() };
            let head = Head::new(self.m, self.names.this, aggregate.span, Some(aggregate.into()));
            state.context_field.set(Some(Var::new(self.m, head, VarKind::Field, Some(ty))));
        }
        Ok(state.context_field.get())
    }
}
