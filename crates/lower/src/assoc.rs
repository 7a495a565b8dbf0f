//! Associative arrays.

use martite_ir::{Argument, Failure, Form, Heap, Key, Value};
use martite_model::{Checked, Expr, Type, TypeKind, Var};

use crate::builder::{Elements, Lowerer};
use crate::cleanup::{Action, Throws, When};

impl Lowerer<'_> {
    fn key(&mut self, key: Expr) -> Checked<Key> {
        Ok(Key { address: self.address_value(key)?, ty: key.ty })
    }

    pub(crate) fn assoc_literal(&mut self, ty: Type, pairs: &[(Expr, Expr)]) -> Checked<Value> {
        let TypeKind::Assoc { key, value } = ty.base_kind() else { return Err(self.unsupported("this literal")) };
        if pairs.is_empty() {
            return Ok(self.zero(Form::Pointer));
        }
        let count = pairs.len() as u64;
        let keys = self.slot_for(self.model.array_of(key, count), None)?;
        let values = self.slot_for(self.model.array_of(value, count), None)?;
        for (pair, index) in pairs.iter().zip(0..) {
            for (expr, start, element) in [(pair.0, keys, key), (pair.1, values, value)] {
                let address = start.plus(index * self.checker.size_of(element)?);
                self.build(expr, address)?;
                if self.needs_destruction(element)? {
                    self.push_cleanup(Action::Destroy(address, element), When::Always)?;
                }
            }
        }
        let length = self.size(count);
        let [keys, values] = [keys, values].map(|start| self.join_slice(Elements { length, start }));
        self.heap_value(Form::Pointer, Heap::AssocLiteral { ty: ty.base(), keys, values }, Throws::Anything)
    }

    pub(crate) fn assoc_length(&mut self, array: Expr) -> Checked<Value> {
        let operation = Heap::AssocLength { ty: array.ty.base(), array: self.value(array)? };
        self.heap_value(self.size_form, operation, Throws::Errors)
    }

    pub(crate) fn assoc_find(&mut self, array: Expr, key: Expr) -> Checked<Value> {
        let operation = Heap::AssocFind { ty: array.ty.base(), array: self.value(array)?, key: self.key(key)? };
        self.heap_value(Form::Pointer, operation, Throws::Errors)
    }

    pub(crate) fn assoc_index(&mut self, array: Expr, key: Expr) -> Checked<Value> {
        let pointer = self.assoc_find(array, key)?;
        let is_found = self.is_not_zero(pointer);
        self.fail_unless(is_found, |_| Failure::MissingKey)?;
        Ok(pointer)
    }

    pub(crate) fn assoc_remove(&mut self, array: Expr, key: Expr) -> Checked<Value> {
        let operation = Heap::AssocRemove { ty: array.ty.base(), array: self.value(array)?, key: self.key(key)? };
        self.heap_value(Form::BOOL, operation, Throws::Errors)
    }

    pub(crate) fn assoc_slot(&mut self, array: Expr, key: Expr, found: Option<Var>) -> Checked<Value> {
        let (target, key) = (self.address_value(array)?, self.key(key)?);
        let found = match found {
            Some(var) => self.declare(var)?,
            None => self.slot_for(self.model.bool(), None)?,
        };
        let found = self.pointer(found);
        self.heap_value(Form::Pointer, Heap::AssocSlot { ty: array.ty.base(), target, key, found }, Throws::Anything)
    }

    pub(crate) fn assoc_apply(&mut self, array: Expr, body: Expr) -> Checked<Value> {
        let takes_key = body.ty.signature().is_some_and(|signature| signature.params.len() == 2);
        let name = if takes_key { "_d_aaApply2" } else { "_d_aaApply" };
        let TypeKind::Assoc { key, value } = array.ty.base_kind() else {
            return Err(self.unsupported("this `foreach`"));
        };
        let hook = self.checker.runtime_hook(name, &[], &[self.model.assoc_of(key, value), body.ty], self.span)?;
        let mut arguments = smallvec::SmallVec::new();
        for operand in [array, body] {
            arguments.push(Argument { value: Some(self.value(operand)?), ty: operand.ty });
        }
        Ok(self.call_directly(hook, None, arguments)?.expect("the hook gives an `int`"))
    }
}
