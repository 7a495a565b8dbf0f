//! What lowering and the IR's consumers must agree on about captured variables.

use martite_model::{Body, Checked, Checker, Context, Func, Model, Storage, Type, Var, VarFlags};

use crate::Handling;
use crate::form::any_delegate;

/// The function whose frame `func` can reach first: the one it is nested in, or the one that its `this` is nested in.
pub fn enclosing_function(func: Func) -> Option<Func> {
    let mut context = func.context.get();
    loop {
        context = match context {
            Context::None | Context::Unused => return None,
            Context::Frame(outer) => return Some(outer),
            Context::This(aggregate) => {
                aggregate.lineage().map(|it| it.context.get()).find(|it| *it != Context::None)?
            }
        };
    }
}

/// A type with the layout of a variable's storage: a pointer for `ref` and `out`, a delegate for `lazy`.
pub fn storage_type(model: &Model, var: Var) -> Type {
    if var.has(Storage::LAZY) {
        any_delegate(model)
    } else if var.is_reference() {
        model.void_pointer()
    } else {
        var.ty()
    }
}

/// The captured variable that is built in the caller's result, so that the frame holds only its address.
pub fn captured_result(checker: &mut dyn Checker, body: &Body) -> Checked<Option<Var>> {
    let Some(var) = body.named_result.filter(|var| var.is(VarFlags::CAPTURED)) else { return Ok(None) };
    if Handling::of(var.ty()) != Handling::Memory {
        return Ok(None);
    }
    let is_plain = var.ty().innermost().as_struct().map_or(Ok(true), |it| checker.is_plain_data(it))?;
    Ok((!is_plain || checker.size_of(var.ty())? > 16).then_some(var))
}
