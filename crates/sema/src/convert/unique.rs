//! Values that nothing else can refer to, and that may therefore change their qualifiers.

use crate::prelude::*;

impl Sema {
    /// Whether `expr` is fresh enough to be taken as a `to`, whose qualifiers its type does not convert to.
    pub(super) fn unique_match(&mut self, scope: Scope, expr: Expr, to: Type) -> Match {
        let is_candidate = matches!(
            expr.kind,
            ExprKind::Call(_)
                | ExprKind::Constructed(..)
                | ExprKind::NewClass(_)
                | ExprKind::NewValue(..)
                | ExprKind::NewArray(_)
        );
        if !is_candidate || expr.is_lvalue() && !expr.ty.is_slice() || expr.ty.is_arithmetic() || to.is_arithmetic() {
            return Match::None;
        }
        let frozen = [expr.ty, to].map(|ty| self.m.qualify(ty, Qualifiers::IMMUTABLE));
        let level = self.direct_type_match(frozen[0], frozen[1]).min(Match::Const);
        if !level.is_some() || expr.ty.array_length().is_some() && to.is_slice() {
            return Match::None;
        }
        let wanted = referent(to).qualifiers;
        level.when(match expr.kind {
            ExprKind::Call(call) => {
                // What is not mutable may be anybody's, so it can only become immutable or shared.
                let shared = [expr.ty, to].map(|ty| self.m.qualify(ty, Qualifiers::SHARED));
                [(frozen[0], to), (shared[0], to), (expr.ty, shared[1])]
                    .into_iter()
                    .any(|(from, to)| self.direct_type_match(from, to).is_some())
                    && self.yields_unique(scope, call, Some(expr.ty), wanted)
            }
            ExprKind::Constructed(_, call) => {
                self.yields_unique(scope, call, Some(expr.ty), wanted) && self.defaults_convert(scope, expr.ty, wanted)
            }
            ExprKind::NewClass(new) => {
                // An immutable constructor may store what is immutable.
                let is_fitting = |call: &Call| {
                    call.signature().this != Qualifiers::IMMUTABLE || Qualifiers::IMMUTABLE.converts_to(wanted)
                };
                new.contexts.is_empty()
                    && new
                        .constructor
                        .is_none_or(|call| is_fitting(call) && self.yields_unique(scope, call, None, wanted))
                    && self.defaults_convert(scope, expr.ty, wanted)
            }
            ExprKind::NewValue(value, _)
                if value.ty.as_struct().is_some_and(|it| matches!(it.context.get(), Context::Frame(_))) =>
            {
                false
            }
            ExprKind::NewValue(Expr(&ExprData { kind: ExprKind::Constructed(_, call), ty, .. }), None) => {
                self.yields_unique(scope, call, None, wanted) && self.defaults_convert(scope, ty, wanted)
            }
            ExprKind::NewValue(value, None) => {
                self.expr_converts(scope, value, self.m.requalify(value.ty, wanted)).is_some()
            }
            ExprKind::NewArray(_) => true,
            _ => false,
        })
    }

    /// A pure function can only return what it makes, or what its arguments lead to.
    fn yields_unique(&mut self, scope: Scope, call: &'static Call, result: Option<Type>, wanted: Qualifiers) -> bool {
        let (this, signature) = match call.callee {
            Callee::Direct(func, _) | Callee::Virtual(func, _) if matches!(func.context.get(), Context::Frame(_)) => {
                return false;
            }
            Callee::Direct(func, this) => (this, self.inferred_signature(func)),
            Callee::Virtual(func, this) => (Some(this), self.inferred_signature(func)),
            Callee::Indirect(target) if target.ty.pointee().is_some() => (None, call.signature()),
            Callee::Indirect(_) => return false,
        };
        if !signature.attributes.contains(Storage::PURE) {
            return false;
        }
        let this = this.map(|this| (this, Param::of(self.m.requalify(this.ty, signature.this), Storage::REF)));
        let given = &call.arguments[usize::from(signature.is_d_variadic())..];
        let extra = given.iter().skip(signature.params.len()).map(|it| Param::of(it.ty, Storage::empty()));
        let arguments = given.iter().copied().zip(signature.params.iter().copied().chain(extra));
        this.into_iter().chain(arguments).all(|(argument, param)| {
            if param.is_lazy() {
                return false;
            }
            // `inout` stands for what the argument has.
            let param = if param.ty.has_inout() { Param { ty: argument.ty, ..param } } else { param };
            if !wanted.is_mutable() && result.is_some_and(|result| !self.may_lead_to(&param, result)) {
                return true;
            }
            let mut source = argument;
            while let ExprKind::Paint(inner) | ExprKind::Copy(inner) | ExprKind::Cast(inner) = source.kind
                && (!matches!(source.kind, ExprKind::Cast(_))
                    || inner.ty.as_class().is_some() && source.ty.as_class().is_some())
            {
                source = inner;
            }
            let target = self.m.qualify(self.m.deeply_unqualified(source.ty), wanted);
            !wanted.contains(Qualifiers::INOUT)
                && if param.is_reference() {
                    self.const_converts(source.ty, target)
                } else {
                    self.expr_converts(scope, source, target)
                }
                .is_some()
        })
    }

    /// What a pure function returns is unique if no parameter can lead to it, so it may become `immutable` or `inout`.
    pub(crate) fn isolated_result(&mut self, scope: Scope, func: Func, value: Expr, to: Type) -> Expr {
        let signature = func.signature();
        let may_be_pure = signature.attributes.contains(Storage::PURE)
            || self.is_unfinished(func)
            || func.instance().is_some() && func.kind == FuncKind::Plain && to.has_inout();
        if value.ty == to
            || !may_be_pure
            || matches!(func.context.get(), Context::Frame(_))
            || self.expr_converts(scope, value, to).is_some()
        {
            return value;
        }
        let this = self.func_state(func).this.get().map(|this| Param::of(this.ty(), Storage::REF));
        if signature.params.iter().chain(&this).any(|param| self.may_lead_to(param, value.ty)) {
            return value;
        }
        let frozen = [Qualifiers::IMMUTABLE, Qualifiers::INOUT].map(|qualifiers| self.m.qualify(value.ty, qualifiers));
        frozen.into_iter().find(|&ty| self.type_converts(ty, to).is_some()).map_or(value, |ty| self.coerce(value, ty))
    }

    fn inferred_signature(&mut self, func: Func) -> &'static Signature {
        self.attempt(|sema| sema.function_type(func));
        func.signature()
    }

    /// Whether what the fields start with may take the qualifiers.
    fn defaults_convert(&mut self, scope: Scope, ty: Type, wanted: Qualifiers) -> bool {
        ty.aggregate().into_iter().flat_map(Aggregate::lineage).all(|aggregate| {
            let Some(defaults) = self.attempt(|sema| sema.field_defaults(aggregate)) else { return false };
            defaults
                .iter()
                .flatten()
                .all(|&value| self.expr_converts(scope, value, self.m.qualify(value.ty, wanted)).is_some())
        })
    }

    /// Whether memory that is reached through the parameter could be part of a `result`.
    pub(crate) fn may_lead_to(&mut self, param: &Param, result: Type) -> bool {
        let (mut given, mut returned) = (Vec::new(), Vec::new());
        self.collect_reachable(param.ty, param.is_reference(), &mut given, &mut Vec::new());
        self.collect_reachable(result, false, &mut returned, &mut Vec::new());
        // What is immutable in its own right stays so, whatever the result becomes.
        returned.retain(|to| to.qualifiers != Qualifiers::IMMUTABLE || !referent(result).is_mutable());
        given.iter().any(|&from| {
            returned.iter().any(|&to| {
                from.qualifiers.converts_to(to.qualifiers)
                    && (to.is_void()
                        || from.is_void() && self.m.options.previews.contains(Previews::FIX_IMMUTABLE_CONV)
                        || from.as_class().zip(to.as_class()).is_some_and(|(own, other)| {
                            self.is_derived(own, other)
                                || from.qualifiers == to.qualifiers && self.is_derived(other, own)
                        })
                        || self.const_converts(from, to).is_some())
            })
        })
    }

    /// Whether a constructor could keep the parameter in a `made`. As in ldc2, inherited fields do not count.
    pub(crate) fn may_be_stored(&mut self, param: &Param, made: Type) -> bool {
        let Some(class) = made.as_class().filter(|&class| param.ty.as_class() != Some(class)) else {
            return self.may_lead_to(param, made);
        };
        let fields = self.attempt(|sema| sema.fields(class)).unwrap_or_default();
        fields.iter().any(|field| self.may_lead_to(param, self.m.qualify(field.ty(), made.qualifiers)))
    }

    /// Adds the type of everything that lies behind an indirection in `ty`. A `void` result may be anything.
    fn collect_reachable(&mut self, ty: Type, is_indirect: bool, found: &mut Vec<Type>, seen: &mut Vec<(Type, bool)>) {
        let ty = ty.innermost();
        if seen.contains(&(ty, is_indirect)) || ty.is_function() {
            return;
        }
        seen.push((ty, is_indirect));
        let is_indirect = is_indirect || ty.as_class().is_some();
        found.extend(is_indirect.then_some(ty));
        match ty.kind {
            TypeKind::Pointer(next) | TypeKind::Slice(next) | TypeKind::Assoc { value: next, .. } => {
                self.collect_reachable(next, true, found, seen);
            }
            TypeKind::Delegate(_) => found.push(self.m.qualify(self.m.void(), ty.qualifiers)),
            TypeKind::Struct(aggregate) | TypeKind::Class(aggregate) => {
                let layouts =
                    aggregate.lineage().map_while(|it| self.attempt(|sema| sema.layout(it))).collect::<Vec<_>>();
                for field in layouts.iter().flat_map(|layout| layout.fields) {
                    self.collect_reachable(self.m.qualify(field.ty(), ty.qualifiers), is_indirect, found, seen);
                }
            }
            _ => {}
        }
    }
}

/// What a value of this type shares with its copies.
fn referent(ty: Type) -> Type {
    let ty = ty.innermost();
    ty.next().filter(|next| !next.is_function()).unwrap_or(ty)
}
