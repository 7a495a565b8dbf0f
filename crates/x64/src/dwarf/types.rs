//! The entries of types.

use gimli::constants::*;
use martite_machine::{Encoding, RecordKind, SourceType};

use super::entry::{Entries, Shape};
use crate::bytes::Bytes;

fn encoding_of(encoding: Encoding) -> DwAte {
    match encoding {
        Encoding::Boolean => DW_ATE_boolean,
        Encoding::Signed => DW_ATE_signed,
        Encoding::Unsigned => DW_ATE_unsigned,
        Encoding::Character => DW_ATE_UTF,
        Encoding::Float => DW_ATE_float,
        Encoding::Complex => DW_ATE_complex_float,
    }
}

pub(super) fn describe_type(entries: &mut Entries, ty: &SourceType) {
    match *ty {
        SourceType::Void => _ = entries.open(Shape::Void).text("void"),
        SourceType::Basic { name, size, encoding } => {
            _ = entries.open(Shape::Basic).text(name).number(size).raw(&[encoding_of(encoding).0])
        }
        SourceType::Pointer(target) => _ = entries.open(Shape::Pointer).ty(target),
        SourceType::Reference(target) => _ = entries.open(Shape::Reference).ty(target),
        SourceType::Alias { ref name, target } => _ = entries.open(Shape::Alias).text(name).ty(target),
        SourceType::Opaque { ref name } => _ = entries.open(Shape::Opaque).text(name),
        SourceType::Array { element, length, is_vector, .. } => {
            entries.open(Shape::Array).ty(element).raw(&[is_vector.into()]).open(Shape::Length).number(length).close();
        }
        SourceType::Record { ref name, kind, size, base, ref fields } => {
            let shape = match kind {
                RecordKind::Struct => Shape::Struct,
                RecordKind::Union => Shape::Union,
                RecordKind::Class => Shape::Class,
            };
            entries.open(shape).text(name).number(size);
            base.into_iter().for_each(|base| _ = entries.open(Shape::Base).ty(base).number(0u8));
            for field in fields {
                match field.bits {
                    Some((shift, width)) => entries
                        .open(Shape::BitField)
                        .text(field.name)
                        .ty(field.ty)
                        .number(field.offset * 8 + u64::from(shift))
                        .number(width),
                    None => entries.open(Shape::Field).text(field.name).ty(field.ty).number(field.offset),
                };
            }
            entries.close();
        }
        SourceType::Enum { ref name, base, size, ref members } => {
            entries.open(Shape::Enum).text(name).ty(base).number(size);
            members.iter().for_each(|&(name, value)| entries.open(Shape::Member).text(name).bytes.put_signed(value));
            entries.close();
        }
        SourceType::Function { result, ref parameters } => {
            entries.open(Shape::Signature).ty(result);
            parameters.iter().for_each(|&parameter| _ = entries.open(Shape::ParameterType).ty(parameter));
            entries.close();
        }
    }
}
