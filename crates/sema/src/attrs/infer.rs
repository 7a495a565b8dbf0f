//! Inferring the attributes that a function does not state, and holding it to those that it does.

use super::effects::{Effects, Purpose};
use super::reason::Cause;
use super::written_attributes;
use crate::decl::lexical_owner;
use crate::prelude::*;

impl Sema {
    /// The type with all that is inferred. While the function is being checked, it has only what is written.
    pub(crate) fn complete_function_type(&mut self, func: Func) -> Checked<Type> {
        let (ty, state) = (self.signature_type(func)?, self.func_state(func));
        if state.attributes_known.get() || self.is_unfinished(func) {
            return Ok(ty);
        }
        if self.infers_attributes(func) {
            state.nesting.is_being_inferred.set(true);
            let outcome = self.infer_attributes(func);
            state.nesting.is_being_inferred.set(false);
            outcome?;
        }
        if self.infers_attributes(func) && !func.signature().attributes.intersects(Storage::SAFETY) {
            self.set_inferred(func, Storage::SYSTEM);
        }
        state.attributes_known.set(true);
        Ok(func.ty())
    }

    /// Whether its attributes are to be inferred, and cannot be yet.
    pub(crate) fn is_unfinished(&self, func: Func) -> bool {
        let state = self.func_state(func);
        !state.attributes_known.get()
            && (state.nesting.is_being_inferred.get() || state.body.is_running() && self.infers_attributes(func))
    }

    fn function_around(&self, func: Func) -> Option<Func> {
        func.ancestors().find_map(Symbol::as_func)
    }

    pub(super) fn infers_attributes(&self, func: Func) -> bool {
        let state = self.func_state(func);
        let is_final =
            || func.has(Storage::FINAL) || func.this_aggregate().is_some_and(|class| class.has(Storage::FINAL));
        let is_auto =
            func.kind == FuncKind::Plain && state.syntax.is_some_and(|syntax| syntax.signature.return_type.is_none());
        if !func.has_body || self.is_virtual(func) && !is_final() && !is_auto {
            return false;
        }
        if is_auto || func.kind == FuncKind::Literal || state.generated.is_some() {
            return true;
        }
        let is_member = matches!(func.parent.map(lexical_owner), Some(Symbol::Aggregate(_)));
        match (self.function_around(func), func.instance(), func.parent) {
            (Some(_), ..) if !is_member => true,
            (Some(outer), None, _) => written_attributes(outer).contains(Storage::SAFE),
            (_, Some(_), Some(Symbol::Instance(parent))) if !parent.is_mixin => parent.name == func.name,
            (_, instance, _) => instance.is_some(),
        }
    }

    fn infer_attributes(&mut self, func: Func) -> Checked<()> {
        let Some(body) = self.function_body(func)? else { return Ok(()) };
        let mut open = Storage::INFERABLE - func.signature().attributes - self.func_state(func).violated.get();
        if func.has(Storage::SYSTEM) || func.signature().attributes.contains(Storage::TRUSTED) {
            open -= Storage::SAFE;
        }
        if open.contains(Storage::SAFE) && self.checks_scope() {
            self.check_escapes(func)?;
            open -= self.func_state(func).violated.get();
        }
        let mut kept = Effects::new(self, func, open, Purpose::Infer).of_body(func, body)?;
        if kept.contains(Storage::NOGC) && self.needs_closure(func)? {
            kept -= Storage::NOGC;
            self.note_reason(func, Storage::NOGC, func.span, Cause::Closure);
        }
        self.set_inferred(func, kept);
        Ok(())
    }

    fn set_inferred(&mut self, func: Func, inferred: Storage) {
        if !inferred.is_empty() {
            let signature = func.signature();
            func.inferred.set(func.inferred.get() | inferred);
            func.ty.set(Some(
                self.m.function_type(Signature { attributes: signature.attributes | inferred, ..*signature }),
            ));
        }
    }

    /// Reports whatever in the body breaks the function's written attributes.
    pub(crate) fn check_promises(&mut self, func: Func) -> Checked<()> {
        let promised = written_attributes(func);
        let is_trusted = Symbol::from(func).module().is_runtime.get() && func.instance().is_none();
        if is_trusted || self.func_state(func).generated.is_some() {
            return Ok(());
        }
        // No list of members that is checked in full has a function template's instance in it.
        if self
            .instance_of(Entity::Symbol(func.into()))
            .is_some_and(|instance| self.template_state(instance.template).syntax.form == ast::TemplateForm::Short)
            && func.kind != FuncKind::Literal
        {
            self.check_rules(func.into())?;
        }
        let Some(body) = self.function_body(func)? else { return Ok(()) };
        let may_escape =
            !Symbol::from(func).module().is_runtime.get() || self.checks_scope() && promised.contains(Storage::SAFE);
        let escapes = if may_escape { self.check_escapes(func).map(drop) } else { Ok(()) };
        escapes
            .and(self.check_shared_access(func, body))
            .and(self.check_closure(func))
            .and(self.check_promised_effects(func, body))
    }

    pub(crate) fn check_partial_body(&mut self, func: Func, body: &Body) {
        let _ = self.check_partial_escapes(func, body);
        let _ = self.check_shared_access(func, body);
        let _ = self.check_promised_effects(func, body);
    }

    fn check_promised_effects(&mut self, func: Func, body: &Body) -> Checked<()> {
        let promised = written_attributes(func);
        if promised.is_empty() {
            return Ok(());
        }

        let kept = Effects::new(self, func, promised, Purpose::Enforce).of_body(func, body)?;
        if promised.contains(Storage::NOGC) && self.needs_closure(func)? {
            fail!(
                self,
                func.span,
                "not-nogc",
                "`{}` is `@nogc`, but allocates a closure for what nested code captures",
                func.name
            );
        }
        if kept == promised { Ok(()) } else { Err(Reported) }
    }

    /// Holds an expression in `__traits(compiles)` to the written attributes of the function around it.
    pub(crate) fn check_promised_expr(&mut self, scope: Scope, expr: Expr) -> Checked<()> {
        let Some(func) = scope.function.filter(|_| !scope.is(ScopeFlags::DEBUG)) else { return Ok(()) };
        let func = scope.body().map_or(func, |body| body.host().func);
        let promised = written_attributes(func);
        self.check_shared_expression(func, expr)?;
        if promised.contains(Storage::SAFE) {
            self.check_expression_escapes(func, expr)?;
        }
        let kept = Effects::new(self, func, promised, Purpose::Enforce).of_expr(expr)?;
        if kept == promised { Ok(()) } else { Err(Reported) }
    }
}
