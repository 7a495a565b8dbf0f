//! `pragma(Martite_dynamic_init)`: variables whose initialisers run at run time.

use super::Lifetime;
use crate::body::BodyState;
use crate::decl::lexical_owner;
use crate::prelude::*;

pub(crate) struct Dynamic {
    /// Where the initialiser is checked: in the function that declares the variable, or else in one made for it.
    scope: Scope,
    /// Absent if the variable starts out with its value.
    value: Cell<Option<Expr>>,
    initializing: Facet<Func>,
    loader: Cell<Option<Func>>,
}

pub(super) fn is_function_static(var: Var) -> bool {
    matches!(var.parent.map(lexical_owner), Some(Symbol::Func(_)))
}

impl Sema {
    /// Notes the pragma on a new variable.
    pub(crate) fn declare_dynamic(&mut self, var: Var, Origin { scope, attrs }: Origin) {
        let has_pragma = attrs.rest.pragmas.iter().any(|pragma| pragma.name.as_str() == "Martite_dynamic_init");
        if !has_pragma || var.kind != VarKind::Global || var.has(Storage::EXTERN | Storage::REF) {
            return;
        }
        var.mark(VarFlags::DYNAMIC);
        let scope = match scope.function.filter(|_| is_function_static(var)) {
            Some(_) => scope,
            None => {
                let promises = storage_of(attrs.storage) & Storage::SAFE;
                let func = self.helper_function(scope, var, "__init", promises);
                scope.enter_function(self.m, func, self.m.alloc(BodyState::new(func, None)))
            }
        };
        let (value, initializing, loader) = Default::default();
        self.dynamic_variables.insert(var, self.m.alloc(Dynamic { scope, value, initializing, loader }));
    }

    pub(crate) fn dynamic_scope(&self, var: Var) -> Scope {
        self.dynamic_variables[&var].scope
    }

    /// Keeps the checked initialiser for run time, and gives what the variable holds until then.
    pub(crate) fn defer_initializer(&mut self, var: Var, value: Option<Expr>) -> Checked<Option<Expr>> {
        let (dynamic, ty) = (self.dynamic_variables[&var], var.ty());
        if matches!(ty.kind, TypeKind::Tuple(_)) {
            fail!(self, var.span, "bad-pragma", "a sequence of variables cannot have `pragma(Martite_dynamic_init)`");
        }
        if is_function_static(var) && var.extras().priority.is_some() {
            fail!(
                self,
                var.span,
                "bad-pragma",
                "`{}` is initialised when control first reaches it, so it takes no priority",
                var.name
            );
        }
        // What a constant points at would be shared by every thread's variable.
        let is_static = |sema: &mut Self, value| Ok(is_constant(value) && !sema.holds_pointers(ty)?);
        if value.map_or(Ok(true), |value| is_static(self, value))? {
            return Ok(value);
        }
        dynamic.value.set(value);
        if let Some(value) = value.filter(|_| !is_function_static(var)) {
            self.check_promised_expr(dynamic.scope, value)?;
        }
        self.init_expr(var.span, ty).map(Some)
    }

    fn helper_name(&mut self, var: Var, stem: &str) -> Name {
        self.name(&format!("{stem}_{}", var.name))
    }

    /// A `void()` beside `var`.
    fn helper_function(&mut self, scope: Scope, var: Var, stem: &str, attributes: Storage) -> Func {
        let (result, this) = (self.m.void(), Qualifiers::MUTABLE);
        let signature =
            Signature { params: &[], variadic: Variadic::None, result, linkage: Linkage::D, attributes, this };
        let name = self.helper_name(var, stem);
        let func = self.new_function(scope, var.span, name, FuncKind::Generated, signature, Context::None);
        func.add_storage(Storage::STATIC);
        func.local_number.set(var.local_number.get());
        self.func_state(func).attributes_known.set(true);
        func
    }

    fn helper_with_body(&mut self, var: Var, stem: &str, effect: Expr) -> Func {
        let func = self.helper_function(
            self.var_state(var).expect("it was declared").origin.scope,
            var,
            stem,
            Storage::empty(),
        );
        self.define_body(func, BodyState::new(func, None).plain_body(&[], self.expr_stmt(effect)));
        func
    }

    fn callback(&self, func: Func) -> Expr {
        let address = self.m.expr(func.span, self.m.pointer_to(func.ty()), ExprKind::FunctionAddress(func));
        self.m.expr(func.span, self.m.void_pointer(), ExprKind::Cast(address))
    }

    /// A zero that lasts as long as `var`, and is shared as it is.
    fn guard_variable(&mut self, var: Var) -> Expr {
        let sharing = if var.is_thread_local() { Qualifiers::MUTABLE } else { Qualifiers::SHARED };
        let head = Head::new(self.m, self.helper_name(var, "__guard"), var.span, var.parent);
        head.local_number.set(var.local_number.get());
        let guard = Var::new(self.m, head, VarKind::Global, Some(self.m.qualify(self.m.size_t(), sharing)));
        guard.mark(VarFlags::TEMPORARY);
        self.local_expr(var.span, guard)
    }

    /// Builds the variable, and has it destroyed at exit.
    fn construction(&mut self, var: Var) -> Checked<Vec<Stmt>> {
        self.check_variable(var)?;
        let (span, place) = (var.span, self.local_expr(var.span, var));
        let value = self.dynamic_variables[&var].value.get();
        let mut effects: Vec<Expr> =
            value.iter().map(|&value| self.m.expr(span, place.ty, ExprKind::Construct(place, value))).collect();
        if let Some(destructor) = self.special_of(place.ty)?.and_then(|special| special.destructor) {
            self.use_function(self.dynamic_scope(var), span, destructor)?;
            let destroy =
                self.helper_with_body(var, "__destroy", self.m.expr(span, self.m.void(), ExprKind::Destroy(place)));
            let registrar = self.exit_registrar(span, Lifetime::of(var))?;
            effects.push(self.direct_call(span, registrar, None, &[self.callback(destroy)]));
        }
        Ok(effects.into_iter().map(|effect| self.expr_stmt(effect)).collect())
    }

    /// The statement that builds the variable unless that has been done, in a way that other threads and throws respect.
    pub(crate) fn guarded_construction(&mut self, var: Var) -> Checked<Stmt> {
        let (span, construction) = (var.span, self.construction(var)?);
        if construction.is_empty() {
            return Ok(self.block(span, &[]));
        }
        self.need_startup_support(span, "guard an initialiser")?;
        let guard = self.guard_variable(var);
        let address = self.m.expr(span, self.m.pointer_to(guard.ty), ExprKind::AddressOf(guard));
        let address = self.m.expr(span, self.m.void_pointer(), ExprKind::Cast(address));
        let (is_built, enter, leave) = (
            self.support(span, "isBuilt", None)?,
            self.support(span, "enter", None)?,
            self.support(span, "leave", None)?,
        );
        let leave =
            |is_done| self.expr_stmt(self.direct_call(span, leave, None, &[address, self.bool_expr(span, is_done)]));
        let mut stmts = vec![self.m.stmt(span, StmtKind::Guard(GuardKind::Exit, leave(false)))];
        // An `Error` passes by the guards around `nothrow` code, but for this kind.
        let on_error = self.m.stmt(span, StmtKind::Guard(GuardKind::Failure, leave(false)));
        let finish = leave(true);
        stmts.extend((self.has_module_info()?).then_some(on_error));
        stmts.extend(construction.into_iter().chain([finish]));

        let place = self.m.sources.location(span);
        let complaint = self.string_expr(span, &format!("the initialiser of `{}` needs that very variable", var.name));
        let line = self.int_expr(span, self.m.basic(Basic::Uint), place.line.into());
        let enters =
            self.direct_call(span, enter, None, &[address, complaint, self.string_expr(span, place.file), line]);
        let is_unbuilt = ExprKind::Unary(UnaryOp::Not, self.direct_call(span, is_built, None, &[address]));
        let condition =
            self.m.expr(span, self.m.bool(), ExprKind::And(self.m.expr(span, self.m.bool(), is_unbuilt), enters));
        Ok(self.m.stmt(span, StmtKind::If(condition, self.block(span, &stmts), None)))
    }

    /// The function that builds a variable which is not a function's.
    pub(crate) fn initializing_function(&mut self, var: Var) -> Checked<Func> {
        let dynamic = self.dynamic_variables[&var];
        self.compute(&dynamic.initializing, var, "initialiser", |sema| {
            sema.type_of_variable(var)?;
            let statement = match var.is_thread_local() {
                true => sema.guarded_construction(var)?,
                false => sema.startup_construction(var)?,
            };
            let body = dynamic.scope.body().expect("the initialiser has a function");
            sema.define_body(body.func, body.plain_body(&[], statement));
            if !var.is_thread_local() && var.extras().priority.is_some() && sema.has_module_info()? {
                sema.need_startup_support(var.span, "order initialisers by priority under druntime")?;
            }
            Ok(body.func)
        })
    }

    /// Start-up has one thread, but every object that names an instance would build its variables.
    fn startup_construction(&mut self, var: Var) -> Checked<Stmt> {
        let (span, mut stmts) = (var.span, self.construction(var)?);
        if var.instance().is_none() {
            return Ok(self.block(span, &stmts));
        }
        let guard = self.guard_variable(var);
        stmts.insert(0, self.expr_stmt(self.m.expr(span, guard.ty, ExprKind::Assign(guard, self.size_expr(span, 1)))));
        let is_first =
            self.m.expr(span, self.m.bool(), ExprKind::Compare(Comparison::Equal, guard, self.size_expr(span, 0)));
        Ok(self.m.stmt(span, StmtKind::If(is_first, self.block(span, &stmts), None)))
    }

    /// What the loader calls, at its priority, for a global that has one.
    pub(super) fn loader_function(&mut self, var: Var) -> Checked<Func> {
        let dynamic = self.dynamic_variables[&var];
        if let Some(known) = dynamic.loader.get() {
            return Ok(known);
        }
        let mut func = self.initializing_function(var)?;
        if self.has_module_info()? {
            let schedule = self.support(var.span, "schedule", None)?;
            func = self.helper_with_body(
                var,
                "__schedule",
                self.direct_call(var.span, schedule, None, &[self.callback(func)]),
            );
        }
        func.extras.set(Some(self.m.alloc(Extras { crt_constructor: var.extras().priority, ..Extras::default() })));
        dynamic.loader.set(Some(func));
        Ok(func)
    }

    /// Checks all that a declaration with the pragma asks for. A function's static is built by its own statement.
    pub(crate) fn check_dynamic(&mut self, var: Var) -> Checked<()> {
        if is_function_static(var) {
            return Ok(());
        }
        self.initializing_function(var)?;
        if let Some(root) = self.modules.current_root.filter(|_| !self.is_speculating())
            && var.ancestors().any(|outer| outer.as_func().is_some())
        {
            self.module_state(root).local_startup.borrow_mut().push(var.into());
        }
        Ok(())
    }
}
