//! The checker as the later phases see it.

use crate::prelude::*;

impl Checker for Sema {
    fn model(&self) -> &'static Model {
        self.m
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.report_now(diagnostic)
    }

    fn blame_last(&mut self, span: Span) {
        self.blame(self.log.mark().saturating_sub(1), span);
    }

    fn root_modules(&self) -> Vec<Module> {
        self.modules.roots.clone()
    }

    fn module_contents(&mut self, module: Module) -> Checked<ModuleContents> {
        self.collect_contents(module)
    }

    fn body(&mut self, func: Func) -> Checked<Option<&'static Body>> {
        let body = self.function_body(func)?;
        self.settle_captures(func)?;
        Ok(body)
    }

    fn is_worth_inlining(&mut self, func: Func) -> bool {
        const LONGEST_TEXT: usize = 1200;
        let effects = martite_model::Storage::PURE | martite_model::Storage::NOTHROW | martite_model::Storage::NOGC;
        Symbol::from(func).module().is_runtime.get()
            && func.ty.get().is_some()
            && func.signature().attributes.contains(effects)
            && self.func_state(func).syntax.and_then(|syntax| syntax.body).is_some_and(|body| {
                let text = self.m.sources.text(body.span);
                text.len() <= LONGEST_TEXT
                    && !text.split("static ").skip(1).any(|rest| !rest.starts_with("if") && !rest.starts_with("assert"))
            })
            && self.attempt_fully(|sema| sema.function_body(func)).is_some()
    }

    fn function_type(&mut self, func: Func) -> Checked<Type> {
        self.complete_function_type(func)
    }

    fn frame(&mut self, func: Func) -> Checked<Frame> {
        self.function_frame(func)
    }

    fn first_use(&mut self, var: Var) -> Checked<FirstUse> {
        self.work_before_use(var)
    }

    fn variable_type(&mut self, var: Var) -> Checked<Type> {
        self.type_of_variable(var)
    }

    fn initial_value(&mut self, var: Var) -> Checked<Option<Expr>> {
        self.value_of_variable(var)
    }

    fn is_readable_at_compile_time(&mut self, var: Var) -> bool {
        self.has_fixed_initializer(var)
    }

    fn default_value(&mut self, ty: Type) -> Checked<Expr> {
        self.expanded_init(ty)
    }

    fn is_zero_initialized(&mut self, ty: Type) -> Checked<bool> {
        self.init_is_zero(ty)
    }

    fn field_defaults(&mut self, aggregate: Aggregate) -> Checked<&'static [Option<Expr>]> {
        self.defaults_of(aggregate)
    }

    fn size_of(&mut self, ty: Type) -> Checked<u64> {
        Ok(self.size_and_alignment(Span::NONE, ty)?.0)
    }

    fn align_of(&mut self, ty: Type) -> Checked<u32> {
        Ok(self.size_and_alignment(Span::NONE, ty)?.1)
    }

    fn has_pointers(&mut self, ty: Type) -> Checked<bool> {
        self.holds_pointers(ty)
    }

    fn layout(&mut self, aggregate: Aggregate) -> Checked<&'static Layout> {
        self.layout_of(aggregate)
    }

    fn class_shape(&mut self, class: Aggregate) -> Checked<&'static ClassShape> {
        self.shape_of(class)
    }

    fn interface_offset(&mut self, from: Aggregate, interface: Aggregate) -> Checked<Option<u64>> {
        self.offset_of_interface(from, interface)
    }

    fn returned_interface(&mut self, method: Func) -> Checked<Option<Aggregate>> {
        self.introduced_result(method)
    }

    fn destructor(&mut self, aggregate: Aggregate) -> Checked<Option<Func>> {
        let destructor = self.special_members(aggregate)?.destructor;
        self.typed(destructor)
    }

    fn copier(&mut self, from: Type, to: Type) -> Checked<Option<Copier>> {
        self.find_copier(Span::NONE, from, to)
    }

    fn is_plain_data(&mut self, aggregate: Aggregate) -> Checked<bool> {
        self.is_plain_struct(aggregate)
    }

    fn invariant(&mut self, aggregate: Aggregate) -> Checked<Option<Func>> {
        let invariant = self.special_members(aggregate)?.invariant;
        self.typed(invariant)
    }

    fn type_info_members(&mut self, aggregate: Aggregate) -> Checked<TypeInfoMembers> {
        self.type_info_of(aggregate).copied()
    }

    fn user_attributes(&mut self, symbol: Symbol) -> Checked<&'static [Entity]> {
        let values: Vec<Entity> = self.attributes_of(symbol)?.iter().map(|&entity| self.constant_for(entity)).collect();
        Ok(self.m.slice(&values))
    }

    fn extras(&mut self, symbol: Symbol) -> Checked<Extras> {
        if let Some(origin) = self.origin(symbol).filter(|_| symbol.extras.get().is_none()) {
            self.apply_extras(symbol, origin)?;
        }
        Ok(symbol.extras())
    }

    fn written_template(
        &mut self,
        instance: Instance,
        func: Func,
    ) -> (&'static [ast::TemplateParameter], Option<&'static ast::Signature>) {
        (
            self.template_state(instance.template).syntax.params,
            self.func_state(func).syntax.map(|syntax| &syntax.signature),
        )
    }

    fn runtime_declares(&mut self, name: &str) -> Checked<bool> {
        let (object, name) = (self.object_module(), self.name(name));
        let is_opaque = |found: &Entity| matches!(found, Entity::Symbol(Symbol::Aggregate(class)) if class.is_opaque);
        Ok(self.find_declared(object.into(), name)?.is_some_and(|found| !is_opaque(&found)))
    }

    fn runtime_class(&mut self, name: &str, span: Span) -> Checked<Aggregate> {
        self.object_class(name, span)
    }

    fn runtime_entity(&mut self, name: &str, template_arguments: &[Entity], span: Span) -> Checked<Entity> {
        let scope = self.object_scope()?;
        let operand = self.runtime_operand(span, name, Some(template_arguments).filter(|given| !given.is_empty()))?;
        let entity = self.to_entity(scope, span, operand)?;
        if let Entity::Symbol(Symbol::Func(func)) = entity {
            self.signature_type(func)?;
        }
        Ok(entity)
    }

    fn runtime_hook(
        &mut self,
        name: &str,
        template_arguments: &[Entity],
        arguments: &[Type],
        span: Span,
    ) -> Checked<Func> {
        self.resolve_hook(span, name, template_arguments, arguments)
    }
}

impl Sema {
    /// Makes sure that a function which is handed out has its type.
    pub(crate) fn typed(&mut self, func: Option<Func>) -> Checked<Option<Func>> {
        func.map(|func| self.signature_type(func)).transpose()?;
        Ok(func)
    }
}
