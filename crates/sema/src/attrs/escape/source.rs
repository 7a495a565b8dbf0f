//! Where the pointers in a value, or the address of a place, may come from.

use super::call::{arguments_of, callee_of};
use super::{Tracker, returns_address};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Root {
    /// The pointers that the variable holds.
    Value(Var),
    /// The variable's own storage; of a `ref` one, what it refers to.
    Address(Var),
    /// The frames that a nested function uses.
    Closure(Func),
    /// The storage of an rvalue.
    Temporary(Expr),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Route {
    Direct,
    /// Through a `return scope` parameter, which may or may not be returned.
    Parameter,
    /// Through the result of a nested function.
    NestedFunction,
}

#[derive(Clone, Copy)]
pub(super) struct Source {
    pub root: Root,
    pub route: Route,
}

pub(super) type Sources = SmallVec<[Source; 2]>;

impl Source {
    pub fn is_direct(self) -> bool {
        self.route == Route::Direct
    }
}

/// The place that a pointer or a slice is made to lead into.
pub(super) fn addressed_place(expr: Expr) -> Option<Expr> {
    match expr.kind {
        ExprKind::AddressOf(place) => Some(place),
        ExprKind::Slice(place, _) | ExprKind::Cast(place)
            if place.ty.array_length().is_some() && (expr.ty.is_slice() || expr.ty.pointee().is_some()) =>
        {
            Some(place)
        }
        _ => None,
    }
}

/// Whether a field or an element of `base` lies within `base` itself.
pub(super) fn is_inline(base: Expr) -> bool {
    matches!(base.ty.base_kind(), TypeKind::Struct(_) | TypeKind::Array(..) | TypeKind::Vector(_))
}

fn add(out: &mut Sources, root: Root) {
    out.push(Source { root, route: Route::Direct });
}

impl Tracker<'_> {
    pub fn sources_of_value(&mut self, expr: Expr) -> Sources {
        let mut out = Sources::new();
        self.value(expr, &mut out);
        out
    }

    pub fn sources_of_place(&mut self, expr: Expr) -> Sources {
        let mut out = Sources::new();
        self.place(expr, &mut out);
        out
    }

    /// Notes the temporaries that the left of a comma declares.
    fn bind_declared(&mut self, expr: Expr) {
        match expr.kind {
            ExprKind::Declare(var, value) => _ = self.bindings.insert(var, value),
            ExprKind::Comma(first, second) => [first, second].into_iter().for_each(|part| self.bind_declared(part)),
            _ => {}
        }
    }

    fn value(&mut self, expr: Expr, out: &mut Sources) {
        use ExprKind::*;
        if !self.sema.may_hold_pointers(expr.ty) {
            return;
        }
        match (addressed_place(expr), expr.kind) {
            // A literal that was put on the stack is known not to outlive it.
            (Some(literal @ Expr(&ExprData { kind: ArrayLiteral(_), .. })), _) => self.value(literal, out),
            (Some(place), _) if place.ty.array_length() != Some(0) => self.place(place, out),
            (Some(_), _) => {}
            (_, Var(var)) => match self.bindings.get(&var) {
                Some(&bound) => self.value(bound, out),
                None if self.is_tracked(var) => add(out, Root::Value(var)),
                None => {}
            },
            (_, Field(base, _) | Index(base, _)) if is_inline(base) => self.value(base, out),
            (_, Deref(Expr(&ExprData { kind: AddressOf(place), .. }))) => self.value(place, out),
            (_, Cast(slice)) if slice.ty.is_slice() && expr.ty.array_length().is_some() => {}
            (_, Copy(source)) if self.makes_unrelated_copy(source, expr.ty) => {}
            (
                _,
                Slice(inner, _)
                | Cast(inner)
                | Paint(inner)
                | Copy(inner)
                | Move(inner)
                | ArrayFill(inner)
                | DelegateContext(inner)
                | Binary(_, inner, _)
                | Assign(inner, _)
                | Construct(inner, _)
                | NewValue(inner, None),
            ) => self.value(inner, out),
            (_, Modify(modify)) => self.value(modify.target, out),
            (_, Comma(first, second)) => {
                self.bind_declared(first);
                self.value(second, out);
            }
            (_, Conditional([_, branches @ ..])) => branches.iter().for_each(|&branch| self.value(branch, out)),
            (_, ArrayLiteral(elements)) => elements.iter().for_each(|&element| self.value(element, out)),
            (_, StructLiteral(fields)) => fields.iter().flatten().for_each(|&field| self.value(field, out)),
            (_, Delegate { this: Some(this), .. }) if is_inline(this) => self.place(this, out),
            (_, Delegate { this: Some(this), .. }) => self.value(this, out),
            (_, Delegate { func, .. }) if matches!(func.context.get(), Context::Frame(_)) => {
                add(out, Root::Closure(func))
            }
            (_, Call(call)) if expr.is_lvalue() => self.referred_value(call, out),
            (_, Call(call) | Constructed(_, call)) => self.result(call, out),
            (_, NewClass(&martite_model::NewClass { constructor: Some(call), .. })) => self.result(call, out),
            _ => {}
        }
    }

    fn place(&mut self, expr: Expr, out: &mut Sources) {
        use ExprKind::*;
        match expr.kind {
            Var(var) => match self.bindings.get(&var) {
                Some(&bound) if var.is_reference() => self.place(bound, out),
                _ if var.is_automatic() => add(out, Root::Address(var)),
                _ => {}
            },
            Field(base, _) | Index(base, _) if is_inline(base) => self.place(base, out),
            Field(base, _) | Index(base, _) | Deref(base) => self.value(base, out),
            Cast(slice) if slice.ty.is_slice() && expr.ty.array_length().is_some() => self.value(slice, out),
            Cast(inner) if expr.is_lvalue() => self.place(inner, out),
            Paint(inner)
            | Move(inner)
            | Assign(inner, _)
            | Construct(inner, _)
            | Append(inner, ..)
            | DelegateContext(inner)
            | DelegateFunction(inner) => self.place(inner, out),
            Modify(modify) => self.place(modify.target, out),
            Comma(first, second) => {
                self.bind_declared(first);
                self.place(second, out);
            }
            Conditional([_, branches @ ..]) => branches.iter().for_each(|&branch| self.place(branch, out)),
            Call(call) if expr.is_lvalue() => self.result(call, out),
            String(_) | AssocIndex(..) | AssocSlot(_) => {}
            _ if expr.ty.is_noreturn() => {}
            _ => add(out, Root::Temporary(expr)),
        }
    }

    /// A copy constructor that does not take its source as `return scope` keeps none of it.
    fn makes_unrelated_copy(&mut self, source: Expr, to: Type) -> bool {
        self.copier_of(source, to).is_some_and(|(copier, escape)| {
            matches!(copier, Copier::Constructor(_)) && !escape.contains(Storage::RETURN_SCOPE)
        })
    }

    /// What the callee may return of its arguments: the value of the call, or its place if it is `ref`.
    pub fn result(&mut self, call: &Call, out: &mut Sources) {
        for (index, argument, is_reference) in arguments_of(call) {
            let address = if is_reference { self.sources_of_place(argument) } else { Sources::new() };
            let held = self.sources_of_value(argument);
            if address.is_empty() && held.is_empty() {
                continue;
            }
            let escape = self.sema.escape_of(call, index);
            if returns_address(escape) {
                // What `@trusted` code builds around an address is its own business.
                let is_built =
                    callee_of(call).is_some_and(|func| func.kind == FuncKind::Constructor) && index.is_some();
                if !(is_built && self.func.signature().attributes.contains(Storage::TRUSTED)) {
                    out.extend(address);
                }
            } else if escape.contains(Storage::RETURN) {
                out.extend(held.into_iter().map(|it| Source { route: it.route.max(Route::Parameter), ..it }));
            }
        }
        let outer = self
            .outer_result(call)
            .iter()
            .filter(|source| !matches!(source.root, Root::Value(var) if !self.is_tracked(var)));
        out.extend(outer.map(|&source| Source { route: Route::NestedFunction, ..source }));
    }

    /// What a nested function may return of the variables around it. A `@trusted` one vouches for its result.
    fn outer_result(&mut self, call: &Call) -> &'static [Source] {
        let is_checked = self.is_full && !call.signature().attributes.contains(Storage::TRUSTED);
        let nested = callee_of(call).filter(|func| is_checked && matches!(func.context.get(), Context::Frame(_)));
        nested.and_then(|func| self.sema.inferred_escapes(func)).map_or(&[], |escapes| escapes.outer)
    }

    /// The value in the place that a `ref` function returns.
    fn referred_value(&mut self, call: &Call, out: &mut Sources) {
        for (index, argument, _) in arguments_of(call).filter(|argument| argument.2) {
            let held = self.sources_of_value(argument);
            if !held.is_empty() && returns_address(self.sema.escape_of(call, index)) {
                out.extend(held);
            }
        }
        for source in self.outer_result(call) {
            if let Root::Address(var) = source.root
                && self.is_tracked(var)
                && self.sema.may_hold_pointers(var.ty())
            {
                out.push(Source { root: Root::Value(var), route: Route::NestedFunction });
            }
        }
    }
}
