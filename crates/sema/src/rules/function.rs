//! Rules for functions: their attributes, their parameters, and how they override.

use ast::StorageClasses as Written;

use crate::decl::{lexical_owner, past_mixins};
use crate::prelude::*;

pub(super) fn is_opaque(ty: Type) -> bool {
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
                (
                    func.this_aggregate().is_some()
                        && func.extras().crt_constructor.or(func.extras().crt_destructor).is_some(),
                    "bad-pragma",
                    "runs at start-up or at exit, so it must be `static`",
                ),
                (
                    func.has_body
                        && func.linkage.get() != Linkage::D
                        && func.local_number.get() > 0
                        && func.kind == FuncKind::Plain
                        && matches!(func.parent, Some(Symbol::Func(_))),
                    "duplicate-declaration",
                    "is defined twice in this function, and has one name for the linker",
                ),
                (
                    !has_type && !func.has_body && func.kind == FuncKind::Plain,
                    "cannot-infer",
                    "needs a body or a return type",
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
        let is_standalone = self.has_core_attribute(func.into(), "standalone")?;
        self.enforce(
            func.into(),
            &[
                (is_reserved, misplaced, "is a function, and `@mustuse` is for structs and unions"),
                (
                    is_standalone && func.kind != FuncKind::SharedStaticConstructor,
                    misplaced,
                    "is no `shared static this`, so it cannot be `@standalone`",
                ),
                (
                    is_standalone && !func.has(Storage::SYSTEM | Storage::TRUSTED),
                    misplaced,
                    "is `@standalone`, so it must say `@system` or `@trusted`",
                ),
            ],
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
                    (is_startup || matches!(func.kind, Unittest | Constructor | Destructor | Postblit | Invariant))
                        && matches!(func.parent.map(past_mixins), Some(Symbol::Func(_))),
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
                    kind == Some(AggregateKind::Interface) && matches!(func.kind, Constructor | Destructor | Invariant),
                    "misplaced-declaration",
                    "cannot be declared in an interface",
                ),
                (
                    func.linkage.get() == Linkage::C
                        && func.name.as_str() == "main"
                        && matches!(owner, Some(Symbol::Module(_)))
                        && func.instance().is_none()
                        && !(signature.result.is(Basic::Int)
                            || signature.result.is_void()
                            || signature.result.is_noreturn()
                            || signature.result.kind == TypeKind::Inferred),
                    "bad-main",
                    "returns `int`, `void` or `noreturn`",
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
                    any_written(&|param| param.attrs.storage.contains(Written::IN | Written::LAZY)),
                    bad,
                    "has a parameter that is both `in` and `lazy`",
                ),
                (
                    any_written(&|param| param.attrs.storage.contains(Written::FINAL)),
                    bad,
                    "has a `final` parameter; did you mean `const`?",
                ),
            ],
        )?;
        let signature = func.signature();
        let takes_in = signature.params.iter().any(|param| param.storage.contains(Storage::IN))
            && !matches!(signature.linkage, Linkage::D | Linkage::Cpp);
        let in_rule = [(takes_in, bad, "has an `in` parameter, which is only for D and C++ linkage")];
        if self.m.options.previews.contains(Previews::IN) {
            self.enforce(func.into(), &in_rule)?;
        } else {
            self.deprecate(func.into(), &in_rule);
        }
        let returns_packed = signature.variadic == Variadic::Typesafe
            && signature
                .params
                .last()
                .is_some_and(|last| last.storage.contains(Storage::RETURN) && last.ty.array_length().is_none());
        let is_foreign = |param: &Param| {
            param.ty.as_class().is_some() && param.ty.qualifiers.intersects(Qualifiers::IMMUTABLE | Qualifiers::SHARED)
        };
        self.enforce(
            func.into(),
            &[
                (
                    returns_packed,
                    bad,
                    "has a variadic parameter, which lives on the caller's stack and cannot be `return`",
                ),
                (
                    signature.linkage == Linkage::Cpp && signature.params.iter().any(is_foreign),
                    "no-cpp-mangling",
                    "takes an `immutable` or `shared` class, which C++ cannot",
                ),
            ],
        )?;
        let scope = self.func_state(func).origin.excusing_deprecated().with(ScopeFlags::UNEVALUATED);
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
            // A function template's defaults may be meant for only some of its instances.
            let is_helper = matches!(func.parent, Some(Symbol::Instance(instance)) if instance.name != func.name);
            if param.default.is_some()
                && (!is_template || is_helper)
                && (!is_template || self.func_state(func).sequence_lengths.get().is_empty())
                && !param.ty.has_inout()
            {
                let value = self.default_argument(scope, func.span, param)?;
                if param.is_reference()
                    && !param.storage.contains(Storage::IN)
                    && !self.m.options.previews.contains(Previews::RVALUE_REF_PARAM)
                    && value.ty.aggregate().is_none()
                    && self.func_state(func).sequence_lengths.get().is_empty()
                    && param.ty.array_length().is_none()
                {
                    self.bind_reference(scope, value, param.ty)?;
                }
            }
        }
        Ok(())
    }
}
