//! Functions: their context, their type and their body.

use ast::StorageClasses as Written;

use super::generated::Generated;
use super::{lexical_owner, past_mixins};
use crate::prelude::*;

fn kind_of(kind: ast::FunctionKind) -> FuncKind {
    use ast::FunctionKind as Syntax;
    match kind {
        Syntax::Plain => FuncKind::Plain,
        Syntax::Constructor => FuncKind::Constructor,
        Syntax::Postblit => FuncKind::Postblit,
        Syntax::Destructor => FuncKind::Destructor,
        Syntax::StaticConstructor => FuncKind::StaticConstructor,
        Syntax::StaticDestructor => FuncKind::StaticDestructor,
        Syntax::SharedStaticConstructor => FuncKind::SharedStaticConstructor,
        Syntax::SharedStaticDestructor => FuncKind::SharedStaticDestructor,
        Syntax::Invariant => FuncKind::Invariant,
        Syntax::Unittest => FuncKind::Unittest,
        Syntax::Lambda | Syntax::FunctionLiteral | Syntax::DelegateLiteral => FuncKind::Literal,
    }
}

fn context_of(func: Func, syntax: ast::FunctionKind) -> Context {
    let (lexical, owner) = (func.parent.map(lexical_owner), func.owner());
    let is_static = func.has(Storage::STATIC);
    match (syntax, lexical, owner) {
        (ast::FunctionKind::FunctionLiteral, ..) => Context::None,
        (ast::FunctionKind::Lambda | ast::FunctionKind::DelegateLiteral, _, Some(Symbol::Func(outer))) => {
            Context::Frame(outer)
        }
        (ast::FunctionKind::DelegateLiteral, ..) => Context::Unused,
        (ast::FunctionKind::Lambda, ..) => Context::None,
        (_, Some(Symbol::Aggregate(aggregate)), _) if !is_static => Context::This(aggregate),
        (_, Some(Symbol::Func(_)), _) if func.linkage.get() != Linkage::D => Context::None,
        // An instance with a local argument needs that frame, whatever its template says.
        (_, _, Some(Symbol::Func(outer))) if !is_static || owner != lexical => Context::Frame(outer),
        (_, _, Some(Symbol::Aggregate(aggregate))) if !is_static => Context::This(aggregate),
        _ => Context::None,
    }
}

impl Sema {
    pub(crate) fn new_declared_function(&mut self, outer: Origin, syntax: &'static ast::Function) -> Func {
        let origin = Origin { attrs: outer.attrs.and(self.m, syntax.signature.attrs), ..outer };
        let (kind, parent) = (kind_of(syntax.kind), origin.scope.owner);
        let is_special = !matches!(
            kind,
            FuncKind::Plain
                | FuncKind::Constructor
                | FuncKind::Postblit
                | FuncKind::Destructor
                | FuncKind::Invariant
                | FuncKind::Literal
        );
        let name = match (kind, parent) {
            (FuncKind::Literal, Symbol::Instance(instance))
                if instance.template.is_literal && origin.scope.members().is_some() =>
            {
                instance.name
            }
            (FuncKind::Invariant, _) => {
                let count = self.count_name(past_mixins(parent), syntax.name);
                self.name(&format!("{}{count}", syntax.name))
            }
            _ if is_special || kind == FuncKind::Literal => self.positional_name(parent, syntax.name, syntax.span),
            _ => syntax.name,
        };
        let head = self.new_head(origin.scope, origin.attrs, name, syntax.span);
        if is_special {
            head.add_storage(Storage::STATIC);
            head.linkage.set(Linkage::D);
        }
        if matches!(kind, FuncKind::Destructor | FuncKind::Postblit | FuncKind::Invariant) {
            // A `static:` before them does not reach these.
            head.storage.set(head.storage.get() - Storage::STATIC);
        }
        let func = Func::new(self.m, head, kind, syntax.body.is_some());
        func.context.set(if is_special { Context::None } else { context_of(func, syntax.kind) });
        self.attach_function(func, origin, Some(syntax), None);
        func
    }

    pub(crate) fn attach_function(
        &mut self,
        func: Func,
        origin: Origin,
        syntax: Option<&'static ast::Function>,
        generated: Option<Generated>,
    ) -> &'static FuncState {
        let state = self.m.alloc(FuncState {
            origin,
            syntax,
            generated,
            signature: Facet::default(),
            sequence_lengths: Cell::default(),
            body: Facet::default(),
            attributes_known: Cell::default(),
            promises: Facet::default(),
            violated: Cell::default(),
            this: Cell::default(),
            expected_result: Cell::default(),
            returned: RefCell::default(),
            delegations: RefCell::default(),
            initialized_fields: RefCell::default(),
            nesting: Default::default(),
        });
        self.set_state(func, State::Func(state));
        state
    }

    /// A function with no source. Its body comes from `define_body`.
    pub(crate) fn new_function(
        &mut self,
        scope: Scope,
        span: Span,
        name: Name,
        kind: FuncKind,
        signature: Signature,
        context: Context,
    ) -> Func {
        self.generate_function(scope, span, name, kind, signature, context, Generated::Given)
    }

    #[expect(clippy::too_many_arguments, reason = "each is a separate fact about the function")]
    pub(crate) fn generate_function(
        &mut self,
        scope: Scope,
        span: Span,
        name: Name,
        kind: FuncKind,
        signature: Signature,
        context: Context,
        generated: Generated,
    ) -> Func {
        let func = Func::new(self.m, Head::new(self.m, name, span, Some(scope.owner)), kind, true);
        func.linkage.set(signature.linkage);
        func.context.set(context);
        func.ty.set(Some(self.m.function_type(signature)));
        self.attach_function(func, Origin { scope, attrs: Attrs::NONE }, None, Some(generated)).signature.set(());
        func
    }

    pub(crate) fn define_body(&mut self, func: Func, body: Body) {
        self.func_state(func).body.set(Some(self.m.alloc(body)));
    }

    pub(crate) fn is_literal(&self, func: Func) -> bool {
        func.kind == FuncKind::Literal
    }

    /// The signature as it is written: its result may not be known yet.
    #[inline]
    pub(crate) fn declared_signature(&mut self, func: Func) -> Checked<&'static Signature> {
        let state = self.func_state(func);
        self.compute(&state.signature, func, "signature", |sema| sema.resolve_function_signature(func, state))?;
        Ok(func.signature())
    }

    /// The type with its result, and perhaps without the attributes that will be inferred.
    pub(crate) fn signature_type(&mut self, func: Func) -> Checked<Type> {
        let signature = self.declared_signature(func)?;
        let state = self.func_state(func);
        let is_inferred = matches!(signature.result.kind, TypeKind::Inferred);
        let infers_result = state.syntax.is_some_and(|syntax| syntax.signature.return_type.is_none())
            && matches!(func.kind, FuncKind::Plain | FuncKind::Literal);
        let infers_ref = func.has(Storage::AUTO) && func.has(Storage::REF);
        // Once a `return` has said, a function may call itself.
        if is_inferred || (infers_result || infers_ref) && !state.body.is_running() {
            self.function_body(func)?;
            if matches!(func.signature().result.kind, TypeKind::Inferred) {
                fail!(self, func.span, "cannot-infer", "`{}` needs a body or a return type", func.name);
            }
        }
        Ok(func.ty())
    }

    pub(crate) fn set_result(&mut self, func: Func, result: Type, is_ref: bool) {
        let mut signature = Signature { result, ..*func.signature() };
        signature.attributes.set(Storage::REF, is_ref && !result.is_void());
        func.ty.set(Some(self.m.function_type(signature)));
    }

    pub(crate) fn function_body(&mut self, func: Func) -> Checked<Option<&'static Body>> {
        self.declared_signature(func)?;
        if !func.has_body {
            return Ok(None);
        }
        let state = self.func_state(func);
        self.compute(&state.body, func, "body", |sema| match state.generated {
            Some(generated) => sema.generate_body(func, generated).map(Some),
            None if state.origin.scope.module.is_c.get() => sema.c_body(func).map(Some),
            None => {
                let mark = sema.pending.len();
                let body = sema.check_body(func)?;
                if state.syntax.is_some_and(|syntax| syntax.kind == ast::FunctionKind::Lambda) {
                    sema.settle_literal_context(func, mark)?;
                }
                Ok(body)
            }
        })
    }

    /// A literal with neither keyword is a delegate only if it uses the frame around it, perhaps through an instance.
    fn settle_literal_context(&mut self, func: Func, mark: usize) -> Checked<()> {
        if matches!(func.context.get(), Context::Frame(_)) {
            let nesting = &self.func_state(func).nesting;
            if !nesting.uses_context.get() && nesting.has_instances.get() {
                let needs = self.pending[mark..].to_vec();
                self.verify_pending(mark)?;
                self.pending.extend(needs);
            }
            if !nesting.uses_context.get() {
                func.context.set(Context::None);
            }
        }
        Ok(())
    }

    pub(crate) fn verify_function(&mut self, func: Func) -> Checked<()> {
        let state = self.func_state(func);
        if state.body.is_running() || state.signature.is_running() || state.promises.is_running() {
            return Ok(());
        }
        let mark = self.pending.len();
        self.function_body(func)?;
        // Inferring from the top lets code that calls back into this function rely on what it promises.
        if !Symbol::from(func).module().is_runtime.get()
            && func.instance().is_some()
            && func.signature().attributes.intersects(martite_model::Storage::INFERABLE)
        {
            self.complete_function_type(func)?;
        }
        let needs = self.verify_pending(mark);
        if state.promises.is_running() || needs.is_err() && self.is_speculating() {
            return needs;
        }
        needs.and(self.compute(&state.promises, func, "attributes", |sema| sema.check_promises(func)))
    }

    /// Checks that `scope` may call `func` or take its address, and gives its type.
    pub(crate) fn use_function(&mut self, scope: Scope, span: Span, func: Func) -> Checked<Type> {
        self.check_usable(scope, span, func.into())?;
        if let Some(Symbol::Instance(instance)) = func.parent
            && instance.template.has(Storage::DEPRECATED)
        {
            self.check_usable(scope, span, instance.template.into())?;
        }
        let ty = self.signature_type(func)?;
        if (func.has_body || !Symbol::from(func).module().is_runtime.get())
            && (func.instance().is_some()
                || func.kind == FuncKind::Generated
                || (self.is_literal(func) || Symbol::from(func).module().is_runtime.get())
                    && func.ancestors().any(|outer| matches!(outer, Symbol::Func(_))))
        {
            self.pending.push(Need::Body(func));
            if let Some(Symbol::Instance(instance)) = func.parent {
                self.need_instance(instance);
            }
        }
        if let Context::Frame(outer) = func.context.get() {
            self.use_nested_function(scope, span, func, outer)?;
        }
        Ok(ty)
    }

    /// Whether it has, or overrides something that has, a slot in a vtable.
    pub(crate) fn is_virtual(&self, func: Func) -> bool {
        let Some(class) = func.this_aggregate().filter(|aggregate| aggregate.is_reference()) else { return false };
        func.kind == FuncKind::Plain
            && func.parent.map(past_mixins) == Some(class.into())
            && !matches!(func.visibility.get(), Visibility::Private | Visibility::Package(_))
            && (!(func.has(Storage::FINAL) || class.has(Storage::FINAL)) || func.has(Storage::OVERRIDE))
    }

    pub(crate) fn declare_this(&mut self, scope: Scope, func: Func) -> Option<Var> {
        let state = self.func_state(func);
        if state.this.get().is_none() {
            let aggregate = func.this_aggregate()?;
            let ty = self.m.qualify(aggregate.ty(), func.signature().this);
            let this = Var::new(
                self.m,
                Head::new(self.m, self.names.this, func.span, Some(scope.owner)),
                VarKind::Parameter,
                Some(ty),
            );
            this.mark(VarFlags::THIS);
            if !aggregate.is_reference() {
                this.add_storage(Storage::REF);
            }
            state.this.set(Some(this));
        }
        state.this.get()
    }

    /// Makes the parameters variables of `scope`.
    pub(crate) fn declare_parameters(&mut self, scope: Scope, func: Func) -> Checked<&'static [Var]> {
        let (state, mut params) = (self.func_state(func), func.signature().params);
        let mut vars = Vec::with_capacity(params.len());
        let Some(syntax) = state.syntax else {
            vars.extend(
                (0..)
                    .zip(params)
                    .map(|(index, param)| self.parameter_variable(scope, func.span, index, param.name, param)),
            );
            return Ok(self.m.slice(&vars));
        };
        for (index, written) in syntax.signature.params.iter().enumerate() {
            let length = state.sequence_lengths.get().get(index).copied().flatten();
            let (own, rest) = params.split_at(length.map_or(1, |length| length as usize));
            params = rest;
            let entity = self.parameter_entity(scope, written, own, length.is_some(), &mut vars);
            if let Some(name) = written.name {
                if scope.table.borrow().get(self.m, name).is_some() {
                    fail!(self, written.span, "duplicate-declaration", "two parameters are named `{name}`");
                }
                scope.bind(name, entity);
            } else if let Entity::Sequence(elements) = entity {
                // Another function's parameters bring their names.
                own.iter()
                    .zip(elements)
                    .filter_map(|(param, &element)| Some((param.name?, element)))
                    .for_each(|(name, element)| scope.bind(name, element));
            } else if let Entity::Symbol(symbol) = entity {
                scope.bind(symbol.name, entity);
            }
        }
        Ok(self.m.slice(&vars))
    }

    pub(super) fn parameter_entity(
        &mut self,
        scope: Scope,
        written: &ast::Parameter,
        params: &[Param],
        is_sequence: bool,
        vars: &mut Vec<Var>,
    ) -> Entity {
        let start = vars.len();
        for param in params {
            let var =
                self.parameter_variable(scope, written.span, vars.len(), written.name.filter(|_| !is_sequence), param);
            if written.attrs.storage.contains(Written::AUTO | Written::REF) {
                var.mark(VarFlags::AUTO_REF);
            }
            vars.push(var);
        }
        let mut entities = vars[start..].iter().map(|&var| Entity::Symbol(var.into()));
        if is_sequence {
            Entity::Sequence(self.m.collect(entities))
        } else {
            entities.next().expect("it has one variable")
        }
    }

    fn parameter_variable(&mut self, scope: Scope, span: Span, index: usize, name: Option<Name>, param: &Param) -> Var {
        let name = name.unwrap_or_else(|| self.name(&format!("__param_{index}")));
        let var =
            Var::new(self.m, Head::new(self.m, name, span, Some(scope.owner)), VarKind::Parameter, Some(param.ty));
        var.storage.set(param.storage);
        if let Some(key) = param.attributes {
            self.attach_variable(var, Origin { scope, attrs: Attrs::NONE }, VarSyntax::Parameter(key));
        }
        var
    }
}
