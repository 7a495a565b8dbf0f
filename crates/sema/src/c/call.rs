//! Calls, with a prototype or without.

use super::{C, Source, c};
use crate::prelude::*;

/// Whether the declaration says what the function's parameters are.
pub(super) fn is_prototype(declaration: &c::Declaration) -> bool {
    !matches!(declaration.ty.kind, c::TypeKind::Function(signature) if !signature.is_prototype)
}

impl C<'_> {
    pub(super) fn call(
        &mut self,
        span: Span,
        callee: &'static c::Expr,
        written: &'static [&'static c::Expr],
    ) -> Checked<Expr> {
        let c::ExprKind::Unbound(name) = callee.kind else {
            let (callee, arguments) = (self.value(callee)?, self.values(written)?);
            return self.call_pointer(span, callee, &arguments);
        };
        if let Some(result) = self.special_builtin(span, name, written)? {
            return Ok(result);
        }
        let (operand, arguments) = (self.unbound(callee.span, name)?, self.values(written)?);
        let follows_d = match operand {
            Operand::Symbol(Symbol::Func(func)) => {
                let signature = self.sema.declared_signature(func)?;
                signature.linkage != Linkage::C && signature.variadic != Variadic::None
                    || signature.params.iter().any(|it| it.is_reference() || it.is_lazy() || it.default.is_some())
            }
            _ => operand.callable().is_some(),
        };
        if follows_d {
            return self.sema.call(self.site.scope, span, operand, &arguments);
        }
        let callee = self.operand_expr(callee.span, operand).map(|callee| self.decay(callee))?;
        self.call_pointer(span, callee, &arguments)
    }

    pub(super) fn values(&mut self, written: &'static [&'static c::Expr]) -> Checked<Vec<Expr>> {
        written.iter().map(|argument| self.value(argument)).collect()
    }

    pub(super) fn call_pointer(&mut self, span: Span, mut callee: Expr, given: &[Expr]) -> Checked<Expr> {
        let Some(mut signature) = callee.ty.signature().copied() else {
            fail!(self, span, "not-callable", "a `{}` is not a function", callee.ty)
        };
        let (wanted, count) = (signature.params.len(), given.len());
        let is_strict = signature.variadic == Variadic::None && self.has_prototype(callee, wanted);
        if count < wanted || count > wanted && is_strict {
            fail!(self, span, "argument-count", "the function takes {wanted} arguments, not {count}");
        }
        let mut arguments = Vec::with_capacity(count);
        for (index, &argument) in given.iter().enumerate() {
            let ty = match signature.params.get(index) {
                Some(param) => param.ty,
                None if argument.ty.is(Basic::Float) => self.m.basic(Basic::Double),
                None => self.promoted_type(argument.ty),
            };
            self.size_of(argument.span, ty)?;
            arguments.push(self.convert(argument, ty)?);
        }
        if count > wanted && signature.variadic == Variadic::None {
            // With no prototype, the call decides what the parameters are.
            signature.params = self.m.collect(arguments.iter().map(|it| Param::of(it.ty, Storage::empty())));
            signature.variadic = Variadic::Untyped;
            callee = self.cast_to(callee, self.m.pointer_to(self.m.function_type(signature)));
        }
        self.size_of(span, signature.result)?;
        let callee = match callee.kind {
            ExprKind::FunctionAddress(func) if func.ty.get() == callee.ty.pointee() => Callee::Direct(func, None),
            _ => Callee::Indirect(callee),
        };
        let call = self.m.alloc(Call { callee, arguments: self.m.slice(&arguments) });
        Ok(self.m.expr(span, signature.result, ExprKind::Call(call)))
    }

    /// D's types do not tell `f()` from `f(void)`, so a pointer to either takes any arguments.
    fn has_prototype(&self, callee: Expr, params: usize) -> bool {
        let ExprKind::FunctionAddress(func) = callee.kind else { return params > 0 };
        match self.sema.c.sources.get(&func.into()) {
            Some(&(_, Source::Entity(entity))) => entity.declarations().into_iter().any(is_prototype),
            _ => true,
        }
    }
}
