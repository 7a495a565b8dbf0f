//! Statements.

use martite_ir::{Argument, Failure, Form, Gate, Op, Terminator};
use martite_model::{Aggregate, Asm, Catch, Checked, ContractKind, Expr, GuardKind, Loop, Stmt, StmtKind, Symbol, Var};

use crate::builder::Lowerer;
use crate::cleanup::{Action, Handler, When};

impl Lowerer<'_> {
    pub(crate) fn scoped_statement(&mut self, statement: Stmt) -> Checked<()> {
        match statement.kind {
            StmtKind::Block(statements) => self.scope(statement, statements),
            _ => self.scope(statement, &[statement]),
        }
    }

    fn scope(&mut self, whole: Stmt, statements: &[Stmt]) -> Checked<()> {
        let depth = self.scopes.depth();
        let is_body = self.body.is_some_and(|body| body.statement.span == whole.span);
        let outer = self.visible_in;
        if !is_body && !whole.span.is_none() {
            self.visible_in = whole.span;
        }
        statements.iter().try_for_each(|&statement| self.statement(statement))?;
        self.visible_in = outer;
        self.at(whole.span.last_byte(), |cx| cx.leave_scopes(depth))
    }

    fn statement(&mut self, statement: Stmt) -> Checked<()> {
        self.model.focus.set(statement.span);
        self.count_statement(statement);
        self.at(statement.span, |cx| match statement.kind {
            StmtKind::Block(statements) => cx.scope(statement, statements),
            StmtKind::Sequence(statements) => statements.iter().try_for_each(|&statement| cx.statement(statement)),
            StmtKind::Expr(expr) => cx.full_expression(|cx| cx.effect(expr)),
            StmtKind::Declare(var, initializer) => cx.declaration(var, initializer),
            StmtKind::If(condition, then, otherwise) => cx.if_statement(condition, then, otherwise),
            StmtKind::Loop(it) => cx.loop_statement(it),
            StmtKind::Switch(switch) => cx.switch_statement(switch),
            StmtKind::Label(label) => {
                cx.place_label(label);
                cx.count_line(statement.span);
                Ok(())
            }
            StmtKind::Goto(label) => {
                cx.goto(label);
                Ok(())
            }
            StmtKind::Return(operand) => cx.lower_return(operand),
            StmtKind::Guard(GuardKind::Exit, guard) => cx.push_cleanup(Action::Run(guard), When::Always).map(drop),
            StmtKind::Guard(GuardKind::Success, guard) => cx.push_cleanup(Action::Run(guard), When::Success).map(drop),
            StmtKind::Guard(GuardKind::Failure, guard) => cx.failure_guard(guard),
            StmtKind::Try(body, catches) => cx.try_statement(body, catches),
            StmtKind::Finally(body, finally) => {
                let depth = cx.push_cleanup(Action::Run(finally), When::Always)?;
                cx.scoped_statement(body)?;
                cx.leave_scopes(depth)
            }
            StmtKind::Contract(kind, body) => cx.gated(gate_of(kind), |cx| cx.scoped_statement(body)),
            StmtKind::SwitchError => cx.fail_or_halt(Gate::SwitchErrors, |_| Ok(Failure::Switch)),
            StmtKind::Asm(asm) => cx.full_expression(|cx| cx.asm_statement(asm)),
        })
    }

    fn declaration(&mut self, var: Var, initializer: Option<Expr>) -> Checked<()> {
        if let Some((action, when)) = self.full_expression(|cx| cx.initialize_local(var, initializer))? {
            self.push_cleanup(action, when)?;
        }
        Ok(())
    }

    fn if_statement(&mut self, condition: Expr, then: Stmt, otherwise: Option<Stmt>) -> Checked<()> {
        let (if_true, if_false) = (self.new_block(), self.new_block());
        let done = if otherwise.is_some() { self.new_block() } else { if_false };
        self.full_branch(condition, if_true, if_false)?;
        self.current = if_true;
        self.scoped_statement(then)?;
        self.end_block(Terminator::Jump(done), if_false);
        if let Some(otherwise) = otherwise {
            self.scoped_statement(otherwise)?;
            self.fall_into(done);
        }
        Ok(())
    }

    fn loop_statement(&mut self, it: &Loop) -> Checked<()> {
        let (step, done) = (self.announce_label(it.continue_label), self.announce_label(it.break_label));
        let body = self.new_block();
        let test = if it.condition.is_some() { self.new_block() } else { body };
        self.end_block(Terminator::Jump(if it.tests_first { test } else { body }), test);
        // A condition may declare what the body uses, so it comes first.
        if let Some(condition) = it.condition {
            self.count_line(condition.span);
            self.full_branch(condition, body, done)?;
        }
        self.current = body;
        self.scoped_statement(it.body)?;
        self.fall_into(step);
        if let Some(step) = it.step {
            self.count_line(step.span);
            self.full_expression(|cx| cx.effect(step))?;
        }
        self.end_block(Terminator::Jump(test), done);
        Ok(())
    }

    /// `scope (failure)` catches everything, and throws it again.
    fn failure_guard(&mut self, guard: Stmt) -> Checked<()> {
        let throwable = self.checker.runtime_class("Throwable", self.span)?;
        let handler = self.new_handler(throwable)?;
        self.in_block(handler.block, |cx| {
            let exception = cx.exception();
            let object = cx.compute(Form::Pointer, Op::BeginCatch(exception, throwable));
            cx.scoped_statement(guard)?;
            cx.fail(Failure::Throw(object))
        })?;
        self.push_cleanup(Action::Catch(vec![handler]), When::Unwinding).map(drop)
    }

    fn new_handler(&mut self, class: Aggregate) -> Checked<Handler> {
        self.checker.layout(class)?;
        let is_exception = |it: Aggregate| {
            it.name.as_str() == "Exception"
                && matches!(it.parent, Some(Symbol::Module(it)) if it.name.as_str() == "object")
        };
        Ok(Handler { class, block: self.new_block(), catches_errors: !class.lineage().any(is_exception) })
    }

    fn try_statement(&mut self, body: Stmt, catches: &[Catch]) -> Checked<()> {
        let handlers = catches.iter().map(|catch| self.new_handler(catch.class)).collect::<Checked<Vec<_>>>()?;
        let depth = self.push_cleanup(Action::Catch(handlers.clone()), When::Unwinding)?;
        self.scoped_statement(body)?;
        self.leave_scopes(depth)?;
        let done = self.new_block();
        for (catch, handler) in catches.iter().zip(handlers) {
            self.end_block(Terminator::Jump(done), handler.block);
            let exception = self.exception();
            let object = self.compute(Form::Pointer, Op::BeginCatch(exception, catch.class));
            if catch.class.is_cpp() {
                self.push_cleanup(Action::EndCatch, When::Always)?;
            }
            if let Some(var) = catch.var {
                let outer = std::mem::replace(&mut self.visible_in, catch.body.span);
                self.declare_with(var, object)?;
                self.visible_in = outer;
            }
            self.scoped_statement(catch.body)?;
            self.leave_scopes(depth)?;
        }
        self.fall_into(done);
        Ok(())
    }

    fn asm_statement(&mut self, asm: &'static Asm) -> Checked<()> {
        let mut operands = Vec::new();
        let (outputs, inputs) = match *asm {
            Asm::Gcc { outputs, inputs, .. } => (outputs, inputs),
            Asm::Intel { operands, .. } => (&[][..], operands),
        };
        let by_address = inputs.iter().map(|input| (input, input.constraint.contains('m') && input.value.is_lvalue()));
        for (operand, is_address) in outputs.iter().map(|output| (output, true)).chain(by_address) {
            let expr = operand.value;
            operands.push(if is_address {
                Argument { value: Some(self.address_value(expr)?), ty: self.model.pointer_to(expr.ty) }
            } else {
                self.borrowed_argument(expr)?
            });
        }
        self.emit(Op::Asm(asm, operands.into()));
        Ok(())
    }
}

fn gate_of(kind: ContractKind) -> Gate {
    match kind {
        ContractKind::Precondition => Gate::Preconditions,
        ContractKind::Postcondition => Gate::Postconditions,
        ContractKind::Invariant => Gate::Invariants,
    }
}
