//! Functions: their types and their bodies.

use super::call::is_prototype;
use super::symbol::{attributes_of, definition_of};
use super::{C, Site, Source, Symbols, c};
use crate::body::BodyState;
use crate::prelude::*;

/// What the code of one function shares.
pub(super) struct Function {
    pub body: &'static BodyState,
    pub symbols: Symbols,
    pub labels: RefCell<super::stmt::Labels>,
}

impl C<'_> {
    pub(super) fn type_function(&mut self, func: Func, entity: &'static c::Entity) -> Checked<()> {
        let ((flags, attributes), declarations) = (attributes_of(entity), entity.declarations());
        self.refuse_unsupported(func.span, &attributes)?;
        let definition = definition_of(entity);
        let prototype = definition.into_iter().chain(declarations.iter().copied()).find(|&it| is_prototype(it));
        let ty = self.resolve(prototype.or(definition).unwrap_or(declarations[0]).ty)?;
        let mut signature = *ty.signature().expect("the parser has seen that it is a function");
        for (flag, attribute) in
            [(c::Flags::NOTHROW, Storage::NOTHROW), (c::Flags::PURE, Storage::PURE), (c::Flags::NOGC, Storage::NOGC)]
        {
            signature.attributes.set(attribute, flags.contains(flag));
            // A body is held only to what its own definition says; and not to `pure`, which in GNU C allows more than in D.
            let is_enforced = flag != c::Flags::PURE
                && definition.is_some_and(|it| it.attrs.has(flag) && !it.attrs.has(c::Flags::SYSTEM));
            if flags.contains(flag) && !is_enforced {
                func.inferred.update(|inferred| inferred | attribute);
            }
        }
        func.linkage.set(signature.linkage);
        func.ty.set(Some(self.m.function_type(signature)));
        let mut extras = func.extras();
        for attribute in attributes {
            match attribute {
                c::Attribute::Constructor(priority) => extras.crt_constructor = Some(self.priority(priority)?),
                c::Attribute::Destructor(priority) => extras.crt_destructor = Some(self.priority(priority)?),
                _ => continue,
            }
            func.extras.set(Some(self.m.alloc(extras)));
        }
        let is_usual_main = matches!(signature.params.len(), 0 | 2 | 3) && signature.variadic == Variadic::None;
        if func.has_body && func.name.as_str() == "main" && !is_usual_main {
            fail!(
                self,
                func.span,
                "bad-main",
                "`main` takes nothing, or `int argc, char **argv` and perhaps `char **environ`"
            );
        }
        Ok(())
    }

    fn priority(&mut self, written: Option<&'static c::Expr>) -> Checked<u16> {
        let Some(written) = written else { return Ok(u16::MAX) };
        u16::try_from(self.integer(written)?)
            .map_err(|_| error!(self, written.span, "bad-pragma", "a priority runs from 0 to 65535"))
    }

    /// Moves the checker into the body of `func`.
    pub(super) fn enter_function(&mut self, func: Func) -> &'static Function {
        let body = self.m.alloc(BodyState::new(func, None));
        let function = self.m.alloc(Function { body, symbols: Symbols::default(), labels: RefCell::default() });
        let scope = self.sema.func_state(func).origin.scope.enter_function(self.m, func, body);
        self.site = Site { scope, function: Some(function), ..self.site };
        function
    }

    pub(super) fn bind_parameter(&mut self, function: &Function, entity: &'static c::Entity, var: Var) {
        function.symbols.borrow_mut().insert(std::ptr::from_ref(entity).cast(), var.into());
        self.sema.c.sources.insert(var.into(), (self.site, Source::Entity(entity)));
    }

    pub(super) fn function_body(&mut self, func: Func, entity: &'static c::Entity) -> Checked<&'static Body> {
        let Some(&c::Declaration {
            ty: &c::Type { kind: c::TypeKind::Function(written), .. }, body: Some(block), ..
        }) = definition_of(entity)
        else {
            unreachable!("a function with a body has a definition")
        };
        let (function, signature) = (self.enter_function(func), func.signature());
        if written.params.len() != signature.params.len() {
            fail!(
                self,
                func.span,
                "duplicate-declaration",
                "`{}` is defined with other parameters than its prototype has",
                func.name
            );
        }
        self.size_of(func.span, signature.result)?;
        let (mut params, mut stmts) = (Vec::new(), Vec::new());
        for (&entity, param) in written.params.iter().zip(signature.params) {
            let ty = self.parameter_type(entity)?;
            self.size_of(entity.span, ty)?;
            let is_as_passed = self.m.unqualified(ty) == param.ty;
            let head = Head::new(self.m, entity.name, entity.span, Some(func.into()));
            let mut var = Var::new(self.m, head, VarKind::Parameter, Some(if is_as_passed { ty } else { param.ty }));
            params.push(var);
            // An old-style definition narrows what its callers have promoted.
            if !is_as_passed {
                let value = self.convert(self.sema.local_expr(entity.span, var), ty)?;
                var = self.sema.new_local(self.site.scope, entity.span, entity.name, ty, Storage::empty());
                stmts.push(self.m.stmt(entity.span, StmtKind::Declare(var, Some(value))));
            }
            self.bind_parameter(function, entity, var);
        }
        function.body.params.set(self.m.slice(&params));
        stmts.push(self.stmt(block)?);
        self.finish_body(block.span, stmts)
    }

    /// Running off the end is allowed as long as nothing uses the result, and `main` then gives zero.
    pub(super) fn finish_body(&mut self, span: Span, mut stmts: Vec<Stmt>) -> Checked<&'static Body> {
        let (body, end) = (self.site.function.expect("a body is in a function").body, span.last_byte());
        if !body.func.signature().result.is_void() {
            let message = self.sema.string_expr(end, "the function ends without returning a value");
            let failure = self.m.expr(
                body.func.span,
                self.m.noreturn(),
                ExprKind::Assert(self.sema.bool_expr(end, false), Some(message)),
            );
            let is_compile_time = self.m.expr(end, self.m.bool(), ExprKind::IsCompileTime);
            stmts
                .push(self.m.stmt(end, StmtKind::If(is_compile_time, self.m.stmt(end, StmtKind::Expr(failure)), None)));
        }
        stmts.push(self.m.stmt(end, StmtKind::Return(None)));
        self.finish_labels(end, &mut stmts)?;
        let statement = self.m.stmt(span, StmtKind::Block(self.m.slice(&stmts)));
        Ok(self.m.alloc(body.plain_body(body.params.get(), statement)))
    }
}
