//! Rules for how a method overrides.

use crate::decl::class::overrides_in_cpp;
use crate::decl::past_mixins;
use crate::prelude::*;

impl Sema {
    pub(super) fn check_overriding(&mut self, func: Func, syntax: &ast::Function) -> Checked<()> {
        let Some(class) = func.this_aggregate().filter(|&class| func.parent.map(past_mixins) == Some(class.into()))
        else {
            return Ok(());
        };
        let overridden = self.overridden_functions(func)?;
        let inherited =
            overridden.iter().copied().find(|other| other.this_aggregate().is_some_and(|base| !base.is_interface()));
        // Of two overloads that fit, the one that says `override` is meant.
        let mut unclaimed = Vec::new();
        for &other in &overridden {
            if is_same_overload(func, other) || !self.is_claimed_by_sibling(class, func, other)? {
                unclaimed.push(other);
            }
        }
        let takes_slot = inherited.is_some_and(|other| {
            unclaimed.contains(&other)
                && !other.has(Storage::FUTURE)
                && (!class.is_cpp() || is_same_overload(func, other))
        });
        let is_twin = |other: &&Func| {
            inherited.is_some_and(|first| {
                first != **other && first.this_aggregate() == other.this_aggregate() && is_same_overload(first, **other)
            })
        };
        let is_ambiguous = overridden.iter().find(is_twin).is_some();

        let has_rival_results = self.has_rival_results(class, &overridden);
        let may_overload = !func.has(Storage::OVERRIDE) && (class.has(Storage::ABSTRACT) || class.is_interface());
        let drops_scope = syntax.signature.return_type.is_some()
            && !may_overload
            && unclaimed.iter().any(|other| self.drops_scope(func.signature(), other.signature()));
        let is_returned = |method: Func| method.signature().attributes.contains(Storage::RETURN | Storage::REF);
        let infers_result = syntax.signature.return_type.is_none()
            && self.is_virtual(func)
            && self.has_inherited_namesake(class, func)?;
        let has_precondition =
            |syntax: &ast::Function| syntax.contracts.iter().any(|contract| contract.kind == ast::ContractKind::In);
        let accepts_all = inherited
            .and_then(|other| self.func_state(other).syntax)
            .is_some_and(|other| other.body.is_some() && !has_precondition(other));
        let is_hidden = matches!(func.visibility.get(), Visibility::Private | Visibility::Package(_));
        let hides_final = !is_hidden && func.parent == Some(class.into()) && self.hides_final_method(class, func)?;
        let overrides_only_in_d = class.is_cpp()
            && func.has(Storage::OVERRIDE)
            && inherited.is_some()
            && !self.overridden_functions(func)?.into_iter().any(|other| overrides_in_cpp(self.m, func, other));
        self.deprecate(
            func.into(),
            &[
                (
                    overrides_only_in_d,
                    "deprecated",
                    "differs in `const` from the method that it overrides, which C++ takes for an overload",
                ),
                (
                    inherited.is_some_and(|other| other.has(Storage::DEPRECATED)) && !func.has(Storage::DEPRECATED),
                    "deprecated",
                    "overrides a deprecated method",
                ),
                (
                    inherited.is_some_and(|other| !other.has(Storage::DEPRECATED))
                        && func.has(Storage::DEPRECATED)
                        && !class.has(Storage::DEPRECATED),
                    "deprecated",
                    "is deprecated, but the method that it overrides is not",
                ),
            ],
        );
        self.enforce(
            func.into(),
            &[
                (
                    takes_slot && !is_hidden && !func.has(Storage::OVERRIDE),
                    "missing-override",
                    "overrides a method, so it must say `override`",
                ),
                (infers_result, "cannot-infer", "may override a method, so its return type must be written"),
                (
                    func.has(Storage::OVERRIDE) && !overridden.is_empty() && unclaimed.is_empty()
                        || is_returned(func) && inherited.is_some_and(|other| !is_returned(other)),
                    "overrides-nothing",
                    "overrides no method",
                ),
                (drops_scope, "overrides-nothing", "lacks a `scope` that the method it overrides has"),
                (is_ambiguous, "ambiguous-override", "fits two inherited methods equally well"),
                (has_rival_results, "ambiguous-override", "overrides methods that return unrelated interfaces"),
                (hides_final, "overrides-final", "cannot override a `final` method"),
                (
                    accepts_all && has_precondition(syntax),
                    "contract-not-inherited",
                    "cannot have an `in` contract, because the method that it overrides has none",
                ),
                (
                    inherited.is_some_and(|other| !other.has(Storage::DISABLE)) && func.has(Storage::DISABLE),
                    "misplaced-attribute",
                    "overrides a method, so it cannot be disabled",
                ),
            ],
        )
    }

    fn has_rival_results(&mut self, class: Aggregate, overridden: &[Func]) -> bool {
        let is_listed = |other: &&Func| {
            !class.is_interface() && other.this_aggregate().is_some_and(|own| class.interfaces.get().contains(&own))
        };
        let results: Vec<Aggregate> = overridden
            .iter()
            .filter(is_listed)
            .filter_map(|other| other.signature().result.as_class())
            .filter(|result| result.is_interface())
            .collect();
        // Interfaces that narrow one inherited method may each narrow it their own way.
        let is_narrowed = overridden.iter().filter(is_listed).any(|&other| {
            self.attempt(|sema| sema.overridden_functions(other)).is_some_and(|earlier| !earlier.is_empty())
        });
        !is_narrowed
            && results
                .iter()
                .any(|&one| results.iter().any(|&other| !self.is_derived(one, other) && !self.is_derived(other, one)))
    }

    /// Without dip1000, the conversion of function types overlooks `scope`, because nothing infers it.
    fn drops_scope(&mut self, own: &Signature, promised: &Signature) -> bool {
        let frees_this = !own.returns_ref() && !own.attributes.intersects(Storage::SCOPE | Storage::RETURN);
        promised.attributes.contains(Storage::SCOPE) && frees_this
            || own.params.iter().zip(promised.params).any(|(own, promised)| !self.keeps_as_little(own, promised))
    }

    fn hides_final_method(&mut self, class: Aggregate, func: Func) -> Checked<bool> {
        for &base in class.base.get().iter().chain(class.interfaces.get()) {
            let Some(Entity::Symbol(symbol)) = self.find_member(base.into(), func.name)? else { continue };
            for other in self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func) {
                let is_reachable = other.this_aggregate().is_some()
                    && !matches!(other.visibility.get(), Visibility::Private | Visibility::Package(_));
                if other.has(Storage::FINAL)
                    && is_reachable
                    && self.declared_signature(other).is_ok_and(|theirs| {
                        let own = func.signature();
                        theirs.params == own.params && theirs.result == own.result && self.is_covariant(theirs, own)
                    })
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether another overload of `func` in its class is the one that overrides `inherited`.
    fn is_claimed_by_sibling(&mut self, class: Aggregate, func: Func, inherited: Func) -> Checked<bool> {
        let scope = self.aggregate_scope(class)?;
        let Some(Entity::Symbol(set @ Symbol::Overloads(_))) = self.own_member(scope, func.name, false)? else {
            return Ok(false);
        };
        for sibling in self.overloads(set)?.into_iter().filter_map(Symbol::as_func).filter(|&sibling| sibling != func) {
            self.declared_signature(sibling)?;
            let fits = sibling.has(Storage::OVERRIDE)
                && !func.has(Storage::OVERRIDE)
                && self.is_covariant(sibling.signature(), inherited.signature());
            if fits || is_same_overload(sibling, inherited) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn has_inherited_namesake(&mut self, class: Aggregate, func: Func) -> Checked<bool> {
        for &base in class.base.get().iter().chain(class.interfaces.get()) {
            if let Some(Entity::Symbol(symbol)) = self.find_member(base.into(), func.name)?
                && self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func).any(|other| self.is_virtual(other))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_same_overload(one: Func, other: Func) -> bool {
    one.signature().this == other.signature().this && one.signature().params == other.signature().params
}
