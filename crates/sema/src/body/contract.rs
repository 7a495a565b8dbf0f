//! Preconditions, postconditions and calls of invariants.
//!
//! An inherited contract is checked anew as part of each override, with the names of the function that wrote it.

use martite_model::Previews;

use crate::prelude::*;
use crate::stmt::{JumpKind, body_of};

fn is_precondition(contract: &ast::Contract) -> bool {
    contract.kind == ast::ContractKind::In
}

impl Sema {
    fn contracts_of(&self, func: Func) -> &'static [ast::Contract] {
        self.func_state(func).syntax.map_or(&[], |syntax| syntax.contracts)
    }

    /// All that `func` overrides, farthest first, and then itself.
    fn contract_chain(&mut self, func: Func, chain: &mut SmallVec<[Func; 2]>) -> Checked<()> {
        if func.kind == FuncKind::Plain && func.this_aggregate().is_some_and(Aggregate::is_reference) {
            for overridden in self.overridden_functions(func)? {
                self.contract_chain(overridden, chain)?;
            }
        }
        if !chain.contains(&func) {
            chain.push(func);
        }
        Ok(())
    }

    /// Where the contracts of `writer` are checked as part of the function that `scope` belongs to.
    fn contract_scope(&mut self, scope: Scope, writer: Func, params: &[Var]) -> Scope {
        let body = body_of(scope);
        let mut inner = scope;
        if writer != body.func {
            inner = self.func_state(writer).origin.scope.enter_function(self.m, body.func, body);
            for (param, &var) in writer.signature().params.iter().zip(params) {
                param.name.into_iter().for_each(|name| inner.bind(name, Entity::Symbol(var.into())));
            }
        }
        self.enter_jumps(inner, JumpKind::Contract).with(ScopeFlags::CONTRACT)
    }

    /// An override accepts what any function that it overrides accepts, and everything if it has no `in` of its own.
    pub(super) fn check_precondition(&mut self, scope: Scope, func: Func, params: &[Var]) -> Checked<Option<Stmt>> {
        if !self.contracts_of(func).iter().any(is_precondition) {
            return Ok(None);
        }
        let (span, mut chain) = (func.span, SmallVec::new());
        self.contract_chain(func, &mut chain)?;
        let (mut either, mut own): (Option<Stmt>, _) = (None, None);
        let is_inclusive = chain.len() > 1 && self.m.options.previews.contains(Previews::INCLUSIVE_IN_CONTRACTS);
        for &writer in chain.iter().rev() {
            let inner = self.contract_scope(scope, writer, params);
            let contracts = self.contracts_of(writer).iter().filter(|contract| is_precondition(contract));
            let checks =
                contracts.map(|contract| self.check_scoped(inner, contract.body)).collect::<Checked<Vec<_>>>()?;
            let all = self.block(span, &checks);
            if is_inclusive && writer == func {
                own = Some(all);
            } else {
                either = Some(either.map_or(Ok(all), |rest| self.or_else(all, rest))?);
            }
        }
        if let Some((own, inherited)) = own.zip(either) {
            let (at, message) =
                (self.contracts_of(func)[0].span, "Logic error: in-contract was tighter than parent in-contract");
            let failure = ExprKind::Assert(self.bool_expr(at, false), Some(self.string_expr(at, message)));
            let failure = self.expr_stmt(self.m.expr(at, self.m.noreturn(), failure));
            either = Some(self.or_else(own, self.block(span, &[inherited, failure]))?);
        }
        Ok(either.map(|either| self.m.stmt(span, StmtKind::Contract(ContractKind::Precondition, either))))
    }

    /// Runs `body` if `attempt` throws.
    pub(crate) fn or_else(&mut self, attempt: Stmt, body: Stmt) -> Checked<Stmt> {
        let catch = Catch { class: self.runtime_class("Throwable", attempt.span)?, var: None, body };
        Ok(self.m.stmt(attempt.span, StmtKind::Try(attempt, self.m.slice(&[catch]))))
    }

    /// The variable that shows the result, and the checks.
    pub(super) fn check_postcondition(
        &mut self,
        scope: Scope,
        func: Func,
        params: &[Var],
    ) -> Checked<(Option<Var>, Vec<Stmt>)> {
        let (mut result, mut checks, mut chain) = (None, Vec::new(), SmallVec::new());
        self.contract_chain(func, &mut chain)?;
        for writer in chain {
            for contract in self.contracts_of(writer) {
                let ast::ContractKind::Out(name) = contract.kind else { continue };
                let inner = self.contract_scope(scope, writer, params);
                if let Some(name) = name.or_else(|| {
                    (!func.signature().result.is_void() && func.kind != FuncKind::Constructor)
                        .then(|| self.name("__result"))
                }) {
                    let ty = self.m.const_of(func.signature().result);
                    if ty.is_void() {
                        fail!(self, contract.span, "no-result", "a `void` function has no result for `{name}` to name");
                    }
                    let var =
                        *result.get_or_insert_with(|| self.new_local(scope, contract.span, name, ty, Storage::REF));
                    [name, self.name("__result")]
                        .into_iter()
                        .for_each(|name| inner.bind(name, Entity::Symbol(var.into())));
                }
                let check = self.check_scoped(inner, contract.body)?;
                checks.push(self.m.stmt(contract.span, StmtKind::Contract(ContractKind::Postcondition, check)));
            }
        }
        Ok((result, checks))
    }

    fn is_guarded_by_invariant(&mut self, func: Func) -> bool {
        let template = self.instance_of(Entity::Symbol(func.into())).map(Symbol::from);
        !matches!(template.unwrap_or(func.into()).visibility.get(), Visibility::Private | Visibility::Package(_))
    }

    /// A public method runs the invariant, which would call it again.
    pub(crate) fn check_call_from_invariant(
        &mut self,
        scope: Scope,
        span: Span,
        func: Func,
        object: Expr,
    ) -> Checked<()> {
        if scope.function.is_some_and(|caller| {
            caller.kind == FuncKind::Invariant && caller.this_aggregate() == func.this_aggregate()
        }) && matches!(object.kind, ExprKind::Var(var) if var.is(VarFlags::THIS))
            && self.is_guarded_by_invariant(func)
        {
            fail!(
                self,
                span,
                "call-in-invariant",
                "an invariant cannot call the public method `{}`, which runs the invariant",
                func.name
            );
        }
        Ok(())
    }

    pub(super) fn add_invariant_checks(
        &mut self,
        func: Func,
        this: Expr,
        before: &mut Vec<Stmt>,
        after: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let is_public = self.is_guarded_by_invariant(func);
        let (on_entry, on_exit) = match func.kind {
            FuncKind::Plain => (is_public, is_public),
            FuncKind::Constructor | FuncKind::Postblit => (false, true),
            FuncKind::Destructor => (true, false),
            _ => (false, false),
        };
        if !(on_entry || on_exit) || !self.m.options.checks.invariants {
            return Ok(());
        }
        for aggregate in func.this_aggregate().into_iter().flat_map(Aggregate::lineage) {
            // As in ldc2, a method checks an invariant that its class only inherits on entry alone.
            let on_exit = on_exit && (func.kind != FuncKind::Plain || func.this_aggregate() == Some(aggregate));
            if !self.is_incomplete(aggregate)
                && !self.aggregate_state(aggregate).special.is_running()
                && let Some(invariant) = self.invariant(aggregate)?
            {
                self.pending.push(Need::Body(invariant));
                let this = self.coerce(this, self.m.const_of(aggregate.ty()));
                let call = self.direct_call(func.span, invariant, Some(this), &[]);
                let check = self.m.stmt(func.span, StmtKind::Contract(ContractKind::Invariant, self.expr_stmt(call)));
                self.exempt_from_attributes(check);
                before.extend(on_entry.then_some(check));
                after.extend(on_exit.then_some(check));
                break;
            }
        }
        Ok(())
    }
}
