//! Calls, their arguments, and delegates.

use martite_ir::{self as ir, Address, Argument, Form, Handling, Op, Origin, Value, passed_type};
use martite_model::{
    Aggregate, Call, Callee, Checked, Context, Expr, ExprKind, Func, FuncKind, Linkage, Param, Signature, Storage,
};
use smallvec::SmallVec;

use crate::builder::Lowerer;
use crate::cleanup::Throws;

type Arguments = SmallVec<[Argument; 3]>;

impl Lowerer<'_> {
    /// Gives a result that is handled directly. One that is handled as memory is built at `result`.
    pub(crate) fn call(&mut self, call: &Call, result: Option<Address>) -> Checked<Option<Value>> {
        let (callee, context) = match call.callee {
            Callee::Direct(func, this) => (self.function_address(func), self.context_for(func, this)?),
            Callee::Virtual(func, this) => {
                let object = self.value(this)?;
                (self.compute(Form::Pointer, Op::Virtual(func, object)), Some(object))
            }
            Callee::Indirect(target) if target.ty.is_function() => (self.address_value(target)?, None),
            Callee::Indirect(target) => match self.value(target)? {
                pointer if self.form(pointer) != Form::Delegate => (pointer, None),
                delegate => {
                    let [context, function] = self.words(delegate);
                    (function, Some(context))
                }
            },
        };
        let arguments = self.arguments(call)?;
        let result_address = result.map(|address| self.pointer(address));
        let constructed =
            self.function.func.filter(|func| func.kind == FuncKind::Constructor).and_then(|func| func.this_aggregate());
        let kept =
            context.zip(constructed).map(|(object, class)| self.vtables_to_keep(call, object, class)).transpose()?;
        let result =
            self.emit_call(ir::Call { callee, signature: call.signature(), result_address, context, arguments })?;
        for (place, vtable) in kept.into_iter().flatten() {
            self.store(place, vtable);
        }
        let (Callee::Direct(method, _) | Callee::Virtual(method, _)) = call.callee else { return Ok(result) };
        Ok(match (result, self.result_conversion(method)?) {
            (Some(object), Some((class, interface))) => Some(self.cast_object(object, interface, class)),
            _ => result,
        })
    }

    /// A constructor that C++ defines installs its own class's vtables, which must not outlast it in a derived `class`.
    pub(crate) fn vtables_to_keep(
        &mut self,
        call: &Call,
        object: Value,
        class: Aggregate,
    ) -> Checked<Vec<(Address, Value)>> {
        let Callee::Direct(func, _) = call.callee else { return Ok(Vec::new()) };
        let base = func.this_aggregate().filter(|_| func.kind == FuncKind::Constructor && !func.has_body);
        if !base.is_some_and(|base| base.is_cpp() && class.lineage().skip(1).any(|it| it == base)) {
            return Ok(Vec::new());
        }
        let interfaces = self.checker.class_shape(class)?.interface_tables.iter().map(|table| table.offset);
        let places = [0].into_iter().chain(interfaces).map(|offset| Address::from(object).plus(offset));
        Ok(places.map(|place| (place, self.load(Form::Pointer, place))).collect())
    }

    /// The class that a method is declared to return, and the interface as which it does.
    pub(crate) fn result_conversion(&mut self, method: Func) -> Checked<Option<(Aggregate, Aggregate)>> {
        let Some(class) = method.signature().result.as_class() else { return Ok(None) };
        Ok(self.checker.returned_interface(method)?.map(|interface| (class, interface)))
    }

    /// Calls a constructor whose call has no `this`.
    pub(crate) fn call_on(&mut self, this: Value, call: &Call) -> Checked<()> {
        let Callee::Direct(constructor, _) = call.callee else {
            return Err(self.unsupported("an indirect constructor"));
        };
        let arguments = self.arguments(call)?;
        self.call_directly(constructor, Some(this), arguments).map(drop)
    }

    /// Calls a special member that takes at most one argument, by reference.
    pub(crate) fn call_method(&mut self, method: Func, this: Address, argument: Option<Address>) -> Checked<()> {
        let (this, ty) = (self.pointer(this), self.model.void_pointer());
        let arguments =
            argument.map(|address| Argument { value: Some(self.pointer(address)), ty }).into_iter().collect();
        self.call_directly(method, Some(this), arguments).map(drop)
    }

    /// Calls a method that takes nothing through the object's vtable.
    pub(crate) fn call_virtually(&mut self, method: Func, object: Value) -> Checked<()> {
        let (callee, signature) = (self.compute(Form::Pointer, Op::Virtual(method, object)), method.signature());
        let call =
            ir::Call { callee, signature, result_address: None, context: Some(object), arguments: Arguments::new() };
        self.emit_call(call).map(drop)
    }

    pub(crate) fn call_directly(
        &mut self,
        func: Func,
        context: Option<Value>,
        arguments: Arguments,
    ) -> Checked<Option<Value>> {
        if func.ty.get().is_none() {
            self.checker.function_type(func)?;
        }
        let (callee, signature) = (self.function_address(func), func.signature());
        if signature.params.len() > arguments.len() {
            return Err(self.unsupported("a copy constructor with more than one parameter"));
        }
        self.emit_call(ir::Call { callee, signature, result_address: None, context, arguments })
    }

    fn emit_call(&mut self, call: ir::Call) -> Checked<Option<Value>> {
        let signature = call.signature;
        let throws = if signature.attributes.contains(Storage::NOTHROW) { Throws::Errors } else { Throws::Anything };
        let op = Op::Call(Box::new(call));
        match Handling::of_result(signature) {
            Handling::Direct(form) => self.compute_throwing(form, op, throws).map(Some),
            Handling::Nothing | Handling::Memory => self.emit_throwing(op, throws).map(|()| None),
        }
    }

    fn function_address(&mut self, func: Func) -> Value {
        self.new_value(Form::Pointer, Origin::Function(func))
    }

    fn context_for(&mut self, func: Func, this: Option<Expr>) -> Checked<Option<Value>> {
        Ok(Some(match (func.context.get(), this) {
            (Context::None, _) => return this.map_or(Ok(()), |this| self.effect(this)).map(|()| None),
            (_, Some(this)) => self.object_address(this).map(|address| self.pointer(address))?,
            (Context::Frame(outer), None) => self.frame_of(outer)?,
            (Context::Unused | Context::This(_), None) => self.zero(Form::Pointer),
        }))
    }

    pub(crate) fn delegate(&mut self, func: Func, this: Option<Expr>, is_virtual: bool) -> Checked<Value> {
        let context = self.context_for(func, this)?.unwrap_or_else(|| self.zero(Form::Pointer));
        let function = if is_virtual {
            self.compute(Form::Pointer, Op::Virtual(func, context))
        } else {
            self.function_address(func)
        };
        Ok(self.compute(Form::Delegate, Op::Pair(context, function)))
    }

    fn arguments(&mut self, call: &Call) -> Checked<Arguments> {
        let signature = call.signature();
        let hidden = usize::from(signature.is_d_variadic());
        let (mut arguments, mut guards) = (Arguments::new(), Vec::new());
        for (index, &expr) in call.arguments.iter().enumerate() {
            arguments.push(match index.checked_sub(hidden).and_then(|index| signature.params.get(index)) {
                Some(param) => {
                    let value = self.argument(signature, param, expr, &mut guards)?;
                    Argument { value, ty: passed_type(self.model, param) }
                }
                None => self.borrowed_argument(expr)?,
            });
        }
        self.hand_over(&guards);
        Ok(arguments)
    }

    fn argument(
        &mut self,
        signature: &Signature,
        param: &Param,
        expr: Expr,
        guards: &mut Vec<usize>,
    ) -> Checked<Option<Value>> {
        Ok(Some(match Handling::of_param(param) {
            Handling::Nothing => return self.effect(expr).map(|()| None),
            Handling::Direct(_) if param.is_reference() => self.address_value(expr)?,
            Handling::Direct(_) => self.value(expr)?,
            Handling::Memory if matches!(expr.kind, ExprKind::Move(_)) => self.address_value(expr)?,
            Handling::Memory if signature.linkage == Linkage::Cpp => self.temporary(expr)?.base,
            Handling::Memory => {
                let slot = self.slot_for(param.ty, None)?;
                self.build(expr, slot)?;
                self.guard(slot, param.ty, guards)?;
                slot.base
            }
        }))
    }

    /// An argument that the callee does not destroy.
    pub(crate) fn borrowed_argument(&mut self, expr: Expr) -> Checked<Argument> {
        let value = match Handling::of(expr.ty) {
            Handling::Nothing => self.effect(expr).map(|()| None)?,
            Handling::Direct(_) => Some(self.value(expr)?),
            Handling::Memory => Some(self.temporary(expr)?.base),
        };
        Ok(Argument { value, ty: expr.ty })
    }
}
