//! Constants that are addresses: pointers, references, slices and associative arrays.

use martite_machine::SymbolKind;
use martite_model::{
    Aggregate, BinaryOp, Call, Callee, Checked, Entity, Expr, ExprKind, Func, Type, TypeKind, VarKind,
};

use super::Pointer;
use crate::emitter::Emitter;
use crate::item::{Identity, Item};

impl Emitter<'_> {
    /// Of a pointer, a class reference or an associative array; or the start of an array.
    pub fn pointer(&mut self, expr: Expr) -> Checked<Pointer> {
        Ok(match expr.kind {
            _ if expr.ty.array_length().is_some() => self.place(expr)?,
            _ if expr.ty.is_slice() => self.slice(expr)?.1,
            ExprKind::Null => Pointer::NULL,
            ExprKind::Int(address) => Pointer::NULL.plus(address),
            ExprKind::String(_) | ExprKind::ArrayLiteral(_) => self.slice(expr)?.1,
            ExprKind::AssocLiteral(_) => self.associative_array(expr)?,
            ExprKind::TypeInfo(ty) => self.type_info(ty)?.into(),
            ExprKind::FunctionAddress(func) => self.function_address(func)?.into(),
            ExprKind::AddressOf(place) => self.place(place)?,
            ExprKind::Object(object) => {
                let pointer = self.symbol(Item::Object(Identity(object)))?.into();
                self.adjust_for_interface(pointer, object.ty, expr.ty)?
            }
            ExprKind::Cast(operand) | ExprKind::Paint(operand) => {
                let pointer = self.pointer(operand)?;
                self.adjust_for_interface(pointer, operand.ty, expr.ty)?
            }
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), base, count) if expr.ty.pointee().is_some() => {
                let bytes = self.integer(count)?.wrapping_mul(self.element_size(expr.ty)?);
                self.pointer(base)?.plus(if op == BinaryOp::Add { bytes } else { bytes.wrapping_neg() })
            }
            _ => return Err(self.not_static(expr)),
        })
    }

    fn integer(&mut self, expr: Expr) -> Checked<u64> {
        expr.as_int().ok_or_else(|| self.not_static(expr))
    }

    fn element_size(&mut self, array: Type) -> Checked<u64> {
        array.next().map_or(Ok(1), |element| self.checker.size_of(element))
    }

    fn adjust_for_interface(&mut self, pointer: Pointer, from: Type, to: Type) -> Checked<Pointer> {
        match (from.as_class(), to.as_class()) {
            (Some(from), Some(to)) if to.is_interface() && from != to && pointer != Pointer::NULL => {
                Ok(self.checker.interface_offset(from, to)?.map_or(Pointer::NULL, |offset| pointer.plus(offset)))
            }
            _ => Ok(pointer),
        }
    }

    /// The address of a global, or of a part of one. Any other constant is given storage.
    pub fn place(&mut self, expr: Expr) -> Checked<Pointer> {
        Ok(match expr.kind {
            ExprKind::Var(var) if var.kind == VarKind::Global => {
                let symbol = self.symbol(Item::Global(var))?;
                if symbol.kind() == SymbolKind::ThreadLocal {
                    let message = format!("`{}` is thread-local, so its address is not a constant", var.name);
                    return Err(self.error("not-static-data", message));
                }
                symbol.into()
            }
            ExprKind::Field(base, field) => {
                let base = if base.ty.as_class().is_some() { self.pointer(base)? } else { self.place(base)? };
                base.plus(field.offset.get())
            }
            ExprKind::Index(base, index) => {
                self.pointer(base)?.plus(self.integer(index)?.wrapping_mul(self.checker.size_of(expr.ty)?))
            }
            ExprKind::Deref(pointer) => self.pointer(pointer)?,
            ExprKind::Paint(operand) => self.place(operand)?,
            ExprKind::Cast(operand) if expr.is_lvalue() => self.pointer(operand)?,
            _ => self.symbol(Item::Pointee(Identity(expr.0)))?.into(),
        })
    }

    /// The length and the start of a slice, or of a static array.
    pub fn slice(&mut self, expr: Expr) -> Checked<(u64, Pointer)> {
        if let Some(length) = expr.ty.array_length() {
            return Ok((length, self.place(expr)?));
        }
        Ok(match expr.kind {
            ExprKind::Null | ExprKind::ArrayLiteral([]) => (0, Pointer::NULL),
            ExprKind::String(text) => {
                let unit = self.element_size(expr.ty)?.clamp(1, 8);
                (text.bytes.len() as u64 / unit, self.string(text.bytes, unit).into())
            }
            ExprKind::ArrayLiteral(elements @ [first, ..]) => {
                let scale =
                    if expr.ty.next().is_some_and(Type::is_void) { self.checker.size_of(first.ty)? } else { 1 };
                (elements.len() as u64 * scale, self.symbol(Item::Elements(Identity(expr.0)))?.into())
            }
            ExprKind::InitSymbol(aggregate) => self.initializer(aggregate)?,
            ExprKind::Slice(base, None) => self.slice(base)?,
            ExprKind::Slice(base, Some(&[lower, upper])) => {
                let (lower, upper) = (self.integer(lower)?, self.integer(upper)?);
                (upper.wrapping_sub(lower), self.pointer(base)?.plus(lower.wrapping_mul(self.element_size(expr.ty)?)))
            }
            ExprKind::Cast(operand) | ExprKind::Paint(operand) => {
                let (length, pointer) = self.slice(operand)?;
                let bytes = length * self.element_size(operand.ty)?;
                (bytes.checked_div(self.element_size(expr.ty)?).unwrap_or(length), pointer)
            }
            _ => return Err(self.not_static(expr)),
        })
    }

    /// An aggregate's initialiser as a slice of bytes. A struct's that is all zero has a null pointer.
    pub fn initializer(&mut self, aggregate: Aggregate) -> Checked<(u64, Pointer)> {
        let size = self.checker.layout(aggregate)?.size;
        if !aggregate.is_reference() && self.checker.is_zero_initialized(aggregate.ty())? {
            return Ok((size, Pointer::NULL));
        }
        Ok((size, self.symbol(Item::Initializer(aggregate))?.into()))
    }

    /// The method that a virtual call on a constant object reaches.
    pub fn overrider(&mut self, method: Func, object: Expr) -> Checked<Func> {
        let (ExprKind::Object(object), Some(owner)) = (object.kind, method.this_aggregate()) else {
            return Err(self.not_static(object));
        };
        let (Some(class), false) = (object.ty.as_class(), owner.is_interface()) else {
            return Err(self.error("not-static-data", "a delegate of an interface's method cannot be static data"));
        };
        let vtable = self.checker.class_shape(class)?.vtable;
        Ok(method.vtable_slot.get().and_then(|slot| vtable[slot as usize]).unwrap_or(method))
    }

    /// druntime builds the table at compile time, and what it allocates becomes static data.
    fn associative_array(&mut self, literal: Expr) -> Checked<Pointer> {
        if let Some(&pointer) = self.memo.associative_arrays.get(&Identity(literal.0)) {
            return Ok(pointer);
        }
        let model = self.model;
        let TypeKind::Assoc { key, value } = literal.ty.base_kind() else { return Err(self.not_static(literal)) };
        let ty = model.assoc_of(key, value);
        let span = if literal.span.is_none() { self.span } else { literal.span };
        let hook = self.checker.runtime_hook("_aaAsStruct", &[Entity::Type(key), Entity::Type(value)], &[ty], span)?;
        self.checker.function_type(hook)?;
        let call =
            Call { callee: Callee::Direct(hook, None), arguments: model.slice(&[model.expr(span, ty, literal.kind)]) };
        let call = model.expr(span, hook.signature().result, ExprKind::Call(model.alloc(call)));
        let ExprKind::StructLiteral(&[Some(table)]) = self.evaluator.evaluate(self.checker, call)?.kind else {
            return Err(self.not_static(literal));
        };
        let pointer = self.pointer(table)?;
        self.memo.associative_arrays.insert(Identity(literal.0), pointer);
        Ok(pointer)
    }
}
