//! References to a function's own storage, which may not outlive it.

use crate::prelude::*;

impl Sema {
    /// Whether the place ends with the call of `func`.
    pub(super) fn dies_with(&self, func: Func, place: Expr) -> bool {
        self.is_rooted(place, &|root| match root.kind {
            ExprKind::Var(var) => {
                var.is_automatic()
                    && !var.is_reference()
                    && var.owner() == Some(func.into())
                    && !var.is(VarFlags::TEMPORARY)
            }
            _ => !root.is_lvalue(),
        })
    }

    /// Whether the place may be part of a variable or a temporary that `is_root` accepts.
    fn is_rooted(&self, place: Expr, is_root: &dyn Fn(Expr) -> bool) -> bool {
        match place.kind {
            ExprKind::Field(base, _) => base.ty.as_struct().is_some() && self.is_rooted(base, is_root),
            ExprKind::Index(base, _) => base.ty.array_length().is_some() && self.is_rooted(base, is_root),
            ExprKind::Paint(inner)
            | ExprKind::Comma(_, inner)
            | ExprKind::Assign(inner, _)
            | ExprKind::Append(inner, ..) => self.is_rooted(inner, is_root),
            ExprKind::Modify(modify) => self.is_rooted(modify.target, is_root),
            ExprKind::Conditional([_, then, otherwise]) => {
                self.is_rooted(*then, is_root) || self.is_rooted(*otherwise, is_root)
            }
            ExprKind::Call(call) if place.is_lvalue() => {
                self.returned_arguments(call).into_iter().any(|argument| self.is_rooted(argument, is_root))
            }
            _ => is_root(place),
        }
    }

    /// The places, among the arguments and `this`, that a `ref` result may be part of.
    fn returned_arguments(&self, call: &'static Call) -> SmallVec<[Expr; 2]> {
        let signature = call.signature();
        let (inferred, this) = match call.callee {
            Callee::Direct(func, this) => (self.returned_references.get(&func).copied().unwrap_or(0), this),
            _ => (0, None),
        };
        let this = this.filter(|this| this.ty.as_struct().is_some()).map(|this| (this, signature.attributes));
        let arguments = call
            .arguments
            .iter()
            .zip(signature.params)
            .map(|(&argument, param)| param.is_reference().then_some((argument, param.storage)));
        let is_returned = |index: usize, storage: Storage| {
            storage.contains(Storage::RETURN) && !storage.contains(Storage::RETURN_SCOPE)
                || index < 64 && inferred >> index & 1 != 0
        };
        let places = std::iter::once(this).chain(arguments).enumerate();
        places
            .filter_map(|(index, place)| place.filter(|place| is_returned(index, place.1)))
            .map(|place| place.0)
            .collect()
    }

    /// Infers `return ref` for `this` and the parameters of a function that returns by reference.
    pub(super) fn infer_returned_references(&mut self, func: Func, body: &Body) {
        let returned = self.func_state(func).returned.borrow();
        let is_returned = |var: Option<Var>| {
            returned.iter().any(|&value| {
                self.is_rooted(value, &|root| matches!(root.kind, ExprKind::Var(found) if Some(found) == var))
            })
        };
        let vars = std::iter::once(body.this).chain(body.params.iter().copied().map(Some)).take(64).enumerate();
        let bits = vars.fold(0, |bits, (index, var)| bits | u64::from(is_returned(var)) << index);
        self.returned_references.insert(func, bits);
    }

    /// A pointer or a slice that is returned may not lead into the function's own variables.
    pub(super) fn check_returned_address(&mut self, func: Func, value: Expr) -> Checked<()> {
        let place = match value.kind {
            ExprKind::AddressOf(place) => place,
            ExprKind::Slice(place, _) | ExprKind::Cast(place)
                if place.ty.array_length().is_some()
                    && value.ty.next().is_some()
                    && value.ty.array_length().is_none() =>
            {
                place
            }
            ExprKind::Paint(inner) | ExprKind::Cast(inner) if value.ty.pointee().is_some() || value.ty.is_slice() => {
                return self.check_returned_address(func, inner);
            }
            _ => return Ok(()),
        };
        if place.ty.array_length() != Some(0) && place.is_lvalue() && self.dies_with(func, place) {
            fail!(
                self,
                value.span,
                "escaping-reference",
                "returning `{value}` lets a reference to `{place}` outlive the function"
            );
        }
        Ok(())
    }
}
