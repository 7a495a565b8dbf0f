//! `-preview=nosharedaccess`: `shared` memory may be referred to, but not read or written directly.

use crate::prelude::*;

struct Accesses<'a> {
    sema: &'a mut Sema,
    func: Func,
    outcome: Checked<()>,
}

impl Sema {
    fn forbids_shared_access(&self, func: Func) -> bool {
        self.m.options.previews.contains(Previews::NO_SHARED_ACCESS) && !Symbol::from(func).module().is_runtime.get()
    }

    pub(super) fn check_shared_access(&mut self, func: Func, body: &Body) -> Checked<()> {
        if !self.forbids_shared_access(func) {
            return Ok(());
        }
        let mut accesses = Accesses { sema: self, func, outcome: Ok(()) };
        accesses.stmt(body.statement);
        let (outcome, signature) = (accesses.outcome, func.signature());
        if func.has(Storage::AUTO) && func.has(Storage::REF) && !signature.returns_ref() && is_shared(signature.result)
        {
            fail!(
                self,
                func.span,
                "shared-access",
                "`{}` would copy its `shared` result, since it cannot return it by reference",
                func.name
            );
        }
        outcome
    }

    pub(super) fn check_shared_expression(&mut self, func: Func, expr: Expr) -> Checked<()> {
        if !self.forbids_shared_access(func) {
            return Ok(());
        }
        let mut accesses = Accesses { sema: self, func, outcome: Ok(()) };
        accesses.value(expr);
        accesses.outcome
    }

    pub(crate) fn note_cast(&mut self, cast: Expr) -> Expr {
        if self.m.options.previews.contains(Previews::NO_SHARED_ACCESS) && !is_shared(cast.ty) {
            self.unsharing_casts.insert(cast.0);
        }
        cast
    }
}

fn is_shared(ty: Type) -> bool {
    ty.qualifiers.contains(Qualifiers::SHARED)
}

impl Accesses<'_> {
    fn stmt(&mut self, stmt: Stmt) {
        match stmt.kind {
            StmtKind::Return(Some(value)) if self.func.signature().returns_ref() => self.place(value),
            StmtKind::Declare(var, Some(value)) if var.is_reference() || var.is(VarFlags::TEMPORARY) => {
                self.place(value)
            }
            _ => stmt.for_each_part(&mut |part| match part {
                Part::Stmt(inner) => self.stmt(inner),
                Part::Expr(expr) => self.value(expr),
            }),
        }
    }

    /// An expression that is read or written.
    fn value(&mut self, expr: Expr) {
        use ExprKind::*;
        let is_this = |base: Expr| matches!(base.kind, Var(var) if var.is(VarFlags::THIS));
        let is_access = match expr.kind {
            Var(var) => !var.is(VarFlags::TEMPORARY) && (!var.is(VarFlags::THIS) || var.is_reference()),
            Field(base, _) => !(is_this(base) && self.func.has(Storage::SYNCHRONIZED)),
            Deref(_) | Index(..) => true,
            _ => false,
        };
        if is_access && is_shared(expr.ty) {
            let text = "is `shared`, so it takes `core.atomic` to read or write it";
            self.outcome = Err(error!(self.sema, expr.span, "shared-access", "`{expr}` {text}"));
            return;
        }
        match expr.kind {
            Paint(inner) | Cast(inner) if !self.sema.unsharing_casts.contains(&std::ptr::from_ref(expr.0)) => {
                self.value(inner)
            }
            _ => self.place(expr),
        }
    }

    /// An expression that is only referred to.
    fn place(&mut self, expr: Expr) {
        use ExprKind::*;
        let is_inline = |base: Expr| base.ty.as_struct().is_some() || base.ty.array_length().is_some();
        match expr.kind {
            Field(base, _) | Slice(base, None) if is_inline(base) => self.place(base),
            Index(base, index) if is_inline(base) => {
                self.place(base);
                self.value(index);
            }
            AddressOf(place) | Paint(place) | Cast(place) => self.place(place),
            Declare(_, value) => self.place(value),
            Construct(target, value) => {
                self.place(target);
                self.value(value);
            }
            Call(call) | Constructed(_, call) => self.call(call),
            Delegate { func, this: None, .. } if self.sema.is_inline_code(func) => {
                self.sema.func_state(func).body.get().flatten().into_iter().for_each(|body| self.stmt(body.statement))
            }
            Delegate { this, .. } => this.into_iter().for_each(|this| self.place(this)),
            _ => expr.for_each_operand(&mut |operand| self.value(operand)),
        }
    }

    fn call(&mut self, call: &Call) {
        match call.callee {
            Callee::Direct(_, None) => {}
            Callee::Direct(_, Some(this)) | Callee::Virtual(_, this) => self.place(this),
            Callee::Indirect(target) => self.value(target),
        }
        for (index, &argument) in call.arguments.iter().enumerate() {
            match call.signature().params.get(index).is_some_and(Param::is_reference) {
                true => self.place(argument),
                false => self.value(argument),
            }
        }
    }
}
