//! Operations that `@safe` code may not perform.

use super::reason::Cause;
use super::written_attributes;
use crate::prelude::*;

impl Sema {
    /// An error in a function that is written `@safe`. Any other function can no longer be inferred to be.
    pub(crate) fn unsafe_operation(&mut self, scope: Scope, span: Span, what: &'static str) -> Checked<()> {
        let Some(func) = scope.function.filter(|_| !scope.is(ScopeFlags::DEBUG)) else { return Ok(()) };
        let is_run = !scope.is(ScopeFlags::NOT_RUN);
        let host = scope.body().map_or(func, |body| body.host().func);
        if (is_run || scope.is(ScopeFlags::COMPILES)) && written_attributes(host).contains(Storage::SAFE) {
            fail!(self, span, "not-safe", "{what} is not allowed in the `@safe` function `{}`", host.name);
        }
        if is_run {
            self.note_unsafe(func, span, Cause::Operation(what));
        }
        Ok(())
    }
}
