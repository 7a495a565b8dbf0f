//! When one function may stand in for another.

use crate::prelude::*;

impl Sema {
    /// Whether a function with the signature `derived` can be called as if it had `base`.
    pub(crate) fn is_covariant(&mut self, derived: &Signature, base: &Signature) -> bool {
        derived.variadic == base.variadic
            && derived.linkage == base.linkage
            && derived.params.len() == base.params.len()
            && derived.returns_ref() == base.returns_ref()
            && base.this.converts_to(derived.this)
            && keeps_promises(derived.attributes, base.attributes)
            && derived.params.iter().zip(base.params).all(|(derived, base)| self.accepts_as_much(derived, base))
            && self.returns_as_little(derived, base)
    }

    /// As for a pointer or a delegate, which cannot adjust a result to an interface.
    pub(super) fn function_type_converts(&mut self, from: Type, to: Type) -> bool {
        let (TypeKind::Function(from), TypeKind::Function(to)) = (from.kind, to.kind) else { return false };
        self.keeps_context(from, to)
            && self.is_covariant(from, to)
            && (from.result.as_class().zip(to.result.as_class()))
                .is_none_or(|(derived, base)| self.is_base_at_same_address(derived, base))
    }

    /// A delegate that is promised to be `scope` returns nothing of its context, unless the promise allows for that.
    pub(crate) fn keeps_context(&self, from: &Signature, to: &Signature) -> bool {
        let (own, promised) = (from.attributes.escape(), to.attributes & Storage::ESCAPE);
        !self.has_dip1000()
            || promised.is_empty()
            || !own.is_empty() && (promised.contains(Storage::RETURN) || !own.contains(Storage::RETURN))
    }

    fn accepts_as_much(&mut self, derived: &Param, base: &Param) -> bool {
        let by_choice = if self.m.options.previews.contains(Previews::IN) { Storage::IN } else { Storage::empty() };
        let passing = Storage::REF | Storage::OUT | Storage::LAZY | by_choice;
        if derived.storage & passing != base.storage & passing {
            return false;
        }
        if self.has_dip1000() && !self.keeps_as_little(derived, base) {
            return false;
        }
        let returns = |param: &Param| param.storage.contains(Storage::RETURN);
        if derived.is_reference() && returns(derived) && !returns(base) {
            return false;
        }
        derived.ty == base.ty
            || match (base.ty.kind, derived.ty.kind) {
                (TypeKind::Class(left), TypeKind::Class(right)) | (TypeKind::Struct(left), TypeKind::Struct(right)) => {
                    left == right && base.ty.qualifiers.converts_to(derived.ty.qualifiers)
                }
                (TypeKind::Pointer(_), TypeKind::Pointer(_))
                | (TypeKind::Slice(_), TypeKind::Slice(_))
                | (TypeKind::Delegate(_), TypeKind::Delegate(_)) => {
                    let is_resized = base.ty.is_slice()
                        && base.ty.element().map(Type::is_void) != derived.ty.element().map(Type::is_void);
                    !is_resized && self.direct_type_match(base.ty, derived.ty).is_some()
                }
                _ => false,
            }
    }

    fn returns_as_little(&mut self, derived: &Signature, base: &Signature) -> bool {
        let (from, to) = (derived.result, base.result);
        if from == to {
            return true;
        }
        match (from.kind, to.kind) {
            (TypeKind::Noreturn, _) => true,
            (TypeKind::Null, TypeKind::Pointer(_) | TypeKind::Class(_)) => true,
            _ if derived.returns_ref() => self.const_converts(from, to).is_some(),
            (TypeKind::Class(_), TypeKind::Class(_)) | (TypeKind::Pointer(_), TypeKind::Pointer(_)) => {
                self.direct_type_match(from, to).is_some()
            }
            (TypeKind::Struct(_), TypeKind::Struct(_)) => self.const_converts(from, to).is_some(),
            (TypeKind::Delegate(_), TypeKind::Delegate(_)) => self.direct_type_match(from, to).is_some(),
            (left, right) => {
                std::mem::discriminant(&left) == std::mem::discriminant(&right)
                    && self.direct_type_match(from, to) >= Match::Const
            }
        }
    }

    /// A parameter that is promised to be `scope` must be so, and may be returned only if the promise allows for that.
    pub(crate) fn keeps_as_little(&mut self, derived: &Param, base: &Param) -> bool {
        let (own, promised) = (derived.storage.escape(), base.storage & Storage::ESCAPE);
        let is_scope = own.contains(Storage::SCOPE)
            || derived.storage.contains(Storage::IN)
            || own.contains(Storage::RETURN) && !derived.is_reference();
        let is_returned =
            own.contains(Storage::RETURN) && (!derived.is_reference() || own.contains(Storage::RETURN_SCOPE));
        match promised.contains(Storage::RETURN) {
            true => is_scope || base.is_reference() && !promised.contains(Storage::SCOPE),
            false => {
                promised.is_empty()
                    || is_scope && !(is_returned && self.attempt(|sema| sema.holds_pointers(derived.ty)) == Some(true))
            }
        }
    }
}

fn keeps_promises(derived: Storage, base: Storage) -> bool {
    let is_checked = |attributes: Storage| attributes.intersects(Storage::SAFE | Storage::TRUSTED);
    derived.contains(base & (Storage::PURE | Storage::NOTHROW | Storage::NOGC))
        && (is_checked(derived) || !is_checked(base))
        && !(derived.contains(Storage::REF | Storage::RETURN)
            && !base.contains(Storage::RETURN)
            && base.contains(Storage::SCOPE))
}
