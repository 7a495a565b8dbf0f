//! Rules for functions: their attributes, their parameters, and how they override.

use ast::StorageClasses as Written;

use crate::decl::{lexical_owner, past_mixins};
use crate::prelude::*;

fn is_opaque(ty: Type) -> bool {
    let inner = ty.innermost();
    inner.as_enum().is_some() || inner.as_struct().is_some_and(|aggregate| aggregate.is_opaque)
}

impl Sema {
    pub(super) fn check_function_rules(&mut self, func: Func) -> Checked<()> {
        let Some(syntax) = self.func_state(func).syntax else { return Ok(()) };
        self.check_function_attributes(func, syntax)?;
        self.check_special_function(func, syntax)?;
        self.check_format_function(func)?;
        self.check_parameters(func, syntax)?;
        if func.this_aggregate().is_some_and(Aggregate::is_reference) && func.kind == FuncKind::Plain {
            self.check_overriding(func, syntax)?;
        }
        if func.linkage.get() == Linkage::Cpp {
            let result = func.signature().result;
            let is_foreign = result.is_slice() || result.array_length().is_some() && !func.signature().returns_ref();
            self.enforce(func.into(), &[(is_foreign, "no-cpp-mangling", "returns an array, which C++ cannot")])?;
            self.check_cpp_name(func.into())?;
        }
        Ok(())
    }

    /// Its type must be one that C++ has.
    pub(super) fn check_cpp_name(&mut self, symbol: Symbol) -> Checked<()> {
        let is_known = symbol.as_func().is_none_or(|func| func.signature().result.kind != TypeKind::Inferred);
        if is_known { mangle::symbol(self, symbol).map(drop) } else { Ok(()) }
    }

    fn check_function_attributes(&mut self, func: Func, syntax: &ast::Function) -> Checked<()> {
        let (written, signature) = (syntax.prefix | syntax.signature.attrs.storage, func.signature());
        let owner = func.parent.map(lexical_owner);
        let class = owner.and_then(Symbol::as_aggregate).filter(|aggregate| aggregate.is_reference());
        let is_template = func.parent.map(past_mixins) != owner;
        let lacks_this = func.context.get() == Context::None;
        let is_hidden = matches!(func.visibility.get(), Visibility::Private | Visibility::Package(_));
        let is_open = class.is_some() && !lacks_this && !is_hidden && !is_template;
        let has_type = syntax.signature.return_type.is_some();
        let in_interface = class.is_some_and(Aggregate::is_interface) && self.is_virtual(func);
        let is_abstract = written.contains(Written::ABSTRACT);
        let misplaced = "misplaced-attribute";
        self.enforce(
            func.into(),
            &[
                (
                    lacks_this && written.intersects(Written::QUALIFIERS),
                    misplaced,
                    "has no `this` for a qualifier to apply to",
                ),
                (
                    lacks_this
                        && syntax.signature.attrs.storage.contains(Written::RETURN)
                        && matches!(owner, Some(Symbol::Module(_))),
                    misplaced,
                    "has no `this` for `return` to apply to",
                ),
                (
                    has_type && written.contains(Written::AUTO) && !written.contains(Written::REF),
                    misplaced,
                    "has a return type, so `auto` means nothing",
                ),
                (
                    is_abstract && func.has(Storage::FINAL) && !func.has(Storage::OVERRIDE),
                    misplaced,
                    "cannot be both `final` and `abstract`",
                ),
                (is_abstract && !is_open && !is_template, misplaced, "is not virtual, so it cannot be `abstract`"),
                (
                    written.contains(Written::OVERRIDE) && !is_open && (class.is_some() || !is_template),
                    "overrides-nothing",
                    "is not virtual, so it cannot override",
                ),
                (
                    in_interface && func.has_body,
                    "body-in-interface",
                    "can have a body in an interface only if it is `final` or `static`",
                ),
                (
                    !(func.has_body
                        || syntax.contracts.is_empty()
                        || in_interface
                        || func.has(Storage::ABSTRACT)
                        || func.this_aggregate().is_some_and(|class| class.has(Storage::ABSTRACT))),
                    "contract-without-body",
                    "can have contracts without a body only if it is abstract",
                ),
                (
                    written.contains(Written::PROPERTY)
                        && signature.params.len() > 2
                        && signature.variadic == Variadic::None,
                    "bad-property",
                    "is a property, so it takes at most two parameters",
                ),
                (
                    !signature.returns_ref() && is_opaque(signature.result),
                    "opaque-by-value",
                    "cannot return an opaque type by value",
                ),
                (
                    signature.result.as_class().is_some_and(|class| class.has(Storage::SCOPE))
                        && func.kind == FuncKind::Plain,
                    "scope-class",
                    "cannot return a `scope` class",
                ),
                (
                    signature.is_d_variadic() && func.has_body && self.m.options.better_c,
                    "needs-runtime",
                    "takes D-style variadic arguments, which `-betterC` leaves out",
                ),
            ],
        )?;
        let is_reserved = self.has_core_attribute(func.into(), "mustuse")?;
        self.enforce(
            func.into(),
            &[(is_reserved, misplaced, "is a function, and `@mustuse` is for structs and unions")],
        )
    }

    fn check_special_function(&mut self, func: Func, syntax: &ast::Function) -> Checked<()> {
        use FuncKind::*;
        let (signature, owner) = (func.signature(), func.parent.map(lexical_owner));
        let kind = owner.and_then(Symbol::as_aggregate).map(|aggregate| aggregate.kind);
        let is_startup = matches!(
            func.kind,
            StaticConstructor | StaticDestructor | SharedStaticConstructor | SharedStaticDestructor
        );
        let needs_no_argument = func.kind == Constructor
            && matches!(kind, Some(AggregateKind::Struct | AggregateKind::Union))
            && syntax.signature.params.iter().all(|param| param.default.is_some());
        let is_default =
            needs_no_argument && syntax.signature.params.is_empty() && signature.variadic == Variadic::None;
        self.deprecate(
            func.into(),
            &[
                (
                    func.kind == Postblit
                        && !syntax.signature.attrs.storage.is_empty()
                        && (syntax.prefix | syntax.signature.attrs.storage).intersects(Written::QUALIFIERS),
                    "qualified-postblit",
                    "is a postblit, which should have no qualifier",
                ),
                (
                    is_startup && self.func_state(func).origin.attrs.rest.linkage != Linkage::D,
                    "misplaced-attribute",
                    "has D linkage, whatever is written",
                ),
            ],
        );
        self.enforce(
            func.into(),
            &[
                (
                    (is_startup || func.kind == Unittest)
                        && matches!(owner, Some(Symbol::Func(_)))
                        && func.instance().is_none(),
                    "misplaced-declaration",
                    "cannot be declared in a function",
                ),
                (
                    kind == Some(AggregateKind::Union)
                        && matches!(func.kind, Destructor | Postblit | Invariant)
                        && !func.has(Storage::DISABLE),
                    "misplaced-declaration",
                    "cannot be declared in a union",
                ),
                (
                    func.kind == Postblit && matches!(kind, Some(AggregateKind::Class | AggregateKind::Interface)),
                    "misplaced-declaration",
                    "can only be declared in a struct",
                ),
                (
                    is_default && (func.has_body || !func.has(Storage::DISABLE)),
                    "struct-default-constructor",
                    "has no parameters, which in a struct is allowed only as `@disable this();`",
                ),
                (
                    needs_no_argument && !syntax.signature.params.is_empty() && func.instance().is_none(),
                    "struct-default-constructor",
                    "has defaults for all its parameters, but a struct has no default constructor",
                ),
            ],
        )
    }

    fn check_parameters(&mut self, func: Func, syntax: &ast::Function) -> Checked<()> {
        let is_template = func.instance().is_some();
        let has_bad_auto = |param: &ast::Parameter| {
            param.attrs.storage.contains(Written::AUTO) && !(is_template && param.attrs.storage.contains(Written::REF))
        };
        let any_written = |test: &dyn Fn(&ast::Parameter) -> bool| syntax.signature.params.iter().any(test);
        let bad = "bad-parameter";
        self.enforce(
            func.into(),
            &[
                (
                    any_written(&has_bad_auto),
                    bad,
                    "has an `auto` parameter, which is allowed only as `auto ref` in a template",
                ),
                (
                    any_written(&|param| param.attrs.storage.contains(Written::FINAL)),
                    bad,
                    "has a `final` parameter; did you mean `const`?",
                ),
            ],
        )?;
        let scope = self.func_state(func).origin.scope.with(ScopeFlags::UNEVALUATED);
        for param in func.signature().params {
            let is_out = param.storage.contains(Storage::OUT);
            let has_no_default =
                is_out && self.special_of(param.ty)?.is_some_and(|special| special.disables_default_construction);
            self.enforce(
                func.into(),
                &[
                    (
                        !param.is_reference() && is_opaque(param.ty),
                        "opaque-by-value",
                        "cannot take an opaque type by value",
                    ),
                    (is_out && !param.ty.is_mutable(), bad, "has an `out` parameter that cannot be modified"),
                    (has_no_default, bad, "has an `out` parameter whose type cannot be constructed by default"),
                    (is_out && param.ty.array_length() == Some(0), bad, "has an `out` parameter of no length"),
                ],
            )?;
            if param.default.is_some()
                && !is_template
                && self.func_state(func).sequence_lengths.get().is_empty()
                && !param.ty.has_inout()
            {
                let value = self.default_argument(scope, func.span, param)?;
                if param.is_reference()
                    && !param.storage.contains(Storage::IN)
                    && !self.m.options.previews.contains(Previews::RVALUE_REF_PARAM)
                    && value.ty.aggregate().is_none()
                    && param.ty.array_length().is_none()
                {
                    self.bind_reference(scope, value, param.ty)?;
                }
            }
        }
        Ok(())
    }

    fn check_overriding(&mut self, func: Func, syntax: &ast::Function) -> Checked<()> {
        let Some(class) = func.this_aggregate().filter(|&class| func.parent.map(past_mixins) == Some(class.into()))
        else {
            return Ok(());
        };
        let overridden = self.overridden_functions(func)?;
        let inherited =
            overridden.iter().copied().find(|other| other.this_aggregate().is_some_and(|base| !base.is_interface()));
        // Of two overloads that fit, the one that says `override` is meant.
        let takes_slot = inherited.is_some_and(|other| {
            other.signature().this == func.signature().this
                && other.signature().params == func.signature().params
                && !other.has(Storage::FUTURE)
        });
        let has_precondition =
            |syntax: &ast::Function| syntax.contracts.iter().any(|contract| contract.kind == ast::ContractKind::In);
        let accepts_all = inherited
            .and_then(|other| self.func_state(other).syntax)
            .is_some_and(|other| other.body.is_some() && !has_precondition(other));
        let is_hidden = matches!(func.visibility.get(), Visibility::Private | Visibility::Package(_));
        let hides_final = !is_hidden && func.parent == Some(class.into()) && self.hides_final_method(class, func)?;
        self.deprecate(
            func.into(),
            &[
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
                    takes_slot && !is_hidden && !func.has(Storage::OVERRIDE) && func.parent == Some(class.into()),
                    "missing-override",
                    "overrides a method, so it must say `override`",
                ),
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
}
