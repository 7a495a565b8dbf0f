//! Expressions as values, and for their effects.

use martite_ir::{Failure, Form, Handling, Heap, Op, Origin, Terminator, Value};
use martite_model::{Checked, Expr, ExprKind, TypeKind, UnaryOp, VarFlags};

use crate::builder::{Lowerer, form_of};
use crate::cleanup::Throws;
use crate::condition::is_made_of_branches;

impl Lowerer<'_> {
    /// Of an expression whose type is handled directly.
    pub(crate) fn value(&mut self, expr: Expr) -> Checked<Value> {
        match Handling::of(expr.ty) {
            Handling::Direct(form) => self.at(expr.span, |cx| cx.direct_value(expr, form)),
            Handling::Nothing => self.effect(expr).map(|()| self.zero(Form::Pointer)),
            Handling::Memory => Err(self.at(expr.span, |cx| cx.unsupported("an aggregate in the place of a scalar"))),
        }
    }

    fn direct_value(&mut self, expr: Expr, form: Form) -> Checked<Value> {
        use ExprKind::*;
        Ok(match expr.kind {
            Int(bits) if form.is_integer() || form == Form::Pointer => self.int(form, bits),
            Float(&real) => self.new_value(form, Origin::Float(real)),
            Null => self.zero(form),
            String(_) | Object(_) | TypeInfo(_) | InitSymbol(_) if !matches!(form, Form::Vector(..)) => {
                self.compute(form, Op::Constant(expr))
            }
            Init => {
                let default = self.checker.default_value(expr.ty)?;
                self.value(default)?
            }
            ArrayLiteral(elements) if form == Form::Slice => self.slice_literal(expr, elements)?,
            AssocLiteral(pairs) => self.assoc_literal(expr.ty, pairs)?,
            FunctionAddress(func) => self.new_value(form, Origin::Function(func)),
            Delegate { func, this, is_virtual } => self.delegate(func, this, is_virtual)?,
            FramePointer(func) => self.frame_of(func)?,
            IsCompileTime | And(..) | Or(..) => self.value_of_branches(expr)?,
            Compare(..) if is_made_of_branches(expr) => self.value_of_branches(expr)?,
            Compare(comparison, left, right) => self.comparison(form, comparison, left, right)?,
            Slice(base, bounds) => {
                let elements = self.slice(base, bounds)?;
                self.join_slice(elements)
            }
            Length(array) if matches!(array.ty.base_kind(), TypeKind::Assoc { .. }) => self.assoc_length(array)?,
            Length(array) => self.elements(array)?.length,
            DelegateContext(delegate) => self.value(delegate).map(|pair| self.words(pair)[0])?,
            DelegateFunction(delegate) => self.value(delegate).map(|pair| self.words(pair)[1])?,
            AddressOf(operand) => self.address_value(operand)?,
            ClassInfoOf(object) => {
                let class = object.ty.as_class().expect("only objects have a dynamic type");
                self.value(object).map(|object| self.compute(form, Op::ClassInfo(object, class)))?
            }
            Cast(operand) => self.cast_value(expr, operand, form)?,
            Paint(operand) | Copy(operand) | Move(operand) => self.value(operand).map(|it| self.convert(it, form))?,
            Unary(UnaryOp::Not, operand) => {
                self.truth(operand).map(|it| self.compute(form, Op::Unary(UnaryOp::Not, it)))?
            }
            Unary(op, operand) => self.unary(op, operand, form)?,
            Binary(op, left, right) => self.binary_value(expr.ty, op, left, right)?,
            Comma(left, right) => self.effect(left).and_then(|()| self.value(right))?,
            Modify(modify) if modify.is_postfix => self.postfix_value(modify)?,
            SliceCopy(target, source, store) => self.slice_copy(target, source, store).map(|it| self.join_slice(it))?,
            SliceFill(target, value, store) => self.slice_fill(target, value, store).map(|it| self.join_slice(it))?,
            SetLength(target, length) => self.set_length(target, length)?,
            Concat(pieces) => self.concatenate(expr.ty, pieces)?,
            AssocFind(array, key) => self.assoc_find(array, key)?,
            AssocRemove(array, key) => self.assoc_remove(array, key)?,
            AssocApply(array, body) => self.assoc_apply(array, body)?,
            Call(call) if !call.signature().returns_ref() => self.call(call, None)?.unwrap_or_else(|| self.zero(form)),
            NewClass(new) => self.new_object(new)?,
            NewValue(value, address) => self.new_heap_value(value, address)?,
            NewArray(lengths) => self.new_arrays(expr.ty, lengths)?,
            NewAssoc => self.heap_value(form, Heap::AssocNew(expr.ty), Throws::Errors)?,
            CheckInvariant(operand) => self.check_invariant(operand)?,
            Conditional(_) | ArrayLiteral(_) | ArrayFill(_) | String(_) => {
                self.temporary(expr).map(|slot| self.load(form, slot))?
            }
            Field(..) | Index(..) if let Some(table) = crate::table::table_under(expr) => {
                self.read_from_table(expr, table, form)?
            }
            Var(_) | Field(..) | Deref(_) | Index(..) | Assign(..) | Construct(..) | Modify(_) | Append(..)
            | AssocIndex(..) | AssocSlot(_) | Call(_) => {
                let place = self.place(expr)?;
                self.read(place, form)
            }
            Int(_) | Complex(_) | Object(_) | TypeInfo(_) | InitSymbol(_) | StructLiteral(_) | Constructed(..)
            | Declare(..) | Statements(_) | Destroy(_) | Postblit(_) | Assert(..) | Throw(_) | Unresolved(_)
            | Tuple(_) => {
                return Err(self.unsupported("this expression as a value of its type"));
            }
        })
    }

    /// Evaluates an expression of any type, and discards it.
    pub(crate) fn effect(&mut self, expr: Expr) -> Checked<()> {
        self.at(expr.span, |cx| {
            cx.discard(expr)?;
            if expr.ty.is_noreturn() {
                let is_call = matches!(expr.kind, ExprKind::Call(call) if !call.signature().returns_ref());
                cx.terminate(if is_call { Terminator::Unreachable } else { Terminator::Halt });
            }
            Ok(())
        })
    }

    fn discard(&mut self, expr: Expr) -> Checked<()> {
        use ExprKind::*;
        match expr.kind {
            Int(_) | Float(_) | Complex(_) | Null | String(_) | Var(_) | IsCompileTime | TypeInfo(_) => Ok(()),
            Paint(operand) | Move(operand) => self.effect(operand),
            Cast(operand) if Handling::of(expr.ty) == Handling::Nothing => self.effect(operand),
            Comma(left, right) => self.effect(left).and_then(|()| self.effect(right)),
            Tuple(operands) => operands.iter().try_for_each(|&operand| self.effect(operand)),
            And(left, right) => self.short_circuit(left, true, right),
            Or(left, right) => self.short_circuit(left, false, right),
            Conditional(operands) => self.conditional(operands, Self::effect),
            Declare(var, initializer) => match self.initialize_local(var, Some(initializer))? {
                Some((action, when)) => self.push_cleanup(action, when).map(drop),
                None if var.is(VarFlags::NO_DESTROY) && !var.is_reference() => self.guard_until_used(var),
                None => Ok(()),
            },
            Statements(block) => self.scoped_statement(block),
            Destroy(operand) => self.address(operand).and_then(|address| self.destroy(address, operand.ty)),
            Postblit(operand) => self.address(operand).and_then(|address| self.postblit(address, operand.ty)),
            Assert(condition, message) => self.assertion(expr, condition, message),
            Throw(object) => self.value(object).and_then(|object| self.fail(Failure::Throw(object))),
            Modify(modify) => self.modify(modify).map(drop),
            SliceCopy(target, source, store) => self.slice_copy(target, source, store).map(drop),
            SliceFill(target, value, store) => self.slice_fill(target, value, store).map(drop),
            Field(..) | Index(..) | Deref(_) => self.place(expr).map(drop),
            _ if expr.is_lvalue() => self.place(expr).map(drop),
            _ => match (Handling::of(expr.ty), expr.kind) {
                (Handling::Direct(_), _) => self.direct_value(expr, form_of(expr.ty)).map(drop),
                (Handling::Memory, _) => self.temporary(expr).map(drop),
                (Handling::Nothing, Call(call)) => self.call(call, None).map(drop),
                (Handling::Nothing, Init | FunctionAddress(_)) => Ok(()),
                (Handling::Nothing, Unresolved(_)) => Err(self.unsupported("a function whose type is not known")),
                (Handling::Nothing, _) => {
                    let mut outcome = Ok(());
                    expr.for_each_operand(&mut |operand| outcome = outcome.and_then(|()| self.effect(operand)));
                    outcome
                }
            },
        }
    }

    pub(crate) fn heap_value(&mut self, form: Form, operation: Heap, throws: Throws) -> Checked<Value> {
        self.compute_throwing(form, Op::Heap(Box::new(operation)), throws)
    }
}
