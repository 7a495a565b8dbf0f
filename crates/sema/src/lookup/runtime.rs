//! What the language expects `object.d` to declare.

use crate::prelude::*;

impl Sema {
    pub(crate) fn object_scope(&mut self) -> Checked<Scope> {
        let object = self.object_module();
        self.module_scope(object)
    }

    /// A name in `object`, which may be dotted.
    pub(crate) fn runtime_operand(&mut self, span: Span, path: &str, arguments: Option<&[Entity]>) -> Checked<Operand> {
        let scope = self.object_scope()?.with(ScopeFlags::IGNORE_VISIBILITY);
        let mut operand = None;
        for part in path.split('.') {
            let name = self.name(part);
            operand = match operand {
                None => self.lookup(scope, span, name)?,
                Some(outer) => self.try_member(scope, span, outer, name)?,
            };
            if operand.is_none() {
                break;
            }
        }
        let Some(operand) = operand else {
            let path = path.to_owned();
            fail!(self, span, "missing-from-runtime", "this needs `{path}`, which `object.d` does not declare");
        };
        match arguments {
            Some(arguments) => self.with_template_arguments(scope, span, operand, arguments),
            None => Ok(operand),
        }
    }

    pub(crate) fn object_class(&mut self, name: &str, span: Span) -> Checked<Aggregate> {
        match self.runtime_operand(span, name, None)? {
            Operand::Type(ty) if let Some(class) = ty.as_class() => self.bases(class).map(|()| class),
            _ => {
                let name = name.to_owned();
                fail!(self, span, "misdeclared-in-runtime", "`object.d` must declare `{name}` as a class")
            }
        }
    }

    pub(crate) fn call_runtime(
        &mut self,
        scope: Scope,
        span: Span,
        name: &str,
        template_arguments: Option<&[Entity]>,
        arguments: &[Expr],
    ) -> Checked<Expr> {
        let callee = self.runtime_operand(span, name, template_arguments)?;
        self.call(scope.with(ScopeFlags::IGNORE_VISIBILITY), span, callee, arguments)
    }

    pub(crate) fn resolve_hook(
        &mut self,
        span: Span,
        name: &str,
        template_arguments: &[Entity],
        types: &[Type],
    ) -> Checked<Func> {
        let scope = self.object_scope()?.with(ScopeFlags::UNEVALUATED | ScopeFlags::IGNORE_VISIBILITY);
        let arguments: SmallVec<[Expr; 4]> = types
            .iter()
            .map(|&ty| self.placeholder(span, self.m.substitute_inout(ty, Qualifiers::CONST), true))
            .collect();
        let callee = self.runtime_operand(span, name, Some(template_arguments).filter(|given| !given.is_empty()))?;
        let Some(callable) = callee.callable() else {
            let name = name.to_owned();
            fail!(self, span, "misdeclared-in-runtime", "`object.d` must declare `{name}` as a function");
        };
        let func = self.choose_overload(scope, span, callable, crate::expr::Arguments::positional(&arguments))?;
        self.signature_type(func)?;
        Ok(func)
    }

    /// A value of which only the type is known, for asking what a call would do.
    pub(crate) fn placeholder(&mut self, span: Span, ty: Type, is_lvalue: bool) -> Expr {
        let head = Head::new(self.m, self.names.temporary, span, None);
        let var = Var::new(self.m, head, VarKind::Local, Some(ty));
        var.mark(VarFlags::TEMPORARY);
        let place = self.local_expr(span, var);
        if is_lvalue { place } else { self.m.expr(span, ty, ExprKind::Move(place)) }
    }

    /// Declares one of druntime's `extern (C)` functions.
    pub(crate) fn c_function(&mut self, name: &str, result: Type, params: &[Param]) -> Func {
        let name = self.name(name);
        if let Some(&func) = self.c_functions.get(&name) {
            return func;
        }
        let object = self.object_module();
        let scope = Scope::of_module(self.m, object);
        let (params, attributes) = (self.m.slice(params), Storage::INFERABLE);
        let signature = Signature {
            params,
            variadic: Variadic::None,
            result,
            linkage: Linkage::C,
            attributes,
            this: Qualifiers::MUTABLE,
        };
        let head = Head::new(self.m, name, Span::NONE, Some(object.into()));
        head.linkage.set(Linkage::C);
        let func = Func::new(self.m, head, FuncKind::Plain, false);
        let state = self.attach_function(func, Origin { scope, attrs: Attrs::NONE }, None, None);
        func.ty.set(Some(self.m.function_type(signature)));
        state.signature.set(());
        self.c_functions.insert(name, func);
        func
    }
}
