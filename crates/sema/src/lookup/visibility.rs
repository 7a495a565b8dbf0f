//! Who may use a declaration: visibility, `deprecated` and `@disable`.

use martite_diagnostics::Severity;

use crate::prelude::*;

impl Sema {
    /// For a module-level declaration of `home`.
    pub(crate) fn is_visible_from(&self, viewer: Option<Module>, home: Module, visibility: Visibility) -> bool {
        let Some(viewer) = viewer.filter(|&viewer| viewer != home) else { return true };
        match visibility {
            Visibility::Public | Visibility::Export => true,
            Visibility::Private | Visibility::Protected => false,
            Visibility::Package(named) => {
                let is_package =
                    home.path.get().is_some_and(|path| path.ends_with("package.d") || path.ends_with("package.di"));
                let package = named.map(Symbol::from).or(if is_package { Some(home.into()) } else { home.parent });
                package.is_some_and(|package| {
                    Symbol::from(viewer) == package || viewer.ancestors().any(|outer| outer == package)
                })
            }
        }
    }

    pub(crate) fn is_visible(&self, scope: Scope, symbol: Symbol) -> bool {
        let visibility = symbol.visibility.get();
        if visibility == Visibility::Public || scope.is(ScopeFlags::IGNORE_VISIBILITY) {
            return true;
        }
        if visibility == Visibility::Protected
            && let Some(Symbol::Aggregate(class)) = symbol.owner()
        {
            let mut around = std::iter::once(scope.owner).chain(scope.owner.ancestors());
            if around.any(|outer| outer.as_aggregate().is_some_and(|derived| derived.derives_from(class))) {
                return true;
            }
        }
        self.is_visible_from(Some(scope.module), symbol.module(), visibility)
    }

    /// An overload may be hidden, although its name is not.
    pub(crate) fn check_visible_overload(&mut self, scope: Scope, span: Span, set: Symbol, func: Func) -> Checked<()> {
        let declared = self
            .instance_of(Entity::Symbol(func.into()))
            .map_or(func.into(), |instance| Symbol::from(instance.template));
        let is_listed = declared == set || matches!(set, Symbol::Overloads(set) if set.members.contains(&declared));
        let is_member = matches!(declared.parent, Some(Symbol::Aggregate(_)));
        if is_listed && is_member && declared.visibility.get() == Visibility::Private && !scope.module.is_runtime.get()
        {
            self.check_visible(scope, span, declared)
        } else {
            Ok(())
        }
    }

    /// An `alias this` is being followed.
    pub(crate) fn note_alias_this(&mut self, scope: Scope, span: Span, aggregate: Aggregate) {
        let origin = self.aggregate_state(aggregate).alias_this_origin.get();
        if origin.is_some_and(|(_, origin)| origin.attrs.rest.is_deprecated) && !scope.is_inside(Storage::DEPRECATED) {
            self.warn(
                scope,
                Severity::Deprecation,
                span,
                "deprecated",
                format!("the `alias this` of `{}` is deprecated", aggregate.name),
            );
        }
    }

    pub(crate) fn check_visible(&mut self, scope: Scope, span: Span, symbol: Symbol) -> Checked<()> {
        if !self.is_visible(scope, symbol) {
            let module = scope.module;
            fail!(
                self,
                span,
                "not-visible",
                "`{}` is not visible from module `{}`",
                symbol.qualified(),
                module.qualified_name()
            );
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn check_usable(&mut self, scope: Scope, span: Span, symbol: Symbol) -> Checked<()> {
        if symbol.has(Storage::DEPRECATED | Storage::DISABLE) {
            self.check_discouraged(scope, span, symbol)
        } else {
            Ok(())
        }
    }

    fn check_discouraged(&mut self, scope: Scope, span: Span, symbol: Symbol) -> Checked<()> {
        if symbol.has(Storage::DISABLE)
            && !scope.is_inside(Storage::DISABLE)
            && matches!(symbol, Symbol::Func(_) | Symbol::Var(_))
        {
            fail!(self, span, "disabled", "`{}` cannot be used, because it is disabled", symbol.qualified());
        }
        if symbol.has(Storage::DEPRECATED)
            && !scope.is_inside(Storage::DEPRECATED)
            && !scope.is(ScopeFlags::DEPRECATED)
            && !scope.module.is_runtime.get()
        {
            let mut text = format!("`{}` is deprecated", symbol.qualified());
            if let Some(origin) = self.origin(symbol)
                && let Some(message) = origin.attrs.rest.deprecation
            {
                let message =
                    self.join_text(origin.scope.with(ScopeFlags::DEPRECATED), std::slice::from_ref(message))?;
                text = format!("{text}: {message}");
            }
            self.warn(scope, Severity::Deprecation, span, "deprecated", text);
        }
        Ok(())
    }
}

impl Scope {
    /// Whether a declaration around it has `storage`.
    pub(crate) fn is_inside(self, storage: Storage) -> bool {
        std::iter::once(self.owner).chain(self.owner.ancestors()).any(|outer| {
            outer.has(storage) || matches!(outer, Symbol::Instance(instance) if instance.template.has(storage))
        })
    }
}
