//! The registers in which the System V AMD64 convention passes a value. Programs see this through `__argTypes`.

use smallvec::{SmallVec, smallvec};

use crate::{Basic, Checked, Checker, Model, Type, TypeKind};

/// What carries one part of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// An integer register, of which this many bytes count: 1, 2, 4 or 8.
    Integer(u64),
    Pointer,
    Float,
    FloatPair,
    Double,
    /// All 16 bytes of a vector register.
    Vector,
    /// An x87 register, for a result. As an argument, the value goes on the stack.
    Extended,
}

/// The class of an eightbyte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Empty,
    Integer,
    /// An `Integer` that holds one pointer.
    Pointer,
    /// `Sse` with single-precision numbers.
    Floats,
    Sse,
    SseUpper,
    X87,
    X87Upper,
    Memory,
}

impl Class {
    fn merge(self, other: Class) -> Class {
        use Class::*;
        match (self, other) {
            _ if self == other => self,
            (Empty, only) | (only, Empty) => only,
            (Memory, _) | (_, Memory) => Memory,
            (Integer | Pointer, _) | (_, Integer | Pointer) => Integer,
            (X87 | X87Upper, _) | (_, X87 | X87Upper) => Memory,
            _ => Sse,
        }
    }
}

impl Register {
    /// The type that stands for it in `__argTypes` and in a struct's `TypeInfo`.
    pub fn ty(self, model: &Model) -> Type {
        model.basic(match self {
            Register::Integer(1) => Basic::Byte,
            Register::Integer(2) => Basic::Short,
            Register::Integer(4) => Basic::Int,
            Register::Integer(_) | Register::Pointer => Basic::Long,
            Register::Float => Basic::Float,
            Register::FloatPair | Register::Double => Basic::Double,
            Register::Extended => Basic::Real,
            Register::Vector => return model.plain(TypeKind::Vector(model.array_of(model.basic(Basic::Double), 2))),
        })
    }
}

/// One or two registers, or none if the value travels in memory.
pub fn registers_of(checker: &mut dyn Checker, ty: Type) -> Checked<SmallVec<[Register; 2]>> {
    let (size, mut classes) = (checker.size_of(ty)?, [Class::Empty; 2]);
    // This enum of a struct stands for C's `_Complex long double`.
    if ty.is(Basic::Creal) || size == 32 && ty.as_enum().is_some_and(|it| it.name.as_str() == "__c_complex_real") {
        return Ok(smallvec![Register::Extended; 2]);
    }
    if size <= 16 && ty.innermost().as_struct().map_or(Ok(true), |it| checker.is_plain_data(it))? {
        classify(checker, ty, 0, &mut classes)?;
    }
    let register = |class, bytes: u64| match class {
        Class::Pointer => Register::Pointer,
        Class::Floats if bytes <= 4 => Register::Float,
        Class::Floats => Register::FloatPair,
        Class::Sse | Class::SseUpper => Register::Double,
        _ => Register::Integer(bytes.min(8).next_power_of_two()),
    };
    Ok(match classes {
        [Class::X87, Class::X87Upper] => smallvec![Register::Extended],
        [Class::Sse, Class::SseUpper] => smallvec![Register::Vector],
        [Class::Memory | Class::X87 | Class::Empty, _] | [_, Class::Memory | Class::X87Upper] => smallvec![],
        [first, Class::Empty] => smallvec![register(first, size)],
        [first, second] => smallvec![register(first, 8), register(second, size - 8)],
    })
}

/// Merges into `classes` those of a value that lies at `offset` in an aggregate of at most 16 bytes.
fn classify(checker: &mut dyn Checker, ty: Type, offset: u64, classes: &mut [Class; 2]) -> Checked<()> {
    let size = checker.size_of(ty)?;
    let own = match ty.base_kind() {
        _ if size == 0 => return Ok(()),
        TypeKind::Array(element, length) => {
            return (0..length)
                .try_for_each(|index| classify(checker, element, offset + index * (size / length), classes));
        }
        TypeKind::Struct(aggregate) => match checker.layout(aggregate)?.fields {
            [] => [Class::Memory; 2],
            fields => {
                return fields.iter().try_for_each(|field| match field.bit_field.get() {
                    Some(bits) => {
                        let byte = checker.model().basic(Basic::Ubyte);
                        bits.pieces()
                            .try_for_each(|(at, ..)| classify(checker, byte, offset + field.offset.get() + at, classes))
                    }
                    None => classify(checker, field.ty(), offset + field.offset.get(), classes),
                });
            }
        },
        _ if !offset.is_multiple_of(checker.align_of(ty)?.into()) => [Class::Memory; 2],
        TypeKind::Basic(basic) => match basic.component() {
            Basic::Float => [Class::Floats; 2],
            Basic::Double => [Class::Sse; 2],
            Basic::Real => [Class::X87, Class::X87Upper],
            _ => [Class::Integer; 2],
        },
        TypeKind::Vector(_) => [Class::Sse, Class::SseUpper],
        TypeKind::Slice(_) => [Class::Integer, Class::Pointer],
        _ => [Class::Pointer; 2],
    };
    let covered = classes.iter_mut().take((offset + size).div_ceil(8) as usize).skip((offset / 8) as usize);
    covered.zip(own).for_each(|(class, own)| *class = class.merge(own));
    Ok(())
}
