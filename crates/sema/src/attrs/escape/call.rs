//! What a call does with its arguments.

use super::sink::Sink;
use super::{Tracker, returns_address};
use crate::decl::generated::Generated;
use crate::prelude::*;

pub(super) fn callee_of(call: &Call) -> Option<Func> {
    match call.callee {
        Callee::Direct(func, _) | Callee::Virtual(func, _) => Some(func),
        Callee::Indirect(_) => None,
    }
}

/// Each argument with the index of its parameter, and whether it is passed by reference. `this`, or the delegate that is
/// called, comes first and has no index.
pub(super) fn arguments_of(call: &Call) -> impl Iterator<Item = (Option<usize>, Expr, bool)> + use<> {
    let signature = call.signature();
    let this = match call.callee {
        Callee::Direct(_, this) => this,
        Callee::Virtual(_, this) | Callee::Indirect(this) => Some(this),
    };
    let given = call.arguments.iter().skip(usize::from(signature.is_d_variadic())).enumerate();
    let given = given.filter_map(move |(index, &argument)| match signature.params.get(index) {
        Some(param) if param.is_lazy() => None,
        param => Some((Some(index), argument, param.is_some_and(Param::is_reference))),
    });
    this.map(|this| (None, this, this.ty.as_struct().is_some())).into_iter().chain(given)
}

/// Where `return` parameters go in a function that has no result to put them in: into `this`, or else into a first
/// parameter that is `ref`.
pub(super) fn receiving_slot(signature: &Signature, func: Option<Func>) -> Option<Option<usize>> {
    let this = func.and_then(Func::this_aggregate);
    if func.is_some_and(|func| func.kind == FuncKind::Constructor)
        || signature.result.is_void() && this.is_some_and(|own| !own.is_reference())
    {
        return Some(None);
    }
    (signature.result.is_void() && signature.params.first().is_some_and(Param::is_reference)).then_some(Some(0))
}

impl Sema {
    /// How the callee treats a parameter, or `this`: as written, as inferred, or as its purity implies.
    pub(super) fn escape_of(&mut self, call: &Call, index: Option<usize>) -> Storage {
        let (func, signature) = (callee_of(call), call.signature());
        let written = self.written_escape(signature, func, index);
        if func.is_some_and(|func| !func.has_body && self.func_state(func).syntax.is_none()) {
            // A hook that the language calls unasked.
            return Storage::SCOPE;
        }
        if index.is_none()
            && func.is_some_and(|func| matches!(self.func_state(func).generated, Some(Generated::Assign)))
        {
            return written | Storage::SCOPE;
        }
        let slot = index.map_or(0, |index| index + 1);
        let is_by_value =
            index.and_then(|index| signature.params.get(index)).is_some_and(|param| !param.is_reference());
        let inferred =
            func.filter(|_| !(is_by_value && written == Storage::ESCAPE)).and_then(|func| self.inferred_escapes(func));
        let escape = inferred.and_then(|escapes| escapes.slots.get(slot).copied()).unwrap_or(written);
        match index {
            Some(index) if escape.is_empty() && self.checks_scope() && self.has_nowhere_to_keep(call, index) => {
                let is_class_constructor =
                    func.is_some_and(|func| func.kind == FuncKind::Constructor) && !signature.returns_ref();
                let may_return =
                    signature.returns_ref() || !is_class_constructor && self.may_hold_pointers(signature.result);
                if may_return { Storage::ESCAPE } else { Storage::SCOPE }
            }
            _ => escape,
        }
    }

    /// A `pure nothrow` function can keep an argument only in its result, or in what it is handed to modify.
    fn has_nowhere_to_keep(&mut self, call: &Call, index: usize) -> bool {
        let signature = call.signature();
        if !signature.attributes.contains(Storage::PURE | Storage::NOTHROW) || index >= signature.params.len() {
            return false;
        }
        let is_store = |sema: &mut Self, ty: Type| ty.is_mutable() && sema.may_hold_pointers(ty);
        let context_can_keep = signature.this.is_mutable()
            && match (call.callee, callee_of(call).map(|func| (func, func.context.get()))) {
                (Callee::Indirect(target), _) => target.ty.pointee().is_none(),
                // As in ldc2, an object that is only being made does not count.
                (Callee::Direct(_, None), Some((_, Context::This(_)))) => false,
                (_, Some((_, Context::This(own)))) => is_store(self, own.ty()),
                (_, Some((func, Context::Frame(_)))) => {
                    self.outer_variables(func).into_iter().any(|var| is_store(self, var.ty()))
                }
                _ => false,
            };
        !context_can_keep
            && !signature.params.iter().enumerate().any(|(other, param)| {
                let ty = param.ty.innermost();
                is_store(self, ty)
                    && (param.is_reference() && other != index
                        || matches!(ty.kind, TypeKind::Class(_) | TypeKind::Delegate(_))
                        || ty.next().is_some_and(|next| is_store(self, next)))
            })
    }
}

impl Tracker<'_> {
    pub fn call(&mut self, call: &Call) {
        if self.watch.is_some() {
            return;
        }
        let (func, signature) = (callee_of(call), call.signature());
        let receiver =
            receiving_slot(signature, func).and_then(|slot| arguments_of(call).find(|argument| argument.0 == slot));
        // A delegate is trusted with its own context.
        for (index, argument, is_reference) in arguments_of(call).filter(|it| it.0.is_some() || func.is_some()) {
            if !is_reference {
                self.check_second_level(argument);
            }
            let is_received = receiver.filter(|receiver| receiver.0 != index);
            let held = self.sources_of_value(argument);
            if held.is_empty() && !(is_reference && is_received.is_some()) {
                continue;
            }
            let escape = self.sema.escape_of(call, index);
            // A constructor may go on to its base's, which the runtime's classes do not mark `scope`.
            let is_delegation = index.is_none() && func.is_some_and(|func| func.kind == FuncKind::Constructor);
            let name = index.map(|index| signature.params.get(index).and_then(|param| param.name));
            if !escape.contains(Storage::SCOPE) && !is_delegation {
                self.escape(argument.span, &held, Sink::Argument(func, name));
            }
            if let Some((_, target, _)) = is_received.filter(|_| escape.contains(Storage::RETURN)) {
                let sources = if returns_address(escape) { self.sources_of_place(argument) } else { held };
                self.store(argument.span, target, &sources);
            }
        }
    }

    /// What copies `source` into a `to`, and how it treats what it copies.
    pub fn copier_of(&mut self, source: Expr, to: Type) -> Option<(Copier, Storage)> {
        let copier = self.sema.attempt(|sema| sema.find_copier(source.span, source.ty, to))??;
        let (func, index) = match copier {
            Copier::Postblit(func) => (func, None),
            Copier::Constructor(func) => (func, Some(0)),
        };
        self.sema.attempt(|sema| sema.declared_signature(func))?;
        Some((copier, self.sema.escape_of(&Call { callee: Callee::Direct(func, None), arguments: &[] }, index)))
    }

    pub fn copy(&mut self, source: Expr, to: Type) {
        let held = self.sources_of_value(source);
        if !held.is_empty()
            && let Some((Copier::Postblit(func) | Copier::Constructor(func), escape)) = self.copier_of(source, to)
            && !escape.contains(Storage::SCOPE)
        {
            self.escape(source.span, &held, Sink::Argument(Some(func), None));
        }
    }

    /// A destructor or a postblit, which `pick` chooses, runs on the place.
    pub fn special_call(&mut self, place: Expr, pick: fn(&SpecialMembers) -> Option<Func>) {
        if place.ty.as_struct().is_none() {
            return;
        }
        let held = self.sources_of_value(place);
        if !held.is_empty()
            && let Some(func) = self.sema.attempt(|sema| sema.special_of(place.ty)).flatten().and_then(pick)
            && !self.takes_scope_this(func)
        {
            self.escape(place.span, &held, Sink::Argument(Some(func), None));
        }
    }

    pub fn takes_scope_this(&mut self, method: Func) -> bool {
        let call = Call { callee: Callee::Direct(method, None), arguments: &[] };
        self.sema.attempt(|sema| sema.declared_signature(method)).is_none()
            || self.sema.escape_of(&call, None).contains(Storage::SCOPE)
    }
}
