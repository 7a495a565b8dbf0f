//! The data of classes and interfaces: instances, vtables and ClassInfo.

use martite_machine::{Symbol, SymbolKind};
use martite_model::{self as model, Aggregate, Checked, Expr, Func, Storage};

use super::record::Field;
use super::{Image, Pointer};
use crate::abi::Extent;
use crate::emitter::Emitter;
use crate::item::Item;

/// The length of an `object.Interface`, in words: a ClassInfo, a slice of the vtable, and an offset.
const RECORD_WORDS: usize = 4;

/// `TypeInfo_Class.ClassFlags`.
mod flag {
    pub const NO_POINTERS: u64 = 0x2;
    pub const HAS_OFFSET_INFO: u64 = 0x4;
    pub const HAS_CONSTRUCTOR: u64 = 0x8;
    pub const HAS_GET_MEMBERS: u64 = 0x10;
    pub const HAS_TYPE_INFO: u64 = 0x20;
    pub const IS_ABSTRACT: u64 = 0x40;
    pub const IS_CPP: u64 = 0x80;
    pub const HAS_DESTRUCTOR: u64 = 0x100;
    pub const HAS_NAME_SIGNATURE: u64 = 0x200;
}

fn is_implemented(method: &Func) -> bool {
    method.has_body || !method.has(Storage::ABSTRACT)
}

impl Emitter<'_> {
    /// An instance with these values for its whole lineage's fields, root first; by default, their initial ones.
    pub(super) fn instance_image(&mut self, class: Aggregate, mut values: Option<&[Option<Expr>]>) -> Checked<Image> {
        let layout = self.checker.layout(class)?;
        let mut image = self.image(Extent { size: layout.size, align: layout.align.max(self.target.word_size as u32) });
        image.write_pointer(0, self.symbol(Item::Vtable(class))?);
        for (index, table) in self.checker.class_shape(class)?.interface_tables.iter().enumerate() {
            // A C++ class shares its own table with an interface that comes first.
            if table.offset != 0 {
                image.write_pointer(table.offset, self.symbol(Item::InterfaceTable(class, index))?);
            }
        }
        for part in class.lineage().collect::<Vec<_>>().into_iter().rev() {
            let fields = self.checker.layout(part)?.fields;
            let own = match &mut values {
                Some(rest) => rest.split_off(..fields.len().min(rest.len())).unwrap_or_default(),
                None => self.checker.field_defaults(part)?,
            };
            self.write_fields(&mut image, 0, fields, own)?;
        }
        Ok(image)
    }

    fn has_class_info(&mut self, class: Aggregate) -> Checked<bool> {
        Ok(!class.is_cpp() && self.runtime_has("TypeInfo_Class")?)
    }

    pub(super) fn vtable(&mut self, class: Aggregate) -> Checked<Image> {
        let shape = self.checker.class_shape(class)?;
        let mut image = self.table(shape.vtable.len());
        if self.has_class_info(class)? {
            image.write_entry(0, self.symbol(Item::ClassInfo(class))?);
        }
        // Nothing is ever an instance of an abstract class alone.
        for (index, &method) in shape.vtable.iter().enumerate().filter(|_| !shape.is_abstract) {
            image.write_entry(index, self.optional_function(method.filter(is_implemented))?);
        }
        Ok(image)
    }

    pub(super) fn interface_table(&mut self, class: Aggregate, index: usize) -> Checked<Image> {
        let shape = self.checker.class_shape(class)?;
        let table = &shape.interface_tables[index];
        let mut image = self.table(table.methods.len());
        if self.has_class_info(table.interface)? {
            let position = shape.interface_tables.iter().filter(|other| other.offset < table.offset).count();
            image.write_entry(0, self.interface_record(class, position)?);
        }
        for (slot, method) in table.methods.iter().enumerate() {
            if let Some(method) = method.filter(is_implemented).filter(|_| !shape.is_abstract) {
                let declared = self.checker.class_shape(table.interface)?.vtable[slot].unwrap_or(method);
                let shift = self.result_offset(method, declared)? - self.result_offset(method, method)?;
                let item = if table.offset == 0 && shift == 0 {
                    Item::Function(method)
                } else {
                    Item::Thunk(method, table.offset, shift)
                };
                image.write_entry(slot, self.symbol(item)?);
            }
        }
        Ok(image)
    }

    /// How far into the object that `method` returns the callers of `declared` expect its result to point.
    fn result_offset(&mut self, method: Func, declared: Func) -> Checked<i64> {
        let expected = self.checker.returned_interface(declared)?.or(declared.signature().result.as_class());
        match method.signature().result.as_class().zip(expected.filter(|it| it.is_interface())) {
            Some((class, interface)) => Ok(self.checker.interface_offset(class, interface)?.unwrap_or(0) as i64),
            None => Ok(0),
        }
    }

    fn interface_record(&mut self, class: Aggregate, position: usize) -> Checked<Pointer> {
        let offset = (position * RECORD_WORDS) as u64 * self.target.word_size;
        Ok(Pointer::from(self.symbol(Item::InterfaceRecords(class))?).plus(offset))
    }

    /// Each interface that has a record, in order of offset, with the index of its table if this is a class.
    fn recorded_interfaces(&mut self, class: Aggregate) -> Checked<Vec<(u64, Aggregate, Option<usize>)>> {
        let mut records: Vec<_> = if class.is_interface() {
            let further = self.checker.layout(class)?.interface_pointers.iter().filter(|&&(it, _)| it != class);
            let first = class.interfaces.get().first().map(|&base| (base, 0));
            first.into_iter().chain(further.copied()).map(|(base, offset)| (offset, base, None)).collect()
        } else {
            let tables = self.checker.class_shape(class)?.interface_tables.iter().enumerate();
            tables.map(|(index, table)| (table.offset, table.interface, Some(index))).collect()
        };
        records.sort_by_key(|&(offset, ..)| offset);
        Ok(records)
    }

    pub(super) fn interface_records(&mut self, class: Aggregate) -> Checked<Image> {
        let records = self.recorded_interfaces(class)?;
        let mut image = self.table(records.len() * RECORD_WORDS);
        for (position, (offset, interface, table)) in records.into_iter().enumerate() {
            let start = position * RECORD_WORDS;
            image.write_entry(start, self.symbol(Item::ClassInfo(interface))?);
            if let Some(index) = table {
                let length = self.checker.class_shape(class)?.interface_tables[index].methods.len();
                image.write_entry(start + 1, Pointer::NULL.plus(length as u64));
                image.write_entry(start + 2, self.symbol(Item::InterfaceTable(class, index))?);
            }
            image.write_entry(start + 3, Pointer::NULL.plus(offset));
        }
        Ok(image)
    }

    pub(super) fn class_info(&mut self, class: Aggregate) -> Checked<Image> {
        let name = model::Symbol::from(class).run_time_name().to_string();
        let signature = md5::compute(&name);
        let layout = self.checker.layout(class)?;
        let mut fields = vec![
            ("name", Field::Text(&name)),
            ("depth", Field::Integer(class.lineage().count() as u64)),
            ("nameSig", Field::Bytes(&signature.0)),
        ];
        // The records of inherited interfaces come first, and are not listed again.
        let records = self.recorded_interfaces(class)?.len();
        let own = if class.is_interface() { records } else { layout.interface_pointers.len().min(records) };
        if own != 0 {
            fields.push(("interfaces", Field::Slice(own as u64, self.interface_record(class, records - own)?)));
        }
        let mut flags = flag::HAS_OFFSET_INFO | flag::HAS_TYPE_INFO | flag::HAS_NAME_SIGNATURE;
        if !class.is_interface() {
            let (shape, members) = (self.checker.class_shape(class)?, self.checker.type_info_members(class)?);
            let base = class.base.get().map(|base| self.symbol(Item::ClassInfo(base))).transpose()?;
            fields.extend([
                ("m_init", Field::Slice(layout.size, self.symbol(Item::Initializer(class))?.into())),
                ("vtbl", Field::Slice(shape.vtable.len() as u64, self.symbol(Item::Vtable(class))?.into())),
                ("base", Field::Pointer(base.into())),
                ("destructor", Field::Function(members.destructor)),
                ("classInvariant", Field::Function(members.invariant)),
                ("defaultConstructor", Field::Function(members.default_constructor)),
                ("m_RTInfo", Field::Pointer(self.pointer_map(members.rt_info, layout.has_pointers)?)),
            ]);
            let properties = [
                (true, flag::HAS_GET_MEMBERS),
                (!layout.has_pointers, flag::NO_POINTERS),
                (members.has_constructor, flag::HAS_CONSTRUCTOR),
                (shape.is_abstract, flag::IS_ABSTRACT),
                (class.is_cpp(), flag::IS_CPP),
                (self.needs_finalizing(class)?, flag::HAS_DESTRUCTOR),
            ];
            flags |= properties.into_iter().filter_map(|(holds, flag)| holds.then_some(flag)).sum::<u64>();
        }
        fields.push(("m_flags", Field::Integer(flags)));
        self.record("TypeInfo_Class", &fields)
    }

    pub(crate) fn needs_finalizing(&mut self, class: Aggregate) -> Checked<bool> {
        class.lineage().try_fold(false, |found, part| Ok(found || self.checker.destructor(part)?.is_some()))
    }

    /// What the personality routine matches an exception against.
    pub fn catch_type(&mut self, class: Aggregate) -> Checked<Symbol> {
        self.symbol(if class.is_cpp() { Item::CppCatchType(class) } else { Item::ClassInfo(class) })
    }

    pub(super) fn cpp_catch_type(&mut self, class: Aggregate) -> Checked<Image> {
        let name = model::mangle::cpp_type_info(self.checker, class)?;
        let type_info = self.symbols.intern(&name, SymbolKind::Data);
        self.record("__cpp_type_info_ptr", &[("ptr", Field::Pointer(type_info.into()))])
    }
}
