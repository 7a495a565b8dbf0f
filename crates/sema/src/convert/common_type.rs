//! The one type to which two values both convert.

use super::MAX_ALIAS_THIS_STEPS;
use crate::prelude::*;

impl Sema {
    /// Both values under their common type. It reports nothing.
    pub(crate) fn common_type(&mut self, scope: Scope, left: Expr, right: Expr) -> Option<(Expr, Expr)> {
        self.merge(scope, left, right, MAX_ALIAS_THIS_STEPS.ilog2())
    }

    fn merge(&mut self, scope: Scope, left: Expr, right: Expr, steps: u32) -> Option<(Expr, Expr)> {
        let is_unresolved = |expr: Expr| matches!(expr.kind, ExprKind::Unresolved(_));
        if left.ty == right.ty {
            return Some((left, right));
        }
        if !is_unresolved(left) && !is_unresolved(right) && left.ty.is_arithmetic() && right.ty.is_arithmetic() {
            let ty = self.common_arithmetic_type(left.ty, right.ty)?;
            return Some((self.coerce(left, ty), self.coerce(right, ty)));
        }
        // Neither of two literals takes on the other's result.
        let number = |value: Expr| {
            value
                .ty
                .signature()
                .map(|signature| self.m.unqualified(signature.result))
                .filter(|result| result.is_arithmetic())
        };
        if number(left).zip(number(right)).is_some_and(|(own, other)| own != other)
            && [left, right]
                .iter()
                .all(|side| matches!(side.kind, ExprKind::FunctionAddress(_) | ExprKind::Delegate { .. }))
        {
            return None;
        }
        // Of two unrelated classes, one may stand for the other.
        if let Some((own, other)) = left.ty.as_class().zip(right.ty.as_class())
            && !self.is_derived(own, other)
            && !self.is_derived(other, own)
        {
            for ty in [left.ty, right.ty] {
                if self.type_converts(left.ty, ty).is_some() && self.type_converts(right.ty, ty).is_some() {
                    return self.attempt(|sema| Ok((sema.convert(scope, left, ty)?, sema.convert(scope, right, ty)?)));
                }
            }
        }
        // A `null` that has a type, such as `string.init`, counts as any value of that type.
        let fits = |sema: &mut Self, value: Expr, ty| match value.kind {
            ExprKind::Null => sema.direct_type_match(value.ty, ty).is_some(),
            _ => sema.direct_match(scope, value, ty).is_some(),
        };
        for ty in self.common_candidates(left, right) {
            let ty =
                if matches!(ty.kind, TypeKind::Slice(_) | TypeKind::Pointer(_)) { self.m.unqualified(ty) } else { ty };
            if fits(self, left, ty) && fits(self, right, ty) {
                return self.attempt(|sema| Ok((sema.convert(scope, left, ty)?, sema.convert(scope, right, ty)?)));
            }
        }
        let steps = steps.checked_sub(1)?;
        let are_rivals = left.ty.as_struct().zip(right.ty.as_struct()).is_some_and(|(own, other)| own != other)
            && self.type_converts(left.ty, right.ty).is_some()
            && self.type_converts(right.ty, left.ty).is_some();
        if are_rivals {
            return None;
        }
        if let Some(inner) = left.ty.aggregate().and_then(|_| self.alias_this(scope, left))
            && let Some(merged) = self.merge(scope, inner, right, steps)
        {
            return Some(merged);
        }
        let inner = right.ty.aggregate().and_then(|_| self.alias_this(scope, right))?;
        self.merge(scope, left, inner, steps)
    }

    fn common_arithmetic_type(&mut self, left: Type, right: Type) -> Option<Type> {
        let (first, second) = (left.basic()?, right.basic()?);
        if left.kind == right.kind && (left.as_enum().is_some() || first.is_character()) {
            return Some(self.m.requalify(left, left.qualifiers.common(right.qualifiers)));
        }
        if first.is_character() && second.is_character() {
            return Some(self.m.basic(if first == second { first } else { Basic::Dchar }));
        }
        if first == Basic::Bool && second == Basic::Bool {
            return Some(self.m.bool());
        }
        self.arithmetic_type(left, right)
    }

    /// The types that could be common, best first.
    fn common_candidates(&mut self, left: Expr, right: Expr) -> SmallVec<[Type; 4]> {
        let m = self.m;
        let mut candidates = SmallVec::new();
        let qualifiers = left.ty.qualifiers.common(right.ty.qualifiers);
        if left.ty.kind == right.ty.kind && left.ty.next().is_none() {
            candidates.push(m.requalify(left.ty, qualifiers));
        }
        let (first, second) = (left.ty.base(), right.ty.base());
        // A literal that is as long as a static array becomes one.
        let is_listed = |value: Expr| matches!(value.kind, ExprKind::ArrayLiteral(_));
        candidates.extend(
            [(first, right), (second, left)]
                .into_iter()
                .filter(|&(ty, other)| ty.array_length().is_some() && is_listed(other))
                .map(|pair| pair.0),
        );
        let adapts = |expr: Expr| match expr.kind {
            ExprKind::String(text) => !text.is_committed,
            ExprKind::Null | ExprKind::ArrayLiteral([]) | ExprKind::Unresolved(_) => true,
            _ => expr.ty.is_noreturn(),
        };
        let either =
            if adapts(left) && !adapts(right) || left.ty.is_noreturn() { [second, first] } else { [first, second] };
        if left.ty.is_noreturn() || right.ty.is_noreturn() {
            candidates.push(if left.ty.is_noreturn() { right.ty } else { left.ty });
        }
        match (first.kind, second.kind) {
            (TypeKind::Class(one), TypeKind::Class(other)) => {
                candidates.extend(self.common_base(one, other).map(|base| m.qualify(base.ty(), qualifiers)));
            }
            (TypeKind::Array(one, length), TypeKind::Array(other, other_length)) if length == other_length => {
                let merged = one.qualifiers.common(other.qualifiers);
                candidates.extend([one, other].map(|element| m.array_of(m.requalify(element, merged), length)));
            }
            (TypeKind::Slice(one) | TypeKind::Array(one, _), TypeKind::Slice(other) | TypeKind::Array(other, _)) => {
                candidates
                    .extend(either.into_iter().filter(|ty| ty.is_slice() && !is_empty_literal_type(*ty, left, right)));
                candidates.extend(merged_referents(m, one, other).map(|element| m.slice_of(element)));
            }
            (TypeKind::Pointer(one), TypeKind::Pointer(other)) if !one.is_function() && !other.is_function() => {
                candidates.extend(either);
                candidates.extend(merged_referents(m, one, other).map(|pointee| m.pointer_to(pointee)));
            }
            _ => candidates.extend(either),
        }
        if let Some((one, other)) = first.signature().zip(second.signature()) {
            let is_checked = |signature: &Signature| signature.attributes.intersects(Storage::SAFE | Storage::TRUSTED);
            let mut attributes = one.attributes & other.attributes;
            attributes
                .set(Storage::TRUSTED, is_checked(one) && is_checked(other) && !attributes.contains(Storage::SAFE));
            let function = m.function_type(Signature { attributes, ..*one });
            candidates.insert_many(
                0,
                [m.pointer_to(function), m.delegate_of(function)]
                    .into_iter()
                    .filter(|_| one.attributes != other.attributes),
            );
        }
        candidates
    }

    fn common_base(&mut self, one: Aggregate, other: Aggregate) -> Option<Aggregate> {
        if self.is_derived(one, other) {
            return Some(other);
        }
        if self.is_derived(other, one) {
            return Some(one);
        }
        if one.is_interface() {
            // Among several bases none is preferred.
            let [base] = *one.interfaces.get() else { return None };
            return self.common_base(base, other).filter(|_| other.interfaces.get().len() < 2 || !other.is_interface());
        }
        let mut ancestor = one;
        while !self.is_derived(other, ancestor) {
            ancestor = ancestor.base.get()?;
        }
        Some(ancestor)
    }
}

/// The `void[]` of `[]` gives way to the other side's type.
fn is_empty_literal_type(ty: Type, left: Expr, right: Expr) -> bool {
    ty.element().is_some_and(Type::is_void)
        && [left, right].iter().any(|it| it.ty == ty && matches!(it.kind, ExprKind::ArrayLiteral([])))
}

fn merged_referents(m: &Model, one: Type, other: Type) -> [Type; 2] {
    let qualifiers = one.qualifiers.common(other.qualifiers);
    let differ_deeper = m.const_of(m.deeply_unqualified(one)) == m.const_of(m.deeply_unqualified(other));
    let qualifiers = if differ_deeper && one != other { qualifiers.with(Qualifiers::CONST) } else { qualifiers };
    [one, other].map(|referent| {
        m.qualify(if qualifiers.is_empty() { referent } else { m.deeply_unqualified(referent) }, qualifiers)
    })
}
