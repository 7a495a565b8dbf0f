//! What `inout` in a result becomes in one call.

use crate::prelude::*;

impl Sema {
    /// With `reaches_inout`, the callee has a context that holds `inout` data of its own.
    pub(super) fn call_result(
        &mut self,
        span: Span,
        signature: &Signature,
        inout: Qualifiers,
        reaches_inout: bool,
    ) -> Checked<Type> {
        let result = signature.result;
        if let TypeKind::Delegate(function) = result.kind
            && let Some(inner) = function.signature().filter(|inner| inner.takes_inout() && signature.takes_inout())
        {
            return Ok(self.m.qualify(self.m.delegate_of(self.with_inout_as_const(inner)), result.qualifiers));
        }
        let is_view = |sema: &mut Self| signature.returns_ref() || sema.holds_pointers(result) != Ok(false);
        if reaches_inout
            && result.has_inout()
            && [Qualifiers::MUTABLE, Qualifiers::IMMUTABLE].contains(&inout)
            && signature.params.iter().any(|param| param.ty.has_inout()) != signature.params.is_empty()
            && is_view(self)
        {
            fail!(
                self,
                span,
                "misplaced-inout",
                "the `{result}` of this call may come from its context, so `inout` can only stand for `const` or `inout`"
            );
        }
        Ok(self.m.substitute_inout(result, inout))
    }

    /// A delegate's context keeps the `inout` of the call that made it, which only `const` can stand for.
    fn with_inout_as_const(&self, signature: &Signature) -> Type {
        let constant = |ty| self.m.substitute_inout(ty, Qualifiers::CONST);
        let params = self.m.collect(signature.params.iter().map(|&param| Param { ty: constant(param.ty), ..param }));
        let this = match signature.this.contains(Qualifiers::INOUT) {
            true => (signature.this - Qualifiers::INOUT) | Qualifiers::CONST,
            false => signature.this,
        };
        self.m.function_type(Signature { params, result: constant(signature.result), this, ..*signature })
    }

    /// Whether the contexts of `func` lead to a function that has `inout` parameters.
    pub(super) fn is_nested_in_inout(&self, func: Func) -> bool {
        let outer = |inner: &Func| match inner.context.get() {
            Context::Frame(outer) => Some(outer),
            Context::This(aggregate) if let Context::Frame(outer) = aggregate.context.get() => Some(outer),
            _ => None,
        };
        let is_written = func.instance().is_none() && func.kind == FuncKind::Plain;
        is_written && std::iter::successors(outer(&func), outer).any(|outer| outer.signature().takes_inout())
    }
}
