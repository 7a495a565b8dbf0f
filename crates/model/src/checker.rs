//! The two traits through which phases call back into one another.

use crate::{
    Aggregate, Body, Checked, ClassShape, Copier, Diagnostic, Entity, Expr, Frame, Func, Layout, Model, Module,
    ModuleContents, Reported, Span, Symbol, Type, TypeInfoMembers, Var,
};

/// Facts that are worked out on first use. Any call may check more code, and so evaluate more. An `Err` is reported.
pub trait Checker {
    fn model(&self) -> &'static Model;
    fn report(&mut self, diagnostic: Diagnostic) -> Reported;

    /// Says of the error that was last reported that the code at `span` led to it.
    fn blame_last(&mut self, span: Span);

    /// The modules to emit, in order.
    fn root_modules(&self) -> Vec<Module>;
    fn module_contents(&mut self, module: Module) -> Checked<ModuleContents>;

    /// `None` if the function is only declared.
    fn body(&mut self, func: Func) -> Checked<Option<&'static Body>>;
    /// Whether a function of the prebuilt runtime is short, has no effects and no state, and compiles here too.
    fn is_worth_inlining(&mut self, func: Func) -> bool;

    /// The type with its inferred attributes, as the symbol's name has it.
    fn function_type(&mut self, func: Func) -> Checked<Type>;
    /// For native code only: it checks everything nested in `func` that could still capture.
    fn frame(&mut self, func: Func) -> Checked<Frame>;

    fn variable_type(&mut self, var: Var) -> Checked<Type>;
    /// Of a thread-local variable.
    fn first_use(&mut self, var: Var) -> Checked<crate::FirstUse>;
    /// The constant that a global or a field starts with, or that an `enum` stands for. `None` for `= void`, and for
    /// an `extern` variable.
    fn initial_value(&mut self, var: Var) -> Checked<Option<Expr>>;
    /// Whether compile-time evaluation may read the global: it cannot change, and has an initialiser.
    fn is_readable_at_compile_time(&mut self, var: Var) -> bool;
    /// `T.init` as a constant that is not itself `Init`, though its parts may be.
    fn default_value(&mut self, ty: Type) -> Checked<Expr>;
    fn is_zero_initialized(&mut self, ty: Type) -> Checked<bool>;
    /// What a new instance holds, for each of the class's own [`Layout::fields`]; `None` leaves zeros.
    fn field_defaults(&mut self, aggregate: Aggregate) -> Checked<&'static [Option<Expr>]>;

    fn size_of(&mut self, ty: Type) -> Checked<u64>;
    fn align_of(&mut self, ty: Type) -> Checked<u32>;
    fn has_pointers(&mut self, ty: Type) -> Checked<bool>;
    fn layout(&mut self, aggregate: Aggregate) -> Checked<&'static Layout>;
    fn class_shape(&mut self, class: Aggregate) -> Checked<&'static ClassShape>;
    /// The offset of `interface`'s pointer in a class instance, or from the pointer of a derived interface.
    fn interface_offset(&mut self, from: Aggregate, interface: Aggregate) -> Checked<Option<u64>>;

    /// The interface as which a method gives its result, because it overrides one that returns that interface. The
    /// method converts what it returns, and its callers convert it back.
    fn returned_interface(&mut self, method: Func) -> Checked<Option<Aggregate>>;

    /// What ends the life of a struct, or of one class's own part: its destructor and those of its fields.
    fn destructor(&mut self, aggregate: Aggregate) -> Checked<Option<Func>>;
    /// How a struct of type `from` is copied into one of type `to`; they differ in qualifiers at most.
    fn copier(&mut self, from: Type, to: Type) -> Checked<Option<Copier>>;
    /// False with a destructor, a postblit, a copy constructor or a context, in the struct or in a field.
    fn is_plain_data(&mut self, aggregate: Aggregate) -> Checked<bool>;
    /// The function that runs all of the aggregate's own invariants.
    fn invariant(&mut self, aggregate: Aggregate) -> Checked<Option<Func>>;
    fn type_info_members(&mut self, aggregate: Aggregate) -> Checked<TypeInfoMembers>;
    /// The user-defined attributes, flattened. Values are constants.
    fn user_attributes(&mut self, symbol: Symbol) -> Checked<&'static [Entity]>;

    /// [`Symbol::extras`], once they are evaluated.
    fn extras(&mut self, symbol: Symbol) -> Checked<crate::Extras>;
    /// The parameters of the instance's template, and the signature of its function, as they are written.
    fn written_template(
        &mut self,
        instance: crate::Instance,
        func: Func,
    ) -> (&'static [martite_syntax::ast::TemplateParameter], Option<&'static martite_syntax::ast::Signature>);

    /// Whether `object.d` declares the name. A minimal one may leave out `ModuleInfo` and `TypeInfo_Class`.
    fn runtime_declares(&mut self, name: &str) -> Checked<bool>;
    /// A class that `object.d` must declare, such as `TypeInfo_Struct`.
    fn runtime_class(&mut self, name: &str, span: Span) -> Checked<Aggregate>;
    /// A name, dotted if need be (`TypeInfo_AssociativeArray.Entry`), as `object.d` sees it; with `template_arguments`, its
    /// instance's eponymous member.
    fn runtime_entity(&mut self, name: &str, template_arguments: &[Entity], span: Span) -> Checked<Entity>;
    /// The function that `object.name!(template_arguments)(arguments)` calls, where each argument is an lvalue of the
    /// given type. Its signature says which of them it takes by reference. Trailing default arguments are not filled in.
    fn runtime_hook(
        &mut self,
        name: &str,
        template_arguments: &[Entity],
        arguments: &[Type],
        span: Span,
    ) -> Checked<Func>;
}

/// Compile-time evaluation. It is entered again when a body that it asks for needs a value of its own.
pub trait Evaluator {
    /// The value of `expr` as a constant of its type; an array of characters becomes a `String`. A `void` expression gives
    /// an `Int`. Faults go to `checker.report`. Reading a local that `expr` does not declare is one.
    fn evaluate(&self, checker: &mut dyn Checker, expr: Expr) -> Checked<Expr>;

    /// Under `-cov=ctfe`, how often each statement has run.
    fn line_counts(&self) -> Vec<(Module, Span, u32)> {
        Vec::new()
    }
}
