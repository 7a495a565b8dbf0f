//! Variables: their kind, type and initial value.

use ast::StorageClasses as Written;

use super::past_mixins;
use crate::prelude::*;

impl Sema {
    pub(super) fn new_variable(&mut self, origin: Origin, syntax: &'static ast::Variable) -> Var {
        let kind = match past_mixins(origin.scope.owner) {
            _ if origin.attrs.has(Written::MANIFEST) => VarKind::Constant,
            _ if origin.attrs.has(Written::STATIC | Written::GSHARED | Written::EXTERN) => VarKind::Global,
            Symbol::Aggregate(_) => VarKind::Field,
            Symbol::Func(_) => VarKind::Local,
            _ => VarKind::Global,
        };
        let name = syntax.name.unwrap_or_else(|| self.name(&format!("__anon{}", self.states.len())));
        let var = Var::new(self.m, self.new_head(origin.scope, origin.attrs, name, syntax.span), kind, None);
        if matches!(syntax.init, Some(ast::Initializer::Void(_))) {
            var.mark(VarFlags::VOID_INITIALIZED);
        }
        self.attach_variable(var, origin, VarSyntax::Declared(syntax));
        self.declare_dynamic(var, origin);
        var
    }

    pub(crate) fn attach_variable(&mut self, var: Var, origin: Origin, syntax: VarSyntax) -> &'static VarState {
        let (ty, initializer, inferred_from, elements) = Default::default();
        let state = self.m.alloc(VarState { origin, syntax, ty, initializer, inferred_from, elements });
        self.set_state(var, State::Var(state));
        state
    }

    /// The scope in which the variable's initialiser is checked.
    fn initializer_scope(&self, var: Var, state: &VarState) -> Scope {
        let scope = state.origin.scope;
        if var.is(VarFlags::DYNAMIC) {
            self.dynamic_scope(var)
        } else if var.kind == VarKind::Local {
            scope
        } else {
            // Attributes that can be meant for the variable's type are not meant for its value.
            let for_type = match state.syntax {
                VarSyntax::Declared(syntax) if syntax.ty.is_some() => Written::PURE | Written::NOTHROW | Written::NOGC,
                VarSyntax::Declared(syntax) if !syntax.prefix.intersects(Written::MANIFEST | Written::AUTO) => {
                    syntax.prefix
                }
                _ => Written::NONE,
            };
            let attrs = Attrs { storage: state.origin.attrs.storage - for_type, ..state.origin.attrs };
            Origin { scope, attrs }.value_scope(self.m).with(ScopeFlags::COMPILE_TIME).without(ScopeFlags::UNEVALUATED)
        }
    }

    pub(crate) fn type_of_variable(&mut self, var: Var) -> Checked<Type> {
        let Some(state) = self.var_state(var).filter(|_| !var.is_automatic() || var.ty.get().is_none()) else {
            return Ok(var.ty());
        };
        self.compute(&state.ty, var, "type", |sema| {
            let ty = match state.syntax {
                VarSyntax::Declared(syntax) => sema.declared_variable_type(var, state, syntax)?,
                VarSyntax::EnumMember { .. } => sema.enum_member_type(var, state)?,
                VarSyntax::Element(..) | VarSyntax::Parameter(_) => var.ty(),
                VarSyntax::C => sema.c_variable_type(var)?,
            };
            var.ty.set(Some(ty));
            sema.apply_extras(var.into(), state.origin)?;
            Ok(ty)
        })
    }

    fn declared_variable_type(
        &mut self,
        var: Var,
        state: &'static VarState,
        syntax: &'static ast::Variable,
    ) -> Checked<Type> {
        let (scope, attrs) = (state.origin.excusing_deprecated(), state.origin.attrs);
        let ty = match (syntax.ty, syntax.init) {
            (Some(ty), _) => {
                let operand = self.resolve_attributed(scope, ty, attrs)?;
                self.to_type(ty.span, operand)?
            }
            (None, Some(init)) => {
                // As in a `static if`, the right of `&&` or `||` is not checked if the left decides.
                let flags = if var.kind == VarKind::Local || var.is(VarFlags::DYNAMIC) {
                    ScopeFlags::empty()
                } else {
                    ScopeFlags::CONDITION
                };
                let mark = self.log.mark();
                let value = self
                    .infer_initializer(self.initializer_scope(var, state).with(flags), init)
                    .inspect_err(|_| self.blame(mark, init.span()))?;
                state.inferred_from.set(Some(value));
                value.ty
            }
            (None, None) => fail!(self, var.span, "cannot-infer", "`{}` needs a type or an initialiser", var.name),
        };
        let of_aggregate = past_mixins(scope.owner)
            .as_aggregate()
            .filter(|_| var.kind == VarKind::Field)
            .map(|owner| self.declared_type(owner).qualifiers);
        let ty = self.m.qualify(ty, qualifiers_of(attrs.storage).with(of_aggregate.unwrap_or_default()));
        match ty.kind {
            TypeKind::Tuple(params) => {
                let elements: Vec<Entity> =
                    (0..).zip(params).map(|(index, param)| self.new_element(var, state, index, param.ty)).collect();
                state.elements.set(Some(self.m.slice(&elements)));
            }
            TypeKind::Basic(Basic::Void) | TypeKind::Function(_)
                if var.kind != VarKind::Constant || ty.is_function() || syntax.ty.is_some() =>
            {
                fail!(self, var.span, "bad-variable-type", "`{}` cannot have the type `{ty}`", var.name);
            }
            _ => {}
        }
        if ty.has_inout() && matches!(var.kind, VarKind::Field | VarKind::Global) {
            fail!(
                self,
                var.span,
                "misplaced-inout",
                "`{}` cannot be `inout`: only parameters and locals can",
                var.name
            );
        }
        if var.has(Storage::AUTO) && var.has(Storage::REF) && !state.inferred_from.get().is_none_or(Expr::is_lvalue) {
            var.storage.set(var.storage.get() - Storage::REF);
        }
        Ok(ty)
    }

    fn new_element(&mut self, whole: Var, state: &VarState, index: u32, ty: Type) -> Entity {
        let name = self.name(&format!("__{}_field_{index}", whole.name));
        let head = self.new_head(state.origin.scope, state.origin.attrs, name, whole.span);
        head.local_number.set(whole.local_number.get());
        let var = Var::new(self.m, head, whole.kind, Some(ty));
        var.flags.set(whole.flags.get());
        self.attach_variable(var, state.origin, VarSyntax::Element(whole, index));
        Entity::Symbol(var.into())
    }

    /// The variables that `var` stands for, if its type is a sequence.
    pub(crate) fn variable_elements(&mut self, var: Var) -> Checked<Option<&'static [Entity]>> {
        let Some(state) = self.var_state(var) else { return Ok(None) };
        let may_be_sequence = match state.syntax {
            VarSyntax::Declared(syntax) => !syntax.ty.is_some_and(|ty| {
                !matches!(
                    ty.kind,
                    ast::TypeKind::Named(..)
                        | ast::TypeKind::Qualified(..)
                        | ast::TypeKind::Slice(..)
                        | ast::TypeKind::Array(_)
                )
            }),
            _ => false,
        };
        if may_be_sequence && !state.ty.is_running() {
            self.type_of_variable(var)?;
        }
        Ok(state.elements.get())
    }

    /// The initialiser, converted; evaluated too, unless the variable is a local. `None` for `= void` and `extern`.
    pub(crate) fn value_of_variable(&mut self, var: Var) -> Checked<Option<Expr>> {
        let Some(state) = self.var_state(var) else { return Ok(None) };
        self.compute(&state.initializer, var, "value", |sema| {
            if let VarSyntax::EnumMember { .. } = state.syntax {
                return sema.enum_member_value(var, state).map(Some);
            }
            if let VarSyntax::C = state.syntax {
                return sema.c_variable_value(var);
            }
            let mark = sema.log.mark();
            let value = sema.checked_initializer(var, state).inspect_err(|_| sema.blame(mark, var.span))?;
            match value {
                _ if var.is(VarFlags::DYNAMIC) => sema.defer_initializer(var, value),
                Some(value) if var.kind != VarKind::Local => {
                    sema.check_initializer_calls(sema.initializer_scope(var, state), value)?;
                    if var.kind == VarKind::Global
                        && matches!(value.kind, ExprKind::Copy(source) if source.is_lvalue())
                        && sema.special_of(value.ty)?.is_some_and(|special| special.postblit.is_some())
                    {
                        error!(
                            sema,
                            value.span, "not-constant", "the initialiser of a static variable cannot run a postblit"
                        );
                    }
                    let constant = sema.evaluate(value)?;
                    let is_per_thread =
                        &mut |part: Expr| matches!(part.kind, ExprKind::Var(global) if global.is_thread_local());
                    if var.kind != VarKind::Constant && !constant.ty.is_arithmetic() && constant.any(is_per_thread) {
                        fail!(
                            sema,
                            value.span,
                            "not-constant",
                            "the address of a thread-local variable is not a constant"
                        );
                    }
                    Ok(Some(if constant.ty == value.ty {
                        constant
                    } else {
                        sema.m.expr(constant.span, value.ty, constant.kind)
                    }))
                }
                _ => Ok(value),
            }
        })
    }

    fn checked_initializer(&mut self, var: Var, state: &'static VarState) -> Checked<Option<Expr>> {
        let ty = self.type_of_variable(var)?;
        let scope = self.initializer_scope(var, state);
        if var.is(VarFlags::VOID_INITIALIZED) || var.has(Storage::EXTERN) {
            return Ok(None);
        }
        let value = match state.syntax {
            VarSyntax::Declared(&ast::Variable { init: Some(init), .. }) => match state.inferred_from.get() {
                Some(value) => Some(value),
                None if matches!(ty.kind, TypeKind::Tuple(_)) || var.is_reference() => {
                    Some(self.infer_initializer(scope, init)?)
                }
                None => return self.check_initializer(scope, init, ty).map(Some),
            },
            VarSyntax::Element(whole, index) => self.element_initializer(whole, index)?,
            _ => None,
        };
        match value {
            Some(value) if let TypeKind::Tuple(params) = ty.kind => Ok(Some(self.spread_over(scope, value, params))),
            Some(value) if var.is_reference() => self.bind_reference(scope, value, ty).map(Some),
            Some(value) => self.initialize(scope, value, ty).map(Some),
            None if matches!(ty.kind, TypeKind::Tuple(_)) => Ok(None),
            None if var.kind == VarKind::Constant || var.is_reference() => {
                fail!(self, var.span, "missing-initializer", "`{}` needs an initialiser", var.name)
            }
            None if var.kind == VarKind::Field && !ty.is_noreturn() => self.init_expr(var.span, ty).map(Some),
            None => self.default_construct(scope, var.span, ty).map(Some),
        }
    }

    /// A sequence gives each element its own value, and a single value goes to all.
    fn element_initializer(&mut self, whole: Var, index: u32) -> Checked<Option<Expr>> {
        let Some(value) = self.value_of_variable(whole)? else { return Ok(None) };
        let count = self.variable_elements(whole)?.map_or(0, <[Entity]>::len);
        let scope = self.var_state(whole).expect("it was declared").origin.scope;
        let value = if self.split_tuple(value).is_none() && count != 1 {
            self.alias_this_tuple(scope, value).unwrap_or(value)
        } else {
            value
        };
        let Some((prefix, values)) = self.split_tuple(value) else { return Ok(Some(value)) };
        if values.len() != count {
            fail!(self, value.span, "sequence-length", "{} values cannot initialise {count} variables", values.len());
        }
        Ok(Some(self.after(prefix.filter(|_| index == 0), values[index as usize])))
    }

    pub(crate) fn check_variable(&mut self, var: Var) -> Checked<()> {
        let ty = self.type_of_variable(var)?;
        if let Some(elements) = self.variable_elements(var)? {
            return elements.iter().try_for_each(|element| {
                if let Entity::Symbol(Symbol::Var(part)) = element { self.check_variable(*part) } else { Ok(()) }
            });
        }
        if var.kind == VarKind::Global && !var.has(Storage::EXTERN) {
            self.size_and_alignment(var.span, ty)?;
        }
        self.value_of_variable(var).map(drop)
    }

    /// Whether the variable cannot change, and has an initialiser.
    pub(crate) fn has_fixed_initializer(&mut self, var: Var) -> bool {
        let Some(state) = self.var_state(var) else { return false };
        let is_initialized = match state.syntax {
            VarSyntax::Declared(syntax) => {
                (syntax.init.is_some() || var.kind == VarKind::Local) && !var.is(VarFlags::VOID_INITIALIZED)
            }
            VarSyntax::Element(whole, _) => self
                .var_state(whole)
                .is_some_and(|state| matches!(state.syntax, VarSyntax::Declared(syntax) if syntax.init.is_some())),
            VarSyntax::EnumMember { .. } => true,
            VarSyntax::Parameter(_) => false,
            VarSyntax::C => {
                !var.is_automatic() && !var.has(Storage::EXTERN) && var.extras().linking.kind != LinkingKind::Weak
            }
        };
        is_initialized
            && !var.is(VarFlags::DYNAMIC)
            && var.kind != VarKind::Field
            && (var.kind == VarKind::Constant || self.type_of_variable(var).is_ok_and(|ty| !ty.is_mutable()))
    }

    /// The value of a variable that cannot change, if its initialiser is a constant.
    pub(crate) fn known_value(&mut self, var: Var) -> Option<Expr> {
        let state = self.var_state(var)?;
        if state.initializer.is_running()
            || state.ty.is_running()
            || var.is_reference()
            || !self.has_fixed_initializer(var)
        {
            return None;
        }
        self.attempt(|sema| sema.value_of_variable(var))?.filter(|&value| is_constant(value))
    }

    /// Opens the values that forward to sequences, until there is one for each variable.
    fn spread_over(&mut self, scope: Scope, value: Expr, variables: &[Param]) -> Expr {
        let (mut prefix, mut values) =
            self.split_tuple(value).map_or((None, vec![value]), |(prefix, values)| (prefix, values.to_vec()));
        let mut index = 0;
        while values.len() < variables.len() && index < values.len() {
            let is_open = values.len() == 1 || !self.expr_converts(scope, values[index], variables[index].ty).is_some();
            let inner = is_open.then(|| self.alias_this_tuple(scope, values[index])).flatten();
            match inner.and_then(|inner| self.split_tuple(inner)) {
                Some((effect, parts)) => {
                    prefix = effect.map(|effect| self.after(prefix, effect)).or(prefix);
                    values.splice(index..=index, parts.iter().copied());
                }
                None => index += 1,
            }
        }
        if values.len() == variables.len() { self.after(prefix, self.tuple_expr(value.span, &values)) } else { value }
    }
}
