//! Class objects and `typeid`.
//!
//! An object starts with a pointer that names its class. A reference to an interface is the reference to the object.

use martite_model::{Aggregate, Func, Qualifiers, Span, Type, TypeKind, Var};

use crate::access::Slice;
use crate::fault::{Outcome, fault};
use crate::machine::{Image, Machine, State};
use crate::memory::{Kind, Pointer};

impl Machine<'_> {
    pub(crate) fn new_object(&mut self, class: Aggregate) -> Outcome<Pointer> {
        let size = self.ask(|checker| checker.layout(class))?.size;
        let object = self.allocate(Kind::Instance, size)?;
        self.initialize_object(object, class).map(|()| object)
    }

    pub(crate) fn initialize_object(&mut self, object: Pointer, class: Aggregate) -> Outcome<()> {
        let size = |machine: &mut Self| Ok(machine.ask(|checker| checker.layout(class))?.size);
        self.store_image(object, Image::Instance(class), size, |machine| {
            machine.set_class(object, class)?;
            class.lineage().try_for_each(|part| {
                let (layout, values) = machine
                    .ask(|checker| checker.layout(part).and_then(|it| Ok((it, checker.field_defaults(part)?))))?;
                machine.import_fields(object, layout.fields, values)
            })
        })
    }

    pub(crate) fn set_class(&mut self, object: Pointer, class: Aggregate) -> Outcome<()> {
        let State { memory, cache, .. } = &mut self.state;
        let classes = &mut cache.get_or_insert_default().classes;
        let mark = *classes.entry(class).or_insert_with(|| memory.constant(Kind::Class(class), &[]));
        self.store_pointer(object, mark)
    }

    pub(crate) fn class_of(&mut self, object: Pointer) -> Outcome<Aggregate> {
        let mark = self.load_pointer(object)?;
        match self.state.memory.kind(mark) {
            Some(&Kind::Class(class)) => Ok(class),
            _ => fault("ctfe-bad-access", "use of something that is not a live object as one"),
        }
    }

    /// The fields of every class in the lineage, root first.
    pub(crate) fn all_fields(&mut self, class: Aggregate) -> Outcome<Vec<Var>> {
        let mut fields = Vec::new();
        for part in class.lineage() {
            fields.splice(..0, self.ask(|checker| checker.layout(part))?.fields.iter().copied());
        }
        Ok(fields)
    }

    pub(crate) fn field_named(&mut self, class: Aggregate, name: &str) -> Outcome<Option<Var>> {
        Ok(self.all_fields(class)?.into_iter().find(|field| field.name.as_str() == name))
    }

    pub(crate) fn is_instance(&mut self, object: Pointer, ancestor: Aggregate) -> Outcome<bool> {
        Ok(self.class_of(object)?.derives_from(ancestor))
    }

    pub(crate) fn overrider(&mut self, object: Pointer, method: Func) -> Outcome<Pointer> {
        let class = self.class_of(object)?;
        if let Some(&function) = self.cache().overriders.get(&(class, method)) {
            return Ok(function);
        }
        let Some(overrider) = self.find_overrider(class, method)? else {
            return fault("ctfe-no-body", format!("class `{}` does not implement `{}`", class.name, method.name));
        };
        let function = self.function_pointer(overrider);
        self.cache().overriders.insert((class, method), function);
        Ok(function)
    }

    fn find_overrider(&mut self, class: Aggregate, method: Func) -> Outcome<Option<Func>> {
        let shape = self.ask(|checker| checker.class_shape(class))?;
        let Some(owner) = method.this_aggregate() else { return Ok(Some(method)) };
        if !owner.is_interface() {
            self.ask(|checker| checker.class_shape(owner))?;
            let in_slot = |slot: u32| shape.vtable.get(slot as usize).copied().flatten();
            return Ok(method.vtable_slot.get().map_or(Some(method), in_slot));
        }
        for table in shape.interface_tables {
            let declared = self.ask(|checker| checker.class_shape(table.interface))?.vtable;
            if let Some(slot) = declared.iter().position(|&it| it == Some(method)) {
                return Ok(table.methods.get(slot).copied().flatten());
            }
        }
        Ok(None)
    }

    pub(crate) fn run_invariants(&mut self, object: Pointer) -> Outcome<()> {
        for part in self.class_of(object)?.lineage() {
            if let Some(invariant) = self.ask(|checker| checker.invariant(part))? {
                self.call_function(invariant, &[0, object])?;
            }
        }
        Ok(())
    }

    pub(crate) fn finalize(&mut self, object: Pointer) -> Outcome<()> {
        if object == 0 || self.load_pointer(object)? == 0 {
            return Ok(());
        }
        for part in self.class_of(object)?.lineage() {
            if let Some(destructor) = self.ask(|checker| checker.destructor(part))? {
                self.call_function(destructor, &[0, object])?;
            }
        }
        Ok(())
    }

    /// An object that has an identity and, for a class, a name. Its other fields are out of reach.
    pub(crate) fn type_info(&mut self, ty: Type) -> Outcome<Pointer> {
        if let Some(&info) = self.cache().type_infos.get(&ty) {
            return Ok(info);
        }
        let class = self.ask(|checker| checker.runtime_class(type_info_class(ty), Span::NONE))?;
        let name = if type_info_class(ty) == "TypeInfo_Class" { self.field_named(class, "name")? } else { None };
        let (size, mark) = (name.map_or(0, |name| name.offset.get()) + 2 * self.word, self.state.memory.owned.len());
        let info = self.allocate(Kind::TypeInfo(ty), size)?;
        self.set_class(info, class)?;
        if let Some(name) = name {
            let text = self.type_name(ty);
            self.store_slice(info + name.offset.get(), text)?;
        }
        self.state.memory.keep_since(mark);
        self.cache().type_infos.insert(ty, info);
        Ok(info)
    }

    pub(crate) fn type_name(&mut self, ty: Type) -> Slice {
        let name = match ty.kind {
            // At compile time a class goes by its identifier alone, as it does in ldc2.
            TypeKind::Class(class) => class.name.as_str(),
            _ => self.model.text(&ty.qualified().to_string()),
        };
        self.text_value(self.model.string(), name.as_bytes()).into()
    }
}

fn type_info_class(ty: Type) -> &'static str {
    match ty.kind {
        _ if ty.qualifiers.contains(Qualifiers::SHARED) => "TypeInfo_Shared",
        _ if ty.qualifiers.contains(Qualifiers::IMMUTABLE) => "TypeInfo_Invariant",
        _ if !ty.qualifiers.is_empty() => "TypeInfo_Const",
        TypeKind::Class(class) if class.is_interface() => "TypeInfo_Interface",
        TypeKind::Class(_) => "TypeInfo_Class",
        TypeKind::Struct(_) => "TypeInfo_Struct",
        TypeKind::Enum(_) => "TypeInfo_Enum",
        TypeKind::Pointer(_) => "TypeInfo_Pointer",
        TypeKind::Slice(_) => "TypeInfo_Array",
        TypeKind::Array(..) => "TypeInfo_StaticArray",
        TypeKind::Assoc { .. } => "TypeInfo_AssociativeArray",
        TypeKind::Vector(_) => "TypeInfo_Vector",
        TypeKind::Function(_) => "TypeInfo_Function",
        TypeKind::Delegate(_) => "TypeInfo_Delegate",
        TypeKind::Tuple(_) => "TypeInfo_Tuple",
        TypeKind::Basic(_) | TypeKind::Null | TypeKind::Noreturn | TypeKind::Inferred => "TypeInfo",
    }
}
