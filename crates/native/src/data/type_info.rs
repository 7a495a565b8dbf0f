//! The `TypeInfo` of every type but a class.

use martite_model::{self as model, Aggregate, Checked, Entity, Enum, Func, Param, Qualifiers, Type, TypeKind, mangle};

use super::record::Field;
use super::{Image, Pointer};
use crate::emitter::Emitter;
use crate::item::Item;
use crate::target::Family;

/// The qualifier that a TypeInfo wraps first, its class, and the qualifiers that its `base` lacks.
const QUALIFIERS: [(Qualifiers, &str, Qualifiers); 4] = [
    (Qualifiers::SHARED, "TypeInfo_Shared", Qualifiers::SHARED),
    (Qualifiers::CONST, "TypeInfo_Const", Qualifiers::all()),
    (Qualifiers::IMMUTABLE, "TypeInfo_Invariant", Qualifiers::all()),
    (Qualifiers::INOUT, "TypeInfo_Inout", Qualifiers::all()),
];

impl Emitter<'_> {
    pub(super) fn type_info_image(&mut self, ty: Type) -> Checked<Image> {
        use Field::{Integer, Text, TypeInfo};
        if let Some(&(_, class, removed)) = QUALIFIERS.iter().find(|(qualifier, ..)| ty.qualifiers.contains(*qualifier))
        {
            return self.record(class, &[("base", TypeInfo(self.model.requalify(ty, ty.qualifiers - removed)))]);
        }
        match ty.kind {
            TypeKind::Pointer(next) => self.record("TypeInfo_Pointer", &[("m_next", TypeInfo(next))]),
            TypeKind::Slice(element) => self.record("TypeInfo_Array", &[("value", TypeInfo(element))]),
            TypeKind::Array(element, length) => {
                self.record("TypeInfo_StaticArray", &[("value", TypeInfo(element)), ("len", Integer(length))])
            }
            TypeKind::Vector(array) => self.record("TypeInfo_Vector", &[("base", TypeInfo(array))]),
            TypeKind::Function(_) | TypeKind::Delegate(_) => {
                let class = if ty.is_function() { "TypeInfo_Function" } else { "TypeInfo_Delegate" };
                let result = ty.signature().expect("functions and delegates have signatures").result;
                let mangled = mangle::ty(self.checker, ty)?;
                self.record(class, &[("next", TypeInfo(result)), ("deco", Text(&mangled))])
            }
            TypeKind::Class(interface) => {
                let info = self.symbol(Item::ClassInfo(interface))?;
                self.record("TypeInfo_Interface", &[("info", Field::Pointer(info.into()))])
            }
            TypeKind::Assoc { key, value } => self.associative_array_info(key, value),
            TypeKind::Struct(aggregate) => self.struct_info(aggregate),
            TypeKind::Enum(declaration) => self.enum_info(declaration),
            TypeKind::Tuple(elements) => self.tuple_info(elements),
            TypeKind::Basic(_) | TypeKind::Null | TypeKind::Noreturn | TypeKind::Inferred => {
                self.record("TypeInfo", &[])
            }
        }
    }

    fn associative_array_info(&mut self, key: Type, value: Type) -> Checked<Image> {
        let (model, span) = (self.model, self.span);
        let arguments = [key, value].map(|ty| Entity::Type(model.substitute_inout(ty, Qualifiers::CONST)));
        let mut member =
            |name| self.checker.runtime_entity(&format!("TypeInfo_AssociativeArray.{name}"), &arguments, span);
        let members = (member("Entry")?.as_type(), function(member("aaOpEqual")?), function(member("aaGetHash")?));
        let (Some(entry), equals @ Some(_), hash @ Some(_)) = members else {
            let message = "`object.TypeInfo_AssociativeArray` misdeclares `Entry`, `aaOpEqual` or `aaGetHash`";
            return Err(self.error("misdeclared-runtime-type", message));
        };
        let fields = [
            ("value", Field::TypeInfo(value)),
            ("key", Field::TypeInfo(key)),
            ("entry", Field::TypeInfo(entry)),
            ("xopEquals", Field::Function(equals)),
            ("xtoHash", Field::Function(hash)),
        ];
        self.record("TypeInfo_AssociativeArray", &fields)
    }

    fn struct_info(&mut self, aggregate: Aggregate) -> Checked<Image> {
        let ty = aggregate.ty();
        let mangled = mangle::ty(self.checker, ty)?;
        let mut fields = vec![("mangledName", Field::Text(&mangled))];
        if !aggregate.is_opaque {
            let (layout, members) = (self.checker.layout(aggregate)?, self.checker.type_info_members(aggregate)?);
            let (size, initializer) = self.initializer(aggregate)?;
            fields.extend([
                ("m_init", Field::Slice(size, initializer)),
                ("xtoHash", Field::Function(members.to_hash)),
                ("xopEquals", Field::Function(members.equals)),
                ("xopCmp", Field::Function(members.compare)),
                ("xtoString", Field::Function(members.to_string)),
                ("m_flags", Field::Integer(layout.has_pointers.into())),
                ("xdtor", Field::Function(members.destructor)),
                ("xpostblit", Field::Function(members.postblit)),
                ("m_align", Field::Integer(layout.align.into())),
                ("m_RTInfo", Field::Pointer(self.pointer_map(members.rt_info, layout.has_pointers)?)),
            ]);
            let class = self.runtime_class("TypeInfo_Struct")?;
            if self.target.family == Family::SystemV && self.find_field(class, "m_arg1")?.is_some() {
                let eightbytes = ["m_arg1", "m_arg2"].into_iter().zip(model::registers_of(self.checker, ty)?);
                fields.extend(eightbytes.map(|(name, register)| (name, Field::TypeInfo(register.ty(self.model)))));
            }
        }
        self.record("TypeInfo_Struct", &fields)
    }

    /// Without an `RTInfo`, 1 tells the collector that any word may be a pointer.
    pub(super) fn pointer_map(&mut self, rt_info: Option<model::Expr>, has_pointers: bool) -> Checked<Pointer> {
        rt_info.map_or(Ok(Pointer::NULL.plus(has_pointers.into())), |rt_info| self.pointer(rt_info))
    }

    fn enum_info(&mut self, declaration: Enum) -> Checked<Image> {
        let name = model::Symbol::from(declaration).qualified().to_string();
        let mut fields = vec![("name", Field::Text(&name))];
        if let Some(base) = declaration.base.get() {
            fields.push(("base", Field::TypeInfo(base)));
            let default = self.default_image(declaration.ty())?;
            if !default.is_zero() {
                fields.push(("m_init", Field::Slice(default.extent.size, self.literal(default).into())));
            }
        }
        self.record("TypeInfo_Enum", &fields)
    }

    fn tuple_info(&mut self, elements: &[Param]) -> Checked<Image> {
        let mut table = self.table(elements.len());
        for (index, element) in elements.iter().enumerate() {
            table.write_entry(index, self.type_info(element.ty)?);
        }
        let elements = Field::Slice(elements.len() as u64, self.literal(table).into());
        self.record("TypeInfo_Tuple", &[("elements", elements)])
    }
}

fn function(entity: Entity) -> Option<Func> {
    match entity {
        Entity::Symbol(model::Symbol::Overloads(overloads)) => overloads.members.first()?.as_func(),
        Entity::Symbol(symbol) => symbol.as_func(),
        _ => None,
    }
}
