//! From written parameters and attributes to a function's type.

use ast::StorageClasses as Written;

use crate::prelude::*;
use crate::scope::ParameterNames;

/// Where a parameter with a default argument or with attributes is written.
#[derive(Clone, Copy)]
pub(crate) struct ParameterOrigin {
    scope: Scope,
    syntax: &'static ast::Parameter,
    /// Its place in the sequence that the written parameter stands for.
    element: Option<u32>,
}

/// What the declaration around a signature contributes to it.
#[derive(Clone, Copy)]
pub(crate) struct SignatureContext {
    pub linkage: Linkage,
    pub storage: Written,
    pub by_reference: u64,
    pub this: Option<Type>,
}

pub(crate) struct ResolvedSignature {
    pub signature: Signature,
    pub sequence_lengths: SmallVec<[Option<u32>; 8]>,
}

impl Sema {
    pub(super) fn resolve_function_signature(&mut self, func: Func, state: &'static FuncState) -> Checked<()> {
        // A generated function has its signature from the start.
        let Some(syntax) = state.syntax else { return self.c_signature(func) };
        let Origin { scope, attrs } = state.origin;
        let aggregate = func.this_aggregate();
        let mut qualifiers = match func.context.get() {
            Context::This(aggregate) => qualifiers_of(attrs.storage).with(self.declared_type(aggregate).qualifiers),
            Context::None => Qualifiers::MUTABLE,
            _ => qualifiers_of(syntax.signature.attrs.storage),
        };
        if func.kind == FuncKind::Invariant {
            qualifiers = qualifiers.with(Qualifiers::CONST);
        }
        if attrs.has(Written::SYNCHRONIZED) && aggregate.is_some() {
            qualifiers = qualifiers.with(Qualifiers::SHARED);
        }
        if aggregate.is_some() && matches!(func.kind, FuncKind::Plain | FuncKind::Constructor) {
            qualifiers = qualifiers.with(self.deduced_this_qualifiers(func));
        }
        let this = aggregate.map(|aggregate| self.m.qualify(aggregate.ty(), qualifiers));
        let by_reference = match func.parent {
            Some(Symbol::Instance(instance)) if instance.name == func.name => {
                self.instance_state(instance).by_reference
            }
            _ => 0,
        };
        // The qualifiers of `this` apply in the body, not in the signature.
        let context = SignatureContext {
            linkage: func.linkage.get(),
            storage: attrs.storage,
            by_reference,
            this: aggregate.map(Aggregate::ty),
        };
        let ResolvedSignature { mut signature, sequence_lengths } = self.resolve_signature(
            Origin { scope: scope.without(ScopeFlags::all()), attrs }.excusing_deprecated(),
            &syntax.signature,
            context,
        )?;
        signature.this = qualifiers;
        match (func.kind, this) {
            (FuncKind::Plain | FuncKind::Literal, _) => {}
            (FuncKind::Constructor, Some(this)) => {
                signature.result = this;
                signature.attributes.set(Storage::REF, this.as_struct().is_some());
            }
            (FuncKind::Constructor | FuncKind::Destructor | FuncKind::Postblit | FuncKind::Invariant, None) => {
                fail!(self, func.span, "misplaced-declaration", "this can only be a member of a struct or a class");
            }
            _ => {
                signature.result = self.m.void();
                signature.attributes -= Storage::REF | Storage::PROPERTY;
            }
        }
        if func.kind == FuncKind::Destructor && aggregate.is_some_and(Aggregate::is_reference) {
            signature.attributes |= Storage::SCOPE;
        }
        if func.context.get() == Context::None {
            signature.attributes -= Storage::ESCAPE;
        }
        if self.is_nested_in_pure(func) {
            signature.attributes |= Storage::PURE;
        }
        if sequence_lengths.iter().any(Option::is_some) {
            state.sequence_lengths.set(self.m.slice(&sequence_lengths));
        }
        func.ty.set(Some(self.m.function_type(signature)));
        if aggregate.is_some_and(Aggregate::is_reference) && func.kind == FuncKind::Plain {
            self.inherit_attributes(func)?;
        }
        self.apply_extras(func.into(), state.origin)
    }

    pub(crate) fn resolve_signature(
        &mut self,
        outer: Scope,
        syntax: &'static ast::Signature,
        context: SignatureContext,
    ) -> Checked<ResolvedSignature> {
        let SignatureContext { linkage, by_reference, this, .. } = context;
        let is_closed = |ty: &ast::Type| matches!(ty.kind, ast::TypeKind::Basic(_));
        let needs_names =
            !(syntax.params.iter().all(|param| param.ty.is_none_or(is_closed) && param.default.is_none())
                && syntax.return_type.is_none_or(is_closed));
        let scope = if needs_names {
            self.parameter_scope(outer, ParameterNames { params: syntax.params, by_reference, this })
        } else {
            outer
        };
        let mut params = SmallVec::<[Param; 8]>::new();
        let mut sequence_lengths = SmallVec::new();
        for (index, written) in syntax.params.iter().enumerate() {
            self.set_visible_parameters(scope, needs_names, index);
            sequence_lengths.push(self.resolve_parameter(scope, written, linkage, by_reference, &mut params)?);
        }
        self.set_visible_parameters(scope, needs_names, syntax.params.len());
        let result = match syntax.return_type {
            Some(ty) => {
                // A result's type sees none of the parameters.
                let scope = if needs_names && this.is_some() {
                    self.parameter_scope(outer, ParameterNames { params: &[], by_reference, this })
                } else {
                    outer
                };
                let ty = self.without_lost_qualifiers(scope, ty);
                self.resolve_linked_type(scope, ty, linkage)?
            }
            None => self.m.plain(TypeKind::Inferred),
        };
        if let Some(written) =
            syntax.return_type.filter(|_| result.is_function() || matches!(result.kind, TypeKind::Tuple(_)))
        {
            fail!(self, written.span, "bad-result-type", "a function cannot return `{result}`");
        }
        let variadic = match syntax.variadic {
            ast::Variadic::None => Variadic::None,
            ast::Variadic::Untyped(_) => Variadic::Untyped,
            ast::Variadic::Typesafe => Variadic::Typesafe,
        };
        let storage = context.storage | syntax.attrs.storage;
        let mut attributes = storage_of(storage) & Storage::FUNCTION_TYPE;
        if syntax.attrs.storage.intersects(Written::SAFETY) {
            attributes = (attributes - Storage::SAFETY)
                | (storage_of(syntax.attrs.storage) & (Storage::SAFE | Storage::TRUSTED));
        }
        if !attributes.intersects(Storage::SAFETY) && storage.contains(Written::SYSTEM) {
            attributes |= Storage::SYSTEM;
        }
        if matches!(syntax.variadic, ast::Variadic::Untyped(rest) if rest.contains(Written::SCOPE)) {
            attributes |= Storage::SCOPE_REST;
        }
        if result.is_void() {
            attributes -= Storage::REF;
        }
        let signature = Signature {
            params: self.m.slice(&params),
            variadic,
            result,
            linkage,
            attributes,
            this: qualifiers_of(syntax.attrs.storage),
        };
        Ok(ResolvedSignature { signature, sequence_lengths })
    }

    pub(crate) fn parameter_scope(&mut self, outer: Scope, names: ParameterNames) -> Scope {
        let visible = Cell::new(names.params.len());
        outer.child(self.m, ScopeKind::Parameters(self.m.alloc((names, visible))))
    }

    /// A parameter's type sees only the parameters before it.
    fn set_visible_parameters(&self, scope: Scope, is_own: bool, count: usize) {
        if let (true, ScopeKind::Parameters((_, visible))) = (is_own, scope.kind) {
            visible.set(count);
        }
    }

    /// Appends what `written` stands for, and gives how many that is if it is a sequence.
    fn resolve_parameter(
        &mut self,
        scope: Scope,
        written: &'static ast::Parameter,
        linkage: Linkage,
        by_reference: u64,
        params: &mut SmallVec<[Param; 8]>,
    ) -> Checked<Option<u32>> {
        let Some(ty) = written.ty else { fail!(self, written.span, "cannot-infer", "this parameter needs a type") };
        let ty = self.resolve_linked_type(scope, ty, linkage)?;
        let single = [Param { name: written.name, ..Param::of(ty, Storage::empty()) }];
        let (elements, length) = if let TypeKind::Tuple(elements) = ty.kind {
            (elements, Some(elements.len() as u32))
        } else {
            (&single[..], None)
        };
        let written_storage = written.attrs.storage;
        let mut qualifiers = qualifiers_of(written_storage);
        if written_storage.contains(Written::IN) {
            qualifiers = qualifiers.with(Qualifiers::CONST);
        }
        for (index, element) in (0..).zip(elements) {
            let mut param =
                Param { ty: self.m.qualify(element.ty, qualifiers), storage: element.written_storage(), ..*element };
            let passing = Storage::REF | Storage::OUT | Storage::LAZY;
            let (own, given) = (storage_of(written_storage) & passing, element.storage & passing);
            if !own.is_empty() && !given.is_empty() && own != given {
                fail!(
                    self,
                    written.span,
                    "bad-parameter",
                    "this parameter is passed in two ways: as written, and as its sequence says"
                );
            }
            param.storage |= storage_of(written_storage) & Storage::PARAMETER;
            if written_storage.contains(Written::AUTO | Written::REF) && by_reference >> params.len().min(63) & 1 == 0 {
                param.storage -= Storage::REF;
            }
            if param.ty.is_void() && !param.is_lazy() && !param.is_reference() || param.ty.is_function() {
                fail!(self, written.span, "bad-parameter-type", "a parameter cannot have the type `{}`", param.ty);
            }
            if param.storage.contains(Storage::IN)
                && self.m.options.previews.contains(Previews::IN)
                && (linkage == Linkage::Cpp || self.is_costly_to_copy(param.ty))
            {
                param.storage |= Storage::REF;
            }
            let has_attributes =
                written.attrs.list.iter().any(|attribute| matches!(attribute.kind, ast::AttributeKind::User(_)));
            if written.default.is_some() || has_attributes {
                let key = self.parameter_origins.len() as u32;
                self.parameter_origins.push(ParameterOrigin { scope, syntax: written, element: length.map(|_| index) });
                let default = |written| self.m.alloc(DefaultArgument { key, written, checked: Cell::new(None) });
                param.default = written.default.map(default).or(param.default);
                param.attributes = has_attributes.then_some(key).or(param.attributes);
            }
            params.push(param);
        }
        Ok(length)
    }

    /// The variable, or the sequence of them, that a parameter is in a signature or a constraint.
    pub(crate) fn named_parameter(
        &mut self,
        scope: Scope,
        (names, visible): &'static (ParameterNames, Cell<usize>),
        name: Name,
    ) -> Checked<Option<Entity>> {
        let Some(index) = names.params[..visible.get()].iter().position(|param| param.name == Some(name)) else {
            return Ok(scope.table.borrow().get(self.m, name));
        };
        if let Some(known) = scope.table.borrow().get(self.m, name) {
            return Ok(Some(known));
        }
        let before = visible.get();
        let (mut params, mut start, mut length) = (SmallVec::new(), 0, Ok(None));
        // Those before it say which bit of `by_reference` is its own.
        let first = if names.by_reference == 0 { index } else { 0 };
        for position in first..=index {
            visible.set(position);
            start = params.len();
            length = length.and_then(|_| {
                self.resolve_parameter(
                    scope.without(ScopeFlags::all()),
                    &names.params[position],
                    Linkage::D,
                    names.by_reference,
                    &mut params,
                )
            });
        }
        visible.set(before);
        let entity =
            self.parameter_entity(scope, &names.params[index], &params[start..], length?.is_some(), &mut Vec::new());
        scope.bind(name, entity);
        Ok(Some(entity))
    }

    pub(crate) fn default_argument(&mut self, caller: Scope, span: Span, param: &Param) -> Checked<Expr> {
        let &DefaultArgument { key, written, .. } = param.default.expect("the parameter has a default");
        let ParameterOrigin { scope, element, .. } = self.parameter_origins[key as usize];
        if self.open_defaults.contains(&key) {
            fail!(self, written.span, "circular-reference", "this default argument needs itself");
        }
        // Whether a default argument is safe and pure is the concern of the function that has it.
        let scope = scope.on_behalf_of(self.m, caller, span).with(ScopeFlags::DEBUG);
        self.open_defaults.push(key);
        let value = self.nested(span, |sema| sema.check_expr(scope, written));
        self.open_defaults.pop();
        let value = value?;
        let value = match (element, self.split_tuple(value)) {
            (Some(index), Some((None, values))) if (index as usize) < values.len() => values[index as usize],
            _ => value,
        };
        if matches!(value.kind, ExprKind::Call(_)) {
            self.default_arguments.insert(value.0);
        }
        let is_ready = param.is_reference()
            || param.is_lazy()
            || param.ty.has_inout()
            || self.expr_converts(scope, value, param.ty) != Match::None;
        if is_ready { Ok(value) } else { self.initialize(scope, value, param.ty) }
    }

    /// Checks the default arguments in a function type, so that it is printed with their values.
    pub(crate) fn prepare_spelling(&mut self, scope: Scope, ty: Type) {
        for param in ty.signature().map_or(&[][..], |signature| signature.params) {
            if let Some(default) =
                param.default.filter(|default| !matches!(default.written.kind, ast::ExprKind::Special(_)))
            {
                let (scope, mark) = (scope.with(ScopeFlags::UNEVALUATED), self.pending.len());
                default.checked.set(self.attempt(|sema| {
                    let value = sema.default_argument(scope, default.written.span, param)?;
                    sema.convert(scope, value, param.ty)
                }));
                self.pending.truncate(mark);
            }
        }
    }

    pub(crate) fn parameter_attributes(&mut self, key: u32) -> Checked<&'static [Entity]> {
        let ParameterOrigin { scope, syntax, .. } = self.parameter_origins[key as usize];
        let entities = self.resolve_entities(scope, Attrs::NONE.and(self.m, syntax.attrs).rest.user)?;
        Ok(self.m.slice(&entities))
    }

    /// What `-preview=in` passes by reference.
    fn is_costly_to_copy(&mut self, ty: Type) -> bool {
        let limit = 2 * u64::from(self.m.options.target.pointer_size);
        ty.innermost().as_struct().is_some_and(|inner| self.attempt(|sema| sema.is_plain_struct(inner)) != Some(true))
            || self.known_size(ty).is_some_and(|size| size > limit)
    }

    /// What is nested in a function that is written `pure` is `pure` too, unless it is part of a template.
    fn is_nested_in_pure(&self, func: Func) -> bool {
        let is_static = |owner: Symbol| owner.as_aggregate().is_some() && owner.has(Storage::STATIC);
        let mut around = func.ancestors().take_while(|&owner| !is_static(owner)).filter_map(Symbol::as_func);
        let state = self.func_state(func);
        // It may yet become a function pointer, which is nested in nothing.
        let is_undecided = state.syntax.is_some_and(|syntax| syntax.kind == ast::FunctionKind::Lambda)
            && !state.origin.scope.is(ScopeFlags::COMPILES);
        func.context.get() != Context::None
            && !is_undecided
            && func.instance().is_none()
            && !self.func_state(func).origin.scope.is(ScopeFlags::DEBUG)
            && around.find(|&outer| self.func_state(outer).syntax.is_some()).is_some_and(|outer| {
                outer.ty.get().is_some()
                    && (outer.signature().attributes - outer.inferred.get()).contains(Storage::PURE)
            })
    }

    /// A method template with a `this T` parameter has the qualifiers of the object that it is called on.
    fn deduced_this_qualifiers(&self, method: Func) -> Qualifiers {
        let Some(instance) = self.instance_of(Entity::Symbol(method.into())) else { return Qualifiers::MUTABLE };
        let mut bound = self.template_state(instance.template).syntax.params.iter().zip(instance.arguments);
        let this = bound.find(|(param, _)| matches!(param.kind, ast::TemplateParameterKind::This));
        this.and_then(|(_, argument)| argument.as_type()).map_or(Qualifiers::MUTABLE, |ty| ty.qualifiers)
    }

    pub(crate) fn is_written_with(&self, func: Func, attribute: ast::StorageClasses) -> bool {
        let state = self.func_state(func);
        state
            .syntax
            .is_some_and(|syntax| (syntax.signature.attrs.storage | state.origin.attrs.storage).contains(attribute))
    }
}
