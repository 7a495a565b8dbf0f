//! What a struct needs in order to be the key of an associative array.

use crate::prelude::*;

impl Sema {
    pub(super) fn check_key(&mut self, scope: Scope, span: Span, key: Type) -> Checked<()> {
        let bottom = std::iter::successors(Some(key), |ty| ty.element()).last().unwrap_or(key);
        let Some(aggregate) = bottom.as_struct().filter(|&own| !own.is_opaque && !self.is_incomplete(own)) else {
            return Ok(());
        };
        self.layout(aggregate)?;
        let (scope, name) = (scope.with(ScopeFlags::UNEVALUATED | ScopeFlags::IGNORE_VISIBILITY), aggregate.name);
        if self.attempt(|sema| sema.has_written_equality(scope, span, aggregate)) != Some(true) {
            return Ok(());
        }
        let value = self.placeholder(span, self.m.const_of(aggregate.ty()), true);
        if self.attempt(|sema| sema.binary(scope, span, ast::BinaryOp::Equal, value, value)).is_none() {
            fail!(self, span, "bad-key", "a `{name}` cannot be a key, because two `const` ones cannot be compared");
        }
        if !self.has_suitable_hash(scope, span, aggregate)? {
            fail!(
                self,
                span,
                "bad-key",
                "`{name}` has its own equality, so as a key it needs a `size_t toHash() const`"
            );
        }
        Ok(())
    }

    fn has_written_equality(&mut self, scope: Scope, span: Span, aggregate: Aggregate) -> Checked<bool> {
        let value = self.placeholder(span, aggregate.ty(), true);
        if self.find_declared(aggregate.into(), self.names.op_equals)?.is_some()
            && (self.fields(aggregate)?.iter().any(|field| field.ty().as_class().is_some())
                || self.attempt(|sema| sema.call_method(scope, span, value, "opEquals", None, &[value])).is_some())
        {
            return Ok(true);
        }
        for field in self.fields(aggregate)?.iter().filter(|field| !field.is(VarFlags::IN_UNION)) {
            if field
                .ty()
                .innermost()
                .as_struct()
                .map_or(Ok(false), |inner| self.has_written_equality(scope, span, inner))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether it has a hash of its own, or one is generated because its fields are not hashed by their bytes.
    fn has_suitable_hash(&mut self, scope: Scope, span: Span, aggregate: Aggregate) -> Checked<bool> {
        let (value, name) = (self.placeholder(span, self.m.const_of(aggregate.ty()), true), self.name("toHash"));
        if self.find_declared(aggregate.into(), name)?.is_some()
            && self.attempt(|sema| sema.call_method(scope, span, value, "toHash", None, &[])).is_some()
        {
            return Ok(true);
        }
        for field in self.fields(aggregate)? {
            let ty = field.ty().innermost();
            let has_own = match ty.kind {
                TypeKind::Struct(inner) => self.has_suitable_hash(scope, span, inner)?,
                TypeKind::Slice(_) | TypeKind::Assoc { .. } | TypeKind::Class(_) => true,
                _ => ty.is_floating(),
            };
            if has_own {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
