//! Where variables live, and the chain of frames that leads to those of outer functions.

use martite_ir::{Address, Declared, Form, Op, Value, enclosing_function, storage_type};
use martite_model::{Checked, Context, Expr, Func, Storage, Symbol, Var, VarFlags};

use crate::builder::{ENTRY, Lowerer};
use crate::cleanup::{Action, When};

#[derive(Clone, Copy)]
pub(crate) enum Local {
    At(Address),
    InFrame,
}

impl Lowerer<'_> {
    /// Makes room for a local, and gives the address of its storage.
    pub(crate) fn declare(&mut self, var: Var) -> Checked<Address> {
        if !self.locals.contains_key(&var) {
            let is_captured = var.is(VarFlags::CAPTURED) && self.function.func.is_some();
            if is_captured {
                self.function.captured.push(var);
                self.own_frame()?;
            }
            let local = if self.named_result == Some(var) {
                Local::At(self.result_address())
            } else if is_captured {
                Local::InFrame
            } else {
                Local::At(self.slot_for(storage_type(self.model, var), Some(var))?)
            };
            self.place_local(var, local);
        }
        self.storage(var)
    }

    pub(crate) fn place_local(&mut self, var: Var, local: Local) {
        self.locals.insert(var, local);
        if !var.is(VarFlags::TEMPORARY) {
            let address = if let Local::At(address) = local { Some(address.base) } else { None };
            self.function.variables.push(Declared { var, address, scope: self.visible_in });
        }
    }

    pub(crate) fn declare_with(&mut self, var: Var, value: Value) -> Checked<()> {
        let storage = self.declare(var)?;
        self.store(storage, value);
        Ok(())
    }

    /// Gives a local its first value, or binds it. The result is what must happen when its life ends.
    pub(crate) fn initialize_local(&mut self, var: Var, initializer: Option<Expr>) -> Checked<Option<(Action, When)>> {
        let storage = self.declare(var)?;
        match initializer {
            // A temporary that is bound to a reference lives as long as the reference does.
            Some(referent) if var.is_reference() && !referent.is_lvalue() && !is_part(referent) => {
                let slot = self.slot_for(referent.ty, None)?;
                self.build(referent, slot)?;
                self.store(storage, slot.base);
                return Ok(self
                    .needs_destruction(referent.ty)?
                    .then_some((Action::Destroy(slot, referent.ty), When::Always)));
            }
            Some(referent) if var.is_reference() => {
                let address = self.address_value(referent)?;
                self.store(storage, address);
            }
            Some(initializer) => self.build(initializer, storage)?,
            None => {}
        }
        if self.body.is_some_and(|body| body.named_result == Some(var)) {
            return Ok(self.needs_destruction(var.ty())?.then_some((Action::EndVariable(var), When::Unwinding)));
        }
        Ok(self.variable_needs_end(var)?.then_some((Action::EndVariable(var), When::Always)))
    }

    pub(crate) fn variable_needs_end(&mut self, var: Var) -> Checked<bool> {
        if var.is(VarFlags::NO_DESTROY) || var.is_reference() || var.has(Storage::LAZY) {
            return Ok(false);
        }
        Ok(var.is(VarFlags::FINALIZE) || self.needs_destruction(var.ty())?)
    }

    /// Of a reference, the address of what it refers to.
    pub(crate) fn variable_address(&mut self, var: Var) -> Checked<Address> {
        let storage = self.storage(var)?;
        Ok(if var.is_reference() { self.load(Form::Pointer, storage).into() } else { storage })
    }

    fn storage(&mut self, var: Var) -> Checked<Address> {
        let owner = match self.locals.get(&var) {
            Some(&Local::At(address)) => return Ok(address),
            Some(Local::InFrame) => self.function.func,
            None if !var.is_automatic() => return Ok(self.compute(Form::Pointer, Op::Global(var)).into()),
            None => match var.owner().and_then(Symbol::as_func) {
                Some(owner) if self.function.func == Some(owner) => return self.declare(var),
                owner => owner,
            },
        };
        let frame = owner.map_or(Ok(None), |owner| self.reachable_frame(owner))?;
        let op = frame.zip(owner).map_or(Op::Unavailable(var), |(frame, owner)| Op::Captured { frame, owner, var });
        Ok(self.compute(Form::Pointer, op).into())
    }

    /// The context for what is nested in `owner`. Compile-time evaluation may start inside `owner`, and gets null.
    pub(crate) fn frame_of(&mut self, owner: Func) -> Checked<Value> {
        Ok(self.reachable_frame(owner)?.unwrap_or_else(|| self.zero(Form::Pointer)))
    }

    fn reachable_frame(&mut self, owner: Func) -> Checked<Option<Value>> {
        let Some(func) = self.function.func else { return Ok(None) };
        if func == owner {
            return self.own_frame().map(Some);
        }
        let mut chain = std::iter::successors(enclosing_function(func), |&inner| enclosing_function(inner)).peekable();
        let Some(&inner) = chain.peek() else { return Ok(None) };
        if !chain.any(|outer| outer == owner) {
            return Ok(None);
        }
        let frame = self.enclosing_frame(func)?;
        if inner == owner {
            return Ok(Some(frame));
        }
        Ok(Some(self.compute(Form::Pointer, Op::OuterFrame { frame, inner, outer: owner })))
    }

    fn own_frame(&mut self) -> Checked<Value> {
        if let Some(frame) = self.frame {
            return Ok(frame);
        }
        let func = self.function.func.expect("only functions have frames");
        let frame = self.in_block(ENTRY, |cx| {
            cx.at(func.span, |cx| {
                let outer = cx.enclosing_frame(func)?;
                let result = cx.named_result.filter(|var| var.is(VarFlags::CAPTURED)).zip(cx.function.result_address);
                Ok(cx.compute(Form::Pointer, Op::OpenFrame { outer, result }))
            })
        })?;
        Ok(*self.frame.insert(frame))
    }

    /// Follows the function's context, through any objects, to a frame.
    fn enclosing_frame(&mut self, func: Func) -> Checked<Value> {
        let Some(mut pointer) = enclosing_function(func).and(self.function.context) else {
            return Ok(self.zero(Form::Pointer));
        };
        let mut context = func.context.get();
        while let Context::This(aggregate) = context {
            let holder = aggregate.lineage().find(|it| it.context.get() != Context::None).unwrap_or(aggregate);
            let Some(field) = self.checker.layout(holder)?.context_field else { return Ok(self.zero(Form::Pointer)) };
            pointer = self.load(Form::Pointer, Address::from(pointer).plus(field.offset.get()));
            context = holder.context.get();
        }
        Ok(pointer)
    }
}

/// Whether it names a part of a larger value.
pub(crate) fn is_part(expr: Expr) -> bool {
    use martite_model::ExprKind::*;
    match expr.kind {
        Field(..) | Index(..) | Move(_) => true,
        Paint(operand) | Comma(_, operand) => is_part(operand),
        _ => false,
    }
}
