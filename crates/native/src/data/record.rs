//! Instances of `object.d`'s classes, filled in field by field, and checked against how it declares them.

use martite_machine::Symbol;
use martite_model::{Aggregate, Checked, Func, Type, Var};

use super::{Image, Pointer};
use crate::abi::Extent;
use crate::emitter::Emitter;
use crate::item::Item;

pub(super) enum Field<'a> {
    Integer(u64),
    Pointer(Pointer),
    Slice(u64, Pointer),
    Bytes(&'a [u8]),
    Text(&'a str),
    TypeInfo(Type),
    Function(Option<Func>),
}

impl Emitter<'_> {
    pub(super) fn record(&mut self, class: &'static str, values: &[(&str, Field<'_>)]) -> Checked<Image> {
        let class = self.runtime_class(class)?;
        let layout = self.checker.layout(class)?;
        let mut image = self.image(Extent { size: layout.size, align: layout.align });
        image.write_pointer(0, self.symbol(Item::Vtable(class))?);
        for (name, value) in values {
            let field = self.find_field(class, name)?;
            let size = field.map(|field| self.checker.size_of(field.ty())).transpose()?;
            let word = self.target.word_size;
            let fits = match value {
                Field::Integer(_) => field.is_some_and(|field| field.ty().is_integral()),
                Field::Bytes(bytes) => size == Some(bytes.len() as u64),
                Field::Slice(..) | Field::Text(_) => size == Some(2 * word),
                Field::Pointer(_) | Field::TypeInfo(_) | Field::Function(_) => size == Some(word),
            };
            let (Some(field), Some(size), true) = (field, size, fits) else {
                let message = format!("`object.{}` lacks the field `{name}`, or gives it the wrong type", class.name);
                return Err(self.error("misdeclared-runtime-type", message));
            };
            let offset = field.offset.get();
            match *value {
                Field::Integer(value) => image.write_bits(offset, size, value.into()),
                Field::Pointer(pointer) => image.write_pointer(offset, pointer),
                Field::Slice(length, pointer) => image.write_slice(offset, length, pointer),
                Field::Bytes(bytes) => image.write_bytes(offset, bytes),
                Field::Text(text) => image.write_slice(offset, text.len() as u64, self.text(text)),
                Field::TypeInfo(ty) => image.write_pointer(offset, self.type_info(ty)?),
                Field::Function(func) => image.write_pointer(offset, self.optional_function(func)?),
            }
        }
        Ok(image)
    }

    pub(super) fn find_field(&mut self, class: Aggregate, name: &str) -> Checked<Option<Var>> {
        self.checker.layout(class)?;
        for class in class.lineage() {
            if let Some(&field) = self.checker.layout(class)?.fields.iter().find(|field| field.name.as_str() == name) {
                return Ok(Some(field));
            }
        }
        Ok(None)
    }

    pub(super) fn optional_function(&mut self, func: Option<Func>) -> Checked<Option<Symbol>> {
        func.map(|func| self.symbol(Item::Function(func))).transpose()
    }
}
