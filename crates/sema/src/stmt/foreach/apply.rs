//! The kinds of `foreach` whose body becomes a function: `opApply`, delegates, associative arrays and transcoding.
//!
//! The function gives 0 to go on. Any other result stops the loop, and names an [`Exit`] that the caller carries out.

use super::{CheckBody, Head, is_ref};
use crate::body::{ApplyBody, BodyState};
use crate::expr::Arguments;
use crate::prelude::*;
use crate::stmt::{Exit, JumpKind, body_of};

/// The result for `break`. Those for other exits follow.
const BREAK: u64 = 1;

pub(super) fn plain_signature(params: &'static [Param], result: Type) -> Signature {
    Signature {
        params,
        variadic: Variadic::None,
        result,
        linkage: Linkage::D,
        attributes: Storage::empty(),
        this: Qualifiers::MUTABLE,
    }
}

/// Whether two `opApply`s that take a body of `count` variables are alike but for that.
fn differ_only_in_ref(one: &Signature, other: &Signature, count: usize) -> bool {
    let variables =
        |apply: &Signature| Some(apply.params.first()?.ty.signature()?.params).filter(|it| it.len() == count);
    variables(one).zip(variables(other)).is_some_and(|(own, theirs)| {
        let pairs = || own.iter().zip(theirs);
        one.this == other.this
            && pairs().all(|(own, theirs)| own.ty == theirs.ty)
            && pairs().any(|(own, theirs)| own.is_reference() != theirs.is_reference())
    })
}

impl Sema {
    pub(super) fn loop_by_call(&mut self, head: Head, callee: Operand, body: CheckBody) -> Checked<Stmt> {
        if head.is_reverse && matches!(callee, Operand::Value(_)) {
            fail!(self, head.span, "not-iterable", "`foreach_reverse` cannot iterate over a delegate");
        }
        let params = self.apply_parameters(head, callee)?;
        self.loop_through_body(head, &params, true, body, &mut |sema, delegate| {
            // `@system` code takes the overload for such code.
            let host = body_of(head.scope).host().func;
            if let Some(callable @ Callable { symbol: Symbol::Overloads(_), .. }) = callee.callable()
                && (!sema.is_unfinished(host) || sema.is_written_with(host, ast::StorageClasses::SYSTEM))
                && !host.signature().attributes.intersects(Storage::SAFE | Storage::TRUSTED)
                && let Some(own) = delegate.ty.signature()
            {
                let ty = sema.m.delegate_of(
                    sema.m.function_type(Signature { attributes: own.attributes - Storage::SAFE, ..*own }),
                );
                let (Head { scope, span, .. }, unchecked) = (head, [sema.placeholder(head.span, ty, false)]);
                if let Some(call) = sema.attempt(|sema| {
                    let func = sema.choose_overload(scope, span, callable, Arguments::positional(&unchecked))?;
                    sema.call_function(scope, span, callable, func, Arguments::positional(&[delegate]))
                }) {
                    return Ok(call);
                }
            }
            let callee = sema.reinstantiated(head, callee, delegate).unwrap_or(callee);
            sema.call(head.scope, head.span, callee, &[delegate])
        })
    }

    /// An `opApply` that is an alias of an instance only says what the variables are. The template is then instantiated
    /// for the body itself, so that the loop has the body's attributes.
    fn reinstantiated(&mut self, head: Head, callee: Operand, body: Expr) -> Option<Operand> {
        let callable = callee.callable()?;
        let arguments = [body];
        let chosen = self.attempt(|sema| {
            sema.choose_overload(head.scope, head.span, callable, crate::expr::Arguments::positional(&arguments))
        })?;
        let instance = self.instance_of(Entity::Symbol(chosen.into()))?;
        let takes_delegate =
            matches!(instance.arguments, [Entity::Type(ty)] if matches!(ty.kind, TypeKind::Delegate(_)));
        takes_delegate.then(|| self.callable_operand(Callable { symbol: instance.template.into(), ..callable }))
    }

    /// The parameters of the delegate that `callee` takes, as far as they can be known before the call.
    fn apply_parameters(&mut self, head: Head, callee: Operand) -> Checked<Vec<Param>> {
        let written = head
            .variables
            .iter()
            .map(|variable| self.written_type(head.scope, variable))
            .collect::<Checked<Vec<_>>>()?;
        let mut signatures: Vec<&'static Signature> = Vec::new();
        match (callee, callee.callable()) {
            (_, Some(callable)) => {
                for func in self.overloads(callable.symbol)?.into_iter().filter_map(Symbol::as_func) {
                    signatures.extend(self.declared_signature(func));
                }
            }
            _ => signatures.extend(self.operand_type(head.scope, head.span, callee)?.signature()),
        }
        let this = callee.callable().and_then(|callable| callable.this()).map(|this| this.ty.qualifiers);
        if !head.scope.module.is_runtime.get()
            && signatures.iter().enumerate().any(|(index, own)| {
                signatures[..index].iter().any(|other| differ_only_in_ref(own, other, written.len()))
            })
        {
            fail!(
                self,
                head.span,
                "ambiguous-call",
                "two overloads fit this `foreach`, and differ only in which variables are `ref`"
            );
        }
        let candidates = signatures.into_iter().filter_map(|signature: &Signature| {
            let params = signature.params.first()?.ty.signature()?.params;
            let receiver = this.map_or(Match::Exact, |this| {
                if this == signature.this { Match::Exact } else { Match::Const.when(this.converts_to(signature.this)) }
            });
            let fits = params.iter().zip(&written).zip(head.variables).map(|((param, written), variable)| {
                written
                    .map_or(Match::Exact, |ty| self.type_converts(param.ty, ty))
                    .when(param.is_reference() || !is_ref(variable))
            });
            let level = fits.min()?.when(params.len() == written.len());
            level.is_some().then_some(((receiver.is_some(), level, receiver), params))
        });
        let candidates: Vec<_> = candidates.collect();
        if let Some(&(rank, params)) = candidates.iter().min_by_key(|candidate| std::cmp::Reverse(candidate.0)) {
            let differs = |other: &[Param]| {
                params.iter().zip(other).zip(&written).any(|((own, other), written)| {
                    written.is_none() && self.m.deeply_unqualified(own.ty) != self.m.deeply_unqualified(other.ty)
                })
            };
            if candidates.iter().any(|other| other.0 == rank && differs(other.1)) {
                fail!(
                    self,
                    head.span,
                    "cannot-infer",
                    "the overloads disagree about the types of these `foreach` variables"
                );
            }
            return Ok(params.iter().map(|param| Param::of(param.ty, param.written_storage())).collect());
        }
        let params = written.into_iter().map(|ty| Some(Param::of(ty?, Storage::REF))).collect::<Option<_>>();
        params.ok_or_else(|| {
            error!(self, head.span, "cannot-infer", "the types of these `foreach` variables cannot be inferred")
        })
    }

    pub(super) fn loop_over_assoc(&mut self, head: Head, array: Expr, body: CheckBody) -> Checked<Stmt> {
        let TypeKind::Assoc { key, value } = array.ty.base_kind() else { unreachable!("it is an associative array") };
        if head.is_reverse {
            fail!(self, head.span, "not-iterable", "an associative array has no order to reverse");
        }
        let key =
            self.index_and_value(head)?.0.map(|variable| if is_ref(variable) { self.m.const_of(key) } else { key });
        let params: Vec<Param> = key.into_iter().chain([value]).map(|ty| Param::of(ty, Storage::REF)).collect();
        self.loop_through_body(head, &params, false, body, &mut |sema, delegate| {
            Ok(sema.m.expr(head.span, sema.m.int(), ExprKind::AssocApply(array, delegate)))
        })
    }

    pub(super) fn loop_transcoding(&mut self, head: Head, array: Expr, wanted: Type, body: CheckBody) -> Checked<Stmt> {
        let Head { span, is_reverse, variables, .. } = head;
        if variables.iter().any(is_ref) {
            fail!(
                self,
                span,
                "bad-foreach-variable",
                "a `foreach` that transcodes characters cannot have `ref` variables"
            );
        }
        let element = array.ty.element().expect("it is an array");
        let letter = |ty: Type| ty.basic().map_or("", |basic| &basic.keyword()[..1]);
        let name = format!(
            "_aApply{}{}{}{}",
            if is_reverse { "R" } else { "" },
            letter(element),
            letter(wanted),
            variables.len()
        );
        let index = (variables.len() == 2).then(|| self.m.size_t());
        let params: Vec<Param> = index
            .into_iter()
            .chain([self.m.unqualified(wanted.base())])
            .map(|ty| Param::of(ty, Storage::REF))
            .collect();
        let text = self.coerce(array, self.m.slice_of(self.m.const_of(self.m.unqualified(element.base()))));
        let callback = self.m.delegate_of(self.m.function_type(plain_signature(self.m.slice(&params), self.m.int())));
        let hook = self.c_function(&name, self.m.int(), &[text.ty, callback].map(|ty| Param::of(ty, Storage::SCOPE)));
        // Text that is not valid makes it throw.
        let signature = Signature { attributes: Storage::INFERABLE - Storage::NOTHROW, ..*hook.signature() };
        hook.ty.set(Some(self.m.function_type(signature)));
        self.loop_through_body(head, &params, false, body, &mut |sema, delegate| {
            Ok(sema.direct_call(span, hook, None, &[text, delegate]))
        })
    }

    /// Makes the body a function that takes `params`, and has `call` hand it to whatever runs the loop.
    fn loop_through_body(
        &mut self,
        head: Head,
        params: &[Param],
        may_shadow: bool,
        body: CheckBody,
        call: &mut dyn FnMut(&mut Sema, Expr) -> Checked<Expr>,
    ) -> Checked<Stmt> {
        let Head { scope, span, .. } = head;
        let outer = body_of(scope);
        let break_label = outer.new_label();
        let apply = self.m.alloc(ApplyBody {
            scope,
            exits: RefCell::new(vec![Exit::Jump((outer, break_label))]),
            results: RefCell::default(),
        });
        let func = self.check_apply_body(head, apply, break_label, params, may_shadow, body)?;
        if !func.signature().attributes.contains(Storage::SAFE)
            && self.func_state(func).violated.get().contains(Storage::SAFE)
        {
            self.unsafe_operation(scope, span, "the body of this `foreach`")?;
        }
        let delegate = self.function_value(scope, span, func)?;
        let code = call(self, delegate)?;
        // Where `scope` is checked, an `opApply` must promise not to keep the body.
        if !self.enforces_scope(scope.module)
            || !matches!(code.kind, ExprKind::Call(call) if call.signature().linkage != Linkage::C)
        {
            self.mark_scoped(delegate);
        }
        if !code.ty.is(Basic::Int) {
            fail!(self, span, "bad-apply-result", "what runs a `foreach` must return `int`, not `{}`", code.ty);
        }
        let mut out: Vec<Stmt> =
            apply.results.take().into_iter().map(|var| self.m.stmt(span, StmtKind::Declare(var, None))).collect();
        let code = self.hold(scope, code, Storage::empty(), &mut out);
        for (number, exit) in (BREAK..).zip(apply.exits.take()).skip(1) {
            let action = match exit {
                Exit::Jump(target) => self.jump_to(scope, span, target),
                Exit::Goto(span, name) => self.goto_named(scope, span, name),
                Exit::Return(span, value) => self.resume_return(scope, span, value)?,
            };
            let is_chosen = ExprKind::Compare(Comparison::Equal, code, self.int_expr(span, code.ty, number));
            out.push(self.m.stmt(span, StmtKind::If(self.m.expr(span, self.m.bool(), is_chosen), action, None)));
        }
        Ok(self.block(span, &out))
    }

    fn check_apply_body(
        &mut self,
        head: Head,
        apply: &'static ApplyBody,
        break_label: Label,
        params: &[Param],
        may_shadow: bool,
        body: CheckBody,
    ) -> Checked<Func> {
        let Head { scope, span, .. } = head;
        let (outer, stem) = (body_of(scope), self.name("__foreachbody"));
        let name = self.positional_name(scope.owner, stem, span);
        let mut signature = plain_signature(self.m.slice(params), self.m.int());
        signature.attributes |= outer.func.signature().attributes & Storage::TRUSTED;
        let func = self.new_function(scope, span, name, FuncKind::Literal, signature, Context::Frame(outer.func));
        let state = self.m.alloc(BodyState::new(func, Some(apply)));
        let next = state.new_label();
        let inner = scope.enter_function(self.m, func, state).with(scope.flags & ScopeFlags::CONTRACT);
        let inner = self.enter_jumps_under(inner, scope.jumps(), JumpKind::Loop { exit: (outer, break_label), next });
        let (mut vars, mut stmts) = (Vec::new(), Vec::new());
        // The variables of a loop over `opApply` are parameters, so hiding others is not deprecated.
        let outer_watch = may_shadow.then(|| self.met_deprecation.replace(false));
        let declared = head.variables.iter().zip(params).try_for_each(|(variable, param)| {
            self.declare_apply_variable(inner, variable, param, &mut stmts).map(|var| vars.push(var))
        });
        self.met_deprecation = outer_watch.unwrap_or(self.met_deprecation);
        declared?;
        stmts.push(body(self, inner)?);
        let go_on = StmtKind::Return(Some(self.int_expr(span, self.m.int(), 0)));
        let mut out =
            vec![self.block(span, &stmts), self.m.stmt(span, StmtKind::Label(next)), self.m.stmt(span, go_on)];
        self.resolve_labels(inner, &mut out)?;
        let body = state.plain_body(self.m.slice(&vars), self.block(span, &out));
        let is_safe = self.is_written_with(outer.host().func, ast::StorageClasses::SAFE);
        if is_safe && !self.enforces_scope(scope.module) && !scope.module.is_runtime.get() {
            self.check_lent_variables(func, &body)?;
        }
        self.define_body(func, body);
        Ok(func)
    }

    /// Gives the parameter. It is the loop's variable itself, unless that is a copy or has another type.
    fn declare_apply_variable(
        &mut self,
        scope: Scope,
        variable: &ast::Binding,
        param: &Param,
        out: &mut Vec<Stmt>,
    ) -> Checked<Var> {
        let ty = self
            .written_type(scope, variable)?
            .unwrap_or_else(|| self.m.qualify(param.ty, qualifiers_of(variable.storage)));
        let head = martite_model::Head::new(self.m, variable.name, variable.span, Some(scope.owner));
        head.storage.set(param.storage);
        let var = Var::new(self.m, head, VarKind::Parameter, Some(param.ty));
        if ty == param.ty && is_ref(variable) == param.is_reference() {
            self.bind_local(scope, variable.span, variable.name, Entity::Symbol(var.into()))?;
            return Ok(var);
        }
        var.mark(VarFlags::TEMPORARY);
        let value = self.local_expr(variable.span, var);
        let is_index = param.ty == self.m.size_t() && ty.is_integral() && !is_ref(variable);
        let value = if is_index { self.coerce(value, ty) } else { value };
        self.declare_binding(scope, variable, value, out).map(|_| var)
    }

    /// The statement by which a `foreach` body asks for `exit`.
    pub(crate) fn leave_apply_body(&mut self, scope: Scope, span: Span, exit: Exit) -> Stmt {
        let mut exits = body_of(scope).apply.expect("only a `foreach` body has jumps that leave it").exits.borrow_mut();
        let is_same = |known: &Exit| matches!((known, exit), (Exit::Jump(one), Exit::Jump(other)) if std::ptr::eq(one.0, other.0) && one.1 == other.1);
        let index = exits.iter().position(is_same).unwrap_or_else(|| {
            exits.push(exit);
            exits.len() - 1
        });
        self.m.stmt(span, StmtKind::Return(Some(self.int_expr(span, self.m.int(), BREAK + index as u64))))
    }
}
