//! A function's body: its parameters, its statements, and what the language adds around them.

mod constructor;
mod contract;
mod delegation;

mod flow;
mod returns;
mod skipped;

use returns::Outcome;

use crate::prelude::*;
use crate::stmt::{Exit, NamedLabel};

/// What the statements of one function share.
pub(crate) struct BodyState {
    pub func: Func,
    /// Present if the function is the body of a `foreach`.
    pub apply: Option<&'static ApplyBody>,
    pub named_labels: RefCell<Vec<NamedLabel>>,
    pub label_positions: RefCell<FxHashMap<Name, usize>>,
    pub has_asm: Cell<bool>,
    /// Whether a statement has been left out for its errors. The rest are still looked at, for more of them.
    pub has_failed: Cell<bool>,
    /// How many loops are around the code being checked, and whether a label or a `case` has come before it.
    pub loop_depth: Cell<u32>,
    pub is_after_label: Cell<bool>,
    /// Whether its assembly has said `naked`.
    pub is_naked: Cell<bool>,
    pub params: Cell<&'static [Var]>,
    /// The overlapping fields that `.tupleof` has listed in the statements being checked.
    pub listed_overlaps: RefCell<Vec<(Span, Var)>>,
    /// For each label, whether something may jump to it.
    labels: RefCell<SmallVec<[bool; 16]>>,
    outcome: Outcome,
}

pub(crate) struct ApplyBody {
    /// Where the `foreach` stands.
    pub scope: Scope,
    pub exits: RefCell<Vec<Exit>>,
    /// The variables through which `return`s inside the loop hand over their values.
    pub results: RefCell<Vec<Var>>,
}

impl BodyState {
    pub(crate) fn new(func: Func, apply: Option<&'static ApplyBody>) -> Self {
        let (named_labels, has_asm, has_failed, is_naked, params, labels, outcome) = Default::default();
        let (loop_depth, is_after_label, label_positions, listed_overlaps) = Default::default();
        Self {
            func,
            apply,
            loop_depth,
            is_after_label,
            label_positions,
            listed_overlaps,
            named_labels,
            has_asm,
            has_failed,
            is_naked,
            params,
            labels,
            outcome,
        }
    }

    /// The `foreach` bodies around the code, innermost first.
    fn apply_chain(&self) -> impl Iterator<Item = &'static ApplyBody> {
        std::iter::successors(self.apply, |apply| apply.scope.body()?.apply)
    }

    /// The function that the source shows the code to be in.
    pub(crate) fn host(&'static self) -> &'static BodyState {
        self.apply_chain().last().and_then(|apply| apply.scope.body()).unwrap_or(self)
    }

    pub(crate) fn new_label(&self) -> Label {
        let mut labels = self.labels.borrow_mut();
        labels.push(false);
        Label(labels.len() as u32 - 1)
    }

    pub(crate) fn mark_used(&self, label: Label) {
        self.labels.borrow_mut()[label.0 as usize] = true;
    }

    fn is_used(&self, label: Label) -> bool {
        self.labels.borrow()[label.0 as usize]
    }

    pub(crate) fn plain_body(&self, params: &'static [Var], statement: Stmt) -> Body {
        let (label_count, end) = (self.labels.borrow().len() as u32, statement.span.last_byte());
        Body {
            this: None,
            params,
            variadic: None,
            statement,
            named_result: None,
            epilogue: None,
            result: None,
            label_count,
            end,
        }
    }
}

impl Sema {
    pub(crate) fn check_body(&mut self, func: Func) -> Checked<Option<&'static Body>> {
        let start = self.m.timeline.start();
        let needs = self.pending.len();
        let body = self.check_written_body(func);
        if body.is_err() && !self.is_speculating() {
            self.verify_despite_errors(needs);
        }
        self.m.timeline.end(start, "Check function", func.span, || Symbol::Func(func).to_string());
        body
    }

    fn check_written_body(&mut self, func: Func) -> Checked<Option<&'static Body>> {
        let func_state = self.func_state(func);
        let Some(block) = func_state.syntax.and_then(|syntax| syntax.body) else { return Ok(None) };
        let shown =
            self.module_state(func_state.origin.scope.module).syntax.get().map_or(&[][..], |syntax| syntax.errors);
        let block = self.parser.force(block).map_err(|error| {
            if shown.iter().any(|it| it.span.start == error.span.start) { Reported } else { self.report_now(error) }
        })?;
        let state = self.m.alloc(BodyState::new(func, None));
        let signature = func.signature();
        let is_inferred = signature.result.kind == TypeKind::Inferred;
        state.outcome.ty.set((!is_inferred).then_some(signature.result));
        state.outcome.is_inferred.set(is_inferred);
        state.outcome.is_ref.set(signature.returns_ref());
        state.outcome.is_auto_ref.set(signature.returns_ref() && func.has(Storage::AUTO));

        let scope = func_state.origin.scope.enter_function(self.m, func, state);
        let this = self.declare_this(scope, func);
        let params = self.declare_parameters(scope, func)?;
        state.params.set(params);
        let variadic = signature.is_d_variadic().then(|| self.declare_variadic(scope, func.span)).transpose()?;
        let mut stmts = Vec::new();
        let precondition = self.check_precondition(scope, func, params);
        let has_contract = func_state.syntax.is_some_and(|syntax| !syntax.contracts.is_empty());
        if let Some(this) = this.filter(|_| has_contract && self.is_virtual(func)) {
            // ldc2 makes nested functions of a virtual method's contracts, so its frame starts with `this`.
            self.record_capture(this, func, func);
        }

        let statement = self.check_scoped(scope, block)?;
        if state.has_failed.get() {
            return Err(self.salvage(scope, block, &Body { this, ..state.plain_body(params, statement) }));
        }
        self.resolve_labels(scope, &mut stmts)?;
        if state.is_naked.get() && func_state.syntax.is_some_and(|syntax| !syntax.contracts.is_empty()) {
            fail!(self, func.span, "bad-asm", "`{}` is `naked`, so it cannot have contracts", func.name);
        }
        let (mut statement, named_result) = self.finish_returns(state, statement)?;
        if !scope.module.is_runtime.get() && state.labels.borrow().contains(&true) {
            self.check_skipped_declarations(statement)?;
        }
        if let Err(reported) = self.check_end(scope, state, statement) {
            if !self.is_speculating() {
                self.check_partial_body(func, &Body { this, ..state.plain_body(params, statement) });
            }
            return Err(reported);
        }
        let (result, mut epilogue) = self.check_postcondition(scope, func, params)?;

        stmts.extend(precondition?);
        if let Some(this) = this {
            let this = self.local_expr(func.span, this);
            self.add_invariant_checks(func, this, &mut stmts, &mut epilogue)?;
            if func.kind == FuncKind::Constructor {
                self.check_delegation_paths(func, statement)?;
                self.check_required_fields(scope, func, statement)?;
                self.start_constructor(scope, func, this, &mut stmts)?;
            }
        }
        if func.has(Storage::SYNCHRONIZED) && func.kind == FuncKind::Plain {
            statement = self.synchronize_method(scope, func, this, statement)?;
        }
        if !stmts.is_empty() {
            stmts.push(statement);
            statement = self.block(block.span, &stmts);
        }
        let epilogue = (!epilogue.is_empty()).then(|| self.block(block.span.last_byte(), &epilogue));
        let body = self.m.alloc(Body {
            this,
            variadic,
            named_result,
            epilogue,
            result,
            ..state.plain_body(params, statement)
        });

        Ok(Some(body))
    }

    /// `_arguments` and `_argptr`.
    fn declare_variadic(&mut self, scope: Scope, span: Span) -> Checked<(Var, Var)> {
        let types = self.m.slice_of(self.runtime_class("TypeInfo", span)?.ty());
        let path = ["core", "stdc", "stdarg"].map(|part| self.name(part));
        let (module, name) = (self.import_path(scope, span, &path)?, self.name("va_list"));
        let Some(Entity::Type(cursor)) = self.find_member(module.into(), name)? else {
            fail!(self, span, "missing-from-runtime", "a variadic function needs `core.stdc.stdarg.va_list`");
        };
        let [types, cursor] = [("_arguments", types), ("_argptr", cursor)].map(|(name, ty)| {
            let name = self.name(name);
            let var = self.new_local(scope, span, name, ty, Storage::empty());
            scope.bind(name, Entity::Symbol(var.into()));
            var
        });
        Ok((types, cursor))
    }

    fn check_end(&mut self, scope: Scope, state: &BodyState, statement: Stmt) -> Checked<()> {
        let (func, result) = (state.func, state.func.signature().result);
        let needs_return = !result.is_void() && func.kind != FuncKind::Constructor && !state.has_asm.get();
        if needs_return && !scope.module.is_runtime.get() && state.completes(statement) {
            fail!(
                self,
                func.span,
                "missing-return",
                "`{}` can reach its end without returning its `{result}`",
                Symbol::from(func)
            );
        }
        Ok(())
    }

    fn synchronize_method(&mut self, scope: Scope, func: Func, this: Option<Var>, body: Stmt) -> Checked<Stmt> {
        let monitor = match (this, func.parent.map(crate::decl::lexical_owner)) {
            (Some(this), _) => self.local_expr(func.span, this),
            (None, Some(Symbol::Aggregate(class))) => self.type_info_expr(func.span, class.ty())?,
            _ => fail!(self, func.span, "bad-monitor", "only a member of a class can be `synchronized`"),
        };
        self.synchronize_on(scope, func.span, monitor, body)
    }

    /// Reports what else is wrong with the statements that are valid in themselves.
    fn salvage(&mut self, scope: Scope, syntax: &ast::Stmt, body: &Body) -> Reported {
        let state = crate::stmt::body_of(scope);
        let _ = self.resolve_labels(scope, &mut Vec::new());
        let _ = self.check_skipped_declarations(body.statement);
        if state.func.kind == FuncKind::Constructor {
            let _ = self.check_required_fields(scope, state.func, body.statement);
        }
        if !state.outcome.is_inferred.get() {
            let _ = self.check_postcondition(scope, state.func, body.params);
            // No declaration could have kept control from reaching the end.
            if matches!(syntax.kind, ast::StmtKind::Block(stmts) if stmts.iter().all(|stmt| matches!(stmt.kind, ast::StmtKind::Decl(_))))
            {
                let _ = self.check_end(scope, state, body.statement);
            }
        }
        if !state.outcome.is_inferred.get()
            && let Ok((statement, _)) = self.finish_returns(state, body.statement)
        {
            self.check_partial_body(state.func, &Body { statement, ..*body });
        }
        Reported
    }
}
