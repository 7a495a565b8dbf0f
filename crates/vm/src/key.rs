//! Hashing, comparing and copying values of any type, as associative arrays must.

use std::hash::BuildHasher;

use martite_ir::Form;
use martite_model::{Aggregate, Comparison, Copier, FuncKind, Type, TypeKind, VarFlags};
use rustc_hash::FxBuildHasher;

use crate::access::Slice;
use crate::fault::Outcome;
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::number;

impl Machine<'_> {
    /// Equal values have equal hashes. Types for which that is costly to ensure all have the same one.
    pub(crate) fn hash_key(&mut self, ty: Type, key: Pointer) -> Outcome<u64> {
        match ty.base_kind() {
            TypeKind::Basic(basic) if basic.is_real() => {
                let real = number::to_real(self.load(key, Form::number(basic))?, basic);
                Ok(FxBuildHasher.hash_one(real.abs()))
            }
            TypeKind::Slice(element) => self.load_slice(key).and_then(|slice| self.hash_elements(element, slice)),
            TypeKind::Array(element, length) => self.hash_elements(element, Slice { length, start: key }),
            TypeKind::Struct(aggregate) => self.hash_struct(aggregate, key),
            _ if ty.is_integral() || ty.pointee().is_some() => {
                let size = self.size_of(ty)?;
                self.bytes(key, size).map(|bytes| FxBuildHasher.hash_one(bytes))
            }
            _ => Ok(0),
        }
    }

    fn hash_elements(&mut self, element: Type, slice: Slice) -> Outcome<u64> {
        let size = self.size_of(element)?;
        if element.is_integral() {
            return self
                .bytes(slice.start, slice.length.saturating_mul(size))
                .map(|bytes| FxBuildHasher.hash_one(bytes));
        }
        (0..slice.length).try_fold(0, |hash, index| {
            Ok(FxBuildHasher.hash_one((hash, self.hash_key(element, slice.start + index * size)?)))
        })
    }

    fn hash_struct(&mut self, aggregate: Aggregate, key: Pointer) -> Outcome<u64> {
        let members = self.ask(|checker| checker.type_info_members(aggregate))?;
        if let Some(to_hash) = members.to_hash.filter(|func| func.kind != FuncKind::Generated) {
            return self.call_function(to_hash, &[0, key]).map(|hash| hash as u64);
        }
        if members.equals.is_some_and(|func| func.kind != FuncKind::Generated) {
            return Ok(0);
        }
        let fields = self.ask(|checker| checker.layout(aggregate))?.fields;
        let mut distinct =
            fields.iter().filter(|field| !field.is(VarFlags::OVERLAPPED) && field.bit_field.get().is_none());
        distinct.try_fold(0, |hash, field| {
            Ok(FxBuildHasher.hash_one((hash, self.hash_key(field.ty(), key + field.offset.get())?)))
        })
    }

    pub(crate) fn equal_values(&mut self, ty: Type, left: Pointer, right: Pointer) -> Outcome<bool> {
        match ty.base_kind() {
            TypeKind::Basic(basic) if basic.is_floating() && !basic.is_complex() => {
                let (left, right) = (self.load(left, Form::number(basic))?, self.load(right, Form::number(basic))?);
                return Ok(number::compare(Comparison::Equal, basic.component(), left, right));
            }
            TypeKind::Slice(element) => {
                let (left, right) = (self.load_slice(left)?, self.load_slice(right)?);
                return Ok(left.length == right.length && self.equal_elements(element, left, right.start)?);
            }
            TypeKind::Array(element, length) => {
                return self.equal_elements(element, Slice { length, start: left }, right);
            }
            TypeKind::Assoc { .. } => {
                let (left, right) = (self.load_pointer(left)?, self.load_pointer(right)?);
                return self.assoc_equal(left, right);
            }
            TypeKind::Class(_) => {
                let (left, right) = (self.load_pointer(left)?, self.load_pointer(right)?);
                return self.equal_objects(left, right);
            }
            TypeKind::Struct(aggregate) => {
                if let Some(equals) = self.ask(|checker| checker.type_info_members(aggregate))?.equals {
                    return self.call_function(equals, &[0, left, right]).map(|is_equal| is_equal != 0);
                }
            }
            _ => {}
        }
        self.size_of(ty).and_then(|size| self.equal_bytes(left, right, size))
    }

    fn equal_elements(&mut self, element: Type, left: Slice, right: Pointer) -> Outcome<bool> {
        let size = self.size_of(element)?;
        if element.is_integral() {
            return self.equal_bytes(left.start, right, left.length.saturating_mul(size));
        }
        for index in 0..left.length {
            if !self.equal_values(element, left.start + index * size, right + index * size)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn equal_objects(&mut self, left: Pointer, right: Pointer) -> Outcome<bool> {
        if left == right || left == 0 || right == 0 {
            return Ok(left == right);
        }
        let class = self.class_of(left)?;
        let vtable = self.ask(|checker| checker.class_shape(class))?.vtable;
        match vtable.iter().flatten().find(|method| method.name.as_str() == "opEquals") {
            Some(&equals) if !class.is_cpp() => {
                self.call_function(equals, &[0, left, right]).map(|is_equal| is_equal != 0)
            }
            _ => Ok(false),
        }
    }

    /// Copies a value, with its postblit or copy constructor.
    pub(crate) fn copy_value(&mut self, ty: Type, to: Pointer, from: Pointer) -> Outcome<()> {
        let (size, element) = (self.size_of(ty)?, ty.innermost());
        self.copy(to, from, size)?;
        if element.as_struct().is_none() {
            return Ok(());
        }
        let Some(copier) = self.ask(|checker| checker.copier(element, element))? else { return Ok(()) };
        for offset in (0..size).step_by(self.size_of(element)?.max(1) as usize) {
            match copier {
                Copier::Postblit(postblit) => self.call_function(postblit, &[0, to + offset])?,
                Copier::Constructor(constructor) => {
                    self.initialize(to + offset, element)?;
                    self.call_function(constructor, &[0, to + offset, from + offset])?
                }
            };
        }
        Ok(())
    }
}
