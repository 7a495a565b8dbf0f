//! The entry points: a function's inputs, its returns and its end.

use martite_ir::{Address, Form, Function, Handling, Op, Origin, Terminator, Value, captured_result, verify};
use martite_model::{
    Body, Checked, Checker, Context, Diagnostic, Expr, Func, FuncKind, GuardKind, Label, Linkage, Part, Stmt, StmtKind,
    Storage, Var, VarFlags,
};

use crate::builder::{Lowerer, is_in_memory};
use crate::cleanup::{Action, When};
use crate::variable::Local;

/// Placed after a function's statement.
const RETURN: Label = Label(u32::MAX);

/// `None` if the function has no body. Variables that are captured later than this call are not in its frame.
pub fn lower_function(checker: &mut dyn Checker, func: Func) -> Checked<Option<Function>> {
    let Some(body) = checker.body(func)? else { return Ok(None) };
    let mut cx = Lowerer::new(checker, func.span);
    (cx.function.func, cx.body) = (Some(func), Some(body));
    cx.start_probes()?;
    cx.receive_inputs(func, body)?;
    cx.scoped_statement(body.statement)?;
    cx.span = body.end;
    if Handling::of_result(func.signature()) != Handling::Nothing && func.kind != FuncKind::Constructor {
        cx.terminate(Terminator::Halt);
    }
    cx.place_label(RETURN);
    cx.run_epilogue(func, body)?;
    cx.leave_scopes(0)?;
    let result = cx.waiting_result(func)?;
    cx.end_block(Terminator::Return(result), cx.current);
    cx.finish().map(Some)
}

/// A function that builds the value of `expr` at its result address, whatever its type.
pub fn lower_expression(checker: &mut dyn Checker, expr: Expr) -> Checked<Function> {
    let mut cx = Lowerer::new(checker, expr.span);
    let result = cx.input(Form::Pointer);
    cx.function.result_address = Some(result);
    cx.full_expression(|cx| cx.build(expr, result.into()))?;
    cx.end_block(Terminator::Return(None), cx.current);
    cx.finish()
}

impl Lowerer<'_> {
    fn finish(self) -> Checked<Function> {
        if cfg!(debug_assertions)
            && let Err(fault) = verify(&self.function)
        {
            let message = format!("internal error: {fault}\n{}", self.function);
            return Err(self.checker.report(Diagnostic::error(self.span, "invalid-ir", message)));
        }
        Ok(self.function)
    }

    fn input(&mut self, form: Form) -> Value {
        self.new_value(form, Origin::Parameter)
    }

    fn receive_inputs(&mut self, func: Func, body: &'static Body) -> Checked<()> {
        let signature = func.signature();
        if Handling::of_result(signature) == Handling::Memory {
            self.function.result_address = Some(self.input(Form::Pointer));
            let captured = captured_result(self.checker, body)?;
            self.named_result = captured.or(body.named_result.filter(|var| !var.is(VarFlags::CAPTURED)));
        }
        if func.context.get() != Context::None {
            self.function.context = Some(self.input(Form::Pointer));
        }
        if signature.is_d_variadic() {
            self.function.type_list = Some(self.input(Form::Slice));
        }
        if let Some((this, context)) = body.this.zip(self.function.context) {
            self.declare_with(this, context)?;
        }
        if let Some(((types, cursor), type_list)) = body.variadic.zip(self.function.type_list) {
            self.declare_with(types, type_list)?;
            let list = self.compute(Form::Pointer, Op::StartVariadic);
            self.declare_with(cursor, list)?;
        }
        for (&var, param) in body.params.iter().zip(signature.params) {
            let input = self.receive_parameter(var, Handling::of_param(param))?;
            self.function.params.push(input);
            if var.has(Storage::OUT) {
                let target = self.variable_address(var)?;
                self.initialize(target, var.ty())?;
            }
        }
        if let Some(address) = self.function.result_address.filter(|_| body.named_result.is_none())
            && self.needs_destruction(signature.result)?
            && (body.epilogue.is_some()
                || self.any_end_throws(body.params)?
                || self.has_throwing_cleanup(body.statement)?)
        {
            self.has_result = Some(self.guard_once_flagged(address.into(), signature.result)?);
        }
        // The first parameter is destroyed first, as in ldc2.
        for &var in body.params.iter().rev() {
            if signature.linkage != Linkage::Cpp && self.variable_needs_end(var)? {
                self.push_cleanup(Action::EndVariable(var), When::Always)?;
            }
        }
        Ok(())
    }

    fn any_end_throws(&mut self, vars: &[Var]) -> Checked<bool> {
        for var in vars.iter().filter(|var| !var.is_reference()) {
            if let Some(aggregate) = var.ty().innermost().as_struct()
                && let Some(destructor) = self.checker.destructor(aggregate)?
                && !destructor.signature().attributes.contains(Storage::NOTHROW)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn has_throwing_cleanup(&mut self, statement: Stmt) -> Checked<bool> {
        match statement.kind {
            StmtKind::Guard(GuardKind::Exit | GuardKind::Success, _) | StmtKind::Finally(..) => Ok(true),
            StmtKind::Declare(var, _) => self.any_end_throws(&[var]),
            _ => {
                let mut found = Ok(false);
                statement.for_each_part(&mut |part| {
                    if let (Part::Stmt(inner), Ok(false)) = (part, found) {
                        found = self.has_throwing_cleanup(inner);
                    }
                });
                found
            }
        }
    }

    fn note_result(&mut self, is_built: bool) {
        if let Some(flag) = self.has_result {
            let value = self.int(Form::BOOL, is_built.into());
            self.store(flag, value);
        }
    }

    fn receive_parameter(&mut self, var: Var, handling: Handling) -> Checked<Option<Value>> {
        match handling {
            Handling::Nothing => self.declare(var).map(|_| None),
            Handling::Direct(form) => {
                let input = self.input(form);
                self.declare_with(var, input).map(|()| Some(input))
            }
            Handling::Memory => {
                let input = self.input(Form::Pointer);
                if var.is(VarFlags::CAPTURED) {
                    let (storage, size) = (self.declare(var)?, self.checker.size_of(var.ty())?);
                    self.copy_bytes(storage, input.into(), size);
                } else {
                    self.place_local(var, Local::At(input.into()));
                }
                Ok(Some(input))
            }
        }
    }

    pub(crate) fn lower_return(&mut self, operand: Option<Expr>) -> Checked<()> {
        let func = self.function.func.expect("only functions have statements");
        let signature = func.signature();
        let result = self.full_expression(|cx| match (operand, Handling::of_result(signature)) {
            _ if func.kind == FuncKind::Constructor => Ok(cx.function.context),
            (None, Handling::Direct(form)) => Ok(Some(cx.zero(form))),
            (None, _) => Ok(None),
            (Some(operand), Handling::Nothing) => cx.effect(operand).map(|()| None),
            (Some(operand), Handling::Direct(_)) if signature.returns_ref() => cx.address_value(operand).map(Some),
            (Some(operand), Handling::Direct(_)) => {
                let (value, conversion) = (cx.value(operand)?, cx.result_conversion(func)?);
                Ok(Some(conversion.map_or(value, |(class, interface)| cx.cast_object(value, class, interface))))
            }
            (Some(_), Handling::Memory) if cx.named_result.is_some() => Ok(None),
            (Some(operand), Handling::Memory) => {
                cx.note_result(false);
                cx.build(operand, cx.result_address())?;
                cx.note_result(true);
                Ok(None)
            }
        })?;
        if self.scopes.has_work_on_exit() || self.body.is_some_and(|body| body.epilogue.is_some()) {
            if let Some(result) = result {
                let slot = self.result_slot(func)?;
                self.store(slot, result);
            }
            self.goto(RETURN);
        } else {
            self.terminate(Terminator::Return(result));
        }
        Ok(())
    }

    pub(crate) fn result_address(&self) -> Address {
        self.function.result_address.expect("the result is handled as memory").into()
    }

    fn result_slot(&mut self, func: Func) -> Checked<Address> {
        if let Some(slot) = self.result_slot {
            return Ok(slot);
        }
        let signature = func.signature();
        let slot =
            self.slot_for(if signature.returns_ref() { self.model.void_pointer() } else { signature.result }, None)?;
        Ok(*self.result_slot.insert(slot))
    }

    fn waiting_result(&mut self, func: Func) -> Checked<Option<Value>> {
        Ok(match Handling::of_result(func.signature()) {
            Handling::Direct(_) if func.kind == FuncKind::Constructor => self.function.context,
            Handling::Direct(form) => match self.result_slot {
                Some(slot) => Some(self.load(form, slot)),
                None => Some(self.zero(form)),
            },
            Handling::Nothing | Handling::Memory => None,
        })
    }

    fn run_epilogue(&mut self, func: Func, body: &'static Body) -> Checked<()> {
        let Some(epilogue) = body.epilogue else { return Ok(()) };
        if let Some(var) = body.result {
            let signature = func.signature();
            let result = if signature.returns_ref() {
                self.waiting_result(func)?.expect("a reference is handled directly")
            } else if is_in_memory(signature.result) {
                self.result_address().base
            } else if let Some((class, interface)) = self.result_conversion(func)? {
                let (returned, slot) = (
                    self.waiting_result(func)?.expect("an object is handled directly"),
                    self.slot_for(signature.result, None)?,
                );
                let object = self.cast_object(returned, interface, class);
                self.store(slot, object);
                slot.base
            } else {
                self.result_slot(func)?.base
            };
            self.declare_with(var, result)?;
        }
        self.scoped_statement(epilogue)
    }
}
