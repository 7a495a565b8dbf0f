//! Escape analysis: enforcing and inferring `scope`, `return scope` and `return ref`.
//!
//! One walk over a checked body, in source order, follows each pointer from its sources (`source.rs`) to where it is
//! stored, passed or returned (`sink.rs`). As with `scope` itself, only the first level of indirection counts. Without
//! `-preview=dip1000` the walk looks at `return` statements alone.
//!
//! What is inferred is no part of a function's identity or of its mangled name.

mod call;
mod live;
mod sink;
mod source;
mod walk;

use source::{Root, Source};
use walk::Tracker;

use crate::decl::generated::Generated;
use crate::prelude::*;

/// What a function does with the pointers that it is given.
pub(crate) struct Escapes {
    /// The written and inferred [`Storage::ESCAPE`] bits of `this`, then of each parameter.
    slots: &'static [Storage],
    /// What its result may hold of the variables of the functions around it.
    outer: &'static [Source],
}

/// `return` on what is passed by value can only mean `return scope`.
fn normalized(storage: Storage, is_reference: bool) -> Storage {
    let escape = storage.escape();
    if escape.contains(Storage::RETURN) && !is_reference { Storage::ESCAPE } else { escape }
}

fn returns_address(escape: Storage) -> bool {
    escape.contains(Storage::RETURN) && !escape.contains(Storage::RETURN_SCOPE)
}

impl Sema {
    /// Whether `scope` is inferred, which any module that is held to it needs of all the others.
    pub(crate) fn checks_scope(&self) -> bool {
        self.has_dip1000() || self.modules.has_revised_root
    }

    pub(crate) fn has_dip1000(&self) -> bool {
        self.m.options.previews.contains(Previews::DIP1000)
    }

    pub(crate) fn enforces_scope(&self, module: Module) -> bool {
        self.has_dip1000() || self.is_revised(module)
    }

    /// Whether the function is written as part of the one around it: a `foreach` body or a `lazy` argument.
    pub(crate) fn is_inline_code(&self, func: Func) -> bool {
        func.kind == FuncKind::Literal && matches!(self.func_state(func).generated, Some(Generated::Given))
    }

    /// Walks the body once. `None` if it has none, or while the answer is being worked out.
    pub(super) fn check_escapes(&mut self, func: Func) -> Checked<Option<&'static Escapes>> {
        let state = self.func_state(func);
        if state.body.is_running() || state.nesting.escape_summary.is_running() || self.is_inline_code(func) {
            return Ok(None);
        }
        self.compute(&state.nesting.escape_summary, func, "escapes", |sema| {
            if sema.checks_scope() {
                sema.settle_captures(func)?;
            }
            let Some(body) = sema.function_body(func)? else { return Ok(None) };
            let (escapes, ownership) = (Tracker::new(sema, func).run(body), sema.check_ownership(func, body));
            ownership.and(escapes).map(|escapes| Some(sema.m.alloc(escapes)))
        })
    }

    /// An `opApply` that hands its body a `scope` pointer relies on that, with or without `-preview=dip1000`.
    pub(crate) fn check_lent_variables(&mut self, func: Func, body: &Body) -> Checked<()> {
        for &var in body.params.iter().filter(|var| var.has(Storage::SCOPE) && !var.is_reference()) {
            if let Some(escape) = Tracker::new(self, func).find_escape(body.statement, var) {
                let text = format!("`opApply` only lends `{}` to this body, as `scope`", var.name);
                let error = martite_diagnostics::Diagnostic::error(var.span, "escaping-reference", text);
                return Err(self.report_now(error.with_note(escape, "but it is kept here")));
            }
        }
        Ok(())
    }

    /// For a body with errors, which is walked only to report more.
    pub(crate) fn check_partial_escapes(&mut self, func: Func, body: &Body) -> Checked<()> {
        Tracker::new(self, func).run(body).map(drop)
    }

    /// Whatever is wrong with the function is reported where its body is verified.
    fn inferred_escapes(&mut self, func: Func) -> Option<&'static Escapes> {
        let state = self.func_state(func);
        if let Some(known) = state.nesting.escape_summary.get().filter(|_| state.attributes_known.get()) {
            return known;
        }
        if !self.infers_attributes(func) {
            return None;
        }
        self.attempt(|sema| {
            if sema.checks_scope() {
                sema.complete_function_type(func)?;
            }
            sema.check_escapes(func)
        })?
    }

    /// What a signature says of a parameter, or of `this`.
    fn written_escape(&self, signature: &Signature, func: Option<Func>, index: Option<usize>) -> Storage {
        let Some(index) = index else {
            let is_struct = func.and_then(Func::this_aggregate).is_some_and(|own| !own.is_reference());
            return normalized(signature.attributes, is_struct);
        };
        let Some(param) = signature.params.get(index) else { return signature.rest_escape() };
        let is_implied = param.storage.contains(Storage::IN) && self.m.options.previews.contains(Previews::IN)
            || signature.variadic == Variadic::Typesafe
                && index + 1 == signature.params.len()
                && (param.ty.is_slice() || param.ty.as_class().is_some());
        normalized(param.storage, param.is_reference()) | if is_implied { Storage::SCOPE } else { Storage::empty() }
    }

    /// The type of a pointer to `func`, which carries what is inferred.
    pub(crate) fn with_inferred_escapes(&mut self, func: Func, ty: Type) -> Type {
        let Some(signature) = ty.signature().filter(|_| self.checks_scope() && self.infers_attributes(func)) else {
            return ty;
        };
        // A function that is still being checked is given the benefit of the doubt.
        let slots = self.inferred_escapes(func).map(|escapes| escapes.slots);
        let inferred = |index: usize| slots.map_or(Storage::SCOPE, |slots| slots[index]).as_inferred();
        let params = signature.params.iter().enumerate();
        let params =
            self.m.collect(params.map(|(at, param)| Param { storage: param.storage | inferred(at + 1), ..*param }));
        self.m.function_type(Signature { params, attributes: signature.attributes | inferred(0), ..*signature })
    }

    /// Whether the place ends with the call of `func`.
    pub(crate) fn dies_with(&mut self, func: Func, place: Expr) -> bool {
        let mut tracker = Tracker::new(self, func);
        tracker.sources_of_place(place).into_iter().any(|source| match source.root {
            _ if !source.is_direct() => false,
            Root::Address(var) => !var.is_reference() && tracker.is_own(var),
            Root::Temporary(_) => true,
            Root::Value(_) | Root::Closure(_) => false,
        })
    }

    /// Takes off the heap the closures and array literals that the callee turns out not to keep.
    pub(crate) fn relax_arguments(
        &mut self,
        scope: Scope,
        callee: Callee,
        arguments: &'static [Expr],
    ) -> &'static [Expr] {
        let call = Call { callee, arguments };
        if !self.checks_scope() || call.signature().is_d_variadic() || scope.is(ScopeFlags::COMPILE_TIME) {
            return arguments;
        }
        let mut relaxed = arguments;
        for (index, (argument, param)) in arguments.iter().zip(call.signature().params).enumerate() {
            let is_on_heap = match argument.kind {
                ExprKind::Delegate { func, this: None, .. } => matches!(func.context.get(), Context::Frame(_)),
                ExprKind::ArrayLiteral([_, ..]) => argument.ty.is_slice(),
                _ => false,
            };
            if !is_on_heap
                || param.storage.intersects(Storage::ESCAPE | Storage::LAZY)
                || scope.is(ScopeFlags::UNEVALUATED) && !scope.is(ScopeFlags::COMPILES)
                || self.escape_of(&call, Some(index)) != Storage::SCOPE
            {
                continue;
            }
            if !scope.is(ScopeFlags::UNEVALUATED) {
                self.mark_scoped(*argument);
            }
            if let ExprKind::ArrayLiteral(elements) = argument.kind {
                let mut changed = relaxed.to_vec();
                changed[index] = self.stack_array(argument.span, argument.ty, elements);
                relaxed = self.m.slice(&changed);
            }
        }
        relaxed
    }

    fn may_hold_pointers(&mut self, ty: Type) -> bool {
        match ty.base_kind() {
            TypeKind::Pointer(pointee) => !pointee.is_function(),
            TypeKind::Struct(_) | TypeKind::Array(..) => self.attempt(|sema| sema.holds_pointers(ty)) == Some(true),
            TypeKind::Slice(_) | TypeKind::Class(_) | TypeKind::Assoc { .. } | TypeKind::Delegate(_) => true,
            _ => false,
        }
    }

    pub(super) fn check_expression_escapes(&mut self, func: Func, expr: Expr) -> Checked<()> {
        if self.checks_scope() { Tracker::new(self, func).run_alone(expr) } else { Ok(()) }
    }
}
