//! Declarations inside functions.

use super::members::Item;
use crate::prelude::*;
use crate::program::full_check::Thoroughness;

/// Whether what is declared here is known to be valid, and so is checked only when it is used. In a template, validity
/// depends on the arguments.
fn is_trusted(scope: Scope) -> bool {
    scope.module.is_runtime.get()
        && scope.owner.instance().is_none()
        && scope.function.is_none_or(|func| func.kind != FuncKind::Literal)
}

impl Sema {
    pub(crate) fn declare_local(&mut self, scope: Scope, decl: &'static ast::Decl, out: &mut Vec<Stmt>) -> Checked<()> {
        let origin = Origin { scope, attrs: Attrs::NONE.and(self.m, decl.attrs) };
        // A variable is not in scope in its own initialiser.
        match decl.kind {
            ast::DeclKind::Variable(syntax) => {
                let var = self.new_variable(origin, syntax);
                if var.has(Storage::SCOPE) && var.kind == VarKind::Local {
                    self.scoped_new = syntax.init.map(ast::Initializer::span);
                }
                let is_self_visible = var.kind == VarKind::Global && syntax.ty.is_some();
                let early =
                    if is_self_visible { self.type_of_variable(var).map(drop) } else { self.define_local(var, out) };
                self.check_shadowing(scope, var.span, var.name, var.kind == VarKind::Local)?;
                self.enter(scope, var.into());
                early.and_then(|()| if is_self_visible { self.define_local(var, out) } else { Ok(()) })
            }
            ast::DeclKind::Block(_)
                if decl.attrs.list.iter().any(|attribute| matches!(attribute.kind, ast::AttributeKind::User(_))) =>
            {
                fail!(
                    self,
                    decl.span,
                    "misplaced-declaration",
                    "in a function, attributes go on one declaration, not on a block"
                )
            }
            ast::DeclKind::Alias(syntax) => {
                let alias = self.new_alias(origin, syntax.name, syntax.span, AliasSyntax::Declared(syntax));
                self.enter(scope, alias.into());
                self.alias_target(alias).and_then(|_| self.check_rules(alias.into()))
            }
            _ => {
                let mut items = Vec::new();
                self.declare_expanded(Origin { scope, attrs: Attrs::NONE }, std::slice::from_ref(decl), &mut items)?;
                self.define_items(scope, &items, out)
            }
        }
    }

    pub(crate) fn define_items(&mut self, scope: Scope, items: &[Item], out: &mut Vec<Stmt>) -> Checked<()> {
        items.iter().map(|&item| self.define_item(scope, item, out)).fold(Ok(()), Result::and)
    }

    fn define_item(&mut self, scope: Scope, item: Item, out: &mut Vec<Stmt>) -> Checked<()> {
        let is_runtime = scope.module.is_runtime.get();
        if let Item::Symbol(symbol @ (Symbol::Aggregate(_) | Symbol::Func(_))) = item
            && self.is_exposed(symbol)
        {
            self.module_state(scope.module).exposed_locals.borrow_mut().push(symbol);
        }
        match item {
            Item::Block(block) => self.define_items(scope, block.items.get().unwrap_or_default(), out)?,
            Item::Group(group) => self.define_items(scope, group.items, out)?,
            Item::Symbol(Symbol::Var(var)) => self.define_local(var, out)?,
            Item::Symbol(Symbol::Instance(mixin)) => {
                let inner = self.instance_state(mixin).scope.get().and_then(Scope::members);
                self.define_items(scope, inner.map_or(&[], |members| members.items()), out)?;
            }
            // A nested function sees only what is declared before it, so it is checked here.
            Item::Symbol(Symbol::Func(func)) if func.kind == FuncKind::Plain => {
                self.declared_signature(func)?;
                self.check_rules(func.into())?;
                self.function_body(func)?;
                self.pending.push(Need::Body(func));
            }
            Item::Symbol(Symbol::Func(func)) if !is_runtime => {
                self.declared_signature(func).and_then(|_| self.check_rules(func.into()))?
            }
            Item::Symbol(Symbol::Aggregate(aggregate)) => self.define_local_aggregate(aggregate, is_runtime)?,
            Item::Import(_) if is_runtime => {}
            Item::Symbol(_) if is_trusted(scope) => {}
            _ => self.check_item(item, Thoroughness::Full)?,
        }
        Ok(())
    }

    pub(crate) fn define_local_aggregate(&mut self, aggregate: Aggregate, is_trusted: bool) -> Checked<()> {
        // The methods of a nested aggregate capture variables even if nothing calls them.
        let is_lazy = is_trusted && (aggregate.has(Storage::STATIC) || aggregate.is_opaque);
        let mark = self.pending.len();
        self.check_item(
            Item::Symbol(aggregate.into()),
            if is_lazy { Thoroughness::Outline } else { Thoroughness::Full },
        )?;
        let around = self.aggregate_state(aggregate).origin.scope;
        for &field in self.aggregate_state(aggregate).fields.get().unwrap_or_default() {
            if field.is(VarFlags::VOID_INITIALIZED) && !is_trusted && self.holds_pointers(field.ty())? {
                self.unsafe_operation(around, field.span, "leaving a pointer uninitialised")?;
            }
        }
        for index in mark..self.pending.len() {
            if let Need::Body(method) = self.pending[index]
                && method.ancestors().any(|outer| outer == aggregate.into())
            {
                self.function_body(method)?;
                if !is_trusted && method.has(Storage::INFERABLE) {
                    // Inferred from inside a template that it uses, it would leave that template without its attributes.
                    self.complete_function_type(method)?;
                }
                if let Some(root) =
                    self.modules.current_root.filter(|_| self.acts_unasked(method.into()) && !self.is_speculating())
                {
                    self.module_state(root).local_startup.borrow_mut().push(method.into());
                }
            }
        }
        Ok(())
    }

    fn is_exposed(&self, local: Symbol) -> bool {
        let around = || local.ancestors().filter_map(Symbol::as_func);
        local.module().is_root.get()
            && local.instance().is_none()
            && around().all(|func| func.kind == FuncKind::Plain)
            && around()
                .last()
                .and_then(|func| self.func_state(func).syntax)
                .is_some_and(|syntax| syntax.signature.return_type.is_none())
    }

    fn define_local(&mut self, var: Var, out: &mut Vec<Stmt>) -> Checked<()> {
        let ty = self.type_of_variable(var)?;
        if let Some(elements) = self.variable_elements(var)? {
            if elements.is_empty()
                && var.kind == VarKind::Local
                && let Some((Some(effect), _)) = self.value_of_variable(var)?.and_then(|value| self.split_tuple(value))
            {
                out.push(self.m.stmt(var.span, StmtKind::Expr(effect)));
            }
            return elements.iter().try_for_each(|element| {
                if let Entity::Symbol(Symbol::Var(part)) = element { self.define_local(*part, out) } else { Ok(()) }
            });
        }
        if var.is(VarFlags::DYNAMIC) {
            out.push(self.guarded_construction(var)?);
        }
        let state = self.var_state(var).expect("a declared variable has a state");
        if var.kind == VarKind::Local {
            self.check_rules(var.into())?;
        } else {
            return if is_trusted(state.origin.scope) && var.kind == VarKind::Global {
                Ok(())
            } else {
                self.check_variable(var).and_then(|()| self.check_rules(var.into()))
            };
        }
        if !var.is_reference() {
            self.size_and_alignment(var.span, ty)?;
            if let Some(destructor) = self.special_of(ty)?.and_then(|special| special.destructor) {
                self.check_usable(state.origin.scope, var.span, destructor.into())?;
            }
        }
        if matches!(state.syntax, VarSyntax::Declared(ast::Variable { init: None, .. }))
            && !state.origin.scope.module.is_runtime.get()
        {
            self.check_contexts_in_reach(state.origin.scope, var.span, ty)?;
        }
        let mut value = self.value_of_variable(var)?;
        match (value, state.syntax) {
            (None, _) => self.check_void_initializer(state.origin.scope, var.span, ty)?,
            (_, VarSyntax::Declared(ast::Variable { init: None, .. })) if self.hazards_of(ty)?.void_pointers => self
                .unsafe_operation(
                    state.origin.scope,
                    var.span,
                    "using a default value that leaves a pointer uninitialised",
                )?,
            (Some(value), _) => self.check_stored_slice(state.origin.scope, value),
        }
        value = value.filter(|value| !(ty.is_noreturn() && matches!(value.kind, ExprKind::Null)));
        if var.has(Storage::SCOPE) {
            value = value.map(|value| self.scope_initializer(var, value));
        }
        // Temporaries of a sequence's initialiser must outlive its first element.
        while let (
            Some(&ExprData {
                kind: ExprKind::Comma(Expr(&ExprData { kind: ExprKind::Declare(temporary, held), .. }), rest),
                ..
            }),
            VarSyntax::Element(..),
        ) = (value.map(|value| value.0), state.syntax)
        {
            out.push(self.m.stmt(var.span, StmtKind::Declare(temporary, Some(held))));
            value = Some(rest);
        }
        out.push(self.m.stmt(var.span, StmtKind::Declare(var, value)));
        Ok(())
    }

    /// What a `scope` variable starts with need not be on the heap.
    fn scope_initializer(&mut self, var: Var, value: Expr) -> Expr {
        match value.kind {
            ExprKind::NewClass(new @ &NewClass { place: Allocation::Heap, .. }) => {
                var.mark(VarFlags::FINALIZE);
                self.m.expr(
                    value.span,
                    value.ty,
                    ExprKind::NewClass(self.m.alloc(NewClass { place: Allocation::Stack, ..*new })),
                )
            }
            ExprKind::ArrayLiteral(elements)
                if value.ty.is_slice()
                    && self.has_dip1000()
                    && value.ty.element().is_some_and(|element| self.needs_destructor(element) == Ok(false)) =>
            {
                self.stack_array(value.span, value.ty, elements)
            }
            ExprKind::Cast(inner) | ExprKind::Paint(inner) if matches!(inner.kind, ExprKind::NewClass(_)) => {
                let inner = self.scope_initializer(var, inner);
                self.m.expr(value.span, value.ty, ExprKind::Cast(inner))
            }
            _ => {
                self.mark_scoped(value);
                value
            }
        }
    }

    /// The variable of an `if`, a `while` or a `foreach`.
    pub(crate) fn declare_binding(
        &mut self,
        scope: Scope,
        binding: &ast::Binding,
        value: Expr,
        out: &mut Vec<Stmt>,
    ) -> Checked<Var> {
        if binding.has_idle_auto() {
            fail!(self, binding.span, "misplaced-attribute", "{}", ast::Binding::IDLE_AUTO);
        }
        let value = if binding.ty.is_none() { self.settle(value)? } else { value };
        let ty = binding.ty.map_or(Ok(value.ty), |ty| self.resolve_type(scope, ty))?;
        let ty = self.m.qualify(ty, qualifiers_of(binding.storage));
        let mut storage = storage_of(binding.storage);
        if storage.contains(Storage::AUTO) && !value.is_lvalue() {
            storage -= Storage::REF;
        }
        if storage.contains(Storage::REF) && !value.is_lvalue() {
            fail!(
                self,
                value.span,
                "not-an-lvalue",
                "a `ref` variable cannot refer to `{value}`, which is not an lvalue"
            );
        }
        if ty.is_void() {
            fail!(self, binding.span, "bad-variable-type", "a variable cannot have the type `void`");
        }
        let var = self.new_local(scope, binding.span, binding.name, ty, storage);
        if binding.storage.contains(ast::StorageClasses::INOUT) && !crate::rules::is_in_inout_function(var) {
            error!(
                self,
                binding.span,
                "misplaced-inout",
                "`{}` can be `inout` only in a function that has an `inout` parameter",
                var.name
            );
        }
        let value = if var.is_reference() {
            self.bind_reference(scope, value, ty)?
        } else {
            self.initialize(scope, value, ty)?
        };
        self.bind_local(scope, binding.span, binding.name, Entity::Symbol(var.into()))?;
        out.push(self.m.stmt(binding.span, StmtKind::Declare(var, Some(value))));
        Ok(var)
    }

    pub(crate) fn new_local(&mut self, scope: Scope, span: Span, name: Name, ty: Type, storage: Storage) -> Var {
        let head = Head::new(self.m, name, span, Some(scope.owner));
        head.storage.set(storage);
        Var::new(self.m, head, VarKind::Local, Some(ty))
    }

    pub(crate) fn temporary(&mut self, scope: Scope, span: Span, ty: Type, storage: Storage) -> Var {
        let var = self.new_local(scope, span, self.names.temporary, ty, storage);
        var.mark(VarFlags::TEMPORARY);
        var
    }

    pub(crate) fn bind_local(&mut self, scope: Scope, span: Span, name: Name, entity: Entity) -> Checked<()> {
        self.check_shadowing(
            scope,
            span,
            name,
            matches!(entity, Entity::Symbol(Symbol::Var(var)) if var.name == name && var.is_automatic()),
        )?;
        if scope.table.borrow().get(self.m, name).is_some() {
            fail!(self, span, "duplicate-declaration", "`{name}` is declared twice");
        }
        if let (Entity::Symbol(Symbol::Var(var)), Some(function)) = (entity, scope.function)
            && var.name == name
            && var.owner() == Some(function.into())
            && var.local_number.get() == 0
            && var.span == span
        {
            var.local_number.set(self.count_name(function.into(), name));
        }
        scope.bind(name, entity);
        Ok(())
    }

    fn check_shadowing(&mut self, scope: Scope, span: Span, name: Name, is_variable: bool) -> Checked<()> {
        if !is_variable || scope.module.is_runtime.get() || name.as_str().starts_with("__") {
            return Ok(());
        }
        let host = |level: Scope| level.body().map(|body| body.host().func);
        let is_apart = |level: &Scope| level.function != scope.function;
        let outer = scope.home().chain().skip(1).take_while(|level| {
            if is_apart(level) {
                host(*level) == host(scope) && host(scope).is_some()
            } else {
                level.owner == scope.owner
            }
        });
        for level in outer.filter(|level| matches!(level.kind, ScopeKind::Local)) {
            let found = level.table.borrow().get(self.m, name);
            if let Some(Entity::Symbol(Symbol::Var(other))) = found
                && other.name == name
            {
                if is_apart(&level) {
                    self.warn(
                        scope,
                        martite_diagnostics::Severity::Deprecation,
                        span,
                        "shadowed-variable",
                        format!("`{name}` hides a variable of this function"),
                    );
                    break;
                }
                return Err(self.report_lazily(move || {
                    Diagnostic::error(span, "shadowed-variable", format!("`{name}` hides a variable of this function"))
                        .with_note(other.span, "that variable is declared here")
                }));
            }
        }
        Ok(())
    }
}
